"""Writing results to Excel workbooks."""

import zipfile

from sifted.readers.inputs import ReadOptions, open_table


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
