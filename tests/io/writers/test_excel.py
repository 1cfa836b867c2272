"""Writing results to Excel workbooks."""

import datetime
import os
import zipfile
from pathlib import Path

import openpyxl
import pytest
from support import python

from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.rows import RowStream
from sifted.io.writers.excel import write_xlsx


def test_texts_are_written_verbatim_and_never_as_formulas(cli, tmp_path):
    texts = ["=1+1", "+cmd|' /C calc'!A0", "#N/A", "bell\a and\rreturn", " 007 ", "a_x0007_b"]
    texts += ["{=A1}", "https://example.org", "12", "<r><t>No fever</t></r>", "<r>EF <40%</r>"]
    (tmp_path / "a.csv").write_text(
        "id,text\n" + "".join(f'0{i},"{text}"\n' for i, text in enumerate(texts)), newline=""
    )
    cli("dedupe a.csv -o out.xlsx")
    written = open_table(tmp_path / "out.xlsx", ReadOptions())
    assert [(row[0], row[2]) for row in written.rows()] == [
        (f"0{i}", text) for i, text in enumerate(texts)
    ]
    assert b"<f" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")


def test_values_keep_their_types_unless_excel_would_change_them(tmp_path):
    noon = datetime.datetime(2026, 3, 1, 12)
    kept = [7, 0.25, True, None, noon, "a" * 32_767]
    as_text = [10**15, noon.replace(tzinfo=datetime.UTC), datetime.date(1899, 1, 1), "a\ud800"]
    rows = [[value] for value in (*kept, noon.date(), *as_text)]
    write_xlsx(
        tmp_path / "a.xlsx", RowStream([("value", "string")], [list(zip(*rows, strict=True))])
    )
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [cell.value for cell in sheet["A"]] == [
        "value",
        *kept,
        datetime.datetime(2026, 3, 1),
        "1000000000000000",
        "2026-03-01 12:00:00+00:00",
        "1899-01-01",
        "a\\ud800",
    ]
    assert (sheet["A8"].number_format, sheet.freeze_panes) == ("yyyy-mm-dd", "A2")
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlsx"]


@pytest.mark.parametrize("text", ["fever " * 6000, "\N{FACE WITH THERMOMETER}" * 17_000], ids=len)
def test_a_text_too_long_for_a_cell_is_an_error(cli, tmp_path, text):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert "Write .csv" in cli("dedupe a.txt -o out.xlsx", status=1).err
    assert not (tmp_path / "out.xlsx").exists()


def test_too_many_rows_are_refused_before_the_work(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("sifted.duplicates.api.CopyFinder", None)
    monkeypatch.setattr("sifted.io.writers.excel.MAX_ROWS", 3)
    (tmp_path / "a.tsv").write_text("text1\ttext2\n" + "fever\tcough\n" * 3)
    for command in ("dedupe --column 1", "compare"):
        assert "do not fit" in cli(command, "a.tsv -o out.xlsx", status=1).err


def test_a_killed_write_leaves_nothing_in_the_temporary_folder(tmp_path):
    (tmp_path / "a.txt").write_text("fever\n")
    (tmp_path / "temp").mkdir()
    code = """
import os, sys
from sifted.cli import run
# XlsxWriter sets the time of each part as it packs it.
sys.addaudithook(lambda event, _: event == "os.utime" and os._exit(0))
run("dedupe a.txt -o out.xlsx".split())
"""
    python(code, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path / "temp")})
    parts = filter(Path.is_file, tmp_path.glob(".*.part/**/*"))
    assert any(b"fever" in path.read_bytes() for path in parts)
    assert not list((tmp_path / "temp").iterdir())
