"""What an RTF document shows."""

import pytest

from sifted import SiftedError
from sifted.io.readers.rich import document_text

FONTS = (
    rb"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0 Arial{\*\falt Symbol};}"
    rb"{\f1\fcharset2{\*\panose 05050102010706020507}Symbol;}{\f2\fcharset2 Wingdings;}"
    rb"{\f3\fcharset204 Arial Cyr;}{\f4\fcharset2 Wingdings 2;}{\f5 Segoe UI Symbol;}}"
    rb"{\stylesheet{\*\cs7\strike Old;}}{\info{\title Secret}}"
)


def read(body):
    return document_text(FONTS + body + b"}", "a.rtf")


def field(instruction, result=b""):
    return rb"{\field{\*\fldinst %s}{\fldrslt %s}}" % (instruction, result)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (rb"50 {\f1 m}g daily. Target {\f1\'b3} 90.", "50 µg daily. Target ≥ 90."),
        (rb"50 \f1 m\f0 g, 5 \f1\'6d\plain g, 5 mg", "50 µg, 5 µg, 5 mg"),
        (rb"50 {\f1\u-3987\'6d}g, {\f1\uc0\u61603 }5, 5 {\f5 m}g", "50 µg, ≤5, 5 mg"),
        (b"25 " + field(rb'SYMBOL 109 \\f "Symbol" \\s 12', rb"\f1\fs24") + b"g.", "25 µg."),
        (b"25 " + field(rb'{SYM}{BOL 0x6d \\f "Symbol"}', rb"\f1 m") + b"g.", "25 µg."),
        (rb"{\f2\'a8} Pneumonia\par {\f2\'fe} Asthma\par", "[ ] Pneumonia\n[x] Asthma"),
        (rb"{\f4\'a3} Rash {\f4 R} Itch, K {\f2\'e1}", "[ ] Rash [x] Itch, K ↑"),
        (rb"{\listtext\f1\'b7\tab}Gout\par{\pntext\f2\'a8\tab}Rash", "- Gout\n[ ] Rash"),
        (rb"\'e9 {\f3\'cf\'ed}, \u-10179?\u-8704? 50\~mg", "é Пн, 😀 50 mg"),
        (b"\xb5g {\\f3 \xcf\xed}", "µg Пн"),
        ("µg".encode(), "µg"),
        (rb"1{\super 1}/{\sub 2} tablets, 10{\up6 -}{\up6 3}", "1 1/2 tablets, 10^-3"),
        (rb"1{\mmath{\*\moMath{\mf{\mnum{\mr 1}}{\mden{\mr 2}}}}{\mmathPict x}}", "1 1/2"),
    ],
)
def test_symbols_keep_their_meaning(body, text):
    assert read(body) == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (rb"Has {\deleted no }fever, {\v no }rash, {\strike no }gout", "Has fever, rash, gout"),
        (rb"\strike No \strike0 fever, \v no \plain rash", "fever, rash"),
        (rb"{\striked1 No {\b new }}fever{\strike\u8805\'3d}", "fever"),
        (rb"{\strike Old {\strike0 no} old} fever", "no fever"),
        (rb"{\v\strike No \strike0 new }fever", "fever"),
        (rb"No{\strike  cough or }fever", "No fever"),
        (rb"Denies:\par{\listtext 1.\tab}{\strike rash}\par gout", "Denies:\ngout"),
        (rb"{\v Hidden\par}{\revised No }fever", "No fever"),
        (rb"\trowd\cellx1\cellx2\intbl Fever\cell{\strike No}\cell\row Rash", "Fever\t\nRash"),
    ],
)
def test_withdrawn_text_is_left_out(body, text):
    assert read(body) == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (rb"{\b0\*\cs7 Has pneumonia.}", "Has pneumonia."),
        (rb"{\*\cs7 Has} {\*\unknown no }pneumonia.", "Has pneumonia."),
        (b"Has\\par{\\pict\\pngblip\\bin8 \x89}}{\x81\\\0\x90}gout", "Has\ngout"),
        (rb"{\*\shppict{\pict\bin4 abcd}}{\nonshppict{\pict 00}}Has gout", "Has gout"),
        (rb"\binfsxn1\binsxn1 Seen.\par{\*\shppict{\pict 89504e47}}Gout", "Seen.\nGout"),
        (rb"C:\\bin2 x", r"C:\bin2 x"),
        (b"See " + field(b'{HYPERLINK "http://example.org/gout"}', rb"{\ul it}"), "See it"),
        (rb"No{\footnote Per wife.} fever", "No fever\nPer wife."),
        (rb"{\footer Ward 7\par}{\header Allergy\par}Fever", "Allergy\nFever\nWard 7"),
        (
            rb"No {\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt Gout\par}}"
            rb"{\shprslt{\*\do{\dptxbxtext Gout}}}}fever\par Rash",
            "No fever\nGout\nRash",
        ),
        (field(rb"FORMCHECKBOX{\*\formfield{\ffres25\ffdefres0{\*\ffname a}}}") + b" A", "[ ] A"),
        (field(rb"FORMCHECKBOX{\*\formfield{\ffres1}}") + b" A", "[x] A"),
        (field(rb"FORMDROPDOWN{\*\formfield{\ffres1{\*\ffl Yes}{\*\ffl No}}}"), "No"),
        (field(rb"FORMTEXT{\*\formfield{\*\ffdeftext Yes}}", b"No"), "No"),
        (rb"{\upr{?}{\*\ud{\u8805?}}}5{\object{\*\objdata 01}{\result  mg}}", "≥5 mg"),
        (b"No fever\\\nCough\\\r\n2 days", "No fever\nCough\n2 days"),
        (
            rb"\trowd\clvmgf\cellx1\cellx2\intbl Denies\cell rash\cell\row"
            rb"\trowd\clvmrg\cellx1\cellx2\intbl\cell gout\cell\row",
            "Denies\trash\nDenies\tgout",
        ),
        (rb"\intbl Family:\par Stroke\cell Own:\par Gout\cell\row", "Family:\nStroke\nOwn:\nGout"),
    ],
)
def test_all_that_is_shown_is_read(body, text):
    assert read(body) == text


@pytest.mark.parametrize("rest", [b"\0\0", b"\x1a", b"\r\n\xff\x81junk", b"}"])
def test_bytes_after_the_last_brace_are_ignored(rest):
    assert document_text("{\\rtf1 5 µg}".encode() + rest, "a") == "5 µg"


def test_utf16_and_an_addendum_are_read():
    assert document_text(r"{\rtf1 5 µg}{\rtf1 Gout}".encode("utf-16"), "a") == "5 µg\n\nGout"


def test_a_file_that_is_cut_short_is_refused():
    with pytest.raises(SiftedError, match=r"^a\.rtf is not a whole RTF file"):
        document_text(rb"{\rtf1 {\b Has} no", "a.rtf")
