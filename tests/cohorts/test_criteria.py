"""Findings combine into a study's criteria."""

import json
from pathlib import Path

import pandas
import pytest
from support import records

import sifted
from sifted import SiftedError

NOTES = pandas.DataFrame(
    [
        (1, "a", "2024-01-05", "renal", "Type 2 diabetes. Smokes daily."),
        (2, "a", "2025-02-01", "renal", "CKD stage 3. She quit smoking."),
        (3, "b", "2025-03-01", "renal", "T2DM with chronic kidney disease, on Lantus."),
        (4, "b", "2024-03-01", "eye", "Non-smoker."),
        (5, "b", "2025-04-01", "eye", "Now a smoker."),
        (6, "c", "2025-01-01", "eye", "Type II diabetes. Melanoma. Current smoker."),
        (7, "c", "2025-06-01", "eye", "No lymphoma. Her husband quit smoking."),
        (8, "d", "2025-06-01", "eye", "Well."),
    ],
    columns=["id", "patient", "date", "clinic", "text"],
)
BOTH = ["type 2 diabetes", "kidney disease"]


def patients(findings, notes=NOTES, **options):
    return sorted({row.patient for row in sifted.cohort(notes, findings, by="patient", **options)})


def test_all_needs_every_finding_in_a_document_or_a_patient():
    assert [row.id for row in sifted.cohort(NOTES, BOTH, all=True)] == [3, 3]
    assert patients(BOTH) == ["a", "b", "c"]
    assert patients(BOTH, all=True) == ["a", "b"]


def test_the_flow_counts_what_each_criterion_leaves():
    rows = sifted.cohort(NOTES, BOTH, all=True, without="insulin", by="patient")
    assert [(step.criterion, step.left) for step in rows.flow] == [
        ("read", 4),
        ("with type 2 diabetes", 3),
        ("with kidney disease", 2),
        ("without insulin", 1),
    ]
    assert {row.patient for row in rows} == {"a"}


def test_the_last_word_decides():
    assert patients("smoker") == ["a", "b", "c"]
    assert patients("smoker", latest=True) == patients("smoker", NOTES[::-1], latest=True)
    assert patients("smoker", latest=True) == ["b", "c"]


def test_a_denial_of_one_subtype_does_not_undo_another():
    assert patients("cancer", latest=True) == ["c"]


def test_a_drug_that_was_stopped_no_longer_excludes():
    notes = pandas.DataFrame({"patient": "a", "text": ["Gout, on insulin.", "Insulin stopped."]})
    assert patients("gout", notes, without="insulin") == []
    assert patients("gout", notes, without="insulin", latest=True) == ["a"]


def test_where_filters_the_notes_of_a_table_or_an_index(tmp_path, model):
    index = sifted.Index.create(tmp_path / "index", NOTES, model=model)
    for notes in (NOTES, index):
        assert patients(BOTH, notes, all=True, where={"date": {">=": "2025"}}) == ["b"]
        assert patients("smoker", notes, where={"clinic": "eye"}, latest=True) == ["b", "c"]


def test_phrases_that_must_not_count(tmp_path):
    (path := tmp_path / "f.csv").write_text("finding,exclude\ncancer,skin cancer|cancer scare\n")
    texts = ["Basal cell carcinoma.", "A cancer scare.", "Colon cancer."]
    assert [row.id for row in sifted.cohort(texts, path)] == [2]


@pytest.mark.parametrize("finding", ["diabetes AND gout", "gout OR asthma", "NOT insulin"])
def test_boolean_words_name_the_options(finding):
    with pytest.raises(SiftedError, match=r"--all .* --without"):
        sifted.cohort(NOTES, finding)


def test_the_command_prints_the_flow(cli):
    NOTES.to_csv("notes.csv", index=False)
    options = "--find T2DM --find CKD --all --without insulin --by patient --where clinic=renal"
    done = cli("cohort notes.csv -o out.csv --json", options)
    assert list(json.loads(done.out.splitlines()[-1])["flow"].values()) == [4, 2, 2, 2, 1]
    assert "1  without insulin" in done.err


def test_mentions_has_a_row_for_each_and_agrees_with_cohort(cli, notes):
    rows = sifted.mentions(notes)
    assert all(notes[row.id][row.start : row.end] == row.mention for row in rows)
    below = {row.name for row in sifted.concepts("pneumonia")}
    own = {x.id for x in rows if x.name in below and x.status in ("present", "past", "possible")}
    assert own == {row.id for row in sifted.cohort(notes, "pneumonia")} != set()

    NOTES.to_csv("notes.csv", index=False)
    written = records(cli("mentions notes.csv --json").out)
    assert written == sifted.mentions(Path("notes.csv")).to_arrow().to_pylist()
    assert (written[0]["patient"], written[0]["code"]) == ("a", "E11.9")
