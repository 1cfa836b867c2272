import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pytest
from support import python, records, write_glove

import sifted
from sifted import SiftedError, SiftedWarning
from sifted.research.recovery.word_sample import WordSample

NAMES = [f"{a}{b}ox" for a in "bcdfghjklmnpqrst" for b in "aeiouy"]
SIZES = {"train_words": 70, "test_words": 20, "contexts": 30}


@pytest.fixture(scope="module")
def table():
    return NAMES, np.random.default_rng(0).normal(size=(len(NAMES), 16)).astype("f") + 0.3


@pytest.fixture(scope="module")
def sentences():
    """The words are independent, so a context says nothing about the word left out of it."""
    random = np.random.default_rng(1)
    return [" ".join(random.choice(NAMES, 4, replace=False)) for _ in range(1500)]


class Noise:
    def __init__(self, width=24, seed=0, fails_after=None):
        self.width = width
        self.seed = seed
        self.fails_after = fails_after
        self.calls = []

    def encode(self, texts):
        if len(self.calls) == self.fails_after:
            raise KeyboardInterrupt
        self.calls.append(texts)
        seeds = ([self.seed, zlib.crc32(text.encode())] for text in texts)
        return [np.random.default_rng(seed).normal(size=self.width) for seed in seeds]

    @property
    def seen(self):
        return [text for texts in self.calls for text in texts if text.endswith("ox")]


class Oracle:
    """A rotation of the sum of the words' vectors."""

    def __init__(self, table):
        rotation = np.linalg.qr(np.random.default_rng(2).normal(size=(16, 16)))[0]
        self.rows = dict(zip(table[0], table[1] @ rotation, strict=True))

    def encode(self, texts):
        return np.array([sum(self.rows[word] for word in text.split()) for text in texts])


def by_condition(*arguments, **options):
    return {row.condition: row for row in sifted.recover(*arguments, **(SIZES | options))}


def test_noise_scores_at_the_baseline(sentences, table):
    rows = by_condition(sentences, Noise(), vectors=table)
    assert list(rows) == ["included", "left out", "random", "mean vector"]
    for row in rows.values():
        assert row.cosine == pytest.approx(rows["mean vector"].cosine, abs=0.05)
        assert row.mrr < 0.15


def test_a_bag_of_words_scores_near_1_unless_the_word_is_left_out(sentences, table):
    rows = by_condition(sentences, Oracle(table), vectors=table, contexts=60, epochs=400)
    best = rows["included"]
    assert best.cosine_interval[0] < best.cosine < best.cosine_interval[1]
    assert (best.cosine > 0.95, best.mrr, best.median_rank) == (True, 1, 1)
    assert (len(best.curve), best.curve[0] < 0.9 < best.curve[-1]) == (400, True)
    assert rows["random"].cosine > 0.95
    assert rows["left out"].cosine < rows["mean vector"].cosine + 0.1


def test_methods_by_name_at_an_equal_width(sentences, table):
    encoders = {"own": "sif", "wide": Noise(40)}
    rows = sifted.recover(iter(sentences), encoders, vectors=table, width=8, **SIZES)
    assert {(row.encoder, row.dimensions) for row in rows} == {("own", 8), ("wide", 8)}
    assert rows[0].mrr > 3 * rows[4].mrr
    with pytest.warns(SiftedWarning, match="at 16 dimensions"):
        sifted.recover(sentences, "mean", vectors=table, width=20, **SIZES)


def test_each_text_is_encoded_once_and_the_longest_first(sentences, table):
    encoder = Noise()
    by_condition(sentences * 2, encoder, vectors=table, contexts=7)
    assert len(set(encoder.seen)) == len(encoder.seen) <= 3 * 90 * 7
    assert sorted(encoder.seen, key=len, reverse=True) == encoder.seen


def test_the_order_of_the_corpus_does_not_matter(sentences, table):
    forward = by_condition(sentences, Noise(), vectors=table)
    backward = by_condition(sentences[::-1], Noise(), vectors=table)
    assert forward == backward


