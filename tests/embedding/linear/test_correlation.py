import math

import numpy as np
import pytest
from scipy import stats

from sifted.embedding.linear.calibration import calibrate
from sifted.embedding.linear.correlation import correlations


@pytest.fixture
def scores():
    random = np.random.default_rng(0)
    gold = random.integers(0, 6, 300).astype(float)
    return np.round(gold + random.normal(0, 2, 300)), gold


def test_values_equal_scipys_with_ties(scores):
    spearman, pearson = correlations(*scores)
    assert spearman.value == pytest.approx(stats.spearmanr(*scores)[0])
    assert pearson.value == pytest.approx(stats.pearsonr(*scores)[0])
    assert spearman.interval is None


def test_intervals_agree_with_scipys_bootstrap(scores):
    for estimate, measure in zip(
        correlations(*scores, 2000), (stats.spearmanr, stats.pearsonr), strict=True
    ):
        options = {"paired": True, "method": "percentile", "n_resamples": 2000, "random_state": 0}
        expected = stats.bootstrap(scores, lambda x, y, f=measure: f(x, y)[0], **options)
        assert estimate.interval == pytest.approx(list(expected.confidence_interval), abs=0.012)


def test_the_paired_test_detects_a_gain_although_the_intervals_overlap(scores):
    predicted, gold = scores
    predicted = predicted + np.random.default_rng(1).normal(0, 0.3, len(gold))
    worse, better = (correlations(predicted + share * gold, gold, 500)[0] for share in (0, 0.1))
    assert better.interval[0] < worse.value
    assert (better - worse).p_value < 0.01
    assert (worse - worse).p_value == 1


def test_a_constant_has_no_correlation(scores):
    for estimate in correlations(np.full(300, 0.1), scores[1], 10):
        assert math.isnan(estimate.value)
        assert estimate.interval is None


def test_calibration_finds_a_curve_and_keeps_the_order():
    random = np.random.default_rng(0)
    raw = random.random(2000)
    curve = calibrate(raw, np.clip(5 * raw**3 + random.normal(0, 0.2, 2000), 0, 5))
    grid = np.linspace(0, 1, 50)
    assert np.abs(curve(grid) - 5 * grid**3).max() < 0.2
    assert (np.diff(curve(grid)) > 0).all()
    assert curve(np.array([-1.0, 1.0])).tolist() == [0, 5]
