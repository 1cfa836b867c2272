"""Correlation with gold scores, and how sure it is."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sifted.common.arrays import Floats


@dataclass(frozen=True)
class Estimate:
    value: float  # NaN if the predictions are all the same
    resampled: Floats  # (resamples,) the value on each bootstrap sample

    @property
    def interval(self) -> list[float] | None:
        """The 95% percentile interval."""
        defined = self.resampled[~np.isnan(self.resampled)]
        return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None

    @property
    def p_value(self) -> float:
        """Two-sided, against a true value of zero."""
        defined = self.resampled[~np.isnan(self.resampled)]
        fewer = min(np.sum(defined <= 0), np.sum(defined >= 0))
        return min(1.0, 2 * float(fewer + 1) / (len(defined) + 1)) if len(defined) else math.nan

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Paired, since estimates for one file are resampled alike."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)

    @staticmethod
    def mean(estimates: "list[Estimate]") -> "Estimate":
        resampled = np.mean([estimate.resampled for estimate in estimates], axis=0)
        return Estimate(float(np.mean([estimate.value for estimate in estimates])), resampled)


def correlations(predicted: Floats, gold: Floats, resamples: int = 0) -> tuple[Estimate, Estimate]:
    """Spearman's and Pearson's. The bootstrap samples depend only on the gold scores."""
    x, y = predicted.astype(np.float64), gold.astype(np.float64)
    spearman, pearson = [], []
    for times in _samples(len(y), resamples, seed=zlib.crc32(y.tobytes())):
        spearman.append(_pearson(_ranks(x, times), _ranks(y, times), times))
        pearson.append(_pearson(x, y, times))
    spearmans, pearsons = np.concatenate(spearman), np.concatenate(pearson)
    return Estimate(float(spearmans[0]), spearmans[1:]), Estimate(float(pearsons[0]), pearsons[1:])


def _samples(pairs: int, resamples: int, seed: int) -> Iterator[Floats]:
    """Blocks (samples, pairs) of how many times each pair is drawn. The first is the data."""
    yield np.ones((1, pairs))
    random = np.random.default_rng(seed)
    step = max(1, 100_000 // pairs)
    for start in range(0, resamples, step):
        size = min(step, resamples - start)
        drawn = random.integers(pairs, size=(size, pairs)) + pairs * np.arange(size)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(size, pairs).astype(float)


def _ranks(values: Floats, times: Floats) -> Floats:
    """Each value's rank in each sample; ties share their mean rank. Nothing is sorted again."""
    order = np.argsort(values)
    _, starts, group = np.unique(values[order], return_index=True, return_inverse=True)
    sizes = np.add.reduceat(times[:, order], starts, axis=1)
    ranks: Floats = (np.cumsum(sizes, axis=1) - sizes / 2)[:, group[np.argsort(order)]]
    return ranks


def _pearson(x: Floats, y: Floats, times: Floats) -> Floats:
    shares = times / times.shape[1]
    dx, dy = (v - (shares * v).sum(axis=1, keepdims=True) for v in (x, y))
    xy, xx, yy = (
        np.einsum("ij,ij,ij->i", shares, *pair) for pair in ((dx, dy), (dx, dx), (dy, dy))
    )
    # The mean of equal values can be off by a rounding error, which is no variance.
    varies = (xx > 1e-24 * np.max(x * x)) & (yy > 1e-24 * np.max(y * y))
    correlation: Floats = np.divide(xy, np.sqrt(xx * yy), np.full(len(xy), np.nan), where=varies)
    return correlation.clip(-1, 1)
