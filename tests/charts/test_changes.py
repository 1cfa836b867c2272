"""Invented charts. Each test reads the rows of the notes after the first that are not copied."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sifted
from sifted import SiftedError, SiftedWarning

VISIT = (
    "HPI: Feels well. No bleeding.\nMedications:\n- Warfarin {} mg daily\n{}"
    "- Metformin 500 mg twice daily\nAllergies: penicillin"
)
ASPIRIN = "- Aspirin 81 mg daily\n"
UNCHANGED = (
    "Cholecalciferol 1000 units daily with the largest meal, for as long as the winter lasts."
)


def news(*notes, **options):
    rows = sifted.changes(notes, **options)
    return [(x.id, x.change, x.text, x.before) for x in rows if x.id and x.change != "copied"]


def test_a_dose_that_goes_back_is_restored_whatever_the_order_of_the_rows():
    notes = [VISIT.format(dose, "") for dose in (5, 2, 5, 5)]
    dates = ["2025-01-09", "2025-02-09", "2025-03-09", "2025-04-09"]
    result = sifted.changes(notes[::-1], order=dates[::-1], ids=list("dcba"))
    doses = [(x.id, x.change, x.difference, x.source) for x in result if "Warfarin" in x.text]
    assert doses == [
        ("a", "new", "", None),
        ("b", "changed", "number: 5 -> 2", "a"),
        ("c", "restored", "number: 2 -> 5", "a"),
        ("d", "copied", "", "a"),
    ]
    # Markers would make the other two sections longer.
    assert result.condensed[1] == notes[2].replace("Feels well. No bleeding.", "[unchanged]")
    assert result.condensed[3] == notes[0]
    assert result.saved == pytest.approx(1 - len("".join(result.condensed)) / len("".join(notes)))


def test_a_removal_is_reported_and_marked():
    notes = [VISIT.format(5, ASPIRIN), VISIT.format(5, ""), VISIT.format(5, ASPIRIN)]
    assert news(*notes) == [
        (1, "removed", "", "Aspirin 81 mg daily"),
        (2, "restored", "Aspirin 81 mg daily", ""),
    ]
    assert "[removed: Aspirin 81 mg daily]" in sifted.changes(notes).condensed[1]


@pytest.mark.parametrize(
    "between", ["Called about parking.", "Medications: unchanged", "Medications:\nSee above.", ""]
)
def test_a_note_without_the_list_stops_no_drug(between):
    visit = VISIT.format(5, ASPIRIN)
    assert {(id, change) for id, change, *_ in news(visit, between, visit)} <= {(1, "new")}


def test_a_copied_line_is_kept_after_a_note_that_spoke_of_its_drug():
    notes = [VISIT.format(5, ""), "Told to hold warfarin.", VISIT.format(5, "")]
    condensed = sifted.changes(notes).condensed[2]
    assert ("Warfarin 5 mg" in condensed, "Metformin" in condensed) == (True, False)


def test_notes_without_headings():
    first, second = "Aspirin 81 mg. Warfarin 5 mg. No falls.", "Warfarin 5 mg. No falls."
    assert news(first, second) == [(1, "removed", "", "Aspirin 81 mg.")]
    after_call = news(first, "Called about parking.", second)
    assert [x[1] for x in after_call] == ["new", "restored", "restored", "removed"]
    # The second says the opposite in other words, so the third must not be left out.
    reports = ["No effusion.", "Large collection at the right base.", "No effusion."]
    assert sifted.changes(reports).condensed == reports


def test_the_same_words_in_another_section_are_new():
    old = "Family history:\nColon cancer.\nDiagnosis:\nAnemia."
    assert news(old, old + "\nColon cancer.") == [(1, "new", "Colon cancer.", "")]


def test_an_instruction_belongs_to_its_drug():
    drugs = [f"{x}\nTake 1 tablet daily." for x in ("Aspirin 81 mg", "Atenolol 25 mg", "Zinc 5 mg")]
    old = f"Medications:\n{drugs[0]}\n{drugs[1]}"
    new = f"Medications:\n{drugs[1].replace('1 tablet', '2 tablet')}\n{drugs[2]}"
    changes = [x[1] for x in news(old, new)]
    assert changes == ["removed", "removed", "changed", "new", "new"]
    assert "Atenolol 25 mg\nTake 2 tablet daily." in sifted.changes([old, new]).condensed[1]


def test_an_item_that_moves_from_denied_to_reported_is_changed():
    old = "ROS:\nDenies:\n- fever\n- cough\nReports:\n- nausea"
    result = sifted.changes([old, "ROS:\nDenies:\n- cough\nReports:\n- nausea\n- fever"])
    assert (result[-1].change, result[-1].difference) == ("changed", "context: Denies: -> Reports:")
    assert "- fever" in result.condensed[1].partition("Reports:")[2]
    turned = news("ROS:\nDenies:\n- fever\n- cough", "ROS:\nReports:\n- fever\n- cough")
    assert {"fever", "cough"} <= {text for _, _, text, _ in turned}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Meds:\nAspirin\nZinc", "Meds:\nClopidogrel\nZinc"),
        ("Meds:\nHydralazine 25 mg daily\nZinc", "Meds:\nZinc\nHydroxyzine 25 mg daily"),
        ("Meds:\nWarfarin 5 mg daily\nZinc", "Meds:\nZinc\nWarfarin held for surgery"),
        ("ALLERGIES:,  None.", "ALLERGIES:,  Penicillin."),
        ("**Allergies:** none", "**Allergies:** latex"),
        ("ROS: - fever", "ROS: fever"),
        ("Impression: Severe AS and MR.", "Impression: Severe MR."),
    ],
)
def test_one_change(old, new):
    assert [x[1] for x in news(old, new)] == ["changed"]


@pytest.mark.parametrize(
    ("layout", "first", "second"),
    [
        ("Medications:\nCONTINUE\nZinc\n{}\nSTOP taking these\n{}", "Warfarin 5 mg", "Aspirin"),
        ("Medications:\nTaking\n- {}\nNot taking\n- {}", "Warfarin", "Aspirin"),
        ("Labs:\nHIV\n{}\nHCV\n{}", "Negative", "Positive"),
        ("Exam:\nRight eye\n{}\nLeft eye\n{}", "Cataract", "Clear lens"),
        ("Family history:\nMother: asthma. {}\nFather: gout. {}", "Deceased.", "Living."),
        ("Assessment: Heart failure. {} CKD. {}", "Stable.", "Worsening."),
        ("Plan:\n# CHF\n- {}\n# AKI\n- {}", "diurese", "fluids"),
        ("Exam:\nLeft leg: {}\nRight leg: {}", "warm and well perfused", "cold and pulseless"),
    ],
)
def test_lines_that_change_places_under_their_subjects_are_changes(layout, first, second):
    notes = [layout.format(first, second), layout.format(second, first)]
    changed = " ".join(text for _, _, text, _ in news(*notes))
    assert (first in changed, second in changed) == (True, True)
    assert not any("Left" in old and "Right" in new for _, _, new, old in news(*notes))
    words = iter(sifted.changes(notes).condensed[1].split())
    assert all(word in words for word in notes[1].replace("Zinc", "").split())  # in this order


@pytest.mark.parametrize(
    ("old", "added", "context"),
    [
        ("Medications:\nCONTINUE\nZinc\nSTOP\nAspirin", "\nWarfarin", "STOP"),
        ("Plan: Walk daily. Continue lisinopril.", " Increase dose to 20 mg.", "lisinopril"),
        ("Labs:\n01/05/2025\nCreatinine 1.2", "\n01/06/2025\nCreatinine 1.2", "Creatinine"),
    ],
)
def test_a_new_line_keeps_what_it_depends_on(old, added, context):
    heading, _, rest = old.partition(":")
    old = f"{heading}:\n{UNCHANGED}{rest}"
    condensed = sifted.changes([old, old + added]).condensed[1]
    assert (context in condensed, UNCHANGED in condensed) == (True, False)


def test_a_value_under_a_new_date_is_kept():
    notes = [f"Labs:\n01/0{day}/2025\nCreatinine 1.2\nSodium 140" for day in (5, 6)]
    assert "Creatinine 1.2" in sifted.changes(notes).condensed[1]


@pytest.mark.parametrize(
    "update",
    [
        "Unchanged except warfarin, now 2 mg.",
        "Increase warfarin to 7 mg daily.",
        "Reviewed and reconciled in Epic.",
    ],
)
def test_an_update_to_a_list_stops_no_other_drug(update):
    changes = news(VISIT.format(5, ASPIRIN), f"Medications: {update}")
    assert [change for _, change, *_ in changes] in (["new"], ["changed"])


def test_a_short_note_that_quotes_a_long_one_is_no_new_version_of_it():
    visit = "Warfarin 5 mg daily. Metformin 500 mg daily."
    assert [x[1] for x in news(visit, "Warfarin 5 mg daily refilled.")] == ["changed"]
    notes = [f"{visit} No falls. Has a cough. Walks daily.", "No falls."]
    assert sifted.changes(notes).condensed == notes


@pytest.mark.parametrize(
    ("visit", "between"),
    [
        ("Medications:\nBaby aspirin daily", "Told to hold aspirin."),
        ("Code status: Full", "Code: DNR"),
        ("Current medications:\nWarfarin", "Discharge medications:\nApixaban"),
    ],
)
def test_a_copy_is_kept_after_any_word_on_its_topic(visit, between):
    assert "unchanged" not in sifted.changes([visit, between, visit]).condensed[2]


def test_an_items_later_sentences_stay_when_its_first_goes():
    old = "Plan:\n1. Psoriasis.\n- Clobetasol was prescribed. Keep the shampoo. Avoid the sun."
    new = old.replace("Clobetasol was prescribed. ", "")
    assert news(old, new) == [(1, "removed", "", "Clobetasol was prescribed.")]


@pytest.mark.parametrize("width", range(44, 72, 3))
def test_wrapping_and_spelling_change_nothing(width):
    note = (
        "The wound was closed and dressed in the usual way.,PROCEDURE IN DETAIL:,  She was given "
        "Ancef 2 g I.V. by Dr. Hale and an 18 - gauge needle was used.,VITAL SIGNS:,  Stable."
    )
    assert news(note, textwrap.fill(note, width), note, note.replace("2 g", "2 grams")) == []


def test_a_rewritten_story_removes_nothing():
    story = " ".join(f"On day {x} she walked further along the corridor." for x in range(9))
    assert (
        sifted.changes([f"HPI: {story}", "HPI: Fell at home."]).condensed[1] == "HPI: Fell at home."
    )


def test_a_change_is_marked_where_the_rest_is_left_out():
    notes = [f"Meds:\n{UNCHANGED}\nWarfarin {dose} mg daily" for dose in (5, 2)]
    assert sifted.changes(notes).condensed[1] == (
        "Meds:\nWarfarin 2 mg daily [changed: 5 -> 2]\n[the rest is unchanged]"
    )


def test_a_report_with_the_same_heading_removes_nothing():
    notes = ["Diagnosis:\nColon cancer, stage III.", "Diagnosis:\nBenign nevus."]
    assert news(*notes) == [(1, "new", "Benign nevus.", "")]
    assert sifted.changes(notes).condensed == notes


def test_reports_that_share_only_their_layout_are_not_compared():
    def report(side, result, story):
        header = "Hospital: General\nDepartment: Pathology\nType: Final"
        diagnosis = f"{side} breast biopsy\nEstrogen receptor {result}"
        return f"{header}\nHistory:\n{story * 6}\nDiagnosis:\n{diagnosis}"

    first = " ".join(f"A firm lump was felt in week {x} of the year. " for x in range(6))
    second = " ".join(f"Screening found calcification number {x} last spring. " for x in range(9))
    changes = news(report("Right", "negative", first), report("Left", "positive", second))
    assert {change for _, change, *_ in changes} == {"new"}


def test_a_note_is_compared_with_the_one_that_it_came_from():
    visit = "Impression:\nHeart failure.\nAtrial fibrillation.\n{}Gout of the left foot."
    notes = [visit.format("Anemia.\n"), "Impression:\nNo fracture is seen.", visit.format("")]
    assert news(*notes)[1:] == [(2, "removed", "", "Anemia.")]


@pytest.mark.parametrize(
    ("gone", "elsewhere", "is_removed"),
    [
        ("Furosemide 40 mg daily", "Continue Lasix.", False),
        ("Furosemide 40 mg daily", "Stop Lasix.", True),
        ("Furosemide 40 mg daily", "Her mother takes Lasix.", True),
        ("Furosemide 40 mg daily", "Continue walking.", True),
    ],
)
def test_a_fact_that_the_note_still_states_is_not_removed(gone, elsewhere, is_removed):
    notes = [f"Meds:\nZinc\n{gone}\nIron", f"Meds:\nZinc\nIron\nPlan: {elsewhere}"]
    assert ("removed" in [change for _, change, *_ in news(*notes)]) == is_removed


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("Furosemide 40 mg twice daily", "Lasix 40 mg BID", ""),
        ("Pain is seven out of ten.", "Pain is 7/10.", ""),
        ("Furosemide 40 mg twice daily", "Lasix 20 mg BID", "number"),
        ("Humulin N 10 units", "Humulin R 10 units", "content word"),
        ("No fever, and warfarin is 5 mg.", "Fever, and warfarin is 10 mg.", "negation, number"),
        ("Rh E negative", "Rh e negative", "content word"),
    ],
)
def test_facts_are_compared_and_not_spellings(old, new, difference):
    row = sifted.changes([f"Plan:\nWalk daily.\n{x}" for x in (old, new)])[-1]
    assert row.change == ("changed" if difference else "copied")
    assert row.difference.startswith(difference)


def test_a_drug_that_moves_to_a_list_without_a_colon_is_changed():
    layout = "Medications:\nActive\nZinc\n{}Not dispensed\nIron\n{}"
    notes = [layout.format("Warfarin 5 mg\n", ""), layout.format("", "Warfarin 5 mg")]
    assert [x[1:3] for x in news(*notes)] == [("changed", "Warfarin 5 mg")]


def test_each_of_many_similar_lines_replaces_the_one_in_its_place():
    def vitals(pulse):
        return "Vitals:\n" + "\n".join(
            f"Hour {x} pulse {pulse + x % 7} regular" for x in range(400)
        )

    pairs = [
        (text.split()[1], before.split()[1:2]) for *_, text, before in news(vitals(60), vitals(80))
    ]
    assert pairs == [(str(x), [str(x)]) for x in range(400)]


LINES = st.sampled_from(
    [
        *(
            "Medications:",
            "Plan:",
            "Denies:",
            "FH: asthma.",
            "",
            "Unchanged.",
            "- fever",
            "- cough",
        ),
        *("Warfarin 5 mg", "Warfarin 2 mg", "Take 1 tablet daily.", "No pain. It is better."),
        *("She walked the whole length of the corridor and", "Lasix was given.", "?", "1. Gout."),
    ]
)
NOTES = st.builds(str.join, st.sampled_from(["\n", " ", "\r\n"]), st.lists(LINES, max_size=9))


@given(st.lists(NOTES, max_size=5))
def test_the_rows_rebuild_every_notes_sentences(notes):
    result = sifted.changes(notes)
    for id, note in enumerate(notes):
        assert len(result.condensed[id]) <= len(note)
        rows = [x for x in result if x.id == id]
        sentences = [(x.start, x.end, x.text) for x in sifted.Note(note).sentences]
        assert [(x.start, x.end, x.text) for x in rows if x.change != "removed"] == sentences
        for row in rows:
            assert (row.source is None) == (row.change == "new")
            assert row.source is None or row.source < id
            assert not row.before or any(row.before in earlier for earlier in notes[:id])


DOSES = st.dictionaries(
    st.sampled_from(["Aspirin", "Lasix", "Zinc", "Iron"]), st.integers(1, 3), min_size=1
)


@given(st.lists(DOSES, min_size=1, max_size=6))
def test_a_condensed_chart_gives_the_current_doses(lists):
    notes = ["Meds:\n" + "\n".join(f"{x} {y} mg daily" for x, y in own.items()) for own in lists]
    state = {}
    for expected, note in zip(lists, sifted.changes(notes).condensed, strict=True):
        written = {}
        for words in map(str.split, note.splitlines()[1:]):
            if words[0] == "[removed:":
                state.pop(words[1], None)
            elif words[0] != "[the":
                written[words[0]] = int(words[1])
                if words[4:5] == ["[changed:"]:
                    state.pop(words[5], None)
        state = state | written if "unchanged]" in note else written
        assert state == expected


def test_only_administrative_text_is_proposed_as_template():
    disclaimer = "This note was dictated with voice recognition software."
    note = f"No pneumothorax. Thank you for referring this patient with gout. {disclaimer}"
    assert sifted.changes([note] * 3, within=[1, 2, 3]).condensed == [note] * 3
    result = sifted.changes([note] * 3, within=[1, 2, 3], templates=True)
    assert (result.templates, result.condensed[0]) == ([disclaimer], note.split(" This")[0])
    asked = sifted.changes([note], templates=["no pneumothorax"])
    assert asked.condensed[0].startswith("Thank you")


def test_patients_are_apart_and_the_result_is_a_table():
    table = sifted.changes(["No fever."] * 3, within=["a", "b", "a "]).to_arrow()
    assert table["change"].to_pylist() == ["new", "copied", "new"]
    assert sifted.changes([]).to_arrow().column_names == table.column_names


def test_notes_of_one_date_are_named():
    with pytest.warns(SiftedWarning, match="0 and 1, have the same date"):
        sifted.changes(["A cough.", "No cough."], order=["2025-01-01"] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": ["a"]}, "a value for each"),
        ({"within": "ab"}, "a value for each"),
        ({"within": ["a", None]}, "1 has no patient"),
        ({"column": "text"}, "Pass the whole table"),
        ({"order": [1, float("nan")]}, "1 has no date"),
        ({"templates": "Thanks."}, "in a list"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(SiftedError, match=message):
        sifted.changes(["A.", "B."], **options)
