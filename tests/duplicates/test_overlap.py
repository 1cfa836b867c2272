import json
from pathlib import Path

import numpy as np
import pytest
from support import records

import sifted
from sifted.duplicates import overlap

NOTE = " ".join(f"Line {number} of the note says something new." for number in range(20))
SIGNED = NOTE + "\nElectronically signed by the duty doctor."
EXCERPT = NOTE[NOTE.index("Line 5") : NOTE.index("Line 9")].upper()


@pytest.fixture
def dedupe(model):
    return lambda texts, **options: sifted.dedupe(texts, model=model, merge="overlap", **options)


def test_signed_copies_and_excerpts_are_duplicates(dedupe):
    result = dedupe([NOTE, SIGNED, EXCERPT, "Something else.", "something else", "", "?"])
    assert result.duplicate_of.tolist() == [-1, 0, 0, -1, 3, -1, -1]
    assert result.overlap[1:3].tolist() == pytest.approx([100 / 106, 1])
    assert result.difference[1] == "added “Electronically signed by the duty doctor”"
    assert result.to_arrow()["overlap"].null_count == 4


def test_a_note_is_no_duplicate_of_its_excerpt(dedupe):
    assert dedupe([EXCERPT, NOTE]).keep.all()


def test_thresholds_references_and_partitions(dedupe):
    assert dedupe([NOTE, SIGNED], threshold=0.99).changed_from.tolist() == [-1, 0]
    assert dedupe([NOTE, SIGNED], within=["a", "b"]).keep.all()
    assert dedupe([SIGNED, EXCERPT], reference=["Other."]).keep.all()
    assert dedupe([EXCERPT, SIGNED], reference=["Other.", NOTE]).duplicate_of.tolist() == [1, 1]
    assert dedupe([]).group.tolist() == []


def test_text_without_spaces(dedupe):
    note = "患者三天前出现发热咳嗽伴有胸痛今日来院就诊查体双肺呼吸音粗"
    assert dedupe([note, note[4:20]]).duplicate_of.tolist() == [-1, 0]


@pytest.mark.parametrize("max_postings", [3, 1000])
def test_overlaps_equal_an_exact_computation(dedupe, monkeypatch, max_postings):
    monkeypatch.setattr(overlap, "_MAX_POSTINGS", max_postings)
    random = np.random.default_rng(0)
    template = [f"t{i}" for i in range(30)]
    texts = [template + [f"w{x}" for x in random.integers(1000, size=50)] for _ in range(40)]
    for _ in range(60):
        words = texts[random.integers(40)][random.integers(30) :]
        texts.append(words + [f"w{x}" for x in random.integers(1000, size=random.integers(1, 30))])
    shingles = [set(zip(*(words[i:] for i in range(5)), strict=False)) for words in texts]
    exact = [
        max((len(own & other) / len(own) for other in shingles[:row]), default=0)
        for row, own in enumerate(shingles)
    ]
    result = dedupe([" ".join(words) for words in texts], threshold=0.8001)
    assert result.keep.tolist() == [share < 0.8001 for share in exact]
    assert 15 < (~result.keep).sum() < 50
    assert result.overlap[~result.keep] == pytest.approx(np.array(exact)[~result.keep])


def test_the_command(cli):
    Path("in.jsonl").write_text("".join(json.dumps({"text": x}) + "\n" for x in (NOTE, SIGNED)))
    rows = records(cli("dedupe in.jsonl --merge overlap --json --report r.html").out)
    assert [(row["duplicate_of"], row["overlap"]) for row in rows] == [(None, None), (1, 0.943396)]
    assert "Threshold 0.8, overlap" in Path("r.html").read_text()
