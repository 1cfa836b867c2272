"""Reading workbooks written by XlsxWriter, which imitates Excel, and by openpyxl."""

import datetime
import zipfile

import openpyxl
import pytest
import xlsxwriter
from support import NOTES, rows_of

from sifted import SiftedError, SiftedWarning
from sifted.io.readers.inputs import ReadOptions, open_table


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def read(path, **options):
    table = open_table(path, ReadOptions(**options))
    return [table.columns, *map(list, table.rows())]


def test_cells_are_read_as_they_are_shown(tmp_path):
    path = tmp_path / "a.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        zeros = book.add_format({"num_format": "000"})
        sheet.write_row(0, 0, ["id", "text", "more"])
        sheet.write(1, 0, 7, zeros)
        sheet.write_row(1, 1, ['two\r\nlines, "quoted"', 4.5])
        sheet.write_row(2, 0, ["008", "NA", True])
        sheet.write_row(3, 0, [9.0, None])
        sheet.write(3, 2, datetime.date(2024, 2, 1), book.add_format({"num_format": "dd/mm/yy"}))
        sheet.write_formula(4, 1, '="a"&"b"', None, "ab")
        sheet.write_blank(50, 9, None, zeros)
    expected = [
        ["id", "text", "more"],
        ["007", 'two\r\nlines, "quoted"', "4.5"],
        ["008", "NA", "TRUE"],
        ["9", "", "2024-02-01"],
        ["", "ab", ""],
    ]
    assert read(path) == read(path.rename(tmp_path / "piped")) == expected


def test_titles_and_other_sheets_give_warnings(tmp_path):
    rows = [["id", "text"], ["1", "a"]]
    path = workbook(tmp_path / "a.xlsx", Blank=[], May=rows, June=[["Notes"], [], *rows])
    with pytest.warns(SiftedWarning, match="read the sheet 'May', and not 'June'"):
        assert read(path) == rows
    with pytest.warns(SiftedWarning, match="1 row above the header"):
        assert read(path, sheet="June") == rows
    with pytest.raises(SiftedError, match="Did you mean 'June'"):
        read(path, sheet="Jun")


def test_one_column_keeps_its_empty_rows(tmp_path):
    rows = [["text"], ["a, b\nc"], [""], ["d"]]
    assert read(workbook(tmp_path / "a.xlsx", only=rows)) == rows


def test_a_formula_that_was_never_computed_gives_a_warning(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "text"], [1, "a"], [2, "=B2"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(SiftedWarning, match="1 formula without a saved value"):
        assert read(tmp_path / "a.xlsx")[2] == ["2", ""]


def test_a_workbook_gives_the_same_result_as_a_csv(cli, tmp_path):
    rows = rows_of(NOTES)
    workbook(tmp_path / "a.xlsx", notes=[list(rows[0]), *(list(row.values()) for row in rows)])
    assert cli("dedupe a.xlsx").out == cli("dedupe", NOTES).out


@pytest.mark.parametrize(
    ("number_format", "shown"),
    [
        ("000-00-0000", "001-23-4567"),
        (r"000\-00\-0000", "001-23-4567"),
        ('"MRN"00000000', "MRN01234567"),
        ("00-00", "12345-67"),
        ("0.00", "1234567"),
    ],
)
def test_an_id_is_read_as_its_format_shows_it(tmp_path, number_format, shown):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "text"])
        sheet.write(1, 0, 1234567, book.add_format({"num_format": number_format}))
    assert read(tmp_path / "a.xlsx")[1][0] == shown


def test_a_typed_escape_stays_as_it_was_typed(tmp_path):
    rows = [["text"], ["a_x000D_b"], ["a\rb"], ["x005F_"]]
    assert read(workbook(tmp_path / "a.xlsx", only=rows)) == rows


def test_kept_rows_keep_their_types_and_formats(cli, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["id", "text", "day", "share", "seen", "code"])
    book.active.append([7, "No fever.", datetime.datetime(2026, 3, 1), 0.25, True, "007"])
    book.active["A2"].number_format = "000"
    book.active["D2"].number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    cli("dedupe a.xlsx --keep-only -o out.xlsx")
    written = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    cells = [[(x.value, x.number_format) for x in sheet[2]] for sheet in (book.active, written)]
    assert cells[0] == cells[1]
    cli("index a.xlsx -o index")
    assert cli("cohort index --find fever --status all").out.splitlines()[1].startswith("007\t")


