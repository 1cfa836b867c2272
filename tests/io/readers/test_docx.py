"""What a Word document shows."""

import io
import zipfile

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from sources import as_docx, saved

from sifted import SiftedError
from sifted.io.readers.rich import document_text

NAMESPACES = nsdecls("w", "m", "r", "wp")
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SYMBOL = '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, result="", data="", properties=""):
    pieces = [f'<w:fldChar w:fldCharType="begin">{data}</w:fldChar>']
    pieces += [f"<w:instrText>{instruction}</w:instrText>", '<w:fldChar w:fldCharType="separate"/>']
    pieces += [f"<w:t>{result}</w:t>", '<w:fldChar w:fldCharType="end"/>']
    return "".join(f"<w:r><w:rPr>{properties}</w:rPr>{piece}</w:r>" for piece in pieces)


def styled_document():
    document = docx.Document()
    for kind, prefix in ((WD_STYLE_TYPE.CHARACTER, ""), (WD_STYLE_TYPE.PARAGRAPH, "P")):
        add = document.styles.add_style
        add(f"{prefix}Struck", kind).font.strike = True
        add(f"{prefix}Hidden", kind).font.hidden = True
        add(f"{prefix}Greek", kind).font.name = "Symbol"
        add(f"{prefix}Derived", kind).base_style = document.styles[f"{prefix}Struck"]
    return document


def read(*paragraphs, document=None):
    document = document or styled_document()
    for markup in paragraphs:
        document.element.body[-1].addprevious(parse_xml(f"<w:p {NAMESPACES}>{markup}</w:p>"))
    return document_text(saved(document), "a")


def add_part(document, name, content_type, data, kind):
    part = Part(PackURI(f"/word/{name}"), content_type, data, document.part.package)
    return document.part.relate_to(part, f"{RELATIONSHIPS}/{kind}")


@pytest.mark.parametrize(
    "micro",
    [
        run("m", SYMBOL),
        run("\uf06d", '<w:rFonts w:hAnsi="Symbol"/>'),
        run("m", '<w:rStyle w:val="Greek"/>'),
        run("µ", SYMBOL),
        '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>',
        field('SYMBOL 109 \\f "Symbol" \\s 12'),
        field('SYMBOL 109 \\f "Symbol"', "m"),
        '<w:fldSimple w:instr="SYMBOL 109 \\f Symbol"/>',
    ],
    ids=range(8),
)
def test_micrograms_stay_micrograms(micro):
    assert read(run("50 ") + micro + run("g, ") + run("\uf0b3 90", SYMBOL)) == "50 µg, ≥ 90"


@pytest.mark.parametrize(
    "withdrawn",
    [
        run("no ", '<w:rStyle w:val="Struck"/>'),
        run("no ", '<w:rStyle w:val="Hidden"/>'),
        run("no ", '<w:rStyle w:val="Derived"/>'),
        '<w:r><w:rPr><w:vanish/></w:rPr><w:sym w:font="Wingdings" w:char="F0A8"/><w:br/></w:r>',
        field("FORMCHECKBOX", "", "<w:ffData><w:checkBox/></w:ffData>", "<w:strike/>"),
        f"<w:moveFrom>{run('no ')}</w:moveFrom>",
        field("IF").replace("</w:instrText></w:r>", "</w:instrText></w:r>" + field("REF a", "no ")),
    ],
    ids=range(7),
)
def test_withdrawn_text_is_left_out(withdrawn):
    assert read(run("Has ") + withdrawn + run("fever")) == "Has fever"


@pytest.mark.parametrize("style", ["PStruck", "PHidden", "PDerived"])
def test_a_withdrawn_paragraph_leaves_no_gap(style):
    withdrawn = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>{run("cough")}'
    assert read(run("Denies:"), withdrawn, run("fever")) == "Denies:\nfever"


@pytest.mark.parametrize(
    "shown",
    [
        run("no ", '<w:strike w:val="off"/>'),
        run("no ", '<w:vanish w:val="off"/><w:webHidden/>'),
        run("no ", '<w:rStyle w:val="Struck"/><w:strike w:val="0"/>'),
        run("no ", "<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>"),
        run("no ", '<w:rStyle w:val="Greek"/><w:rFonts w:asciiTheme="minorHAnsi"/>'),
        f'<w:dir w:val="ltr"><w:bdo w:val="ltr">{run("no ")}</w:bdo></w:dir>',
        f"<w:r><w:ruby><w:rt>{run('x')}</w:rt><w:rubyBase>{run('no ')}</w:rubyBase></w:ruby></w:r>",
        field("MACROBUTTON NoMacro no") + run(" "),
    ],
    ids=range(8),
)
def test_text_that_is_shown_is_read(shown):
    assert read(run("Has ") + shown + run("fever")) == "Has no fever"


