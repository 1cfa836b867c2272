"""DOCX, PDF, RTF and HTML, alone and in folders."""

import io
import sys
import zipfile
import zlib

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate
from sources import WRITERS, as_docx, as_pdf, saved

import sifted
from sifted import SiftedError, SiftedWarning
from sifted.io.readers.inputs import ReadOptions, open_table
from sifted.io.readers.rich import document_text

TEXT = "Denies:\n- fever\nTemp 38.5°C, <5 µg & {more}."


def rows(path):
    return list(open_table(path, ReadOptions()).rows())


@pytest.mark.parametrize("kind", WRITERS)
def test_a_document_is_one_text_whatever_its_name(tmp_path, kind):
    for path in (tmp_path / f"a.{kind.upper()}", tmp_path / "piped", tmp_path / "a.doc"):
        path.write_bytes(WRITERS[kind](TEXT))
        assert rows(path) == [(str(path), TEXT)]


def test_a_folder_mixes_formats_and_names_what_it_skips(tmp_path):
    for kind, write in WRITERS.items():
        (tmp_path / f"a.{kind}").write_bytes(write(TEXT))
    (tmp_path / "a.txt").write_bytes(TEXT.encode())
    for name in ("~$a.docx", "_SUCCESS", "broken.pdf", "table.csv"):
        (tmp_path / name).write_text("x")
    with pytest.warns(SiftedWarning) as said:
        assert rows(tmp_path) == [(f"a.{x}", TEXT) for x in ("docx", "html", "pdf", "rtf", "txt")]
    assert ["table.csv" in str(said[0].message), "broken.pdf" in str(said[1].message)] == [True] * 2


@pytest.mark.parametrize(("name", "message"), [("_SUCCESS", "holds no"), ("a.pdf", "not a whole")])
def test_a_folder_with_nothing_readable_is_an_error(tmp_path, name, message):
    (tmp_path / name).touch()
    with pytest.raises(SiftedError, match=message):
        rows(tmp_path)


def test_word_keeps_tables_lists_headers_and_accepted_changes():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Allergic to penicillin"
    document.add_paragraph("Before")
    table = document.add_table(2, 3)
    for cell, text in zip(table._cells, ["Fever", "", "No", "Cough", "dry", "Yes"], strict=True):
        cell.text = text
    document.add_paragraph("")
    document.add_paragraph("rash", "List Bullet")
    line = document.add_paragraph("WBC 5 x 10")
    line.add_run("9").font.superscript = True
    line.add_run(" high").font.strike = True
    for change in (
        "<w:del {}><w:r><w:delText> 5 mg</w:delText></w:r></w:del>",
        '<w:ins {}><w:r><w:t xml:space="preserve"> 2 mg</w:t></w:r></w:ins>',
    ):
        line._p.append(parse_xml(change.format(nsdecls("w"))))
    assert document_text(saved(document), "a").split("\n") == [
        "Allergic to penicillin",
        "Before",
        "Fever\t\tNo",
        "Cough\tdry\tYes",
        "",
        "- rash",
        "WBC 5 x 10^9 2 mg",
    ]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>No\n  <b>chest</b> pa<i>in</i></p><div>Rest</div>", "No chest pain\nRest"),
        (
            "<table><tr><td><p>Fever</p></td> <td> No</td><tr><td>Rash<td>Yes",
            "Fever\tNo\nRash\tYes",
        ),
        (
            "Denies:<ol><li><p>fever</p><ul><li>high</ul><li>rash</ol>",
            "Denies:\n1. fever\n  - high\n2. rash",
        ),
        ("<pre>a  b\n c</pre>d<br><br>e", "a  b\n c\nd\n\ne"),
        ("<s>No </s>fever<script>x</script><!-- y -->, 10<sup>9</sup>", "fever, 10^9"),
        (
            '<input type="checkbox"> fever <input type="checkbox" checked> rash',
            "[ ] fever [x] rash",
        ),
        ("<select><option>Yes<option selected>No</select>", "No"),
        ("<font>" * 3000 + "deep", "deep"),
        ("<body>one</body></html><p>two", "one\ntwo"),
        ("<table><td>Family:<br>Stroke<td>Own:<br>Gout", "Family:\nStroke\nOwn:\nGout"),
        ("<dl><dt>Fever<dd>No<dt>Pneu&shy;monia<dd>Yes</dl>", "Fever\tNo\nPneumonia\tYes"),
        ("", ""),
    ],
    ids=range(12),
)
def test_html_is_read_as_it_is_shown(markup, text):
    assert document_text(markup.encode(), "a.html") == text


