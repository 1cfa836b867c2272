import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sifted.notes.sentences import sentence_spans


def split(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Hale saw Mr. J. Moss.", "He is well."],
        ["Take 1.5 mg b.i.d. with food.", "Stop if dizzy."],
        ["Take it b.i.d.", "Follow up in 2 wks."],
        ["Give 5 mg p.o. BID for 3 d. and review.", "No change."],
        ["Low in vitamin D.", "She grew E. coli, e.g. Strain B.", "Treated."],
        ["Pain is 7.", "3 doses were given."],
        ["He served in the U.S. Army.", "See Fig. 2 and no. 4."],
        ['"Is it bad?" he asked.', "It is not!", "(We agreed.)", "Done"],
        ["fever resolved.", "eating well."],
    ],
)
def test_running_text(sentences):
    assert split(" ".join(sentences)) == sentences


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_headings_and_lists(ending):
    note = """HISTORY OF PRESENT ILLNESS
Cough for a week

Allergies: none
Plan:
1. Start amoxicillin
2) Rest at home. Drink more.
- chest film
* call Dr.
  Hale
-----
Signed
"""
    assert [" ".join(x.split()) for x in split(note.replace("\n", ending))] == [
        "HISTORY OF PRESENT ILLNESS",
        "Cough for a week",
        "Allergies: none",
        "Plan:",
        "Start amoxicillin",
        "Rest at home.",
        "Drink more.",
        "chest film",
        "call Dr. Hale",
        "Signed",
    ]


@pytest.mark.parametrize("width", [24, 33, 40, 47, 55, 60, 72, 80, 100])
def test_wrapping_changes_no_sentence(notes, width):
    wrapped = textwrap.fill(" ".join(notes), width, break_on_hyphens=False)
    assert [" ".join(x.split()) for x in split(wrapped)] == notes


def test_lines_that_are_not_wrapped_stay_apart():
    lines = [
        "Metformin 500 mg twice daily with breakfast and dinner",
        "Lisinopril 10 mg daily",
        "Aspirin 81 mg daily",
        "Iron",
    ]
    assert split("\n".join(lines)) == lines
    assert split("no fever\nno cough") == ["no fever", "no cough"]


def test_a_line_may_break_before_a_name():
    note = (
        "She was admitted last night from the clinic in\n"
        "Leeds with a cough and was seen at once by\n"
        "the team, who called in Professor Hale and Nurse\nMoss."
    )
    assert split(note) == [note]


@pytest.mark.parametrize("ending", ["that he has had no", "that he has had a few"])
def test_a_short_note_may_wrap_before_a_capital(ending):
    first = f"The patient was seen in clinic today and reports {ending}\nCOPD attacks."
    assert split(f"{first} He is well.") == [first, "He is well."]


def test_chinese():
    assert split("他发烧了。今天好多了！") == ["他发烧了。", "今天好多了！"]


@given(st.text('Ab .!?\n\r-:"Dr'))
def test_spans_are_in_order_and_lose_no_word(text):
    spans, end = sentence_spans(text), 0
    for start, stop in [*spans, (len(text), None)]:
        assert end <= start
        assert not any(map(str.isalpha, text[end:start].replace("b.", "")))
        assert stop is None or text[start:stop] == text[start:stop].strip() != ""
        end = stop
