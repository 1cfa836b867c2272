import csv
import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from support import WORDS, records

import sifted
from sifted import SiftedError
from sifted.duplicates import detection, neighbours
from sifted.runtime import processes

A = "The wound is clean and dry."
B = "Continue warfarin 1.5 mg every evening."


@pytest.fixture
def dedupe(model):
    return lambda texts, **options: sifted.dedupe(texts, model=model, **options)


@pytest.fixture(params=["exact", "approximate"])
def search(request, monkeypatch):
    if request.param == "approximate":
        monkeypatch.setattr(neighbours, "_MAX_EXACT_COMPARISONS", 0)
        monkeypatch.setattr(neighbours, "_MAX_EXACT_TARGETS", 200)
        monkeypatch.setattr(neighbours, "_BATCH_SIZE", 500)


@pytest.fixture(scope="module")
def drifting_texts():
    """A model, and texts that drift by one word at a time, so that close ones form chains."""
    random = np.random.default_rng(0)
    words = [f"w{i}" for i in range(500)]
    model = sifted.Embedder((words, random.normal(size=(500, 63))), "mean")
    texts = []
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
        (["", None, A, "?"], [1, 2, 3, 4]),
        (["", None, ""], [1, 2, 3]),
        ([A, B, A.upper(), A.upper(), "Wound is dry and clean"], [1, 2, 1, 1, 1]),
    ],
)
def test_groups(texts, groups):
    result = sifted.dedupe(iter(texts))
    assert result.group.tolist() == groups
    assert result.keep.tolist() == [groups.index(group) == row for row, group in enumerate(groups)]
    assert result.duplicate_of.tolist() == [
        -1 if keep else groups.index(group) for keep, group in zip(result.keep, groups, strict=True)
    ]


@pytest.mark.usefixtures("search")
@pytest.mark.parametrize("options", [{}, {"within": [0, 1] * 400}, {"reference": [B, A]}])
def test_searching_ahead_of_the_hashing_gives_the_same_result(dedupe, monkeypatch, options):
    doses = [B.replace("1.5", str(dose)) for dose in range(100)]
    retyped = [text.replace(" mg", "mg") for text in [*doses, B]]
    texts = [*doses, *retyped, *(text.upper() for text in doses), *(f"{A} {i}" for i in range(499))]
    expected = dedupe(texts, **options)
    monkeypatch.setattr(detection, "_MIN_TEXTS_TO_SEARCH_AHEAD", 0)
    result = dedupe(texts, **options)
    assert result.duplicate_of.tolist() == expected.duplicate_of.tolist()
    assert result.conflict == expected.conflict
    assert not result.keep.all()
    assert (
        "reference" in options or result.keep[result.changed_from[result.changed_from >= 0]].all()
    )


def test_a_changed_text_is_listed_once_and_starts_its_own_group(dedupe):
    other = B.replace("1.5", "5.1")
    result = dedupe([A, B, B.lower(), other, other.upper()])
    assert result.group.tolist() == [1, 2, 2, 3, 3]
    assert result.changed_from.tolist() == [-1, -1, -1, 1, -1]
    assert (result.conflict[3], result.difference[3]) == ("number", "number: 1.5 -> 5.1")
    assert result.similarity[3] == pytest.approx(1, abs=1e-5)
    assert np.isnan(result.similarity[0])


@pytest.mark.parametrize(
    ("merge", "groups"), [("safe", [1, 2, 3]), ("meaning", [1, 1, 2]), ("cosine", [1, 1, 1])]
)
def test_merge_modes(dedupe, merge, groups):
    text = "The patient {} chest pain when climbing the stairs at home."
    texts = [text.format(verb) for verb in ("has", "gets", "has no")]
    assert dedupe(texts, merge=merge).group.tolist() == groups


def test_thresholds(dedupe, model):
    texts = ["Take it three times a day", "Take it 3 times a day"]
    above = float(model.compare(*texts)) + 0.001
    assert dedupe(texts, threshold=above).conflict == ["", "below threshold"]
    assert dedupe(texts, threshold=above, changed_threshold=above).conflict == ["", ""]


