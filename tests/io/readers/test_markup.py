"""HTML, RTF, Markdown and invisible characters in strings."""

import subprocess
import sys

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sifted
from sifted import SiftedError, SiftedWarning
from sifted.io.readers.rich.markup import visible_text, visible_texts
from sifted.kernel.packed import PackedTexts

PLAIN = [
    *("", "EF <40%", "a<b and c>d", "BP <140/90 > goal", "Seen by <name> on <DATE> at <time>"),
    *("<PERSON> of <address>, <title> <code>", "Smith <j@x.org>", "H&P; R&D; A&E; I&ii; a & b"),
    *("* bullet\n* another", "5*3", "5*3*2 cm", "10**3 to 10**4", "Take *** mg for *** days"),
    *("BP ***/***", "[**2101-3-4**]", "Dr. [**Name**] saw [**Last Name (un) 12**]", "____"),
    *("Mr. ___ is a ___ y/o", "# Sepsis\n- item", "a **-year-old, G**, P** female", "_x_ Fever"),
    *("**NAME[AAA] on **DATE[Jan 1]", "CYP2C19 *2/*3", "WBC 12* Hgb 8*", "~5 to ~7 days", "~~~~"),
    *("<S> cough <O> clear <A> cold <P> rest", "<s> alone", "<HR> 80", "lab_result_id"),
    *("a | b | c", "K<low and Na=130>goal", "[Cough](dry)", "  two  spaces \r\n", "{x} \\par"),
    *("50 µg, 38.5\u00a0°C", "lone \ud800", "*** FINAL REPORT ***", "<PHI TYPE='x'>Jo</PHI>"),
    *(
        "می\u200cخواهم",
        "क्\u200dष",
        "👩\u200d⚕\ufe0f",
        "<table 1>",
        r"\*x\*",
        "pain in <body> of <head>",
    ),
]
MARKED_UP = [
    ("No fever<br>Cough", "No fever\nCough"),
    ("No fever<BR/>\r\nCough\r\nRash", "No fever\nCough\nRash"),
    ("No&nbsp;fever,\n  EF &lt;40% &amp; 5&#181;g", "No fever,\n  EF <40% & 5µg"),
    ("<p>No fever</p>\n<p>Cough</p>", "No fever\nCough"),
    ("<P>No fever<P>Cough", "No fever\nCough"),
    ("<p>No chest\n  pain or\nfever</p>", "No chest pain or fever"),
    ("<div>No fever\nCough\n<b>Plan:</b> rest</div>", "No fever\nCough\nPlan: rest"),
    ("<b>Denies:</b>\n  fever\n\nRash\tNo", "Denies:\n  fever\n\nRash\tNo"),
    ("Denies:\n<ul>\n<li>fever</li>\n</ul>\nRash\tNo\nitch", "Denies:\n- fever\nRash\tNo\nitch"),
    ("Takes <s>warfarin</s> aspirin", "Takes aspirin"),
    ("<s>warfarin</s>", ""),
    ("<p><PERSON> <j@x.org>, <name>: EF <40%</p>", "<PERSON> <j@x.org>, <name>: EF <40%"),
    ("a<b and c>d<br>alert&not in pain, H&P;", "a<b and c>d\nalert&not in pain, H&P;"),
    ("<title> Smith<br>Cough, <time> <S> well", "<title> Smith\nCough, <time> <S> well"),
    ("Pain in <head><br>No fever\nCough", "Pain in <head>\nNo fever\nCough"),
    ("<html><head><title>x</title></head><body>No\nFever<o:p></o:p></body></html>", "No Fever"),
    ('<span style="display:none">No </span>fever<!-- x -->', "fever"),
    ("<style>p>i{display:none}</style><p><i>No </i>fever</p>", "fever"),
    ('<input type=checkbox> Rash <input value="<5">', "[ ] Rash <5"),
    ("&lt;p&gt;No fever&lt;br&gt;Cough&lt;/p&gt;", "No fever\nCough"),
    (r"{\rtf1\ansi No fever\par Cough {\strike and rash}}" + "\0", "No fever\nCough"),
    (r"Note: {\rtf1 No fever}{\rtf1 Cough} Signed", "Note:\n\nNo fever\n\nCough\n\nSigned"),
    ("\ufeff" + r"{\rtf1 Dose \{5\}}", "Dose {5}"),
    ("CHF. ~~Stable~~\n2. ~~Gout~~\nRash", "CHF.\nRash"),
    ("No fever</br>Cough", "No fever\nCough"),
    ("**~~warfarin~~** aspirin", "aspirin"),
    ("**Fever:** No", "Fever: No"),
    ("**Fever**: No\n- **Cough:**Yes\n**Rash: **No", "Fever: No\n- Cough:Yes\nRash: No"),
    ("***No*** fever, *no* cough, __no__ rash, _no_ itch", "No fever, no cough, no rash, no itch"),
    ("**No *new* pain** for **Dr. [**Name**]**", "No new pain for Dr. [**Name**]"),
    ("Takes ~~warfarin 5 mg~~ aspirin, ~~5~~10 mg", "Takes aspirin, 10 mg"),
    ("Denies:\n- fever\n- ~~cough~~\n- rash", "Denies:\n- fever\n- rash"),
    ("See [leaflet](https://example.org/pneumonia).", "See leaflet."),
    ("| Sign | Seen |\n|---|:-:|\n| Fever | No |\nEnd", "Sign\tSeen\nFever\tNo\nEnd"),
    ("| | Yes | No |\n| - | - | - |\n| Fever | | x |", "\tYes\tNo\nFever\tNo"),
    ("\ufeffStopped:\nwar\u00adfa\u200brin", "Stopped:\nwarfarin"),
    ("\u202an\u200do\u202c \u200efe\u2060v\u200cer", "no fever"),
    ("<b\u200br>No<br>fever", "No\nfever"),
    ("50 \uf06dg, \uf0b3 90, \uf0a8 Rash", "50 µg, ≥ 90, [ ] Rash"),
]


