"""Correlation with gold scores, with bootstrap confidence intervals and p-values."""

import math
import warnings
import zlib
from dataclasses import dataclass

import numpy as np

from sifted.kernel.arrays import Floats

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
    from scipy.stats import bootstrap, pearsonr, rankdata

    def statistic(x: Floats, y: Floats, axis: int = -1) -> Floats:
        spearman = pearsonr(*rankdata((x, y), axis=axis), axis=axis).statistic
        return np.stack([spearman, pearsonr(x, y, axis=axis).statistic])

    data = predicted.astype(np.float64), gold.astype(np.float64)
    resampled = np.empty((2, 0))
    with warnings.catch_warnings(action="ignore"):  # a constant sample gives NaN
        spearman, pearson = statistic(*data).tolist()
        if resamples:
            batch = max(1, _MAX_DRAWS_PER_BLOCK // len(gold))
            options = {"paired": True, "method": "percentile", "rng": zlib.crc32(data[1].tobytes())}
            result = bootstrap(data, statistic, n_resamples=resamples, batch=batch, **options)
            resampled = result.bootstrap_distribution
    return Estimate(spearman, resampled[0]), Estimate(pearson, resampled[1])


def mean_of(values: Floats, resamples: int = 0) -> Estimate:
    """The mean. Arrays of one length get the same bootstrap samples, so that they can be paired."""
    random = np.random.default_rng(len(values))  # `scipy.stats` takes far longer to import
    means = [random.choice(values, len(values)).mean() for _ in range(resamples)]
    return Estimate(float(values.mean()), np.array(means))
