"""An invented corpus: each document draws its words from one topic, which the table cannot know."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from model2vec import StaticModel
from support import METHODS, records

import sifted
from sifted import Embedder, SiftedError, SiftedWarning
from sifted.embedding.adaptation import sampling, training
from sifted.embedding.adaptation.loss import ContrastiveLoss

RANDOM = np.random.default_rng(0)
SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aiou"]
TOPICS = np.array(["".join(RANDOM.choice(SYLLABLES, 4)) for _ in range(600)]).reshape(20, 30)
DOCUMENTS = [" ".join(RANDOM.choice(TOPICS[i % 20], 14, replace=False)) + "." for i in range(400)]
DOCUMENTS[:4] = [f"{text} Seen by Quixlebury, MRN 123456." for text in DOCUMENTS[:4]]
ODD_TEXTS = [f"({TOPICS[0, 0].upper()}), {TOPICS[1, 0]}'s x{TOPICS[2, 0]} didn't", TOPICS[3, 0]]


def topic_accuracy(model):
    """How often the nearest word to a word is of its own topic."""
    vectors = model.encode(TOPICS.ravel().tolist())
    nearest = (vectors @ vectors.T - 2 * np.eye(TOPICS.size)).argmax(axis=1)
    return np.mean(nearest // 30 == np.arange(TOPICS.size) // 30)


@pytest.fixture(scope="module")
def adapted(default_table):
    model = Embedder(default_table, dimensions=64)
    model.learn_terms(glossary={"tt": f"{TOPICS[0, 0]} {TOPICS[0, 1]}"})
    assert model.adapt(iter(DOCUMENTS)) is model
    return model


def test_words_of_one_topic_come_together(adapted, default_table):
    assert topic_accuracy(Embedder(default_table).fit(DOCUMENTS)) < 0.3
    assert topic_accuracy(adapted) > 0.8
    report = adapted.info()["adaptation"]
    assert report["mrr_after"] > report["mrr_before"]
    assert (report["texts"], report["held_out"]) == (400, 80)
    assert "compiled" in adapted.info()["kernel"]


def test_a_glossary_term_follows_its_trained_expansion(adapted):
    assert np.array_equal(*adapted.encode(["TT", f"{TOPICS[0, 0]} {TOPICS[0, 1]}"]))


def test_it_is_saved_pickled_and_exported_without_rare_words(adapted, tmp_path):
    texts = DOCUMENTS[:9] + ODD_TEXTS
    expected = adapted.encode(texts)
    adapted.save(tmp_path / "model")
    for copy in (sifted.load(tmp_path / "model"), pickle.loads(pickle.dumps(adapted))):
        assert copy.info() == adapted.info()
        assert np.array_equal(copy.encode(texts), expected)
        assert np.array_equal(copy.fit(["Other text."]).encode(texts), expected)
    sifted.export(adapted, tmp_path / "static")
    exported = StaticModel.from_pretrained(tmp_path / "static").encode(texts)
    assert (exported * expected).sum(axis=1).min() > 0.9999
    saved = b"".join(path.read_bytes() for path in tmp_path.glob("*/*.json"))
    assert [x.encode() in saved for x in (TOPICS[0, 0], "quixlebury", "123456")] == [1, 0, 0]


def test_the_seed_decides_the_result_and_the_order_of_the_texts_does_not(default_table):
    runs = [(DOCUMENTS, 1), (DOCUMENTS[::-1], 1), (DOCUMENTS, 2)]
    first, same, other = (
        Embedder(default_table, dimensions=16).adapt(texts, seed=seed).encode(DOCUMENTS[:9])
        for texts, seed in runs
    )
    assert (np.array_equal(first, same), np.array_equal(first, other)) == (True, False)


@pytest.mark.parametrize("method", METHODS)
def test_any_method_and_a_word_table_that_lacks_words(method):
    words = TOPICS[:, :25].ravel().tolist()
    table = (words, np.random.default_rng(1).normal(size=(len(words), 48)))
    model = Embedder(table, method, precision="int8").adapt(DOCUMENTS)
    frequent = [x for x in TOPICS[:, 25:].ravel() if sum(x in text for text in DOCUMENTS) >= 5]
    assert (model.info()["terms"], model.info()["precision"]) == (len(frequent), "int8")
    assert topic_accuracy(model) > 0.6


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (DOCUMENTS[:30] * 20, "takes 100 distinct texts"),
        (TOPICS.ravel().tolist(), "8 or more tokens"),
        ([" ".join(RANDOM.choice(TOPICS.ravel(), 14)) for _ in range(300)], "did not help"),
    ],
)
def test_without_a_gain_the_fit_is_kept(default_table, texts, message):
    with pytest.warns(SiftedWarning, match=message):
        model = Embedder(default_table, dimensions=32).adapt(texts)
    fitted = Embedder(default_table, dimensions=32).fit(texts)
    assert model.info() == fitted.info()
    assert np.array_equal(model.encode(texts), fitted.encode(texts))


def test_pairs_are_drawn_together(default_table):
    left, right = TOPICS[:, 0].tolist(), TOPICS[::-1, 1].tolist()
    model = Embedder(default_table).adapt(pairs=zip(left, right, strict=True))
    assert (model.encode(left) @ model.encode(right).T).argmax(axis=1).tolist() == list(range(20))


@pytest.mark.parametrize(
    "options", [{"pairs": ["ab", "cd"]}, {"pairs": 3}, {"min_texts": 0}, {"texts": "One text."}]
)
def test_bad_input(default_table, options):
    with pytest.raises(SiftedError):
        Embedder(default_table).adapt(**options)


def test_an_interruption_leaves_the_model_as_it_was(default_table, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(training._Trainer, "step", interrupt)
    model = Embedder(default_table)
    with pytest.raises(KeyboardInterrupt):
        model.adapt(DOCUMENTS)
    assert model.info() == Embedder(default_table).info()


def test_a_large_corpus_is_sampled_evenly():
    texts = [f"text {i}" for i in range(5000)]
    sample = sampling.sample_of(texts * 2, 0, max_texts=500)
    assert sample == sampling.sample_of(texts[::-1], 0, max_texts=500)
    assert len(set(sample)) == 500
    assert 200 < len(set(sample) & set(texts[:2500])) < 300


def test_the_gradient_is_that_of_the_loss():
    random = np.random.default_rng(0)
    vectors = [random.normal(size=(6, 5)), random.normal(size=(3, 5))]
    steps = [1e-6 * random.normal(size=x.shape) for x in vectors]
    loss, moved = ContrastiveLoss(*vectors), ContrastiveLoss(*map(np.add, vectors, steps))
    expected = sum(map(np.vdot, loss.gradients(), steps))
    assert moved.values().sum() - loss.values().sum() == pytest.approx(expected, rel=1e-3)


def test_from_the_command_line(cli):
    Path("notes.txt").write_text("\n".join(DOCUMENTS))
    Path("pairs.csv").write_text("question,answer\nheart attack,infarction\nrash,eruption\n")
    told = cli("fit notes.txt --adapt --pairs pairs.csv --dimensions 32 -o model").err
    assert ("400 texts and 2 pairs" in told, "reciprocal rank" in told) == (True, True)
    assert 550 < records(cli("info model --json").out)[0]["adaptation"]["words"] <= TOPICS.size
    cli("index notes.txt --adapt --dimensions 32 -o new")
    cli("index notes.txt --dimensions 32 -o old")
    cli("index --rebuild --adapt -o old")
    for folder in ("new", "old"):
        with sifted.Index(folder) as index:
            hits = index.search(str(TOPICS[7, 0]), 15, mode="meaning")
        assert {(int(hit.id) - 1) % 20 for hit in hits} == {7}