def test_rtf_keeps_tables_headers_and_exponents():
    markup = rb"{\rtf1{\header Allergy}\trowd\cellx9 Chest pain\cell denied\cell\row 10{\super 9}}"
    text = document_text(markup, "a")
    assert text == "Allergy\nChest pain\tdenied\n10^9"
    nested = rb"{\rtf1 Fever\nestcell No\nestcell{\*\nesttableprops\nestrow}Cough\column Rash}"
    assert document_text(nested, "a") == "Fever\tNo\nCough\nRash"
    assert not sifted.cohort([text.removesuffix("10^9")], "chest pain")


def test_a_pdf_form_is_read_with_its_values():
    canvas = Canvas(None)
    canvas.drawString(50, 700, "Fever:")
    canvas.acroForm.textfield(value="No", x=100, y=695, height=18)
    canvas.drawString(50, 650, "Cough:")
    canvas.acroForm.textfield(value="Yes", x=100, y=645, height=18)
    canvas.drawString(70, 600, "Rash")
    canvas.acroForm.checkbox(x=50, y=598, size=12)
    canvas.drawString(150, 600, "Itch")
    canvas.acroForm.checkbox(checked=True, x=130, y=598, size=12)
    canvas.showPage()
    assert document_text(canvas.getpdfdata(), "a") == "Fever: No\nCough: Yes\n[ ] Rash\t[x] Itch"


@pytest.mark.parametrize(
    ("left", "right", "text"),
    [
        (["Fever", "Sodium"], ["No", "140 mM"], "Fever\tNo\nSodium\t140 mM"),
        (["Plan:", "Fever:"], ["Rest at home", "No"], "Plan: Rest at home\nFever: No"),
        (["Denies", "fever"], ["Reports", "rash"], "Denies\nfever\nReports\nrash"),
        (["Family:", "None"], ["Own", "1. Gout"], "Family:\nNone\nOwn\n1. Gout"),
        (["She has no", "fever."], ["He has a", "rash."], "She has no\nfever.\nHe has a\nrash."),
    ],
)
def test_a_pdf_that_draws_one_column_after_the_other(left, right, text):
    canvas = Canvas(None)
    for x, lines in ((50, left), (200, right)):
        for number, line in enumerate(lines):
            canvas.drawString(x, 700 - 14 * number, line)
    assert document_text(canvas.getpdfdata(), "a") == text


def test_a_pdf_keeps_exponents_hyphens_and_rotated_text():
    file = io.BytesIO()
    SimpleDocTemplate(file).build([Paragraph("5 x 10<super>12</super>/L, HIV-<br/>negative")])
    assert document_text(file.getvalue(), "a") == "5 x 10^12/L, HIV-\nnegative"
    canvas = Canvas(None)
    canvas.rotate(90)
    canvas.drawString(50, -50, "No fever.")
    canvas.drawString(50, -64, "Cough")
    assert document_text(canvas.getpdfdata(), "a") == "No fever.\nCough"


