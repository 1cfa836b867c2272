"""A rising curve from a model's raw scores to the scale that people scored on."""

from dataclasses import dataclass

import numpy as np

from sifted.common.arrays import Floats


@dataclass(frozen=True)
class Calibration:
    """Straight lines between knots."""

    raw: list[float]
    scaled: list[float]

    def __call__(self, scores: Floats) -> Floats:
        return np.asarray(np.interp(scores, self.raw, self.scaled))


def calibrate(raw: Floats, gold: Floats) -> Calibration:
    """Knots at the means of equal-sized bins, pooled where they would not rise.

    The ends of the raw range go to the ends of the gold scale.
    """
    from scipy.optimize import isotonic_regression

    bins = np.array_split(np.argsort(raw, kind="stable"), int(np.clip(len(raw) // 25, 2, 10)))
    xs, ys = (np.array([values[members].mean() for members in bins]) for values in (raw, gold))
    rising = isotonic_regression(ys)
    starts, sizes = rising.blocks[:-1], np.diff(rising.blocks)
    knots = [min(0.0, raw.min()), *(np.add.reduceat(xs, starts) / sizes), 1.0]
    values = [gold.min(), *rising.x[starts], gold.max()]
    return Calibration(list(map(float, knots)), list(map(float, values)))