def rewritten(path, replacements):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            for old, new in replacements.items():
                xml = xml.replace(old, new)
            archive.writestr(name, xml)
    return path


def test_a_strict_workbook_is_read(tmp_path):
    link = "See http://purl.oclc.org/ooxml/spreadsheetml/main"
    rows = [["id", "text", "day"], [7, link, datetime.date(2024, 2, 1)]]
    rows += [[i, f"Note {i}. " + "No fever. " * 3000] for i in range(40)]
    strict = {
        f"schemas.openxmlformats.org/{part}/2006/": f"purl.oclc.org/ooxml/{part}/"
        for part in ("spreadsheetml", "officeDocument", "drawingml")
    }
    strict["<workbook "] = '<workbook conformance="strict" '
    strict["<workbookPr "] = '<workbookPr dateCompatibility="0" '
    strict["><v>45323</v>"] = ' t="d"><v>2024-02-01</v>'
    table = read(rewritten(workbook(tmp_path / "a.xlsx", Notes=rows), strict))
    assert table[:2] == [rows[0], ["7", link, "2024-02-01"]]
    assert table[-1] == ["39", rows[-1][1], ""]


NOTE_ROWS = [["id", "text"], ["1", "No fever since Monday."], ["2", "A dry cough for two weeks."]]


@pytest.mark.parametrize(
    "cover",
    [[["Clinic export"], ["Confidential"]], [["Notes"], ["See the next tab"]], [["By", "J. Doe"]]],
)
def test_a_cover_sheet_is_passed_over(tmp_path, cover):
    with pytest.warns(SiftedWarning, match="read the sheet 'Data', and not 'Cover'"):
        assert read(workbook(tmp_path / "a.xlsx", Cover=cover, Data=NOTE_ROWS)) == NOTE_ROWS


def test_a_small_sheet_with_familiar_names_does_not_displace_the_notes(cli, tmp_path):
    notes = [["mrn", "narrative"], *NOTE_ROWS[1:]]
    workbook(tmp_path / "a.xlsx", Data=notes, Key=[["field", "notes"], ["mrn", "Local"]])
    assert "No fever since Monday." in cli("dedupe a.xlsx").out


def test_the_sheet_with_the_named_column_is_read_or_the_error_names_the_sheets(cli, tmp_path):
    workbook(tmp_path / "a.xlsx", Visits=NOTE_ROWS, Letters=[["id", "Letter body"], [9, "Rash."]])
    assert "Rash." in cli("dedupe a.xlsx --column letter_body").out
    error = cli("dedupe a.xlsx --column summary", status=1).err.splitlines()[-1]
    assert "no column 'summary'" in error
    assert "the sheet 'Visits', and not 'Letters'" in error


@pytest.mark.parametrize("inline_strings", [False, True])
def test_struck_text_is_left_out_and_hidden_cells_stay(tmp_path, inline_strings):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"constant_memory": inline_strings}) as book:
        sheet = book.add_worksheet()
        struck, bold = book.add_format({"font_strikeout": True}), book.add_format({"bold": True})
        sheet.set_column(0, 0, options={"hidden": True})
        sheet.write_row(0, 0, ["id", "text", "dose"])
        sheet.write(1, 0, 1)
        sheet.write_rich_string(1, 1, "Warfarin ", struck, "5 mg ", bold, "2 mg", " daily")
        sheet.write(1, 2, 5, struck)
        sheet.write(2, 0, 2)
        sheet.write(2, 1, "Pneumonia.", struck)
        sheet.write(3, 0, 3)
        sheet.write_rich_string(3, 1, "Left ", bold, "Right knee.", struck)
        sheet.set_row(4, options={"hidden": True})
        sheet.write_row(4, 0, [4, "Pneumonia."])
    assert read(tmp_path / "a.xlsx")[1:] == [
        ["1", "Warfarin 2 mg daily", ""],
        ["2", "", ""],
        ["3", "Right knee.", ""],
        ["4", "Pneumonia.", ""],
    ]


def test_a_broken_cell_is_named_and_not_quoted(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Notes=[["id", "text"], [1, 77]])
    with pytest.raises(SiftedError, match="sheet 'Notes', row 2, column 2") as error:
        read(rewritten(path, {"<v>77</v>": "<v>Has HIV.</v>"}))
    assert "HIV" not in str(error.value)
