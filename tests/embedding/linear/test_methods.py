"""Each method against its paper's formulas, written out directly."""

from collections import Counter

import numpy as np
import pytest
from support import METHODS, WORDS, unit

import sifted
from sifted import Embedder
from sifted.embedder import state_of
from sifted.embedding.linear.weights import usif_a
from sifted.io.files.wordlists import read_frequencies

COUNTS = {word: 10_000 // rank for rank, word in enumerate([*WORDS[:-3], "unknown"], 1)}
P = np.array([COUNTS.get(word, 0) for word in WORDS]) / sum(COUNTS.values())
STOPS = ["the", "w52", "absent"]


@pytest.fixture(scope="module")
def ids(corpus):
    return [[WORDS.index(word) for word in text.split()] for text in corpus]


def averages(vectors, ids, weights):
    return np.array([(weights[i, None] * vectors[i]).mean(axis=0) for i in ids])


def negated_conceptor(rows, inverse_square):
    r = rows.T.astype(float) @ rows / len(rows)
    eye = np.eye(rows.shape[1])
    return eye - r @ np.linalg.inv(r + inverse_square * eye)


def usif_weights(ids):
    p = np.array(list(COUNTS.values())) / sum(COUNTS.values())
    size = len(p)
    n = np.mean([len(i) for i in ids])
    q = np.mean(p > 1 - (1 - 1 / size) ** n)
    a = (1 - q) / (q * size / 2)
    return a / (P + a / 2)


@pytest.fixture
def check(glove, corpus):
    def check(expected, method, **settings):
        encoded = Embedder(glove, method, **settings).fit(corpus).encode(corpus)
        np.testing.assert_allclose(encoded, unit(expected), atol=2e-5)

    return check


def test_mean(check, vectors, ids):
    check(averages(vectors, ids, np.ones(len(WORDS))), "mean")


@pytest.mark.parametrize(
    ("settings", "a", "count"),
    [({}, 1e-3, 1), ({"a": 0.1, "directions": 3}, 0.1, 3), ({"directions": 0}, 1e-3, 0)],
)
def test_sif(check, vectors, ids, settings, a, count):
    rows = averages(vectors, ids, a / (a + P))
    top = np.linalg.svd(rows)[2][:count]
    check(rows - rows @ top.T @ top, "sif", frequencies=COUNTS, **settings)


def test_usif(check, vectors, ids):
    rows = averages(vectors, ids, usif_weights(ids))
    _, values, top = np.linalg.svd(rows)
    shares = values[:5] ** 2 / np.sum(values[:5] ** 2)
    check(rows - (rows @ top[:5].T * shares) @ top[:5], "usif", frequencies=COUNTS)


def test_usifs_a_on_wikipedia(data):
    counts = np.array(list(read_frequencies(data / "freq/enwiki_vocab_min200.txt").values()))
    assert usif_a(counts / counts.sum(), 11) == pytest.approx(1.207e-3, rel=1e-3)


@pytest.mark.parametrize(("settings", "count"), [({}, 1), ({"directions": 4}, 4)])
def test_all_but_the_top(check, vectors, ids, settings, count):
    centred = vectors - vectors.mean(axis=0)
    top = np.linalg.svd(centred)[2][:count]
    check(averages(centred - centred @ top.T @ top, ids, np.ones(len(WORDS))), "abtt", **settings)


@pytest.mark.parametrize("alpha", [None, 0.3, 4.0])
@pytest.mark.parametrize("learn_from", [None, "distinct", "sentences"])
@pytest.mark.parametrize("method", ["conceptor", "usif-conceptor"])
def test_conceptor(check, vectors, ids, method, learn_from, alpha):
    rows = averages(vectors, ids, 1e-3 / (1e-3 + P) if method == "conceptor" else usif_weights(ids))
    seen = [*np.concatenate(ids), WORDS.index("the"), WORDS.index("w52")]
    data = {None: vectors[seen], "distinct": vectors[np.unique(seen)], "sentences": rows}[
        learn_from
    ]
    settings = {
        "frequencies": COUNTS,
        "stop_words": STOPS,
        "learn_from": learn_from,
        "alpha": alpha,
    }
    check(rows @ negated_conceptor(data, (alpha or 1) ** -2), method, **settings)


def test_stop_share_and_relative_aperture(check, vectors, ids):
    seen = np.concatenate(ids)
    # As many stop words as corpus words are a share of one half.
    data = vectors[[*seen, *seen, *[0, WORDS.index("w52")] * len(seen)]]
    rows = averages(vectors, ids, 1e-3 / (1e-3 + P)) @ negated_conceptor(data, 4 * np.mean(data**2))
    settings = {"stop_words": STOPS, "stop_share": 0.5, "relative_aperture": 4}
    check(rows, "conceptor", frequencies=COUNTS, **settings)


def test_sif_is_the_hard_conceptor_of_the_sentences(check, vectors, ids):
    rows = averages(vectors, ids, 1e-3 / (1e-3 + P))
    first = sifted.Conceptor.from_data(rows).directions[0]
    check(rows @ (~sifted.Conceptor(np.outer(first, first))).matrix, "sif", frequencies=COUNTS)


def test_without_a_file_frequencies_are_the_counts_plus_a_prior(check, vectors, ids):
    counts = Counter(np.concatenate(ids).tolist())
    prior = np.full(len(WORDS), 0.6 / len(WORDS))
    prior[[0, WORDS.index("w52")]] += 0.2
    p = ([counts[i] for i in range(len(WORDS))] + 100_000 * prior) / (counts.total() + 100_000)
    check(averages(vectors, ids, 1e-3 / (1e-3 + p)), "sif", stop_words=STOPS, directions=0)


def test_punctuation_missing_from_the_frequencies_counts_as_frequent(default_table):
    settings = {"frequencies": {"the": 900, "fever": 1}, "directions": 0}
    model = Embedder(default_table, "sif", **settings).fit(["fever"])
    assert model.compare("the, the, the, cough.", "cough") > 0.9999


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("auto", {}),
        ("conceptor", {}),
        ("conceptor", {"learn_from": "distinct"}),
        ("usif-conceptor", {}),
    ],
)
def test_partial_fits_of_a_word_conceptor_equal_one_fit(glove, corpus, method, settings):
    whole = Embedder(glove, method, **settings).fit(corpus)
    parts = Embedder(glove, method, **settings)
    for start in range(0, len(corpus), 70):
        parts.partial_fit(corpus[start : start + 70])
    assert np.array_equal(parts.encode(corpus), whole.encode(corpus))
    assert parts.info() == whole.info()


