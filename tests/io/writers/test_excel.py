"""Writing results to Excel workbooks."""

import os
import zipfile

from support import python

from sifted.io.readers.inputs import ReadOptions, open_table


def test_texts_are_written_verbatim_and_never_as_formulas(cli, tmp_path):
    texts = ["=1+1", "+cmd|' /C calc'!A0", "#N/A", "bell\a and\rreturn", " 007 ", "_x0007_"]
    (tmp_path / "a.csv").write_text(
        "id,text\n" + "".join(f'0{i},"{text}"\n' for i, text in enumerate(texts)), newline=""
    )
    cli("dedupe a.csv -o out.xlsx")
    written = open_table(tmp_path / "out.xlsx", ReadOptions())
    assert [(row[0], row[2]) for row in written.rows()] == [
        (f"0{i}", text) for i, text in enumerate(texts)
    ]
    assert b"<f" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")


def test_a_text_too_long_for_a_cell_is_an_error(cli, tmp_path):
    (tmp_path / "a.txt").write_text("fever " * 6000)
    assert "Write .csv" in cli("dedupe a.txt -o out.xlsx", status=1).err
    assert not (tmp_path / "out.xlsx").exists()


def test_too_many_rows_are_refused_before_the_work(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("sifted.writers.excel.MAX_ROWS", 3)
    monkeypatch.setattr("sifted.duplicates.api.CopyFinder", None)
    (tmp_path / "a.tsv").write_text("text1\ttext2\n" + "fever\tcough\n" * 3)
    for command in ("dedupe --column 1", "compare"):
        assert "do not fit" in cli(command, "a.tsv -o out.xlsx", status=1).err


def test_a_killed_write_leaves_nothing_in_the_temporary_folder(tmp_path):
    (tmp_path / "a.txt").write_text("fever\n")
    (tmp_path / "temp").mkdir()
    code = """
import os, openpyxl
from sifted.cli import run
openpyxl.Workbook.save = lambda *_: os._exit(0)
run("dedupe a.txt -o out.xlsx".split())
"""
    python(code, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path / "temp")})
    assert list(tmp_path.glob(".*.part"))
    assert not list((tmp_path / "temp").iterdir())