def packed(texts):
    return PackedTexts.from_arrow(pyarrow.array(texts, pyarrow.string()))


@pytest.mark.parametrize("text", PLAIN, ids=ascii)
def test_plain_text_is_the_same_object(text):
    assert visible_text(text, "a") is text


@pytest.mark.parametrize(("text", "shown"), MARKED_UP, ids=range(len(MARKED_UP)))
def test_markup_is_read_as_it_is_shown_and_only_once(text, shown):
    assert visible_text(text, "a") == shown
    assert visible_text(shown, "a") is shown


def test_a_plain_batch_is_the_same_object():
    texts = [text for text in PLAIN if "\ud800" not in text] * 50
    for batch in (texts, tuple(texts), packed(texts), packed([]), []):
        assert visible_texts(batch, "a") is batch


@pytest.mark.parametrize("filler", ["", "[", "é", "x" * 509 + "<", "word " * 5000])
def test_markup_is_found_wherever_it_is_in_a_batch(filler):
    texts = [x for text, _ in MARKED_UP for x in (filler, text)]
    shown = [x for _, text in MARKED_UP for x in (filler, text)]
    assert visible_texts(texts, "a") == shown
    assert list(visible_texts(packed(["<br>", *texts])[1:], "a")) == shown
    assert texts[1] == MARKED_UP[0][0]


PIECES = ["<p>", "</p>", "<br>", "<td>", "<li>", "<s>", "</s>", "<x>", "&lt;", "&", "<", ">", "|"]
PIECES += ["*", "**", "_", "~~", "No", "5", " ", "\n", "\u200b", "\u200d", "é", "-", "[", "]", ":"]


@settings(deadline=None, max_examples=300)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=4))
def test_a_batch_is_read_as_its_texts_are_and_is_stable(texts):
    shown = [visible_text(text, "a") for text in texts]
    assert list(visible_texts(texts, "a")) == list(visible_texts(packed(texts), "a")) == shown
    assert visible_texts(shown, "a") is shown


@pytest.mark.parametrize(
    ("text", "finding", "status"),
    [
        ("No fever<br>Cough", "cough", "present"),
        ("No&nbsp;fever", "fever", "absent"),
        ("**Fever:** No", "fever", "absent"),
        (r"{\rtf1 No fever\par Cough}", "cough", "present"),
        ("<table><tr><td rowspan=2>Denies<td>rash<tr><td>cough</table>", "cough", "absent"),
        ("<table><tr><td><td>Yes<td>No<tr><td>Cough<td><td>X</table>", "cough", "absent"),
    ],
)
def test_the_converted_text_has_the_right_status(text, finding, status):
    rows = sifted.cohort([visible_text(text, "a")], [finding], status="all")
    assert [row.status for row in rows] == [status]


def test_rtf_that_a_column_cut_short_is_read_with_a_warning():
    with pytest.warns(SiftedWarning, match="^notes.csv has RTF that is cut short") as said:
        assert visible_text(r"{\rtf1 No fever\par Cou", "notes.csv") == "No fever\nCou"
    assert "fever" not in str(said[0].message)


def test_too_much_markup_is_refused_by_name():
    with pytest.raises(SiftedError, match=r"^notes\.csv has more than the limit"):
        visible_text("<br>" + "x" * 20_000_000, "notes.csv")


def test_plain_text_and_markdown_load_no_parser():
    script = (
        "import sys; from sifted.io.readers.rich.markup import visible_texts;"
        "visible_texts(['EF <40%', '<name>', '**No**', 'é'], 'a');"
        "print({'lxml', 'mammoth', 'striprtf', 'tinycss2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_tags_of_de_id_are_not_bold_text():
    text = "**INSTITUTION ward, patient name: **NAME[AAA, BBB] account: **ID-NUM"
    assert sifted.Note(text).text == text
