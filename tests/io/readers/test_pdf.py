"""What is drawn on a PDF's text, or laid over it."""

import io

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfdoc
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from sifted.io.readers.rich import document_text


def read(*flowables):
    file = io.BytesIO()
    SimpleDocTemplate(file).build(list(flowables))
    return document_text(file.getvalue(), "a")


def annotate(canvas, subtype, box, **entries):
    entries |= {"Subtype": pdfdoc.PDFName(subtype), "Rect": pdfdoc.PDFArray(box)}
    canvas._addAnnotation(pdfdoc.PDFDictionary(entries))


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Takes <strike>warfarin 5 mg and</strike> aspirin", "Takes aspirin"),
        ("<strike>5</strike>10 mg<br/><strike>No rash</strike>", "10 mg"),
        ("Has <u>no</u> fever - at all", "Has no fever - at all"),
        ('50 <font name="Symbol">μ</font>g, <font name="Symbol">≥ ×</font> 9', "50 µg, ≥ × 9"),
        ("1<super>1</super>/<sub>2</sub> tablets, SpO<sub>2</sub>", "1 1/2 tablets, SpO2"),
    ],
)
def test_struck_text_is_left_out_and_symbols_are_kept(markup, text):
    assert read(Paragraph(markup)).replace("μ", "µ") == text


def test_a_rule_behind_text_strikes_nothing():
    canvas = Canvas(None)
    canvas.line(20, 704, 570, 704)
    canvas.drawString(250, 700, "No fever")
    canvas.drawString(50, 686, "No rash")
    canvas.setStrokeColor("white")
    canvas.line(50, 690, 66, 690)
    assert document_text(canvas.getpdfdata(), "a") == "No fever\nNo rash"


@pytest.mark.parametrize(("is_scan", "text"), [(False, "Fever"), (True, "Fever\nRash")])
def test_invisible_text_is_read_only_over_a_scan(is_scan, text):
    canvas = Canvas(None)
    if is_scan:
        canvas.drawImage(ImageReader(Image.new("L", (9, 9))), 50, 680, 99, 14)
    canvas.drawString(50, 700, "Fever")
    canvas.drawString(50, 686, "Rash", mode=3)
    assert document_text(canvas.getpdfdata(), "a") == text


def test_annotations_strike_and_add_text():
    canvas = Canvas(None)
    canvas.drawString(50, 700, "No fever")
    canvas.drawString(50, 686, "Rash:")
    annotate(canvas, "StrikeOut", [49, 697, 66, 711])
    annotate(canvas, "FreeText", [90, 683, 120, 697], Contents=pdfdoc.PDFString("No"))
    annotate(canvas, "FreeText", [90, 600, 120, 614], Contents=pdfdoc.PDFString("Hidden"), F=2)
    canvas.acroForm.textfield(value="Hidden", x=100, y=500, annotationFlags="hidden")
    canvas.showPage()
    assert document_text(canvas.getpdfdata(), "a") == "fever\nRash: No"


def test_drawn_boxes_are_read_also_in_a_flattened_form():
    canvas = Canvas(None)
    canvas.beginForm("box")
    canvas.rect(0, 0, 10, 10)
    canvas.endForm()
    for y, label in ((700, "Rash"), (686, "Gout"), (672, "Itch")):
        canvas.saveState()
        canvas.translate(50, y - 1)
        canvas.doForm("box")
        canvas.restoreState()
        canvas.drawString(65, y, label)
    canvas.lines([(50, 685, 60, 695), (50, 695, 60, 685)])
    canvas.drawString(51, 672, "X")
    canvas.rect(50, 657, 10, 10, fill=1)
    canvas.drawString(65, 658, "Legend")
    assert document_text(canvas.getpdfdata(), "a") == "[ ] Rash\n[x] Gout\n[x] Itch\nLegend"


def test_boxes_that_are_drawn_first_join_their_labels():
    canvas = Canvas(None)
    for font, x, texts in (("ZapfDingbats", 50, "❏✔"), ("Helvetica", 65, ["Rash", "Gout"])):
        canvas.setFont(font, 12)
        for y, text in zip((700, 686), texts, strict=True):
            canvas.drawString(x, y, text)
    assert document_text(canvas.getpdfdata(), "a") == "☐ Rash\n✔ Gout"


def test_a_tick_takes_the_heading_of_its_column():
    rows = [["", "Yes", "No"], ["Fever", "", "X"], ["Cough", "X", ""]]
    table = Table(rows, 60, style=[("GRID", (0, 0), (-1, -1), 1, "black")])
    assert read(table) == "Yes\tNo\nFever\tNo\nCough\tYes"
