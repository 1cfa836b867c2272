"""Correlation with gold scores, with bootstrap confidence intervals and p-values."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sifted.common.arrays import Floats

# Bootstrap samples are processed in blocks of about this many drawn pairs, to limit memory.
_MAX_DRAWS_PER_BLOCK = 100_000
# The mean of equal values can be off by a rounding error. A variance below this fraction of the
# largest squared value is therefore treated as zero.
_MIN_RELATIVE_VARIANCE = 1e-24


@dataclass(frozen=True)
class Estimate:
    """A statistic and its bootstrap distribution."""

    value: float  # NaN if the predictions are all the same
    resampled: Floats  # (resamples,) the value on each bootstrap sample

    @property
    def interval(self) -> list[float] | None:
        """The 95% percentile interval."""
        defined = self.resampled[~np.isnan(self.resampled)]
        return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None

    @property
    def p_value(self) -> float:
        """The two-sided p-value for the null hypothesis that the true value is zero."""
        defined = self.resampled[~np.isnan(self.resampled)]
        if len(defined) == 0:
            return math.nan
        smaller_tail = min(np.sum(defined <= 0), np.sum(defined >= 0))
        return min(1.0, 2 * float(smaller_tail + 1) / (len(defined) + 1))

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference. Estimates for the same gold scores share their samples."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)

    @staticmethod
    def mean(estimates: "list[Estimate]") -> "Estimate":
        resampled = np.mean([estimate.resampled for estimate in estimates], axis=0)
        return Estimate(float(np.mean([estimate.value for estimate in estimates])), resampled)


def correlations(predicted: Floats, gold: Floats, resamples: int = 0) -> tuple[Estimate, Estimate]:
    """Return Spearman's and Pearson's correlation.

    The bootstrap samples depend only on the gold scores, so all models get the same ones.
    """
    predicted = predicted.astype(np.float64)
    gold = gold.astype(np.float64)
    spearman_blocks = []
    pearson_blocks = []
    for counts in _bootstrap_counts(len(gold), resamples, seed=zlib.crc32(gold.tobytes())):
        spearman_blocks.append(_pearson(_ranks(predicted, counts), _ranks(gold, counts), counts))
        pearson_blocks.append(_pearson(predicted, gold, counts))
    return _estimate_from(spearman_blocks), _estimate_from(pearson_blocks)


def mean_of(values: Floats, resamples: int = 0) -> Estimate:
    """The mean. Arrays of one length get the same bootstrap samples, so that they can be paired."""
    blocks = _bootstrap_counts(len(values), resamples, seed=len(values))
    return _estimate_from([counts @ values / len(values) for counts in blocks])


def _estimate_from(blocks: list[Floats]) -> Estimate:
    values = np.concatenate(blocks)
    return Estimate(value=float(values[0]), resampled=values[1:])


def _bootstrap_counts(pairs: int, resamples: int, seed: int) -> Iterator[Floats]:
    """Yield blocks (samples, pairs) that say how often each sample draws each pair.

    The first block is the original data, in which each pair occurs once.
    """
    yield np.ones((1, pairs))
    random = np.random.default_rng(seed)
    block_size = max(1, _MAX_DRAWS_PER_BLOCK // pairs)
    for start in range(0, resamples, block_size):
        samples = min(block_size, resamples - start)
        draws = random.integers(pairs, size=(samples, pairs))
        # An offset for each sample lets one call to bincount count them all.
        flat_draws = (draws + pairs * np.arange(samples)[:, None]).ravel()
        counts = np.bincount(flat_draws, minlength=draws.size)
        yield counts.reshape(samples, pairs).astype(float)


def _ranks(values: Floats, counts: Floats) -> Floats:
    """Each value's rank in each sample, from one sort for all samples. Ties get their mean rank."""
    order = np.argsort(values)
    _, tie_starts, tie_groups = np.unique(values[order], return_index=True, return_inverse=True)
    group_sizes = np.add.reduceat(counts[:, order], tie_starts, axis=1)
    group_ranks = np.cumsum(group_sizes, axis=1) - group_sizes / 2
    ranks: Floats = group_ranks[:, tie_groups[np.argsort(order)]]
    return ranks


def _pearson(x: Floats, y: Floats, counts: Floats) -> Floats:
    """Pearson's correlation in each sample. It is NaN where `x` or `y` is constant."""
    weights = counts / counts.shape[1]
    centred_x = x - (weights * x).sum(axis=1, keepdims=True)
    centred_y = y - (weights * y).sum(axis=1, keepdims=True)
    covariance = np.einsum("ij,ij,ij->i", weights, centred_x, centred_y)
    variance_x = np.einsum("ij,ij,ij->i", weights, centred_x, centred_x)
    variance_y = np.einsum("ij,ij,ij->i", weights, centred_y, centred_y)
    x_varies = variance_x > _MIN_RELATIVE_VARIANCE * np.max(x * x)
    y_varies = variance_y > _MIN_RELATIVE_VARIANCE * np.max(y * y)
    correlation: Floats = np.full(len(covariance), np.nan)
    np.divide(covariance, np.sqrt(variance_x * variance_y), correlation, where=x_varies & y_varies)
    return correlation.clip(-1, 1)
