"""Token probabilities, and the weights that follow from them."""

import numpy as np

from sifted.common.arrays import Floats
from sifted.linear.statistics import Background, Statistics

# The prior for frequencies is worth this many tokens. Without it, every word of a small corpus
# would count as frequent and lose its weight.
PRIOR_TOKENS = 100_000
# About this share of running English is stop words. The prior spreads the rest evenly.
STOP_SHARE = 0.4


def prior_probabilities(background: Background) -> Floats:
    """p(w) as far as the stop word list alone can tell."""
    stops = background.stops
    share = STOP_SHARE if stops.any() else 0
    prior: Floats = share * stops / max(stops.sum(), 1) + (1 - share) / len(stops)
    return prior


def probabilities(statistics: Statistics, background: Background) -> Floats:
    """p(w) for each token: by the frequency file, or else the corpus's counts plus the prior."""
    if background.frequencies is not None:
        return background.frequencies
    smoothed: Floats = statistics.counts + PRIOR_TOKENS * prior_probabilities(background)
    return smoothed / (statistics.tokens + PRIOR_TOKENS)


def sif_weights(p: Floats, a: float) -> Floats:
    """Arora, Liang and Ma 2017."""
    return a / (a + p)


def usif_weights(p: Floats, a: float) -> Floats:
    """Ethayarajh 2018."""
    return a / (p + a / 2)


def usif_a(p: Floats, length: float) -> float:
    """uSIF's own `a`, from a vocabulary's probabilities and the mean sentence length."""
    size = len(p)
    threshold = 1 - (1 - 1 / size) ** max(length, 1)
    # With no word above the threshold, or none below, `a` would be infinite or zero.
    share = float(np.clip(np.mean(p > threshold), 1 / (size + 1), size / (size + 1)))
    return (1 - share) / (share * size / 2)
