"""The promises about writers, readers, kills, damage and earlier formats."""

import multiprocessing
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from support import ROOT, SAVED, records

import sifted
from sifted import Index, SiftedError
from sifted.search import vector_store
from sifted.search.index import read_index
from sifted.search.options import MODES


@pytest.fixture
def small_index(glove, corpus, tmp_path):
    """The folder of an index that is quick to copy and to open."""
    Index.create(tmp_path / "small", corpus, model=sifted.Embedder(glove).fit(corpus)).close()
    return tmp_path / "small"


def all_hits(folder):
    """The result of each kind of search, which between them read all of an index's files."""
    with Index(folder) as index:
        return [
            index.search("we enjoy tennis", 10**6, mode=mode) for mode in ("meaning", "keyword")
        ]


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
        assert len(shared) == len(before[0])
        with (
            pytest.raises(SiftedError, match="another writer"),
            Index(small_index, timeout=0.05) as second,
        ):
            second.delete(["1"])
        finish.set()
        assert shared.delete(["1"]) == 1  # it waits
        writer.join()
        assert len(shared) == len(before[0]) + 69_999


# Makes a change, and exits abruptly at the nth return from a function that is part of writing.
KILL_SCRIPT = """
import os, sys, sifted
from sifted.search import vector_store
vector_store.MIN_ROWS_FOR_FAISS = 150
Index, calls = sifted.Index, 0
WRITERS = ("transaction.py", "store.py", "state.py", "connection.py")
def count(frame, event, _):
    global calls
    code = frame.f_code
    if event == "return" and code.co_filename.endswith(WRITERS) and code.co_name != "current":
        calls += code.co_name != "<genexpr>"
        if calls == stop:
            os._exit(9)
sys.setprofile(count)
index = Index(folder)
eval(change)
folder.with_name("calls").write_text(str(calls))
"""
# Its processes start with the imports done.
FORK_SERVER = multiprocessing.get_context("forkserver")
FORK_SERVER.set_forkserver_preload(["sifted.search.index", "faiss", "scipy.sparse"])


def format_of(folder):
    with closing(sqlite3.connect(folder / "index.sqlite")) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def state_of(folder):
    return format_of(folder), all_hits(shutil.copytree(folder, f"{folder}-copy"))


@pytest.mark.parametrize(
    "change",
    [
        "index.add(['tennis', 'squash'], ids=[1, 'new'])",
        "index.delete(range(20, 60))",
        "index.rebuild()",
        "'a conversion'",
    ],
)
def test_a_kill_at_any_point_leaves_a_committed_state(small_index, tmp_path, change):
    def run(stop):
        folder = shutil.copytree(original, tmp_path / f"stopped-{stop}")
        names = {"folder": folder, "change": change, "stop": stop}
        process = FORK_SERVER.Process(target=exec, args=(KILL_SCRIPT, names))
        process.start()
        process.join()
        return folder, process.exitcode

    with Index(small_index) as index:
        index.delete(range(2, 20))
    original = small_index
    if "conversion" in change:
        original = shutil.copytree(SAVED / "1-index-hashed", tmp_path / "format-1")
    folder, _ = run(0)
    before, after = state_of(original), state_of(folder)
    outcomes = []
    assert before != after
    for stop in np.linspace(1, int((tmp_path / "calls").read_text()) - 1, 9).astype(int):
        folder, status = run(stop)
        assert status == 9
        outcomes.append([before, after].index(state_of(folder)))
        with Index(folder) as index:
            index.add(["w50 w51"], ids=["next"])
            assert index.search("w50 w51", 1)[0].id == "next"
        assert len(list(folder.glob("keywords-*"))) == 1
        if "delete" in change and outcomes[-1]:  # the next writer has finished the erasing
            assert not np.fromfile(folder / "vectors-0.f32", "<f4").reshape(-1, 12)[19:59].any()
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


def test_every_search_during_many_writes_sees_one_whole_state(small_index):
    def replace_again_and_again():
        with Index(small_index) as index:
            for number in range(15):
                index.add([f"zebra {number}"] * 3, ids=["x", "y", "z"])

    with Index(small_index) as reader, ThreadPoolExecutor() as pool:
        reader.add(["zebra"] * 3, ids=["x", "y", "z"])
        writer = pool.submit(replace_again_and_again)
        while not writer.done():
            texts = [hit.text for hit in reader.search("zebra", mode="keyword")]
            assert texts == texts[:1] * 3 != []
        writer.result()


def test_an_index_that_another_process_created_meanwhile_is_named_and_kept(tmp_path, model):
    def texts():
        Index.create(tmp_path / "index", ["First."], model=model).close()
        yield "Second."

    with pytest.raises(SiftedError, match="Another process created"):
        Index.create(tmp_path / "index", texts(), model=model)
    with Index(tmp_path / "index") as index:
        assert list(index) == ["First."]
    assert [path.name for path in tmp_path.iterdir()] == ["index"]


def without_write_access(folder, *arguments):
    """Runs sifted on a read-only folder. Root has to give up its right to ignore file modes."""
    command = [sys.executable, "-m", "sifted", *map(str, arguments)]
    if os.name != "posix" or (os.geteuid() == 0 and not shutil.which("setpriv")):
        pytest.skip("needs file modes that hold")
    if os.geteuid() == 0:
        command = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", *command]
    paths = [folder, *folder.rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)
    try:
        return subprocess.run(command, capture_output=True, text=True)
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)