def test_two_styles_that_strike_cancel_out():
    twice = '<w:pPr><w:pStyle w:val="PStruck"/></w:pPr>' + run("No", '<w:rStyle w:val="Struck"/>')
    assert read(twice) == "No"


def test_tabs_equations_boxes_and_text_boxes():
    half = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
    box = f"<wp:anchor><w:txbxContent><w:p>{run('Gout')}</w:p></w:txbxContent></wp:anchor>"
    ticked = "<w:ffData><w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox></w:ffData>"
    assert read(
        run("Denies") + "<w:r><w:ptab/></w:r>" + run("pneumonia"),
        run("Take 1") + f"<m:oMath>{half}</m:oMath>" + run(" tablets"),
        run("¨ ", '<w:rFonts w:ascii="Wingdings"/>') + run("Rash ") + field("", data=ticked),
        run("No ") + f"<w:r><w:drawing>{box}</w:drawing></w:r>" + run("fever"),
    ).split("\n") == ["Denies\tpneumonia", "Take 1 1/2 tablets", "[ ] Rash [x]", "No fever", "Gout"]


@pytest.mark.parametrize(
    ("bullet", "mark"), [("\uf0a8", "[ ]"), ("\uf0fe", "[x]"), ("\uf071", "-")]
)
def test_a_list_may_have_boxes_for_bullets(bullet, mark):
    document = docx.Document()
    for level in document.part.numbering_part.element.xpath("//w:lvl[w:rPr/w:rFonts]"):
        level.find("{*}lvlText").set(docx.oxml.ns.qn("w:val"), bullet)
        level.find("{*}rPr/{*}rFonts").set(docx.oxml.ns.qn("w:ascii"), "Wingdings")
    document.add_paragraph("Rash", "List Bullet")
    assert read(document=document) == f"{mark} Rash"


def test_only_the_headers_that_are_shown_are_read():
    document = docx.Document()
    section = document.sections[0]
    section.first_page_header.paragraphs[0].text = "Old letterhead"
    section.header.paragraphs[0].add_run("No ").font.strike = True
    section.header.paragraphs[0].add_run("allergy")
    assert read(run("Gout"), document=document) == "allergy\nGout"
    section.different_first_page_header_footer = True
    assert read(document=document) == "Old letterhead\nallergy\nGout"


def test_a_footnote_gains_no_arrow():
    document = docx.Document()
    note = f"<w:footnote w:id='2'><w:p>{run('Potassium')}</w:p></w:footnote>"
    notes = f"<w:footnotes {NAMESPACES}>{note}</w:footnotes>".encode()
    add_part(document, "footnotes.xml", "application/xml", notes, "footnotes")
    reference = "<w:r><w:footnoteReference w:id='2'/></w:r>"
    assert read(run("Labs") + reference, document=document) == "Labs[1]\n1. Potassium"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.html", b"<p>No fever<p>Cough"),
        ("a.rtf", rb"{\rtf1 No fever\par Cough}"),
        ("a.mht", b"Content-Type: text/html\n\n<p>No fever<p>Cough"),
        ("a.docx", as_docx("No fever\nCough")),
    ],
    ids=["html", "rtf", "mht", "docx"],
)
def test_a_merged_file_is_read_in_its_place(name, data):
    document = docx.Document()
    id = add_part(document, name, "application/octet-stream", data, "aFChunk")
    document.element.body.insert(0, parse_xml(f'<w:altChunk {NAMESPACES} r:id="{id}"/>'))
    assert read(run("End"), document=document) == "No fever\nCough\nEnd"


def replaced(data, old, new):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(file, "w") as target:
        for part in source.namelist():
            target.writestr(part, source.read(part).replace(old, new))
    return file.getvalue()


def test_the_strict_format_is_read_alike():
    document = docx.Document()
    document.add_paragraph("5 ").add_run("m").font.name = "Symbol"
    old, new = b"schemas.openxmlformats.org/wordprocessingml/2006", b"purl.oclc.org/ooxml"
    assert document_text(replaced(saved(document), old, new + b"/wordprocessingml"), "a") == "5 µ"


def test_an_error_does_not_quote_the_note():
    with pytest.raises(SiftedError, match="not a whole DOCX") as error:
        document_text(replaced(as_docx("Smith"), b"Smith", b"&Smith;"), "a")
    assert "Smith" not in str(error.value)