@pytest.mark.usefixtures("search")
def test_groups_do_not_chain_and_no_close_pair_is_left(drifting_texts):
    model, texts = drifting_texts
    result = sifted.dedupe(texts, model=model, merge="cosine")
    vectors = model.encode(texts)
    members = np.flatnonzero(~result.keep)
    assert len(members) > 500
    assert result.keep[result.duplicate_of[members]].all()
    cosines = (vectors[members] * vectors[result.duplicate_of[members]]).sum(axis=1)
    assert (cosines >= 0.9 - 1e-6).all()
    assert result.keep[result.changed_from[result.changed_from >= 0]].all()
    kept = vectors[result.keep]
    assert (np.tril(kept @ kept.T, -1) > 0.9 + 1e-6).sum() <= 0.01 * len(members)


@pytest.mark.usefixtures("search")
def test_candidates_include_the_exact_pairs_even_in_a_dense_cluster(drifting_texts):
    model, texts = drifting_texts
    texts = [*texts, *(f"{texts[0]} w{i}" for i in range(200))]
    vectors = model.encode(texts)
    exact = set(zip(*np.nonzero(np.tril(vectors @ vectors.T, -1) > 0.9), strict=True))
    candidates = set()
    for _, pairs in neighbours.NeighbourSearch(
        model, texts, 0.75, 0.9, np.arange(len(texts))
    ).batches():
        candidates.update(zip(pairs.rows, pairs.neighbours, strict=True))
    assert len(exact & candidates) >= 0.98 * len(exact) > 15_000


@pytest.mark.usefixtures("search")
def test_texts_are_compared_with_the_reference_and_not_with_each_other(drifting_texts):
    model, reference = drifting_texts
    reference = ["unknown", *reference]
    texts = ["w1 w2", "w1 w2", reference[700].upper(), "unknown", reference[700] + " w3"] * 2
    result = sifted.dedupe(texts, model=model, reference=reference)
    assert result.duplicate_of.tolist() == [-1, -1, 700, 0, -1] * 2
    assert result.changed_from.tolist() == [-1, -1, -1, -1, 700] * 2
    assert result.group.tolist() == [1, 2, 3, 4, 5, 6, 7, 3, 4, 8]
    assert sifted.dedupe(texts, model=model, reference=[]).keep.all()


def test_within_compares_only_texts_with_equal_values(dedupe):
    texts = [A, A, A.lower(), B, B]
    patients = ["x", "y", "x", float("nan"), float("nan")]
    assert dedupe(texts, within=patients).group.tolist() == [1, 2, 1, 3, 4]
    result = dedupe(texts, within=patients, reference=[B, A], reference_within=["x", "y"])
    assert result.duplicate_of.tolist() == [-1, 1, -1, -1, -1]


def test_texts_without_known_words_merge_only_when_equal(glove):
    result = sifted.dedupe(["foo", "bar", "foo", WORDS[5]], model=sifted.Embedder(glove))
    assert result.group.tolist() == [1, 2, 1, 3]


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
def test_bad_options_are_explained(dedupe, options, message):
    with pytest.raises(SiftedError, match=message):
        dedupe([A, B], **options)


