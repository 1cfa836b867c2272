import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import pytest
from support import ROOT

import sifted
from sifted import Index, SiftedError
from sifted.search import vector_store

TEXTS = {
    "a": "Chest X-ray shows pneumonia.",
    "b": "The incision is clean and dry.",
    "c": "She was given zolbetuximab.",
    "d": "He has a lung infection.",
}
METADATA = [
    {"ward": "A", "year": 9},
    {"ward": "B", "year": "2024"},
    {"tags": ["x", "y"], "year": "2030-05-01"},
    {"ward": "B", "year": 2025},
]


@pytest.fixture
def index(model, tmp_path):
    with Index.create(
        tmp_path / "index", TEXTS.values(), ids=TEXTS, metadata=METADATA, model=model
    ) as created:
        yield created


@pytest.fixture
def small_index(glove, corpus, tmp_path):
    """The folder of an index that is quick to copy and to open."""
    Index.create(tmp_path / "small", corpus, model=sifted.Embedder(glove).fit(corpus)).close()
    return tmp_path / "small"


def ids(hits):
    """The hits' ids as one string, such as "bd"."""
    return "".join(hit.id for hit in hits)


def all_hits(folder):
    with Index(folder) as index:
        return index.search("we enjoy tennis", 10**6, mode="meaning")


def test_search_by_meaning_by_keyword_and_by_both(index, model):
    first, second = index.search("pneumonia", 2, mode="meaning")
    assert (first.id, first.text, first.metadata) == ("a", TEXTS["a"], METADATA[0])
    assert second.score == pytest.approx(model.compare("pneumonia", second.text), abs=1e-6)
    assert ids(index.search("the INFECTIONS", mode="keyword")) == "d"
    assert ids(index.search("zolbetuximab", 1)) == "c"
    assert len(index.search("fever")) == 4
    assert index.search("") == []


@pytest.mark.parametrize(
    "query", ['"', "a AND", "NEAR(x", "text:*", "'; DROP TABLE texts; --", "\0\ud800", "_"]
)
def test_queries_and_filters_are_not_run_as_sql_or_fts_syntax(index, query):
    index.add([f"odd {query}"], ids=["e"], metadata=[{query: query}])
    assert "e" in ids(index.search(f"{query} odd", mode="keyword"))
    assert len(index.search(query, where={"ward": "' OR 1=1 --"})) == 0
    assert len(index) == 5


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"ward": "B"}, "bd"),
        ({"ward": ["A", "B"], "year": 2024}, "b"),
        ({"year": {">=": 10, "<": "2025"}}, "b"),
        ({"ward": {">": "A"}}, "bd"),
        ({"ward": {"!=": "B"}}, "ac"),
        ({"tags": "y"}, "c"),
        ({"year": {">=": 2025}}, "cd"),
    ],
)
@pytest.mark.parametrize("mode", ["meaning", "keyword", "both"])
def test_filters(index, where, expected, mode):
    assert sorted(ids(index.search("chest incision given lung", mode=mode, where=where))) == list(
        expected
    )


def test_add_replace_and_delete_leave_the_other_vectors_alone(index, tmp_path):
    before = index.search("lung", mode="meaning")
    with Index(tmp_path / "index") as other:
        assert other.add(["A broken wrist.", "Fever."], ids=["a", 7]) == 2
        assert other.delete(["b", "absent"]) == 1
        other.add(["Numbered on."])
    after = index.search("lung", mode="meaning")
    assert sorted(ids(after)) == list("78acd")
    kept = [
        [(hit.id, round(hit.score, 6)) for hit in hits if hit.id in "cd"]
        for hits in (before, after)
    ]
    assert kept[0] == kept[1]
    assert index.search("pneumonia incision", mode="keyword") == []
    assert ids(index.search("wrist", where={"ward": ["A", "B"]})) == "d"


def test_a_document_id_refers_to_all_of_its_sentences(index):
    note = "Seen by Dr. Hale. No fever.\n\n- Rest"
    assert index.add([note], ids=["n"], metadata=[{"end": "C"}], sentences=True) == 3
    (hit,) = index.search("fever", 1)
    assert (hit.id, hit.metadata) == (
        "n#2",
        {"input_end": "C", "document": "n", "start": 18, "end": 27},
    )
    index.add(["Gone home."], ids=["n"], sentences=True)
    assert (len(index), index.delete("n"), len(index)) == (5, 1, 4)


