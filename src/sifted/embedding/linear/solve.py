"""Compute a correction from a recipe and a corpus's statistics."""

import numpy as np

from sifted.embedding.linear import weights as weighting
from sifted.embedding.linear.components import removal_matrix
from sifted.embedding.linear.conceptor import Conceptor
from sifted.embedding.linear.correction import Correction
from sifted.embedding.linear.recipe import Recipe
from sifted.embedding.linear.statistics import (
    Background,
    Statistics,
    sample_lengths,
    second_moment,
    weighted_sum,
)
from sifted.errors import SiftedError, pluralise, warn
from sifted.kernel.arrays import Floats, Int64s

# With fewer texts, the top direction captures their topic and not what all text has in common.
MIN_TEXTS = 30


def token_weights(recipe: Recipe, statistics: Statistics, background: Background) -> Floats | None:
    """Each token's weight, (tokens,), or None if the recipe has no weighting."""
    if recipe.weighting == "none":
        return None
    if recipe.weighting == "prior":
        return weighting.sif_weights(weighting.prior_probabilities(background), recipe.a)
    probabilities = weighting.token_probabilities(statistics, background)
    if recipe.weighting == "sif":
        return weighting.sif_weights(probabilities, recipe.a)
    vocabulary = probabilities if background.listed is None else background.listed
    mean_length = statistics.tokens / max(statistics.texts, 1)
    return weighting.usif_weights(probabilities, weighting.usif_a(vocabulary, mean_length))


def solve(
    recipe: Recipe,
    vectors: Floats,
    weights: Floats | None,
    statistics: Statistics,
    background: Background,
) -> Correction:
    """Compute the correction for `vectors` (tokens, d), given each token's weight."""
    mean = None
    matrix = None
    if recipe.correction == "conceptor":
        correlation = correlation_matrix(recipe, vectors, statistics, background)
        matrix = (~conceptor_of(recipe, correlation)).matrix
    elif recipe.correction == "abtt":
        mean = weighted_sum(vectors, np.full(len(vectors), 1 / len(vectors)))
        covariance = second_moment(vectors) / len(vectors) - np.outer(mean, mean)
        matrix = removal_matrix(covariance, directions_to_remove(recipe, len(mean)))
    elif recipe.correction != "none":
        matrix = _sentence_removal_matrix(recipe, statistics)
    if recipe.centre and statistics.tokens:
        weighted_counts = statistics.counts * (1.0 if weights is None else weights)
        total_weight = weighted_counts.sum() + recipe.prior_tokens
        mean = weighted_sum(vectors, weighted_counts) / total_weight
    return Correction(weights, mean, matrix, recipe.length_power)


def directions_to_remove(recipe: Recipe, dimensions: int) -> int:
    """How many directions to remove."""
    count = max(1, round(dimensions / 100)) if recipe.directions is None else recipe.directions
    if count >= dimensions and recipe.correction != "partial":
        raise SiftedError(
            f"Removing {pluralise(count, 'direction')} would leave nothing of these vectors, which "
            f"have {dimensions}. Set directions below that."
        )
    return count


def conceptor_of(recipe: Recipe, correlation: Floats) -> Conceptor:
    """The conceptor of the correlation matrix (d, d), at the recipe's aperture."""
    variance = np.trace(correlation) / len(correlation)
    if recipe.relative_aperture is None or variance == 0:
        return Conceptor.from_correlation(correlation, alpha=recipe.alpha)
    return Conceptor.from_correlation(correlation / variance, alpha=recipe.relative_aperture**-0.5)


def correlation_matrix(
    recipe: Recipe, vectors: Floats, statistics: Statistics, background: Background
) -> Floats:
    """The matrix `R = X'X / n` (d, d) of the words or sentences that the conceptor learns from."""
    stops = background.stops
    correlation: Floats
    if recipe.learn_from == "sentences":
        assert statistics.moment is not None
        correlation = statistics.moment / max(statistics.pooled, 1)
    else:
        counts = statistics.counts
        if recipe.stop_share is None and not recipe.prior_tokens:
            counts = counts + stops
        if recipe.learn_from == "distinct":
            counts = np.minimum(counts, 1)
        correlation = _mean_second_moment(vectors, counts)
    if recipe.prior_tokens:
        prior = _prior_correlation(vectors, stops)
        share = recipe.prior_tokens / (statistics.tokens + recipe.prior_tokens)
        correlation = _interpolate(correlation, prior, share)
    if recipe.stop_share and stops.any():
        stop_correlation = _mean_second_moment(vectors, stops)
        correlation = _interpolate(correlation, stop_correlation, recipe.stop_share)
    return correlation


def _prior_correlation(vectors: Floats, stops: Int64s) -> Floats:
    """`R` for general text: the stop words, mixed with equal variance in every direction."""
    dimensions = vectors.shape[1]
    isotropic = np.eye(dimensions) * np.mean(sample_lengths(vectors) ** 2) / dimensions
    return _interpolate(isotropic, _mean_second_moment(vectors, stops), weighting.STOP_SHARE)


def _mean_second_moment(vectors: Floats, counts: Int64s) -> Floats:
    return second_moment(vectors, counts) / max(int(counts.sum()), 1)


def _interpolate(first: Floats, second: Floats, share: float) -> Floats:
    return (1 - share) * first + share * second


def _sentence_removal_matrix(recipe: Recipe, statistics: Statistics) -> Floats:
    assert statistics.moment is not None
    count = directions_to_remove(recipe, len(statistics.moment))
    min_texts = max(MIN_TEXTS, 2 * count)
    if count and statistics.pooled < min_texts:
        warn(
            f"The corpus is too small for this method: the top direction of "
            f"{pluralise(statistics.pooled, 'text')} is their meaning, and it is removed. "
            f"Fit on at least {min_texts}, or use the method auto."
        )
    return removal_matrix(statistics.moment, count, partial=recipe.correction == "partial")