def test_an_interrupted_run_resumes(sentences, table, tmp_path):
    options = {"vectors": table, "cache": tmp_path}
    first, second, whole = Noise(fails_after=3), Noise(), Noise()
    with pytest.raises(KeyboardInterrupt):
        by_condition(sentences, first, **options)
    assert by_condition(sentences, second, **options) == by_condition(
        sentences, whole, vectors=table
    )
    assert first.seen
    assert first.seen + second.seen == whole.seen
    (path,) = tmp_path.iterdir()
    assert first.seen[0].encode() not in path.read_bytes()

    other = Noise(seed=1)  # under the same name
    by_condition(sentences, other, **options)
    assert other.seen == whole.seen
    with closing(sqlite3.connect(path)) as database:
        database.execute("ALTER TABLE vectors RENAME COLUMN key TO other")
    with pytest.raises(SiftedError, match="delete it"):
        by_condition(sentences, Noise(), **options)


def test_only_words_that_every_encoder_knows_are_used(sentences, table):
    encoder = Noise()
    encoder.knows = lambda words: [word[0] < "q" for word in words]
    with pytest.warns(SiftedWarning, match="has 72 words"):
        row = by_condition(sentences, encoder, vectors=table)["included"]
    assert (row.train_words, row.test_words) == (56, 16)


def test_left_out_removes_every_form_of_the_word():
    texts = ["The Cat's cat-like cat scattered them", "so short", "cat " * 31]
    usable = lambda words: [word == "cat" for word in words]  # noqa: E731
    sample = WordSample(
        lambda: iter([texts]), usable, words=1, contexts=5, min_contexts=1, longest=30, seed=0
    )
    conditions = sample.conditions()
    assert conditions["included"] == [texts[:1]]
    assert conditions["left out"] == [["The -like scattered them"]]


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        ("conseptor", "Did you mean 'conceptor'"),
        ([], "no encoder to test"),
        ([3], "needs encode"),
        (type("Broken", (), {"encode": lambda _, texts: [[np.nan]] * len(texts)})(), "finite"),
        (type("Broken", (), {"encode": lambda _, texts: [[1.0]]})(), "one row"),
    ],
)
def test_a_bad_encoder_gives_a_clear_error(sentences, table, encoder, message):
    with pytest.raises(SiftedError, match=message):
        by_condition(sentences, encoder, vectors=table)


def test_too_small_a_corpus_reports_the_minimum(notes):
    with pytest.raises(SiftedError, match="at least 55"):
        sifted.recover(notes, "mean")


def test_without_torch_methods_run_and_neural_encoders_ask_for_the_extra(
    sentences, table, tmp_path
):
    (tmp_path / "texts").write_text("\n".join(sentences))
    code = """
import sys
sys.modules["torch"] = None
from sifted.cli import run
shared = ["recover", "texts", "--vectors", "vectors", "--train-words", "70", "--test-words", "20"]
assert run([*shared, "-e", "sif"]) == 0 and run([*shared, "-e", "lstm"]) == 1
"""
    write_glove(tmp_path / "vectors", *table)
    assert "pip install '.[neural]'" in python(code, cwd=tmp_path).stderr


def test_the_recover_command_prints_rows_and_plots(cli, sentences, table, tmp_path):
    (tmp_path / "texts").write_text("\n".join(sentences))
    write_glove(tmp_path / "vectors", *table)
    cli("fit texts --vectors vectors -o saved")
    shared = "recover texts --vectors vectors --train-words 70 --test-words 20 -e sif -e saved"
    rows = records(cli(shared, "--json --plot out.png").out)
    assert [row["encoder"] for row in rows] == ["sif"] * 4 + ["saved"] * 4
    assert (len(rows[0]["curve"]), rows[4]["mrr"] > 0.9) == (50, True)
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    assert "left out" in cli(shared).out
