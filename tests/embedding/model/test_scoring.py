"""`score`, `explain` and `tune`."""

import numpy as np
import pytest
from scipy.stats import spearmanr
from support import METHODS, WORDS

import sifted
from sifted import Embedder, SiftedError

TOY = {"a": [2, 0, 0], "b": [0, 1, 0], "c": [0, 3, 4]}


def test_score_is_half_cosine_and_half_alignment():
    model = Embedder(TOY, "mean")
    cosine = 7 / np.sqrt(5 * 29)
    left, right = (2 + np.sqrt(0.6)) / 3, (2 + 5 * np.sqrt(0.6)) / 7
    assert model.compare("a b", "a c") == pytest.approx(cosine)
    assert model.score("a b unknown", "a c") == pytest.approx(cosine / 2 + (left + right) / 4)


def test_repeating_a_text_many_times_does_not_change_its_score():
    model = Embedder(TOY, "mean")
    assert model.score("a b " * 3000, "a c") == pytest.approx(model.score("a b", "a c"), abs=1e-5)


def test_score_is_symmetric_and_one_for_a_copy(model, notes):
    np.testing.assert_allclose(
        model.score(notes, notes[::-1]), model.score(notes[::-1], notes), atol=1e-6
    )
    np.testing.assert_allclose(model.score(notes, notes), 1, atol=1e-5)


def test_explain_gives_each_word_its_weight_and_match():
    rows = Embedder(TOY, "mean").explain("a b", "A c!")
    assert [(row["side"], row["word"], row["match"]) for row in rows] == [
        ("right", "c", "b"),
        ("left", "a", "a"),
        ("left", "b", "c"),
        ("right", "a", "a"),
    ]
    assert [row["weight"] for row in rows] == pytest.approx([5 / 7, 2 / 3, 1 / 3, 2 / 7])
    assert [row["cosine"] for row in rows] == pytest.approx([0.6, 1, 0.6, 1])
    assert Embedder(TOY, "mean").explain("a", "")[0]["match"] is None


def test_explain_keeps_words_whole(model):
    words = {row["word"] for row in model.explain("Warfarin 1.5 mg, isn't it?", "हिन्दी 中文")}
    assert words == {"warfarin", "1.5", "mg", "isn't", "it", "हिन्दी", "中", "文"}


def test_tuning_finds_the_setting_that_made_the_scores(glove, corpus):
    left, right = corpus, corpus[1:] + corpus[:1]
    truth = Embedder(glove, "conceptor", a=0.1, relative_aperture=16).fit(corpus)
    gold = 50 + 50 * truth.compare(left, right)
    model = Embedder(glove, "conceptor").fit(corpus)
    report = model.tune(left, right, gold)
    assert model.info()["recipe"] == truth.info()["recipe"]
    assert report["alignment_share"] == 0
    assert report["spearman"] > 0.99 > report["untuned_spearman"]
    assert np.abs(model.score(left, right) - gold).mean() < 1


def test_the_held_out_figure_is_not_inflated_by_the_search(glove):
    random = np.random.default_rng(0)
    figures = []
    for _ in range(12):
        left, right = ([" ".join(random.choice(WORDS, 4)) for _ in range(40)] for _ in "lr")
        gold = random.random(40)
        for direction in (gold, -gold):  # refused if no setting correlates positively
            try:
                figures.append(Embedder(glove).tune(left, right, direction)["spearman"])
                break
            except SiftedError:
                pass
    assert np.mean(figures) < 0.08


@pytest.mark.parametrize("method", METHODS)
def test_every_method_can_be_tuned_to_the_scale(default_table, pairs, method):
    left, right, gold = pairs
    model = Embedder(default_table, method)
    assert model.tune(left, right, gold)["scale"] == [0, 5]
    scores = model.score(left, right)
    assert 0 <= scores.min() < scores.max() <= 5
    assert scores.mean() == pytest.approx(gold.mean(), abs=0.3)
    assert spearmanr(scores, gold)[0] > 0.2
    cosines = (model.encode(left) * model.encode(right)).sum(axis=1)
    np.testing.assert_allclose(model.compare(left, right), cosines, atol=1e-6)


def test_a_given_setting_is_not_tuned(glove, corpus):
    left, right = corpus, corpus[::-1]
    gold = Embedder(glove, "conceptor", a=1).fit(corpus).compare(left, right)
    model = Embedder(glove, "conceptor", a=0.002)
    model.tune(left, right, gold)
    assert "a = 0.002" in model.info()["recipe"]


def test_tuning_survives_saving_and_partial_fit_but_not_fit(default_table, pairs, notes, tmp_path):
    model = Embedder(default_table)
    report = model.tune(*pairs)
    model.save(tmp_path / "model")
    loaded = sifted.load(tmp_path / "model")
    assert np.array_equal(loaded.score(*pairs[:2]), model.score(*pairs[:2]))
    assert loaded.partial_fit(notes).info()["tuning"] == report
    assert loaded.score("fever", "fever") == pytest.approx(5, abs=1e-3)
    assert loaded.fit(notes).info()["tuning"] is None


def test_bad_gold_scores_give_a_clear_error(glove, corpus):
    model = Embedder(glove, "mean")
    left, right = corpus, corpus[::-1]
    with pytest.raises(SiftedError, match="at least 20 pairs"):
        model.tune(left[:5], right[:5], range(5))
    with pytest.raises(SiftedError, match="a number for each pair"):
        model.tune(left, right, [1, 2])
    with pytest.raises(SiftedError, match="higher one means more alike"):
        model.tune(left, right, -model.compare(left, right))