def test_a_read_only_index_of_format_1_says_to_copy_it(tmp_path):
    folder = shutil.copytree(SAVED / "1-index-hashed", tmp_path / "index")
    assert "Copy it" in without_write_access(folder, "search", folder, "tennis").stderr
    assert format_of(folder) == 1


@pytest.mark.parametrize("name", ["2-index", "3-index"])
def test_a_read_only_index_can_be_searched(tmp_path, name):
    folder = shutil.copytree(SAVED / name, tmp_path / "an index?#")
    files = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    done = without_write_access(folder, "search", folder, "tennis", "--where", "ward=B", "--json")
    assert records(done.stdout)[0]["id"] == "note#2", done.stderr
    assert "is read-only" in without_write_access(folder, "index", "-o", folder, "--upgrade").stderr
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == files


def test_a_read_only_reader_sees_what_an_open_writer_has_committed(small_index):
    with Index(small_index) as owner:
        owner.add(["A zebra."], ids=["new"])
        done = without_write_access(small_index, "search", small_index, "zebra", "--json")
    assert records(done.stdout)[0]["id"] == "new", done.stderr


def test_a_reader_without_locks_reads_again_if_a_writer_overtakes_it(small_index):
    counts = []

    def count_and_let_a_writer_in(snapshot):
        counts.append(len(snapshot.live))
        if len(counts) == 1:
            with Index(small_index) as owner:
                owner.add(["tennis " * 5000])
        return counts[-1]

    reader = Index(small_index)
    reader.close()
    reader._database._connections.is_writable = False
    assert read_index(reader, count_and_let_a_writer_in) == 201
    assert counts == [200, 201]


def test_whoever_may_read_the_database_may_read_the_keywords(small_index):
    modes = {path.stat().st_mode for path in small_index.glob("keywords-*/*")}
    assert modes == {(small_index / "index.sqlite").stat().st_mode}


@pytest.mark.parametrize("pattern", ["meta.json", "*.idx", "*.term"])
def test_damaged_keywords_are_reported_and_a_rebuild_derives_them_again(small_index, pattern):
    before = all_hits(small_index)
    (path,) = small_index.glob(f"keywords-*/{pattern}")
    path.write_bytes(path.read_bytes()[::-1])
    with Index(small_index) as index:
        with pytest.raises(SiftedError, match=r"damaged.*--rebuild"):
            index.search("tennis")
        index.rebuild()
    assert all_hits(small_index) == before


def test_a_deleted_sentence_leaves_the_stored_document_too(tmp_path, model):
    note = "Family history:\nGout. Lives in Zzyzx.\nAsthma."
    with Index.create(tmp_path / "index", [note], sentences=True, model=model) as index:
        index.delete("1#3")
        assert index.search("asthma")[0].status == "someone else"
    assert b"Zzyzx" not in (tmp_path / "index/index.sqlite").read_bytes()


@pytest.mark.parametrize("name", ["1-index", "1-index-hashed", "b4c89ff/index"])
def test_format_1_is_converted_when_it_is_opened_and_keeps_every_entry(tmp_path, name):
    folder = shutil.copytree(SAVED / name, tmp_path / "index")
    with closing(sqlite3.connect(folder / "index.sqlite")) as database:
        stored = database.execute("SELECT id, text FROM texts ORDER BY slot").fetchall()
    vectors = (folder / "vectors-0.f32").read_bytes()
    with Index(folder) as index:
        assert [(row["id"], row["text"]) for row in index.to_arrow().to_pylist()] == stored
    assert (format_of(folder), (folder / "vectors-0.f32").read_bytes()) == (3, vectors)


def test_format_2_is_converted_by_a_change_but_not_by_a_search_or_a_failed_change(tmp_path):
    def content():
        return index.to_arrow(), [index.search("tennis", mode=mode) for mode in MODES]

    folder = shutil.copytree(SAVED / "2-index", tmp_path / "index")
    with Index(folder) as index:
        before = content()
        with pytest.raises(SiftedError, match="twice"):
            index.add(["a", "b"], ids=[1, 1])
        assert format_of(folder) == 2
        index.upgrade()
        assert (format_of(folder), content()) == (3, before)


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


def test_a_faiss_file_without_a_hash_is_written_again(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_store, "MIN_ROWS_FOR_FAISS", 50)
    with Index(shutil.copytree(ROOT / "tests/saved/1-index", tmp_path / "index")) as index:
        assert index.search("tennis", 1, mode="meaning")[0].score == pytest.approx(1)
    (lists,) = (tmp_path / "index").glob("*.faiss")
    assert lists.name.count("-") == 2


@pytest.mark.parametrize("name", ["1-index", "1-index-hashed", "2-index", "3-index"])
def test_indexes_of_every_format_version_still_work(tmp_path, name):
    with Index(shutil.copytree(ROOT / "tests/saved" / name, tmp_path / "index")) as index:
        assert len(index) == 61
        for mode in ("meaning", "keyword", "both"):
            (hit,) = index.search("tennis tennis", 1, mode=mode, where={"ward": "B"})
            assert (hit.id, hit.text, hit.metadata["start"]) == ("note#2", "Tennis.", 12)
        assert index.search("tennis", 1, mode="meaning")[0].score == pytest.approx(1)
        assert index.delete("note") == 2