def test_partial_fit_of_sif_keeps_the_first_weights_and_adds_the_sentences(
    glove, vectors, corpus, ids
):
    first = Embedder(glove, "sif", directions=0).fit(corpus[:50])
    weights = state_of(first).fit.correction.weights
    rows = averages(vectors, ids, weights)
    top = np.linalg.svd(rows)[2][:1]
    model = Embedder(glove, "sif").fit(corpus[:50]).partial_fit(corpus[50:])
    np.testing.assert_allclose(model.encode(corpus), unit(rows - rows @ top.T @ top), atol=2e-5)


@pytest.mark.parametrize("method", METHODS)
def test_a_zero_row_and_a_constant_column_give_no_nan(vectors, corpus, method):
    table = vectors.copy()
    table[:, 2] = 5
    table[:, 3] = 0
    table[1] = 0
    model = Embedder((WORDS, table), method).fit(corpus)
    assert np.isfinite(model.encode(corpus)).all()
    assert np.isfinite(model.score(corpus, corpus[::-1])).all()
    assert not model.encode(WORDS[1]).any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("ignore:The corpus is too small")
def test_a_table_of_zeros_gives_zeros(corpus, method):
    assert not Embedder((WORDS, np.zeros((len(WORDS), 8))), method).fit(corpus).encode(corpus).any()


def test_two_sentences_are_safe_with_auto_and_too_few_for_sif(default_table):
    texts = ["we enjoy tennis", "we enjoy squash"]
    plain = Embedder(default_table, "mean").compare(*texts)
    model = Embedder(default_table).fit(texts)
    assert model.compare(*texts) >= plain > model.compare(texts[0], "the tax is due") + 0.1
    for method in ("sif", "usif"):
        with pytest.warns(sifted.SiftedWarning, match="too small"):
            assert np.isfinite(Embedder(default_table, method).fit(texts).encode(texts)).all()


@pytest.mark.parametrize("copies", [50, 5000])
def test_auto_keeps_near_copies_close_in_a_repetitive_corpus(default_table, notes, copies):
    pair = "Patient denies chest pain today.", "Patient denies chest pains today."
    plain = Embedder(default_table, "mean").compare(*pair)
    for others in ([], notes):
        model = Embedder(default_table).fit([*pair * copies, *others])
        assert model.compare(*pair) > plain - 0.05


def test_auto_is_firmer_on_text_that_the_table_cuts_finely(default_table, notes):
    cyrillic = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")
    foreign = [note.lower().translate(cyrillic) for note in notes]
    english, other = (state_of(Embedder(default_table).fit(x)).fit for x in (notes, foreign))
    assert (english.recipe.relative_aperture, other.recipe.relative_aperture < 4) == (32, True)


def test_auto_tells_repeated_chinese_from_varied_chinese(minilm_table):
    characters = [x for x in minilm_table.tokenizer.tokens if "\u4e00" <= x <= "\u9fff"]
    zipf = 1 / np.arange(1, len(characters) + 1)
    draws = np.random.default_rng(0).choice(characters, (2000, 12), p=zipf / zipf.sum())
    varied = list(map("".join, draws))
    fits = [state_of(Embedder(minilm_table).fit(x)).fit for x in (varied, varied[:3] * 700)]
    assert [fit.recipe.prior_tokens < fit.statistics.tokens for fit in fits] == [True, False]


def test_an_empty_first_fit_does_not_freeze_the_weights(glove, corpus):
    with pytest.warns(sifted.SiftedWarning):
        model = Embedder(glove, "usif").fit([])
    expected = Embedder(glove, "usif").fit(corpus).encode(corpus)
    assert np.array_equal(model.partial_fit(corpus).encode(corpus), expected)


def test_auto_tells_a_pooling_table_from_a_raw_one(model, glove, corpus):
    assert "no token weights" in model.info()["recipe"]
    assert "trained for pooling" in model.info()["reasons"][0]
    raw = Embedder(glove).fit(corpus).info()
    assert "on stop words" in raw["recipe"]
    assert "no weights of its own" in raw["reasons"][0]


def test_auto_does_not_depend_on_the_tables_scale(vectors, corpus):
    small, large = (Embedder((WORDS, vectors * scale)).fit(corpus) for scale in (1e-3, 1e3))
    np.testing.assert_allclose(small.encode(corpus), large.encode(corpus), atol=1e-5)
