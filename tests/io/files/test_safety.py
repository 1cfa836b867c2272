"""Inputs are never written to, and outputs are as private as the inputs."""

import os
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pandas
import pytest
from support import NOTES, PAIRS, records

import sifted
from sifted import SiftedError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs file modes and links")


@pytest.fixture(autouse=True)
def _open_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def folders(cli):
    for name in ("pq", "letters", "elsewhere"):
        Path(name).mkdir()
    pandas.DataFrame({"text": ["Fever."]}).to_parquet("pq/part-0.parquet")
    for name in ("letters/b.html", "elsewhere/c.html"):
        Path(name).write_text("<html><p>Fever.</p></html>")
    Path("letters/linked").symlink_to("../elsewhere")
    Path("alias").symlink_to("letters")


@pytest.mark.parametrize(
    "command",
    [
        "cohort pq --find fever -o pq/part-0.parquet",
        "cohort pq --find fever -o pq/new.parquet",
        "cohort letters --find fever --report letters/b.html",
        "cohort letters --find fever --report alias/b.html",
        "cohort letters --find fever --report elsewhere/c.html",
        "dedupe pq --reference letters --report letters/b.html",
        "embed pq -o pq/part-0.parquet",
        "index letters -o letters/index",
        "fit letters -o letters/model",
        "senses fever letters --plot letters/plot.pdf",
    ],
)
@pytest.mark.usefixtures("folders")
def test_an_output_among_the_inputs_is_refused(cli, command):
    before = contents()
    assert "input" in cli(command, status=1).err
    assert contents() == before


@pytest.mark.usefixtures("folders")
def test_python_refuses_it_too():
    for job in (lambda path: sifted.cohort(path, "fever"), sifted.changes, sifted.dedupe):
        with pytest.raises(SiftedError, match="within the input"):
            job(Path("pq")).write("pq/part-0.parquet")
        with pytest.raises(SiftedError, match="within the input"):
            job(Path("letters")).report("letters/b.html")
    with pytest.raises(SiftedError, match="within the input"):
        sifted.Index.create("letters/index", Path("letters"))


@pytest.mark.parametrize(
    "job", [lambda x: sifted.cohort(x, "fever"), sifted.changes, sifted.dedupe]
)
@pytest.mark.usefixtures("folders")
def test_an_earlier_report_is_not_read_as_a_note(cli, job):
    job(["Fever."]).report("letters/report.html")
    done = cli("cohort letters --find fever --json")
    assert [row["id"] for row in records(done.out)] == ["b.html", "linked/c.html"]
    assert "a report that sifted wrote" in done.err


def modes(pattern="out*"):
    paths = [x for top in Path().glob(pattern) for x in (top, *top.rglob("*"))]
    return {stat.S_IMODE(path.stat().st_mode) & 0o066 for path in paths}


@pytest.mark.parametrize(
    "commands",
    [
        ["cohort in.csv --find fever -o out.csv --report out.html"],
        ["dedupe in.csv -o out.xlsx --report out.html"],
        ["changes in.csv --within patient --order n -o out.parquet --condensed out.jsonl"],
        ["embed in.csv -o out.npy"],
        ["fit in.csv -o out", "export out -o out-static", "info out --plot out.png"],
        ["compare pairs.csv -o out.csv"],
        [
            "index in.csv -o out",
            "search out fever -o out.csv",
            "index -o out --delete n01 --rebuild",
        ],
    ],
    ids=lambda commands: commands[0].split()[0],
)
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644], ids=oct)
def test_outputs_are_no_more_open_than_the_input(cli, commands, mode):
    pandas.read_csv(NOTES).rename_axis("n").to_csv("in.csv")
    shutil.copy(PAIRS, "pairs.csv")
    for name in ("in.csv", "pairs.csv"):
        Path(name).chmod(mode)
    for command in commands:
        cli(command)
    assert modes() == {mode & 0o066}


def test_one_private_file_in_a_folder_closes_an_existing_output_and_index(cli):
    Path("letters/old").mkdir(parents=True)
    Path("letters/old/a.txt").write_text("Fever.")
    Path("out.csv").touch()
    sifted.Index.create("out", Path("letters")).close()
    assert modes() == {0o044}
    Path("letters/old").chmod(0o700)
    sifted.cohort(Path("letters"), "fever").write("out.csv")
    with sifted.Index("out") as index:
        index.add(Path("letters"))
    assert modes() == {0}


def test_a_database_file_counts_and_the_group_follows_the_input(cli):
    with closing(sqlite3.connect("notes.db")) as database:
        database.execute("CREATE TABLE notes AS SELECT 'A fever.' AS text")
    groups = [4242] if os.geteuid() == 0 else os.getgroups()
    os.chown("notes.db", -1, groups[-1] if groups else os.getegid())
    Path("notes.db").chmod(0o640)
    cli("cohort sqlite:///notes.db --find fever -o out.csv --sql", ["SELECT * FROM notes"])
    assert (modes(), Path("out.csv").stat().st_gid) == ({0o040}, Path("notes.db").stat().st_gid)


@pytest.mark.parametrize("option", ["--order text --by id", "--order id --by id --id-column text"])
def test_a_note_in_the_wrong_column_is_not_quoted(cli, option):
    Path("in.csv").write_text("id,text\nx,Mr Quexbury has a fever.\n")
    assert "Quexbury" not in cli("cohort in.csv --find fever --column text", option, status=1).err


def test_a_reference_and_a_file_of_findings_are_inputs_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("finding,synonym\nfever,pyrexia\n")
    Path("b.csv").write_text("text\nFever.\n")
    results = [
        (sifted.cohort(["Fever."], Path("a.csv")), "a.csv"),
        (sifted.dedupe(["Cough."], reference=Path("b.csv")).kept_rows(), "b.csv"),
        (sifted.cohort(Path("b.csv"), ["fever"]), "b.csv"),
    ]
    monkeypatch.chdir(tmp_path.parent)
    for rows, name in results:
        with pytest.raises(SiftedError, match="also an input"):
            rows.write(tmp_path / name)


def test_a_private_vocabulary_closes_the_index_and_the_model_that_hold_it(cli, glove):
    Path("v.csv").write_text("code,name\n1,tennis elbow\n")
    Path("v.csv").chmod(0o600)
    sifted.Index.create("out", ["tennis"], model=sifted.Embedder(glove), vocabulary="v.csv").close()
    cli("fit", NOTES, "--vectors", glove, "--vocabulary v.csv -o out-model")
    assert modes() == {0}
