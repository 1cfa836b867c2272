import csv

import numpy as np
import pytest
from support import WORDS

import sifted
from sifted import SiftedError
from sifted.duplicates import neighbours

A, B = "The wound is clean and dry.", "Continue warfarin 1.5 mg every evening."


@pytest.fixture
def dedupe(model):
    return lambda texts, **options: sifted.dedupe(texts, model=model, **options)


@pytest.fixture(params=["exact", "approximate"])
def search(request, monkeypatch):
    if request.param == "approximate":
        monkeypatch.setattr(neighbours, "EXACT_COMPARISONS", 0)
        monkeypatch.setattr(neighbours, "EXACT_AMONG", 200)
        monkeypatch.setattr(neighbours, "_BLOCK", 500)


@pytest.fixture(scope="module")
def crowd():
    """A model, and texts that drift by one word at a time, so that close ones form chains."""
    random = np.random.default_rng(0)
    words = [f"w{i}" for i in range(500)]
    model, texts = sifted.Embedder((words, random.normal(size=(500, 63))), "mean"), []
    for _ in range(300):
        text = random.choice(words, 16)
        for _ in range(8):
            text[random.integers(16)] = random.choice(words)
            texts.append(" ".join(text))
    return model, random.permutation(list(dict.fromkeys(texts))).tolist()


@pytest.mark.parametrize(
    ("texts", "groups"),
    [
        ([], []),
        ([A], [1]),
        ([A] * 10, [1] * 10),
        ([A, B, B, A], [1, 2, 2, 1]),
        (["", None, A, "?"], [1, 1, 2, 3]),
        ([A, B, A.upper(), A.upper(), "Wound is dry and clean"], [1, 2, 1, 1, 1]),
    ],
)
def test_groups(texts, groups):
    found = sifted.dedupe(iter(texts))
    assert found.group.tolist() == groups
    assert found.keep.tolist() == [groups.index(x) == at for at, x in enumerate(groups)]
    assert found.duplicate_of.tolist() == [
        -1 if k else groups.index(x) for k, x in zip(found.keep, groups, strict=True)
    ]


def test_a_changed_text_is_listed_once_and_starts_its_own_group(dedupe):
    other = B.replace("1.5", "5.1")
    found = dedupe([A, B, B.lower(), other, other.upper()])
    assert found.group.tolist() == [1, 2, 2, 3, 3]
    assert found.changed_from.tolist() == [-1, -1, -1, 1, -1]
    assert (found.conflict[3], found.difference[3]) == ("number", "number: 1.5 -> 5.1")
    assert found.similarity[3] == pytest.approx(1, abs=1e-5)
    assert np.isnan(found.similarity[0])


@pytest.mark.parametrize(
    ("merge", "groups"), [("safe", [1, 2, 3]), ("meaning", [1, 1, 2]), ("cosine", [1, 1, 1])]
)
def test_ways_to_merge(dedupe, merge, groups):
    text = "The patient {} chest pain when climbing the stairs at home."
    texts = [text.format(verb) for verb in ("has", "gets", "has no")]
    assert dedupe(texts, merge=merge).group.tolist() == groups


def test_thresholds(dedupe, model):
    texts = ["Take it three times a day", "Take it 3 times a day"]
    above = float(model.compare(*texts)) + 0.001
    assert dedupe(texts, threshold=above).conflict == ["", "below threshold"]
    assert dedupe(texts, threshold=above, changed_threshold=above).conflict == ["", ""]


@pytest.mark.usefixtures("search")
def test_groups_do_not_chain_and_no_close_pair_is_left(crowd):
    model, texts = crowd
    found, vectors = sifted.dedupe(texts, model=model, merge="cosine"), model.encode(texts)
    members = np.flatnonzero(~found.keep)
    assert len(members) > 500
    assert found.keep[found.duplicate_of[members]].all()
    assert (
        (vectors[members] * vectors[found.duplicate_of[members]]).sum(axis=1) >= 0.9 - 1e-6
    ).all()
    assert found.keep[found.changed_from[found.changed_from >= 0]].all()
    kept = vectors[found.keep]
    assert (np.tril(kept @ kept.T, -1) > 0.9 + 1e-6).sum() <= 0.01 * len(members)


@pytest.mark.usefixtures("search")
def test_candidates_hold_the_exact_pairs_also_in_a_dense_cluster(crowd):
    model, texts = crowd
    texts = [*texts, *(f"{texts[0]} w{i}" for i in range(200))]
    vectors = model.encode(texts)
    exact = set(zip(*np.nonzero(np.tril(vectors @ vectors.T, -1) > 0.9), strict=True))
    blocks = neighbours.Neighbours(model, texts, 0.75, 0.9).blocks()
    found = {pair for _, x in blocks for pair in zip(x.rows, x.others, strict=True)}
    assert len(exact & found) >= 0.98 * len(exact) > 15_000


@pytest.mark.usefixtures("search")
def test_a_reference_is_only_compared_against(crowd):
    model, known = crowd
    known = ["unknown", *known]
    texts = ["w1 w2", "w1 w2", known[700].upper(), "unknown", known[700] + " w3"] * 2
    found = sifted.dedupe(texts, model=model, reference=known)
    assert found.duplicate_of.tolist() == [-1, -1, 700, 0, -1] * 2
    assert found.changed_from.tolist() == [-1, -1, -1, -1, 700] * 2
    assert found.group.tolist() == [1, 2, 3, 4, 5, 6, 7, 3, 4, 8]
    assert sifted.dedupe(texts, model=model, reference=[]).keep.all()


def test_within(dedupe):
    texts, patients = [A, A, A.lower(), B, B], ["x", "y", "x", float("nan"), float("nan")]
    assert dedupe(texts, within=patients).group.tolist() == [1, 2, 1, 3, 3]
    found = dedupe(texts, within=patients, reference=[B, A], reference_within=["x", "y"])
    assert found.duplicate_of.tolist() == [-1, 1, -1, -1, -1]


def test_texts_without_known_words_merge_only_when_equal(glove):
    found = sifted.dedupe(["foo", "bar", "foo", WORDS[5]], model=sifted.Embedder(glove))
    assert found.group.tolist() == [1, 2, 1, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"merge": "all"}, "safe, meaning, cosine"),
        ({"threshold": 90}, "Give a cosine"),
        ({"changed_threshold": 0.95}, "up to the threshold"),
        ({"within": [1]}, "for each"),
        ({"within": [1, 2], "reference": [A]}, "reference_within"),
    ],
)
def test_bad_options(dedupe, options, message):
    with pytest.raises(SiftedError, match=message):
        dedupe([A, B], **options)


def test_the_shared_cases(data):
    with (data.parent / "cases/near-duplicates.tsv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    found = sifted.dedupe([case[side] for case in cases for side in ("sentence1", "sentence2")])
    for number, case in enumerate(cases):
        tie = found.duplicate_of if case["expected"] == "same" else found.changed_from
        assert tie[2 * number + 1] == 2 * number, case


def test_a_question_is_not_its_statement(model):
    texts = ["The patient has had a stroke.", "Has the patient had a stroke?"]
    assert sifted.dedupe(texts, model=model).conflict == ["", "question"]
    assert (
        sifted.dedupe(["He has had a stroke.", "Has had a stroke."], threshold=0.8).keep.sum() == 1
    )
