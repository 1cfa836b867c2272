import numpy as np
import pytest
import support
from support import unit

from sifted import ContextMap, DiscourseModel, Embedder, SiftedError
from sifted.research.discourse.context_map import Condition, average_contexts

WORDS = [f"w{i}" for i in range(2000)]


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@pytest.fixture(scope="module")
def simulation():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(len(WORDS), 4))
    vectors = np.linalg.qr(vectors - vectors.mean(axis=0))[0] * (2 * len(WORDS)) ** 0.5
    axes = np.linalg.qr(random.normal(size=(4, 4)))[0]
    model = DiscourseModel(vectors, axes * [0.03, 0.05, 0.07, 0.1] @ axes.T)
    discourses, windows = model.sample(60_000, 10)
    return model, discourses, windows, [" ".join(WORDS[i] for i in row) for row in windows]


@pytest.mark.parametrize("leave_out", [True, False])
def test_regression_on_simulated_text_recovers_the_closed_form(simulation, leave_out):
    model, _, _, texts = simulation
    embedder = Embedder((WORDS, model.vectors), "mean")
    fitted = ContextMap(embedder, leave_out=leave_out, min_count=350, strength=0)
    fitted.fit(iter(texts))  # on frequent words, as noise in `u` shrinks the regression
    assert relative_error(fitted.matrix, model.context_map(10, leave_out=leave_out)) < 0.06
    assert relative_error(fitted.matrix, model.context_map(10, leave_out=not leave_out)) > 0.3


def test_the_posterior_describes_the_sampled_discourses(simulation):
    model, discourses, windows, _ = simulation
    means, covariance = model.posterior(windows)
    assert relative_error(np.cov(discourses.T), model.prior) < 0.03
    assert relative_error(np.cov((discourses - means).T), covariance) < 0.05
    np.testing.assert_allclose(model.posterior(windows[0])[0], means[0])


def test_the_prior_is_recovered_from_ids_and_from_text(simulation):
    model, _, windows, texts = simulation
    embedder = Embedder((WORDS, model.vectors), "mean")
    for estimated in (
        DiscourseModel.from_windows(model.vectors, windows),
        DiscourseModel.from_corpus(embedder, texts),
    ):
        assert relative_error(estimated.prior, model.prior) < 0.05
        assert relative_error(estimated.context_map(), model.context_map()) < 0.05


def test_the_controls_separate_the_context_from_the_word_itself(simulation):
    model, _, _, texts = simulation
    rows = ContextMap(Embedder((WORDS, model.vectors), "mean")).evaluate(texts)
    cosines = {row["condition"]: row["with_map"] for row in rows}
    assert min(cosines["word left out"], cosines["word included, random windows"]) > 0.9
    assert max(cosines["word left out, random windows"], cosines["the mean word vector"]) < 0.2


def test_a_missing_word_or_phrase_is_induced_from_its_contexts(simulation):
    model, _, _, texts = simulation
    missing = int(np.linalg.norm(model.vectors, axis=1).argmax())
    others = WORDS[:missing] + WORDS[missing + 1 :], np.delete(model.vectors, missing, axis=0)
    fitted = ContextMap(Embedder(others, "mean")).fit(texts)
    induced = fitted.induce(texts, WORDS[missing])
    assert unit(induced) @ unit(model.vectors[missing]) > 0.97
    renamed = [f"{text} ".replace(f"{WORDS[missing]} ", "New Thing ") for text in texts]
    assert np.array_equal(fitted.induce(renamed, "new thing"), induced)
    assert fitted.nearest(model.vectors[5], 1) == ["w5"]
    with pytest.raises(SiftedError, match="in none of the contexts"):
        fitted.induce("w1 w2", "w3")


def test_average_contexts_match_a_plain_loop(vectors, corpus):
    words = support.WORDS
    contexts = average_contexts(
        Embedder((words, vectors), "mean"), [*corpus, ""], 6, 1, [Condition(leave_out=True)]
    )
    windows = []
    for text in map(str.split, corpus):
        middle = len(text) // 2
        windows += [text] if len(text) <= 6 else [text[:middle], text[middle:]]
    for word, mean in zip(contexts.words, contexts.means[0], strict=True):
        context_ids = [
            [words.index(other) for other in window if other != word]
            for window in windows
            if word in window
        ]
        expected = np.mean([vectors[ids].mean(axis=0) for ids in context_ids if ids], axis=0)
        np.testing.assert_allclose(mean, expected, atol=1e-5)


def test_too_little_data_and_wrong_shapes_give_clear_errors(simulation):
    model = simulation[0]
    with pytest.raises(SiftedError, match="takes 10 known words in 5 windows"):
        ContextMap(Embedder((WORDS, model.vectors))).fit(["w1 w2"])
    with pytest.raises(SiftedError, match="more than 4 words, and there are 2"):
        DiscourseModel.from_windows(model.vectors, [[1, 2]])
    with pytest.raises(SiftedError, match="positive definite"):
        DiscourseModel(model.vectors, -np.eye(4))
    with pytest.raises(SiftedError, match="from 0 to 1999"):
        model.posterior([-1])