@pytest.mark.parametrize(("stamp", "message"), [("", "no text"), ("Fax 1/1", r"scanned.*\(1\)")])
def test_a_scan_is_named(stamp, message):
    canvas = Canvas(None)
    canvas.drawImage(ImageReader(Image.new("L", (9, 9))), 0, 0, 590, 800)
    canvas.drawString(9, 820, stamp)
    with pytest.warns(SiftedWarning, match=f"scan.pdf has {message}"):
        assert document_text(canvas.getpdfdata(), "scan.pdf") == stamp


def test_damaged_locked_and_inflating_files_are_refused():
    spaces = b" " * 21_000_000
    inflating_docx = io.BytesIO(as_docx("a"))
    with zipfile.ZipFile(inflating_docx, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/header9.xml", spaces)
    for data, message in [
        (as_docx("a")[:-99], "not a whole DOCX"),
        (WRITERS["rtf"]("a")[:-1], "cut short"),
        (as_pdf("a", encrypt="secret"), "password"),
        (inflating_docx.getvalue(), "limit of 20 MB"),
        (b"%PDF-1.4\n1 0 obj <<>> stream\n" + zlib.compress(spaces), "limit of 20 MB"),
    ]:
        with pytest.raises(SiftedError, match=message):
            document_text(data, "a")


def test_without_the_extra_it_is_named(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "sifted.io.readers.rich.pdf", raising=False)
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    (tmp_path / "a.pdf").write_bytes(as_pdf("a"))
    with pytest.raises(SiftedError, match=r"\[documents\]"):
        rows(tmp_path)
    (tmp_path / "b.txt").write_text("b")
    with pytest.warns(SiftedWarning, match=r"a\.pdf.*\[documents\]"):
        assert rows(tmp_path) == [("b.txt", "b")]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('<w:fldSimple w:instr="MERGEFIELD x"><w:r><w:t>No</w:t></w:r></w:fldSimple>', "Fever: No"),
        (
            '<w:r><w:br w:type="page"/><w:t>No</w:t><w:cr/><w:t>Gout</w:t></w:r>',
            "Fever: \nNo\nGout",
        ),
        ("<w:r><w:rPr><w:dstrike/></w:rPr><w:t>No</w:t></w:r>", "Fever:"),
        ("<w:r><w:rPr><w:vanish/></w:rPr><w:t>No</w:t></w:r>", "Fever:"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>', "Fever: [ ]"),
        ("<w:moveTo><w:r><w:t>No</w:t></w:r></w:moveTo>", "Fever: No"),
        (
            '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:ddList><w:result w:val="1"/>'
            '<w:listEntry w:val="Yes"/><w:listEntry w:val="No"/></w:ddList></w:ffData></w:fldChar>'
            '</w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>',
            "Fever: No",
        ),
    ],
    ids=range(7),
)
def test_word_fields_breaks_and_symbols(markup, text):
    document = docx.Document()
    document.add_paragraph("Fever: ")._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{markup}</w:p>"))
    assert document_text(saved(document), "a") == text


def test_a_pdf_keeps_paragraphs_and_sentences_that_cross_pages():
    canvas = Canvas(None)
    pages = [["Denies:", "Fever", "", "Has gout and", "no evidence of"], ["pneumonia.", "Rest."]]
    for number, lines in enumerate(pages, 1):
        canvas.drawString(50, 800, "Ward 7")
        for position, line in enumerate(lines):
            canvas.drawString(50, 600 - 14 * position, line)
        canvas.drawString(50, 30, f"Page {number}")
        canvas.showPage()
    assert document_text(canvas.getpdfdata(), "a").split("\n") == [
        *("Ward 7", *pages[0], "pneumonia."),
        *("Page 1", "Ward 7", "Rest.", "Page 2"),
    ]


@pytest.mark.parametrize("row", ["Chest pain on exertion or at rest\tNo", "Chest pain\t\tnone\t"])
def test_an_answer_in_the_next_cell_is_for_the_whole_cell(row):
    assert [x.status for x in sifted.mentions([row])] == ["absent"]