def test_rebuild_fits_on_the_present_texts_and_erases_the_rest(index, default_table, tmp_path):
    index.delete("c")
    index.rebuild()
    remaining = [TEXTS[name] for name in "abd"]
    expected = sifted.Embedder(default_table).fit(remaining).compare("lung", remaining)
    scores = {hit.id: hit.score for hit in index.search("lung", mode="meaning")}
    assert [scores[name] for name in "abd"] == pytest.approx(expected, abs=1e-6)
    assert ids(index.search("incision", mode="keyword", where={"ward": "B"})) == "b"
    index.close()
    folder = tmp_path / "index"
    assert sorted(path.name for path in folder.iterdir()) == [
        "index.sqlite",
        "keywords-3",
        "model-1",
        "vectors-1.f32",
    ]
    assert not any(b"olbetuxim" in x.read_bytes() for x in folder.rglob("*") if x.is_file())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda index: index.add(["p", "q"], ids=["a", "a"]), "'a' is given twice"),
        (lambda index: index.add(["p"] * 9000, ids=[*range(8999), 0]), "'0' is given twice"),
        (lambda index: index.add(["p", "q"], ids=["a"]), "more texts than ids"),
        (lambda index: index.add(["p"], metadata=[{}, {}]), "more metadata than texts"),
        (lambda index: index.add(["p"], ids=[None]), "empty id"),
        (lambda index: index.search("p", where={"word": 1}), "Did you mean 'ward'"),
        (lambda index: index.search("p", where={"ward": {"~": 1}}), "Unknown operator"),
        (lambda index: index.search("p", mode="fast"), "both, meaning, keyword"),
        (lambda index: index.search("p", 0), "whole number"),
    ],
)
def test_bad_input_leaves_the_index_unchanged(index, change, message):
    before = index.search("lung")
    with pytest.raises(SiftedError, match=message):
        change(index)
    assert index.search("lung") == before


def test_texts_can_be_added_to_an_empty_index(tmp_path):
    with Index.create(tmp_path / "index", []) as index:
        assert (len(index), index.search("fever")) == (0, [])
        index.add(["Fever."])
        assert ids(index.search("fever")) == "1"
    with pytest.raises(SiftedError, match="exists already"):
        Index.create(tmp_path / "index", [])


def test_searches_continue_during_a_write_and_a_second_writer_waits_or_times_out(small_index):
    before = all_hits(small_index)
    started = threading.Event()
    finish = threading.Event()

    def texts_then_pause():
        yield from ["tennis"] * 70_000  # more than a batch, so that rows are written
        started.set()
        finish.wait(60)

    with Index(small_index) as shared:
        writer = threading.Thread(target=lambda: (shared.add(texts_then_pause()), shared.close()))
        writer.start()
        assert started.wait(60)
        assert all_hits(small_index) == before
        assert len(shared) == len(before)
        with (
            pytest.raises(SiftedError, match="another writer"),
            Index(small_index, timeout=0.05) as second,
        ):
            second.delete(["1"])
        finish.set()
        assert shared.delete(["1"]) == 1  # it waits
        writer.join()
        assert len(shared) == len(before) + 69_999


# Adds or rebuilds, and exits abruptly at the nth return from a function in sifted/search.
KILL_SCRIPT = """
import os, sys, sifted
from sifted.search import vector_store
vector_store.MIN_ROWS_FOR_FAISS = 150
index, calls = sifted.Index(sys.argv[1]), 0
def count(frame, event, _):
    global calls
    code = frame.f_code
    if event == "return" and "sifted/search" in code.co_filename and "<" not in code.co_name:
        calls += 1
        if calls == int(sys.argv[3]):
            os._exit(9)
sys.setprofile(count)
index.rebuild() if sys.argv[2] == "rebuild" else index.add(["tennis", "squash"], ids=[1, "new"])
print(calls)
"""


