"""Every job reads a string as the text that it shows."""

import pandas
import pytest
import xlsxwriter
from support import records

import sifted

DENIAL_AND_COUGH = [
    "No fever<br>Cough",
    "<p>No&nbsp;fever</p><p>Cough</p>",
    r"{\rtf1\ansi No fever\par Cough}",
    "**Fever:** No\n**Cough:** Yes",
    "\ufeffNo fe\u200bver. Cough.",
    "\x1b[32mNo fever.\x1b[0m Cough.\0\0",
]


@pytest.mark.parametrize("text", DENIAL_AND_COUGH)
def test_markup_reverses_no_status(cli, model, text):
    frame = pandas.DataFrame({"text": [text]})
    frame.to_csv("notes.csv", index=False)
    shown = sifted.Note(text).text
    with sifted.Index.create("index", [text], model=model) as index:
        assert [index.search(x)[0].status for x in ("fever", "cough")] == ["absent", "present"]
        for notes in ([text], frame, index):
            rows = sifted.cohort(notes, ["fever", "cough"], status="all")
            assert [row.status for row in rows] == ["absent", "present"]
            assert [shown[row.start : row.end] for row in rows] == [row.evidence for row in rows]
    printed = records(cli("cohort notes.csv --find fever --find cough --json").out)
    assert [row["finding"] for row in printed] == ["cough"]
    assert sifted.dedupe([text, shown]).keep.tolist() == [True, False]


def test_a_byte_order_mark_hides_no_heading():
    notes = ["\ufeffMedications:\nWarfarin 5 mg\nAspirin 81 mg", "Medications:\nAspirin 81 mg"]
    removed = [row for row in sifted.changes(notes) if row.change == "removed"]
    assert [(row.section, row.before) for row in removed] == [("medications", "Warfarin 5 mg")]


def test_symbols_and_exponents_in_a_workbook_keep_their_meaning(cli):
    with xlsxwriter.Workbook("notes.xlsx") as book:
        sheet = book.add_worksheet()
        symbol, raised = (
            book.add_format({"font_name": "Symbol"}),
            book.add_format({"font_script": 1}),
        )
        sheet.write("A1", "text")
        sheet.write_rich_string("A2", "Fentanyl 25 ", symbol, "m", "g")
        sheet.write_rich_string("A3", "WBC 4 x 10", raised, "9", "/L")
    texts = [row["text"] for row in records(cli("dedupe notes.xlsx --json").out)]
    assert texts == ["Fentanyl 25 µg", "WBC 4 x 10^9/L"]
