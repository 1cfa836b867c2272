"""Token probabilities, and the SIF and uSIF weights that are computed from them."""

import numpy as np

from sifted.embedding.linear.statistics import Background, Statistics
from sifted.kernel.arrays import Floats

# The prior counts as this many tokens of text. Without it, every word of a small corpus
# would count as frequent and lose its weight.
PRIOR_TOKENS = 100_000
# About this share of running English is stop words. The prior spreads the rest evenly.
STOP_SHARE = 0.4


def prior_probabilities(background: Background) -> Floats:
    """Estimate p(w) for each token from the stop word list alone."""
    stops = background.stops
    stop_share = STOP_SHARE if stops.any() else 0
    prior: Floats = stop_share * stops / max(stops.sum(), 1) + (1 - stop_share) / len(stops)
    return prior


def token_probabilities(statistics: Statistics, background: Background) -> Floats:
    """Estimate p(w) from the frequency file, or else from the corpus's counts plus the prior."""
    if background.frequencies is not None:
        return background.frequencies
    smoothed: Floats = statistics.counts + PRIOR_TOKENS * prior_probabilities(background)
    return smoothed / (statistics.tokens + PRIOR_TOKENS)


def sif_weights(probabilities: Floats, a: float) -> Floats:
    """Smooth inverse frequency weights, from Arora, Liang and Ma 2017."""
    return a / (a + probabilities)


def usif_weights(probabilities: Floats, a: float) -> Floats:
    """Unsupervised SIF weights, from Ethayarajh 2018."""
    return a / (probabilities + a / 2)


def usif_a(probabilities: Floats, mean_length: float) -> float:
    """Compute uSIF's parameter `a` from the word probabilities and the mean sentence length."""
    vocabulary_size = len(probabilities)
    threshold = 1 - (1 - 1 / vocabulary_size) ** max(mean_length, 1)
    frequent_share = float(np.mean(probabilities > threshold))
    # With no word above the threshold, or none below, `a` would be infinite or zero.
    min_share = 1 / (vocabulary_size + 1)
    max_share = vocabulary_size / (vocabulary_size + 1)
    frequent_share = float(np.clip(frequent_share, min_share, max_share))
    return (1 - frequent_share) / (frequent_share * vocabulary_size / 2)
