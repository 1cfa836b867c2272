"""Map a model's raw scores to the scale of gold scores, with an increasing curve."""

from dataclasses import dataclass

import numpy as np

from sifted.kernel.arrays import Floats

PAIRS_PER_BIN = 25
MIN_BINS = 2
MAX_BINS = 10


@dataclass(frozen=True)
class Calibration:
    """A piecewise linear curve through the knots `(raw[i], scaled[i])`."""

    raw: list[float]
    scaled: list[float]

    def __call__(self, scores: Floats) -> Floats:
        return np.asarray(np.interp(scores, self.raw, self.scaled))


def calibrate(raw: Floats, gold: Floats) -> Calibration:
    """Fit the curve by isotonic regression on the means of equal-sized bins.

    The ends of the raw range map to the ends of the gold scale.
    """
    from scipy.optimize import isotonic_regression

    bin_count = int(np.clip(len(raw) // PAIRS_PER_BIN, MIN_BINS, MAX_BINS))
    bins = np.array_split(np.argsort(raw, kind="stable"), bin_count)
    raw_means = np.array([raw[members].mean() for members in bins])
    gold_means = np.array([gold[members].mean() for members in bins])

    # The regression merges neighbouring bins into blocks. Each block gives one knot.
    regression = isotonic_regression(gold_means)
    block_starts = regression.blocks[:-1]
    block_means = np.add.reduceat(raw_means, block_starts) / np.diff(regression.blocks)
    raw_knots = [min(0.0, raw.min()), *block_means, 1.0]
    scaled_knots = [gold.min(), *regression.x[block_starts], gold.max()]
    return Calibration(list(map(float, raw_knots)), list(map(float, scaled_knots)))
