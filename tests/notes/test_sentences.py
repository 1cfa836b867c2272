import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sifted import Note


def split(text):
    return [sentence.text for sentence in Note(text).sentences]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Hale saw Mr. J. Moss.", "He is well."],
        ["Take 1.5 mg b.i.d. with food.", "Stop if dizzy."],
        ["Take it b.i.d.", "Follow up in 2 wks."],
        ["Give 5 mg p.o. BID for 3 d. and review.", "No change."],
        ["She is not on p.o. Bactrim.", "Three days of i.v. Lasix 20 mg and no more."],
        ["He is not on p.o.", "Fever persists."],
        ["No i.v. Heparin was given.", "No p.o. Lasix has been needed.", "No i.m. Toradol used."],
        ["No p.o.", "Vomiting is worse.", "He is not on p.o.", "Lasix was given."],
        ["He was changed to p.o.", "He takes 5 mg p.o.", "Amylase is normal."],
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
    spans, end = [(x.start, x.end) for x in Note(text).sentences], 0
    for start, stop in [*spans, (len(text), None)]:
        assert end <= start
        assert not any(map(str.isalpha, text[end:start].replace("b.", "")))
        assert stop is None or text[start:stop] == text[start:stop].strip() != ""
        end = stop


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Fever: no\nCough: yes", "Fever: no|Cough: yes"),
        ("Any history of bleeding: no\ncough: yes", "Any history of bleeding: no|cough: yes"),
        ("Smoker - never\nalcohol - none", "Smoker - never|alcohol - none"),
        (
            "insulin 10 units nightly\nfolic acid 5 mg weekly",
            "insulin 10 units nightly|folic acid 5 mg weekly",
        ),
        (
            "Meds:\nmetformin 500 mg twice daily\naspirin 81 mg daily.",
            "Meds:|metformin 500 mg twice daily|aspirin 81 mg daily.",
        ),
        ("Symptoms:\nnausea: none\nitching: mild", "Symptoms:|nausea: none|itching: mild"),
        (
            "She was seen in the clinic today for a review of\nher sugars.\n"
            "-continue insulin at the same dose before each meal\n-recheck potassium",
            "She was seen in the clinic today for a review of\nher sugars.|"
            "continue insulin at the same dose before each meal|recheck potassium",
        ),
        ("Drain output was 1 L. Urine is clear.", "Drain output was 1 L.|Urine is clear."),
        (
            "Echo shows severe MR. Valve repair is planned.",
            "Echo shows severe MR.|Valve repair is planned.",
        ),
        ("Worse on the R. Swelling is mild.", "Worse on the R.|Swelling is mild."),
        ("Seen by Dr. X. Both ears are clear.", "Seen by Dr. X.|Both ears are clear."),
        ("Seen by John F. Moss for C. Diff today.", "Seen by John F. Moss for C. Diff today."),
        ("Apply the oint. to the left eye.", "Apply the oint. to the left eye."),
        ("Shake the susp. well before use.", "Shake the susp. well before use."),
        ("She has no pain. cough is better.", "She has no pain.|cough is better."),
        (
            "Impression: 1. No fracture. 2. Small effusion.",
            "Impression:|No fracture.|Small effusion.",
        ),
        ("1. No fracture 2. Small effusion", "No fracture|Small effusion"),
        ("Plan: 1) rest 2) fluids", "Plan:|rest|fluids"),
        ("1. Diabetes type 2. Stable.\n2. Gout", "Diabetes type 2.|Stable.|Gout"),
        ("Pain score: 1. No fever.", "Pain score: 1.|No fever."),
        ("There is no pus.Sutures were removed", "There is no pus.|Sutures were removed"),
        ("See www.Example.org or her Ph.D. thesis.", "See www.Example.org or her Ph.D. thesis."),
        ("It lowers the risk.[4] Aspirin helps.", "It lowers the risk.[4]|Aspirin helps."),
        ("बुखार नहीं है। खांसी है।", "बुखार नहीं है।|खांसी है।"),
        ("بخار نہیں ہے۔ کھانسی ہے۔", "بخار نہیں ہے۔|کھانسی ہے۔"),
        ("ROS:\n+ cough\n- fever", "ROS:|+ cough|- fever"),
        ("Imp: ? UTI, viral URTI/? LRTI", "Imp: ? UTI, viral URTI/? LRTI"),
        ("Fever? No. Cough? Yes.", "Fever? No.|Cough? Yes."),
        (
            "DIAGNOSES:,1.  Gout.,2.  Anemia.,PLAN: , Rest,CV:  Normal.",
            "DIAGNOSES:|Gout.|Anemia.|PLAN:|Rest|CV:  Normal.",
        ),
        ("Lasix 20 mg b.i.d., Coreg 3 mg daily.", "Lasix 20 mg b.i.d., Coreg 3 mg daily."),
        ("feels well PMH: asthma DH: nil", "feels well|PMH: asthma|DH: nil"),
        ("Notes: • cough • fever", "Notes:|cough|fever"),
    ],
)
def test_the_ways_that_clinicians_write(text, sentences):
    assert split(text) == sentences.split("|")
    assert split(text.replace("\n", "\r\n")) == sentences.replace("\n", "\r\n").split("|")


def test_a_wrapped_value_is_no_list_marker():
    note = Note("Her creatinine peaked on the third day and then fell to\n2. She went home.")
    assert [sentence.text[-4:] for sentence in note.sentences] == ["o\n2.", "ome."]
