import json
import mmap
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from support import METHODS, SAVED, python

import sifted
from sifted import Embedder, SiftedError
from sifted.embedder import state_of
from sifted.embedding.model import storage


@pytest.fixture
def folder(glove, corpus, tmp_path):
    Embedder(glove).fit(corpus).save(tmp_path / "model")
    return tmp_path / "model"


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_model_encodes_and_fits_without_its_source_files(glove, corpus, tmp_path, method):
    copy = Path(shutil.copy(glove, tmp_path))
    counts = tmp_path / "counts.txt"
    counts.write_text("the 90\nof 9\nw1 1\n")
    settings = {} if method in ("auto", "mean", "abtt") else {"frequencies": counts}
    model = Embedder(copy, method, **settings).fit(corpus[:100])
    model.save(tmp_path / "model")
    copy.unlink()
    counts.unlink()
    loaded = sifted.load(tmp_path / "model")
    assert loaded.info() == model.info()
    assert np.array_equal(loaded.encode(corpus), model.encode(corpus))
    further = [each.partial_fit(corpus[100:]).encode(corpus) for each in (loaded, model)]
    np.testing.assert_allclose(*further, atol=1e-6)


def test_the_folder_is_safetensors_and_json_and_holds_no_text(model, notes, tmp_path):
    model.save(tmp_path)
    assert json.loads((tmp_path / "sifted.json").read_text())["format_version"] == 3
    for path in tmp_path.iterdir():
        assert {
            ".json": lambda p: json.loads(p.read_bytes()),
            ".safetensors": safetensors.numpy.load_file,
        }[path.suffix](path)
        stored = path.read_bytes().lower()
        assert not any(note[:20].lower().encode() in stored for note in notes[::6])
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1


def test_the_table_is_mapped_and_aligned(folder):
    table = owner = state_of(sifted.load(folder)).fit.folded.cells
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert isinstance(owner.obj, mmap.mmap)
    assert table.ctypes.data % 64 == 0


def test_loading_opens_no_socket(model, tmp_path):
    model.save(tmp_path)
    code = """
import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and print(event))
import sifted
print(sifted.load(sys.argv[1]).encode("fièvre").shape, sifted.Embedder().encode("x").shape)
"""
    assert python(code, tmp_path).stdout == "(256,) (256,)\n"


def test_saving_over_a_model_in_use_keeps_it_and_other_files(folder, corpus):
    (folder / "notes.md").write_text("mine")
    old = sifted.load(folder)
    before = old.encode(corpus)
    new = sifted.load(folder).partial_fit(corpus[:20])
    new.save(folder)
    assert np.array_equal(old.encode(corpus), before)
    assert np.array_equal(sifted.load(folder).encode(corpus), new.encode(corpus))
    assert len(list(folder.iterdir())) == 5
    assert (folder / "notes.md").read_text() == "mine"


def test_saving_over_unrelated_files_is_refused(glove, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    for place in (tmp_path, tmp_path / "thesis.tex"):
        with pytest.raises(SiftedError, match="not a sifted model"):
            Embedder(glove).save(place)
    assert contents(tmp_path) == {tmp_path / "thesis.tex": b"mine"}


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file size")
@pytest.mark.parametrize("name", ["model", "new"])
def test_a_full_disk_leaves_existing_files_unchanged(folder, name):
    before = contents(folder.parent)
    code = """
import resource, sys, sifted
model = sifted.Embedder()
resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000))
try:
    model.save(sys.argv[1])
except sifted.SiftedError as error:
    print(error)
"""
    assert "free space" in python(code, folder.parent / name).stdout
    assert contents(folder.parent) == before


@pytest.mark.parametrize("steps", range(8))
def test_a_save_that_stops_at_any_step_leaves_the_earlier_model(folder, corpus, monkeypatch, steps):
    before = sifted.load(folder).encode(corpus)
    publish = storage.publish
    done = []

    def stopping(*paths):
        if len(done) == steps:
            raise KeyboardInterrupt
        done.append(publish(*paths))

    monkeypatch.setattr(storage, "publish", stopping)
    with pytest.raises(KeyboardInterrupt):
        sifted.load(folder).fit(corpus[:20]).save(folder)
    assert np.array_equal(sifted.load(folder).encode(corpus), before)


@pytest.mark.parametrize("part", ["sifted", "table", "fit", "tokenizer"])
@pytest.mark.parametrize("damage", ["cut", "empty", "gone", "other"])
def test_a_damaged_file_gives_a_clear_error(folder, part, damage):
    (path,) = folder.glob(f"{part}*")
    kept = {"cut": path.read_bytes()[:-9], "empty": b"", "other": b"[1, 2]"}
    path.unlink()
    if damage != "gone":
        path.write_bytes(kept[damage])
    with pytest.raises(SiftedError, match=r"is damaged|not a sifted model"):
        sifted.load(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "Upgrade sifted"),
        ({"files": {"table": "../other.safetensors"}}, "not its own"),
        ({"recipe": {"colour": 1}}, "damaged"),
        ({"method": "best"}, "damaged"),
    ],
)
def test_a_wrong_manifest_gives_a_clear_error(folder, change, message):
    manifest = folder / "sifted.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(SiftedError, match=message):
        sifted.load(folder)


@pytest.mark.parametrize(
    "name", ["1-words-tuned", "1-wordpiece-usif", "1-ngrams", "2-terms", "2-int8", "3-phrases"]
)
def test_models_of_every_format_version_load_and_give_the_saved_results(name):
    expected = json.loads((SAVED / f"{name}.json").read_text(encoding="utf-8"))
    model, texts = sifted.load(SAVED / name), expected["texts"]
    np.testing.assert_allclose(model.encode(texts), expected["vectors"], atol=1e-5)
    np.testing.assert_allclose(model.score(texts, texts[::-1]), expected["scores"], atol=1e-4)
    assert model.partial_fit(texts).info()["texts"] == expected["fitted_on"] + len(texts)


def test_an_index_is_refused_but_a_model_next_to_an_index_file_loads(folder):
    with pytest.raises(SiftedError, match="is an index"):
        sifted.load(SAVED / "1-index")
    (folder / "index.sqlite").touch()
    assert sifted.load(folder).dimensions == 12
