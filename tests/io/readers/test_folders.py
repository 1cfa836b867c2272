"""Which files of a folder are read."""

import gzip
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sifted import SiftedError, SiftedWarning
from sifted.io.readers.inputs import ReadOptions, open_table, open_tables

from .fhir_exports import note, write


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create(*names):
    """Each file holds its own name, as a text or as the id and text of a table."""
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith((".parquet", ".c000")):
            pq.write_table(pa.table({"id": [name], "text": [name]}), name)
        else:
            Path(name).write_text(name)


def ids(folder, **keywords):
    tables = open_tables([folder], ReadOptions(), (), **keywords)
    return [row[0] for table in tables for row in table.rows()]


def test_a_data_set_is_read_as_pyarrow_reads_it():
    create("d/a.parquet", "d/sub/part.c000", "d/_tmp.copy/a.parquet", "d/_old.parquet")
    create("d/.a.parquet", "d/sub/_staging/b.parquet", "d/_job.txt", "d/_logs/run.txt")
    assert ids("d") == pq.read_table("d")["id"].to_pylist() == ["d/a.parquet", "d/sub/part.c000"]
    assert ids("d/_tmp.copy") == ["d/_tmp.copy/a.parquet"]


def test_a_delta_table_is_refused_at_any_depth():
    create("d/notes/a.parquet", "d/notes/_delta_log/0.json")
    with pytest.raises(SiftedError, match="notes is a table in Delta's format"):
        ids("d")


def test_letters_may_have_any_name():
    names = ["Dr. Li", "_drafts/a.txt", "_note.txt", "visit 2025.03.01"]
    create(*(f"letters/{name}" for name in names), "letters/.DS_Store")
    Path("letters/z.txt.gz").write_bytes(gzip.compress(b"Well."))
    assert ids("letters") == [*names, "z.txt.gz"]


def test_links_are_followed_and_each_file_is_read_once():
    create("letters/own/a.txt", "archive/b.txt", "beside.txt")
    links = {"linked": "../archive", "more": "../archive", "alias": "own", "a.txt": "own/a.txt"}
    for name, target in (links | {"own/back": "..", "up": ".."}).items():
        Path("letters", name).symlink_to(target)
    Path("archive/return").symlink_to("../letters")
    assert ids("letters") == ["linked/b.txt", "own/a.txt"]


@pytest.mark.parametrize("target", ["unmounted", "link"])
def test_a_link_to_nothing_is_named(target):
    create("letters/a.txt")
    Path("letters/link").symlink_to(target)
    with pytest.warns(SiftedWarning, match="link to nothing"):
        assert ids("letters") == ["a.txt"]


def test_every_kind_of_note_in_a_folder_is_read():
    create("d/a.parquet", "d/b.txt", "d/_c.txt")
    write("d/notes.ndjson", note("n"))
    assert ids("d") == ["DocumentReference/n", "d/a.parquet", "_c.txt", "b.txt"]
    with pytest.raises(SiftedError, match="needs one table"):
        open_table("d", ReadOptions())


def test_what_is_only_about_the_notes_is_named():
    create("d/a.parquet", "d/README.md", "letters/a.txt")
    with pytest.warns(SiftedWarning, match="README"):
        assert ids("d") == ["d/a.parquet"]
    pq.write_table(pa.table({"id": ["a.txt"], "label": [1]}), "letters/labels.parquet")
    with pytest.warns(SiftedWarning, match="labels.parquet"):
        assert ids("letters") == ["a.txt"]


def test_documents_beside_an_export_have_no_patient():
    create("d/b.txt")
    write("d/notes.ndjson", note("n"))
    with pytest.warns(SiftedWarning, match="1 file without the column 'patient': b.txt"):
        assert ids("d", other_columns=[None, "patient"]) == ["DocumentReference/n"]
