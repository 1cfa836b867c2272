"""A deleted text is gone from an index's files when the call returns."""

import base64
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import tantivy
from support import SAVED

import sifted
from sifted import Index, SiftedError, SiftedWarning
from sifted.embedder import state_of
from sifted.io.files.digests import content_hash
from sifted.search import vector_store

SECRET = "Mr Quexbury has zwolgitis."


def files_with(folder, *traces):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {x.name for x in files if any(trace in x.read_bytes() for trace in traces)}


def keyword_count(folder, term):
    """Deleted entries count too, and this finds a term even where its file compresses it."""
    (keywords,) = Path(folder).glob("keywords-*")
    return (
        tantivy.Index.open(str(shutil.copytree(keywords, f"{folder}-{keywords.name}")))
        .searcher()
        .doc_freq("words", term)
    )


@pytest.mark.parametrize("sentences", [False, True])
@pytest.mark.parametrize("how", ["delete", "replace"])
def test_the_text_its_words_and_its_vector_are_erased(tmp_path, model, shorthand, sentences, how):
    folder, texts = tmp_path / "index", [*shorthand[:300], SECRET, *shorthand[300:]]
    metadata = [{"name": "Quexbury" if text == SECRET else "Lee"} for text in texts]
    traces = (b"Quexbury", b"wolgit", model.encode(SECRET).tobytes())
    with Index.create(folder, texts, metadata=metadata, sentences=sentences, model=model) as index:
        index.add(["A later note of pain."])
        assert {"index.sqlite", "vectors-0.f32"} <= files_with(folder, *traces)
        assert keyword_count(folder, "quexburi") == 1
        before = {hit.id for hit in index.search("pain", 1000, mode="keyword")}
        index.delete([301]) if how == "delete" else index.add(["Redacted."], ids=[301])
        assert files_with(folder, *traces) == set()
        assert keyword_count(folder, "quexburi") == 0
        assert {hit.id for hit in index.search("pain", 1000, mode="keyword")} == before


def test_the_approximate_index_loses_the_vector_too(tmp_path, model, shorthand, monkeypatch):
    def finds_it():
        (path,) = (tmp_path / "index").glob("*.faiss")
        lists = vector_store.ApproximateIndex.read(path)
        return lists.search(model.encode([SECRET]), 1, lists.list_count)[1][0, 0] == 0

    monkeypatch.setattr(vector_store, "MIN_ROWS_FOR_FAISS", 100)
    with Index.create(tmp_path / "index", [SECRET, *shorthand], model=model) as index:
        assert finds_it()
        index.delete([1])
        assert not finds_it()
        assert index.search(shorthand[5], 1, mode="meaning")[0].text == shorthand[5]


def test_a_reader_that_holds_the_traces_is_named_and_the_next_change_erases_them(tmp_path, model):
    folder = tmp_path / "index"
    Index.create(folder, [SECRET, "Fever."], model=model).close()
    with (
        Index(folder, timeout=0.05) as index,
        closing(sqlite3.connect(folder / "index.sqlite")) as reader,
    ):
        reader.execute("BEGIN").execute("SELECT * FROM texts").fetchall()
        with pytest.warns(SiftedWarning, match="still reading"):
            index.delete([1])
        reader.rollback()
        index.upgrade()
        assert files_with(folder, b"Quexbury") == set()


@pytest.mark.parametrize("options", ["", "--adapt"])
def test_a_rebuild_takes_the_words_of_deleted_texts_out_of_the_model(cli, shorthand, options):
    texts = [f"{SECRET} Seen in JQC on day {day}." for day in range(5)] + shorthand
    glossary = {"jqc": "jane quexbury clinic", "zzz": "sleep"}
    model = sifted.Embedder()
    model.learn_terms(glossary=glossary)
    model.adapt(texts, pairs=[("heart attack", "myocardial infarction")] * 8)
    Index.create("index", texts, model=model).close()
    deleting = " ".join(f"--delete {id}" for id in range(1, 6))
    assert (
        "some of their words, in plain text, until the next --rebuild"
        in cli("index -o index", deleting).err
    )
    assert {name.split("-")[0] for name in files_with("index", b"uexbury")} == {"terms"}
    cli("index -o index --rebuild", options)
    assert files_with("index", b"uexbury", b"wolgit") == set()
    rebuilt = state_of(sifted.load("index/model-1"))
    assert rebuilt.glossary() == {"zzz": "sleep"}
    row = state_of(model).table.tokenizer.terms["zwolgitis"].ids[0]
    assert not np.any(rebuilt.table.vectors[row])


def test_what_an_earlier_format_deleted_leaves_the_model_too(tmp_path):
    folder = shutil.copytree(SAVED / "b4c89ff/index", tmp_path / "index")
    terms = state_of(sifted.load(folder / "model-0")).table.tokenizer.terms
    word = next(term for term, meaning in terms.items() if meaning.expansion is None)
    with closing(sqlite3.connect(folder / "index.sqlite")) as database, database:
        database.execute("UPDATE texts SET text = 'pain'")
        database.execute("INSERT INTO freed SELECT max(slot) FROM texts")
        database.execute("DELETE FROM texts WHERE slot IN freed")
    with Index(folder) as index:
        index.rebuild()
    assert f'"{word}"'.encode() not in b"".join(
        x.read_bytes() for x in folder.glob("model-1/terms*")
    )


def test_a_newer_export_removes_what_it_withdraws(cli):
    def export(name, **statuses):
        attachment = {"data": base64.b64encode(SECRET.encode()).decode()}
        note = {"resourceType": "DocumentReference", "content": [{"attachment": attachment}]}
        lines = (json.dumps(note | {"id": id, "status": x}) for id, x in statuses.items())
        Path(name).write_text("\n".join(lines))

    export("1.ndjson", a="current", b="current")
    export("2.ndjson", a="entered-in-error")
    cli("index 1.ndjson -o index")
    assert "now holds 1 text (1 deleted)" in cli("index 2.ndjson -o index").err
    with Index("index") as index:
        assert index.to_arrow()["id"].to_pylist() == ["DocumentReference/b"]


def test_keywords_of_a_newer_tantivy_are_not_called_damaged(tmp_path, model):
    folder = tmp_path / "index"
    Index.create(folder, ["Fever."], model=model).close()
    with closing(sqlite3.connect(folder / "index.sqlite")) as database, database:
        state = json.loads(database.execute("SELECT json FROM state").fetchone()[0])
        for path in folder.glob("keywords-*/*"):
            path.write_bytes(re.sub(rb'(?<="index_format_version":)\d', b"9", path.read_bytes()))
            state["keyword_files"][path.name] = content_hash(path)
        database.execute("UPDATE state SET json = ?", [json.dumps(state)])
    with Index(folder) as index:
        for call in (index.search, lambda text: index.add([text])):
            with pytest.raises(SiftedError, match="another version of Tantivy"):
                call("fever")
        index.rebuild()
        assert len(index.search("fever", mode="keyword")) == 1


def test_replaced_metadata_is_erased(tmp_path, model, shorthand):
    folder, ids = tmp_path / "index", range(len(shorthand))
    names = [{"name": "Quexbury"}] * len(shorthand)
    with Index.create(folder, shorthand, ids=ids, metadata=names, model=model) as index:
        index.add(shorthand, ids=ids)
        assert files_with(folder, b"Quexbury") == set()