def test_labelled_near_duplicate_pairs(data):
    with (data.parent / "cases/near-duplicates.tsv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    result = sifted.dedupe([case[side] for case in cases for side in ("sentence1", "sentence2")])
    for number, case in enumerate(cases):
        link = result.duplicate_of if case["expected"] == "same" else result.changed_from
        assert link[2 * number + 1] == 2 * number, case


def test_a_question_does_not_merge_with_its_statement(model):
    texts = ["The patient has had a stroke.", "Has the patient had a stroke?"]
    assert sifted.dedupe(texts, model=model).conflict == ["", "question"]


def test_copies_merge_below_the_default_threshold_but_not_below_a_given_one(dedupe):
    texts = ["500 mg p.o. t.i.d.", "500 mg PO TID", "500 mg PO TID"]
    result = dedupe(texts)
    assert result.duplicate_of.tolist() == [-1, 0, 0]
    assert result.similarity[1] == pytest.approx(result.similarity[2])
    assert result.similarity[1] < 0.89
    assert dedupe(texts, threshold=0.9).duplicate_of.tolist() == [-1, -1, 1]
    assert dedupe(texts[1:], reference=[A, texts[0]]).duplicate_of.tolist() == [1, 1]


def test_one_swapped_word_is_listed_whatever_its_cosine(dedupe):
    texts = ["Start hydroxyzine.", A, "start Warfarin"]
    result = dedupe(texts)
    assert result.changed_from.tolist() == [-1, -1, 0]
    assert result.similarity[2] < 0.7
    assert dedupe(texts[2:], reference=texts[:2]).changed_from.tolist() == [0]
    assert not any(dedupe(texts, within=[1, 2, 3]).conflict)
    assert not any(dedupe(texts, changed_threshold=0.75).conflict)


def test_many_orders_of_the_same_numbers_find_their_own_copies(dedupe):
    texts = ["Readings " + " ".join(order) for order in permutations("12345")]
    result = dedupe([*texts, *map(str.upper, texts)])
    assert result.duplicate_of.tolist() == [-1] * 120 + list(range(120))


@pytest.mark.parametrize("stored", [None, "", "--sentences"])
def test_a_sentence_does_not_merge_with_one_that_its_list_denies(cli, stored):
    Path("old.txt").write_text("Denies:\n- chest pain\n\nNo cough.")
    Path("new.txt").write_text("Reports:\n- chest pain\n\nNo cough.")
    inputs = "old.txt new.txt"
    if stored is not None:
        Path("old.jsonl").write_text(json.dumps({"text": Path("old.txt").read_text()}))
        cli("index old.jsonl -o index", stored)
        inputs = "new.txt --reference index"
    rows = records(cli("dedupe --sentences --json", inputs).out)
    assert [row["keep"] for row in rows[-2:]] == [True, False]


def test_the_command_tells_a_given_threshold_from_the_default(cli):
    Path("in.txt").write_text("500 mg p.o. t.i.d.\n500 mg PO TID\n")
    assert "1 duplicate," in cli("dedupe in.txt").err
    assert "0 duplicates" in cli("dedupe in.txt --threshold 0.9").err


@pytest.mark.parametrize("is_exact", [True, False])
def test_a_crowd_gets_one_pair_for_each_text_and_only_earlier_targets(model, monkeypatch, is_exact):
    if not is_exact:
        monkeypatch.setattr(neighbours, "_MAX_EXACT_COMPARISONS", 0)
        monkeypatch.setattr(neighbours, "_MAX_EXACT_TARGETS", 0)
    texts = [f"The patient was given {dose} mg of warfarin this morning." for dose in range(900)]
    search = neighbours.NeighbourSearch(model, texts, 0.75, None, np.arange(0, 900, 2))
    ((_, pairs),) = search.batches()
    assert len(set(pairs.rows)) == len(pairs.rows) > 880
    assert (pairs.neighbours < pairs.rows).all()
    assert not (pairs.neighbours % 2).any()


def test_worker_processes_describe_changes_with_the_same_rules(monkeypatch):
    texts = [f"Give {dose} {unit} of it tonight." for dose in range(60) for unit in ("mg", "puffs")]
    texts += ["Take one zorp of the syrup daily.", "Take one blip of the syrup daily."]
    texts += ["Stir the zorp in.", "Stir the blip in."]
    options = {"model": sifted.Embedder(threads=2), "rules": {"units": ["zorp", "blip"]}}
    expected = sifted.dedupe(texts, **options).difference
    assert expected[-1] == "unit: zorp -> blip"
    monkeypatch.setattr(processes, "_TASK_ITEMS", 5)
    assert sifted.dedupe(texts, **options).difference == expected
