"""Correlation with gold scores, with bootstrap confidence intervals and p-values."""

import math
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sifted.kernel.arrays import Floats, Int64s

# Bootstrap samples are processed in blocks of about this many drawn pairs, to limit memory.
_MAX_DRAWS_PER_BLOCK = 100_000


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
    from scipy.stats import pearsonr, rankdata

    predicted = predicted.astype(np.float64)
    gold = gold.astype(np.float64)
    spearman_blocks = []
    pearson_blocks = []
    for draws in _bootstrap_samples(len(gold), resamples, seed=zlib.crc32(gold.tobytes())):
        samples = predicted[draws], gold[draws]
        with warnings.catch_warnings(action="ignore"):  # a constant sample gives NaN
            spearman_blocks.append(pearsonr(*rankdata(samples, axis=-1), axis=-1).statistic)
            pearson_blocks.append(pearsonr(*samples, axis=-1).statistic)
    return _estimate_from(spearman_blocks), _estimate_from(pearson_blocks)


def mean_of(values: Floats, resamples: int = 0) -> Estimate:
    """The mean. Arrays of one length get the same bootstrap samples, so that they can be paired."""
    blocks = _bootstrap_samples(len(values), resamples, seed=len(values))
    return _estimate_from([values[draws].mean(axis=1) for draws in blocks])


def _estimate_from(blocks: list[Floats]) -> Estimate:
    values = np.concatenate(blocks)
    return Estimate(value=float(values[0]), resampled=values[1:])


def _bootstrap_samples(pairs: int, resamples: int, seed: int) -> Iterator[Int64s]:
    """Yield blocks (samples, pairs) of drawn indices. The first block is the original data."""
    yield np.arange(pairs)[None]
    random = np.random.default_rng(seed)
    block_size = max(1, _MAX_DRAWS_PER_BLOCK // pairs)
    for start in range(0, resamples, block_size):
        yield random.integers(pairs, size=(min(block_size, resamples - start), pairs))
