"""`score` on clinical statements."""

import pytest

import sifted


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Tylenol 500 mg by mouth daily", "Acetaminophen 500 mg PO QD"),
        ("c/o SOB and CP", "complains of shortness of breath and chest pain"),
        ("He had a heart attack.", "He had a myocardial infarction."),
        ("No fever.", "Afebrile."),
        ("Pain in the left knee.", "Left knee pain."),
    ],
)
def test_the_same_fact_in_other_words_scores_near_one(model, left, right):
    assert model.score(left, right) > 0.9
    assert not any(row["difference"] for row in model.explain(left, right))


@pytest.mark.parametrize(
    ("left", "right", "kind", "word", "most"),
    [
        ("Has chest pain.", "Denies chest pain.", "status", "chest pain", 0.4),
        ("Fever but no cough.", "Cough but no fever.", "status", "fever", 0.4),
        ("Tylenol 500 mg daily", "Warfarin 500 mg daily", "drug", "tylenol", 0.4),
        ("Left knee pain", "Right knee pain", "side", "left", 0.65),
        ("Increase the Lasix.", "Decrease the Lasix.", "direction", "increase", 0.6),
        ("Lasix 40 mg BID", "furosemide 80 mg twice daily", "value", "40", 0.75),
        ("Possible pneumonia.", "Pneumonia.", "time or certainty", "pneumonia", 0.95),
    ],
)
def test_a_fact_that_differs_lowers_the_score_and_is_explained(
    model, left, right, kind, word, most
):
    assert model.score(left, right) == pytest.approx(model.score(right, left), abs=1e-6)
    assert model.score(left, right) < most
    rows = [row for row in model.explain(left, right) if row["side"] == "left"]
    assert [row["word"] for row in rows if kind in row["difference"]][:1] in ([word], ["cough"])
    assert sum(row["weight"] for row in rows) == pytest.approx(1, abs=1e-5)


def test_a_question_asserts_nothing_and_compare_stays_the_cosine(model):
    assert model.score("Is it chest pain?", "Is it not chest pain?") > 0.8
    left, right = model.encode(["Has chest pain.", "Denies chest pain."])
    assert model.compare("Has chest pain.", "Denies chest pain.") == pytest.approx(left @ right)


def test_a_pair_scores_alike_in_any_batch(model):
    left, right = (
        ["No fever.", "Stocks fell.", "", None],
        ["Fever.", "Shares dropped.", "Gout.", ""],
    )
    alone = [model.score([a], [b])[0] for a, b in zip(left, right, strict=True)]
    assert model.score(left, right) == pytest.approx(alone, abs=1e-6)


def test_the_command_names_the_differences(cli, tmp_path):
    (tmp_path / "p.csv").write_text("a,b\nLasix 40 mg,furosemide 80 mg\n")
    assert "value: 40, 80" in cli("compare p.csv --explain").out
    assert sifted.Embedder(vocabulary=False).score("Has gout.", "No gout.") > 0.7
