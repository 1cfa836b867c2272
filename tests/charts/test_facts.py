"""The course of each fact, in invented charts."""

import csv
from pathlib import Path

import pytest

import sifted


def course(*notes):
    return [(x.id, x.event, x.name) for x in sifted.changes(notes).facts]


def test_a_drug_is_followed_through_its_names_and_silence_is_no_event():
    notes = [
        "Start Lasix 20 mg daily.",
        "Feels well.",
        "Furosemide 20 mg daily.",
        "Lasix 40 mg daily.",
        "Stop furosemide.",
    ]
    dates = [f"2025-0{month}-01" for month in range(1, 6)]
    facts = sifted.changes(notes, within=["p"] * 5, order=dates).facts
    assert [(x.date, x.event, x.value, x.before) for x in facts] == [
        (dates[0], "started", 20, ""),
        (dates[3], "dose changed", 40, "20 mg daily"),
        (dates[4], "stopped", None, ""),
    ]
    assert {(x.patient, x.name, x.kind) for x in facts} == {("p", "furosemide", "drug")}
    assert [notes[x.id][x.start : x.end] for x in facts] == [x.evidence for x in facts]


def test_a_condition_is_asserted_once_and_may_be_denied_and_return():
    assert course("No fever.", "Has a fever.", "Fever again.", "Denies fever.", "Fever.") == [
        (1, "asserted", "fever"),
        (3, "denied", "fever"),
        (4, "asserted", "fever"),
    ]


@pytest.mark.parametrize(
    "later",
    [
        "No melanoma.",
        "Skin: no cancer.",
        "No new breast cancer.",
        "Her mother had no breast cancer.",
        "Previously treated breast cancer.",
        "Her cancer is stable.",
        "Possible pneumonia.",
    ],
)
def test_what_leaves_a_condition_as_it_was(later):
    assert course("Breast cancer. The cancer is small.", later) == [
        (0, "asserted", "breast cancer")
    ]


@pytest.mark.parametrize(
    ("later", "starts"),
    [
        ("Restart doxorubicin.", True),
        ("She received doxorubicin last year.", False),
        ("We discussed doxorubicin.", False),
        ("She declines doxorubicin.", False),
        ("Allergic to doxorubicin.", False),
    ],
)
def test_a_stopped_drug_starts_again_only_if_the_note_says_so(later, starts):
    events = [x[1] for x in course("On doxorubicin.", "Doxorubicin was stopped.", later)]
    assert events == ["started", "stopped", *["started"] * starts]


def test_a_measurement_has_an_event_for_each_new_value():
    facts = sifted.changes(["Creatinine 1.1", "Cr 1.1", "Creatinine is now 2.3 mg/dL."]).facts
    assert [(x.id, x.value, x.before) for x in facts] == [(0, 1.1, ""), (2, 2.3, "1.1 mg/dL")]


def test_patients_are_apart():
    facts = sifted.changes(["Has gout.", "Has gout."], within=["a", "b"]).facts
    assert facts.to_arrow()["patient"].to_pylist() == ["a", "b"]


def test_the_command_writes_them(cli):
    Path("n.csv").write_text(
        "patient,date,text\np,2025-02-01,Stop warfarin.\np,2025-01-01,On Coumadin.\n"
    )
    cli("changes n.csv --within patient --order date --facts f.csv")
    rows = csv.DictReader(Path("f.csv").read_text("utf-8-sig").splitlines())
    assert [(x["date"], x["event"]) for x in rows] == [
        ("2025-01-01", "started"),
        ("2025-02-01", "stopped"),
    ]


def test_workers_give_the_same_rows_and_facts(request):
    notes = [f"Medications:\nWarfarin {dose} mg daily\nZinc" for dose in (5, 2, 2)] * 40
    patients = [row // 3 for row in range(len(notes))]
    alone = sifted.changes(notes, within=patients, workers=1)
    request.getfixturevalue("only_workers")
    shared = sifted.changes(notes, within=patients, workers=2)
    assert (shared, shared.condensed, shared.facts) == (alone, alone.condensed, alone.facts)


@pytest.mark.parametrize(
    ("later", "events"),
    [
        ("STOP taking these medications:\nLipitor 40 mg", ["stopped"]),
        ("STOP taking these medications\nLipitor 40 mg", ["stopped"]),
        ("STOP taking these medications\nZantac\nCONTINUE taking these medications\nLipitor", []),
        ("Advised not to stop Lipitor.", []),
        ("Will stop Lipitor if the myalgia recurs.", []),
        ("Stop Lipitor, and call if worse.", ["stopped"]),
        ("Replace Lipitor with rosuvastatin.", ["stopped"]),
        ("Switch Lipitor 40 mg to Crestor.", ["stopped"]),
        ("Lipitor changed to pravastatin.", ["stopped"]),
        ("Do not switch Lipitor to Crestor.", []),
        ("Consider switching Lipitor to Crestor.", []),
        ("Switch to Lipitor with aspirin.", []),
        ("Do not increase Lipitor.", []),
        ("Change Lipitor to 80 mg.", ["dose changed"]),
        ("Lipitor 40 mg BID.", ["dose changed"]),
        ("Lipitor 40 mg weekly.", ["dose changed"]),
        ("Lipitor 0.04 g once a day.", []),
        ("Lipitor 40 mg, metformin 500 mg BID.", []),
    ],
)
def test_what_a_later_note_does_to_a_drug(later, events):
    found = course("Lipitor 40 mg daily.", later)
    assert [event for id, event, name in found if id and name == "atorvastatin"] == events


def test_a_dose_may_change_in_the_note_that_first_lists_it():
    note = "Medications:\nmetformin 500 mg BID\n\nPlan: Increase metformin to 1000 mg twice daily."
    facts = sifted.changes([note, "Medications:\nmetformin 1000 mg twice daily"]).facts
    assert [(x.id, x.event, x.value, x.frequency) for x in facts] == [
        (0, "started", 500, "twice daily"),
        (0, "dose changed", 1000, "twice daily"),
    ]


def test_a_broader_name_is_not_dated_by_the_end_of_a_narrower_one():
    notes = [
        f"Has dyspnea. On anticoagulation with warfarin. {x}"
        for x in ("Reports orthopnea.", "No orthopnea. Hold warfarin.")
    ]
    assert [x[1:] for x in course(*notes) if x[0]] == [
        ("denied", "orthopnea"),
        ("stopped", "warfarin"),
    ]


LISTED = "Medications:\nWarfarin 5 mg daily\n\nPlan:\n"


@pytest.mark.parametrize(
    ("plan", "later", "starts_in"),
    [
        ("Stop warfarin.", [LISTED, LISTED], []),
        ("Stop warfarin.", [LISTED, f"{LISTED}Resume warfarin."], [2]),
        ("Stop warfarin.", ["Feels well.", LISTED], [2]),
        ("Hold warfarin.", [LISTED], [1]),
    ],
)
def test_a_line_copied_from_before_a_stop_does_not_start_the_drug(plan, later, starts_in):
    events = course(LISTED + plan, *later)
    assert [(id, event) for id, event, _ in events] == [
        (0, "stopped"),
        *((id, "started") for id in starts_in),
    ]