@pytest.mark.parametrize("job", ["add", "rebuild"])
def test_a_kill_at_any_point_leaves_a_committed_state(small_index, tmp_path, job):
    def run(stop):
        folder = shutil.copytree(small_index, tmp_path / f"stopped-{stop}")
        command = [sys.executable, "-c", KILL_SCRIPT, folder, job, str(stop)]
        return folder, subprocess.run(command, capture_output=True, text=True)

    with Index(small_index) as index:
        index.delete(range(2, 20))
    folder, done = run(0)
    before = all_hits(small_index)
    after = all_hits(folder)
    outcomes = []
    assert before != after
    for stop in np.linspace(1, int(done.stdout) - 1, 12).astype(int):
        folder, done = run(stop)
        assert done.returncode == 9
        outcomes.append([before, after].index(all_hits(folder)))
        with Index(folder) as index:
            index.add(["w50 w51"], ids=["next"])
            assert index.search("w50 w51", 1, mode="meaning")[0].id == "next"
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


def test_a_large_index_finds_the_nearest_through_every_change(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_store, "MIN_ROWS_FOR_FAISS", 1000)
    random = np.random.default_rng(0)
    words = [f"w{i}" for i in range(300)]
    model = sifted.Embedder((words, random.normal(size=(300, 9))), "mean")
    texts = [" ".join(random.choice(words, 5)) for _ in range(6000)]
    vectors = model.encode(texts)
    live = np.zeros(len(texts), bool)

    def check():
        recalled = 0
        for query in words[:30]:
            exact = np.argsort(-np.where(live, vectors @ model.encode(query), -2))[:10] + 1
            hits = {int(hit.id) for hit in index.search(query, mode="meaning")}
            assert live[np.array(list(hits)) - 1].all()
            recalled += len(hits & set(exact))
        assert recalled >= 0.95 * 300
        assert len(list((tmp_path / "index").glob("*.faiss"))) == 1

    with Index.create(tmp_path / "index", texts[:2000], model=model) as index:
        for start, end in ((2000, 2000), (2000, 2030), (2030, 2500), (2500, 6000)):
            index.add(texts[start:end])
            live[:end] = True
            check()
        index.delete(range(101, 6001))
        live[100:] = False
        check()


@pytest.mark.parametrize("name", ["index.sqlite", "vectors-0.f32", "model-0/sifted.json"])
def test_a_damaged_index_gives_a_clear_error(small_index, name):
    (small_index / name).write_bytes(b"x" * 200)
    with pytest.raises(SiftedError, match="damaged"):
        all_hits(small_index)


def test_a_rebuild_restores_a_missing_vector_file(small_index):
    before = all_hits(small_index)
    (small_index / "vectors-0.f32").unlink()
    with Index(small_index) as index:
        index.rebuild()
    assert all_hits(small_index) == before


def test_a_newer_format_is_refused(small_index):
    with closing(sqlite3.connect(small_index / "index.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(SiftedError, match="Upgrade sifted"):
        Index(small_index)


def test_a_faiss_file_without_a_hash_is_ignored_until_the_next_write(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_store, "MIN_ROWS_FOR_FAISS", 50)
    with Index(shutil.copytree(ROOT / "tests/saved/1-index", tmp_path / "index")) as index:
        with pytest.warns(sifted.SiftedWarning, match="from an earlier sifted"):
            before = index.search("tennis", 3, mode="meaning")
        index.add([])
        assert index.search("tennis", 3, mode="meaning") == before
    (lists,) = (tmp_path / "index").glob("*.faiss")
    assert lists.name.count("-") == 2


@pytest.mark.parametrize("name", ["1-index", "1-index-hashed"])
def test_indexes_of_every_format_version_still_work(tmp_path, name):
    with Index(shutil.copytree(ROOT / "tests/saved" / name, tmp_path / "index")) as index:
        assert len(index) == 61
        for mode in ("meaning", "keyword", "both"):
            (hit,) = index.search("tennis tennis", 1, mode=mode, where={"ward": "B"})
            assert (hit.id, hit.text, hit.metadata["start"]) == ("note#2", "Tennis.", 12)
        assert index.search("tennis", 1, mode="meaning")[0].score == pytest.approx(1)
        assert index.delete("note") == 2


@pytest.mark.parametrize("value", ["150,5", "01/09/2025"])
def test_a_localised_number_or_date_in_a_filter_gives_a_warning(tmp_path, model, value):
    index = Index.create(tmp_path / "index", ["fever"], metadata=[{"at": 1}], model=model)
    with index, pytest.warns(sifted.SiftedWarning, match="compared as text"):
        index.search("fever", where={"at": {">": value}})
