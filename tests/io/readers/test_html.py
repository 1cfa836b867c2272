"""What an HTML page shows."""

import pytest

from sifted.io.readers.rich import document_text

XHTML = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><body>{}</body></html>'


def read(markup):
    return document_text(markup.encode(), "a.html")


@pytest.mark.parametrize(
    "markup",
    [
        "Has <span hidden>no </span>fever",
        'Has <span style="DISPLAY: none !important; display: inline">no </span>fever',
        'Has <span style="visibility:hidden">no </span>fever',
        'Has <span style="font-size:0">no </span><i style="opacity:0">new </i>fever',
        'Has <span style="mso-hide:all">no </span>fever',
        "<style><!-- .old {text-decoration: line-through} --></style>Has <b class=old>no</b> fever",
        "<style>@media screen { p > #a {display: none} }</style><p>Has <b id=a>no </b>fever",
        "<style>#a {display:none} b {display:inline} o\\:p:x {display:none}</style>"
        "Has <b id=a>no </b>fever",
        '<table><tr style="text-decoration-line:line-through"><td>No<td>rash<tr><td>Has fever',
        "Has <del><input type=checkbox></del> fever<dialog>No</dialog>",
        "<p>Has fever<s/>, no pneumonia.</p>",
        "<ul><li hidden>No<li><s>rash</s></ul>Has fever",
    ],
    ids=range(12),
)
def test_withdrawn_text_is_left_out(markup):
    assert read(markup) == "Has fever"


@pytest.mark.parametrize(
    "markup",
    [
        '<s style="text-decoration:none">No</s> fever',
        '<p style="text-decoration: underline /* line-through */">No fever',
        '<p style="visibility:hidden">x <b style="visibility:visible">No fever</b>',
        '<p style="font-size:0"><b style="font-size:12px">No fever</b>',
        "<style>@media print {b {display:none}} b:hover {display:none}</style><b>No</b> fever",
        "<style>@media (max-width: 600px) {b {display:none}}</style><b>No</b> fever",
        "<style media=print>b {display:none}</style><b>No</b> fever",
        "<style>b {display:none} .a {display:inline}</style><b class=a>No</b> fever",
        '<style>.absent::before {content: "No "}</style><b class=absent>fever</b>',
        "<style>span {margin: 0 4px}</style><span>No</span><span>fever</span>",
        "<b>N</b><i>o</i> <ruby>fever<rp>(<rt>x<rp>)</ruby>",
        "<select><option>No<option>Has</select>fever",
        XHTML.format("<s/><script/>No <![CDATA[fever]]>"),
    ],
    ids=range(13),
)
def test_text_that_is_shown_is_read(markup):
    assert read(markup) == "No fever"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (
            "1<sup>1</sup>/<sub>2</sub> tablets, <sup>3</sup>&frasl;<sub>4</sub>",
            "1 1/2 tablets, 3/4",
        ),
        ("10<sup>1</sup><sup>2</sup>/L, SpO<sub>2</sub>, 2<sup>nd</sup>", "10^12/L, SpO2, 2nd"),
        ('10<span style="vertical-align:super">9</span>', "10^9"),
        ("<math><mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "1 1/2"),
        ('50 <font face="Symbol">m</font>g, 5 <i style="font:9pt Symbol">m</i>g', "50 µg, 5 µg"),
        ("<span style='font-family:\"Wingdings\",serif'>&#168;</span> Rash", "[ ] Rash"),
        ('<p style="font-family:Arial,Symbol">5 mg', "5 mg"),
        ('<ol start="4"><li>Asthma<li value=9>Gout<li>Rash</ol>', "4. Asthma\n9. Gout\n10. Rash"),
        ("<style>b {display:block}</style><b>No fever</b><b>Cough</b>", "No fever\nCough"),
        ("<div style='display:flex'><b>Fever</b><b>No</b></div>", "Fever\tNo"),
        ("<div style='display:flex'><div>Fever</div><div>No</div></div>", "Fever\tNo"),
        ("<div style='display:flex'><b>No fever</b><b>Cough</b></div>", "No fever\nCough"),
        ("<p style='display:flex'><input type=radio hidden><b>Rash</b>", "[ ] Rash"),
        ("<table><tr><td><td>Y<td>N<tr><td>Rash<td><td>x", "Y\tN\nRash\tNo"),
        ("<style>div b {display:none}</style>" + "<div>" * 3000 + "<b>No</b> rash", "rash"),
        ("<table><td>Fever<br><td><p><br></p><td>No", "Fever\t\tNo"),
        ("<table><tr><td rowspan=2>Denies<td>rash<tr><td>gout", "Denies\trash\nDenies\tgout"),
        (
            "<table><tr><th><th>No<th>Yes<tr><td>Rash<td>X<td><tr><td>Gout<td>☐<td>☒",
            "No\tYes\nRash\tNo\nGout\tYes",
        ),
        ("<table><tr><th>Yes<th>No<th><tr><td><td>✓<td>Rash", "Yes\tNo\t\nRash\tNo"),
        (
            XHTML.format("<p>Report</p><pre><![CDATA[EF <40% & <b>]]></pre>"),
            "Report\nEF <40% & <b>",
        ),
    ],
    ids=range(20),
)
def test_symbols_and_layout_keep_their_meaning(markup, text):
    assert read(markup) == text


@pytest.mark.parametrize(
    ("declaration", "encoding", "text"),
    [
        ('<meta charset="windows-1251">', "cp1251", "Пневмония"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">', "sjis", "肺炎"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "cp1252", "5 µg – daily"),
        ('<meta charset="windows-1252">', "utf-8", "5 µg"),
        ('<meta charset="windows-1252">', "utf-16", "5 µg"),
    ],
)
def test_the_declared_encoding_is_used_unless_the_bytes_show_another(declaration, encoding, text):
    assert document_text(f"{declaration}<p>{text}".encode(encoding), "a.html") == text
