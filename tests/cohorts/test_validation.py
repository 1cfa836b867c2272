"""Samples, labels and the figures that they give."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas
import pytest
from scipy.stats import binomtest

import sifted
from sifted import SiftedError, SiftedWarning
from sifted.cohorts.accuracy import Stratum, accuracy

NOTES = ["Has a fever."] * 20 + ["No fever."] * 30 + ["Slept well."] * 150


def labels_of(yes, no):
    return [
        {"id": id, "finding": "fever", "label": x}
        for x, ids in (("yes", yes), ("no", no))
        for id in ids
    ]


def test_each_group_is_weighted_by_its_size():
    labels = labels_of([*range(8), 20, 50], [8, 9, *range(21, 30), *range(51, 65)])
    result = sifted.validate(NOTES, ["fever"], labels)
    (row,) = result
    assert (row.found, row.left_out, row.no_mention) == (20, 30, 150)
    assert (row.true_positives, row.false_positives, row.false_negatives) == (8, 2, 2)
    assert (row.ppv, row.sensitivity, row.specificity) == pytest.approx((0.8, 16 / 29, 167 / 171))
    assert row.ppv_interval == pytest.approx(list(binomtest(8, 10).proportion_ci()))
    assert row.sensitivity_interval[0] < row.sensitivity < row.sensitivity_interval[1]
    assert [(x.id, x.label, x.evidence, x.cue) for x in result.disagreements] == [
        ("8", "no", "Has a fever.", ""),
        ("9", "no", "Has a fever.", ""),
        ("20", "yes", "No fever.", "No"),
        ("50", "yes", "", ""),
    ]
    assert result.to_arrow()["ppv_interval"].to_pylist() == [row.ppv_interval]


def test_intervals_cover_the_truth_of_a_rare_finding():
    generator, sizes, shares = (
        np.random.default_rng(0),
        (200, 400, 3000),
        np.array([0.9, 0.05, 0.005]),
    )
    positives, negatives = sizes * shares, sizes * (1 - shares)
    truth = 0.9, positives[0] / positives.sum(), negatives[1:].sum() / negatives.sum()
    covered = np.zeros(3)
    for drawn in generator.binomial(50, shares, (100, 3)):
        estimates = accuracy(
            *(Stratum(x, yes, 50 - yes) for x, yes in zip(sizes, drawn, strict=True))
        )
        covered += [
            x.interval[0] <= y <= x.interval[1] for x, y in zip(estimates, truth, strict=True)
        ]
    assert covered.min() >= 93


def test_a_group_without_labels_names_the_figures_that_cannot_be_known():
    with pytest.warns(
        SiftedWarning, match="fever: sensitivity and specificity cannot .* 150 documents with no"
    ):
        (row,) = sifted.validate(NOTES, ["fever"], labels_of([0], [20]))
    assert (row.ppv, row.sensitivity, row.specificity_interval) == (1, None, None)
    with pytest.warns(SiftedWarning, match="PPV, sensitivity and specificity cannot"):
        assert sifted.validate(NOTES, ["fever"], labels_of([], [20, 50]))[0].ppv is None


def test_a_sample_is_even_seeded_and_independent_of_the_order():
    def drawn(notes=NOTES, ids=range(200), **options):
        return [(x.id, x.group) for x in sifted.cohort(notes, ["fever"], ids=ids, **options).sample]

    sample = drawn(sample=75)
    assert Counter(group for _, group in sample) == {"found": 20, "left out": 27, "no mention": 28}
    assert (
        sample
        == drawn(iter(NOTES[::-1]), range(199, -1, -1), sample=75)
        != drawn(sample=75, seed=1)
    )
    assert len(drawn(sample=1000)) == 200


def test_labels_overrule_the_rules():
    labels = [*labels_of([20, 50], range(1, 20)), {"id": 0, "finding": "Fever", "label": "unsure"}]
    table = sifted.cohort(NOTES, ["fever"], labels=labels).to_pandas()
    assert table[["id", "status", "evidence", "label"]].to_numpy().tolist() == [
        [0, "present", "Has a fever.", "unsure"],
        [20, "present", "No fever.", "yes"],
        [50, "present", "", "yes"],
    ]
    both = sifted.cohort(
        ["Fever and cough."] * 2, ["fever", "cough"], all=True, labels=labels_of([], [0])
    )
    assert {row.id for row in both} == {1}


def test_patients_are_labelled_and_counted():
    frame = pandas.DataFrame(
        {
            "text": ["Fever.", "Well.", "No fever.", "Well.", "Fever."],
            "mrn": [7, 7, 8, 9, 6],
            "ward": list("aaaab"),
        }
    )
    labels = pandas.DataFrame({"mrn": [7.0, 8.0, 9.0], "label": [False, True, False]})
    options = {"by": "mrn", "where": {"ward": "a"}}
    result = sifted.validate(frame, ["fever"], labels, **options)
    assert (result[0].no_mention, result[0].ppv, result[0].specificity) == (1, 0, 0.5)
    assert [x.evidence for x in result.disagreements] == ["Fever.", "No fever."]
    assert [x.patient for x in sifted.cohort(frame, ["fever"], labels=labels, **options)] == [8]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([{"id": 0, "label": "maybe so"}], "Write yes, no or unsure"),
        (labels_of([0], [0]), "different labels"),
        (labels_of(["x"], []), "1 id that no document has"),
        ([{"id": 0, "finding": "cough", "label": "yes"}], "Its findings are 'cough'"),
        ([{"note": 0, "label": "yes"}], "no column named id"),
        ([{"id": 0, "label": "yes", "unit": "patient"}], "Give --by"),
        (["yes"], "list of dicts"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(SiftedError, match=message):
        sifted.validate(NOTES, ["fever"], labels)


def test_a_label_of_a_shared_id_is_refused():
    with pytest.raises(SiftedError, match="Several documents have the id '1'"):
        sifted.cohort(["Fever.", "No fever."], ["fever"], ids=[1, 1], labels=labels_of([1], []))


def test_labels_from_other_rules_get_a_warning():
    labels = [
        *labels_of([], [20, 50]),
        {"id": 0, "finding": "fever", "label": "y", "group": "left out"},
    ]
    with pytest.warns(SiftedWarning, match="1 label came from another group"):
        sifted.validate(NOTES, ["fever"], labels)


def test_the_commands(cli):
    Path("n.csv").write_text("id,text\na,Fever.\nb,No fever.\nc,Hot.\n")
    Path("l.csv").write_text("id,finding,label\na,fever,yes\nb,fever,no\nc,fever,yes\n")
    result = cli("validate n.csv --find fever --labels l.csv --json --disagreements d.csv")
    assert json.loads(result.out)["sensitivity"] == 0.5
    assert Path("d.csv").read_text().splitlines()[1] == "c,fever,yes,no mention,,,"
    rows = cli("cohort n.csv --find fever --labels l.csv --json").out.splitlines()
    assert [json.loads(row)["id"] for row in rows] == ["a", "c"]


def test_a_label_for_another_finding_is_not_dropped_in_silence():
    labels = [
        *labels_of([0], [20]),
        {"id": 50, "label": "no"},
        {"id": 1, "finding": "fevr", "label": "no"},
    ]
    with pytest.warns(SiftedWarning, match="1 other finding, such as 'fevr'"):
        assert sifted.validate(NOTES, ["fever"], labels)[0].true_negatives == 2
