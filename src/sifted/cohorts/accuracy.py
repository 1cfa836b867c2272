"""Estimate a finding's accuracy from labels that were drawn from each group at its own rate."""

from typing import NamedTuple

import numpy as np

from sifted.kernel.arrays import Floats

_DRAWS = 20_000
_TAIL = 0.025


class Stratum(NamedTuple):
    """A group's size, and how many of its labels are yes and no."""

    size: int
    yes: int
    no: int

    @property
    def is_unknown(self) -> bool:
        return self.size > 0 and not (self.yes or self.no)


class Proportion(NamedTuple):
    value: float | None = None
    interval: list[float] | None = None


class _Shares(NamedTuple):
    """The share of a group that has the finding, and draws from the distributions of its limits."""

    low: Floats
    point: Floats
    high: Floats


def accuracy(found: Stratum, *others: Stratum) -> tuple[Proportion, Proportion, Proportion]:
    """PPV, sensitivity and specificity, with 95% intervals. One that cannot be known is empty.

    Each group's share of yes is weighted by its size. The intervals meld the groups' exact
    (Clopper-Pearson) intervals, by simulation, and so hold for few labels and rare findings. That
    of the PPV is the exact interval itself.
    """
    if found.is_unknown:
        return Proportion(), Proportion(), Proportion()
    ppv = _ppv(found) if found.size else Proportion()
    if any(other.is_unknown for other in others):
        return ppv, Proportion(), Proportion()
    generator = np.random.default_rng(0)
    own, *rest = (_shares(stratum, generator) for stratum in (found, *others))
    true_positives = [found.size * share for share in own]
    false_positives = [found.size - count for count in reversed(true_positives)]
    pairs = list(zip(others, rest, strict=True))
    missed: list[Floats] = [np.sum([x.size * y[i] for x, y in pairs], axis=0) for i in range(3)]
    true_negatives = [sum(x.size for x in others) - count for count in reversed(missed)]
    return ppv, _share_of(true_positives, missed), _share_of(true_negatives, false_positives)


def _ppv(found: Stratum) -> Proportion:
    from scipy.special import betaincinv

    _, yes, no = found
    low = float(betaincinv(yes, no + 1, _TAIL)) if yes else 0.0
    high = float(betaincinv(yes + 1, no, 1 - _TAIL)) if no else 1.0
    return Proportion(yes / (yes + no), [low, high])


def _shares(stratum: Stratum, generator: np.random.Generator) -> _Shares:
    _, yes, no = stratum
    return _Shares(
        generator.beta(yes, no + 1, _DRAWS) if yes else np.zeros(_DRAWS),
        np.array([yes / max(yes + no, 1)]),
        generator.beta(yes + 1, no, _DRAWS) if no else np.ones(_DRAWS),
    )


def _share_of(right: list[Floats], wrong: list[Floats]) -> Proportion:
    """Each list has the low, estimated and high counts."""
    if not (right[1] + wrong[1]).any():
        return Proportion()
    low, point, high = (
        x / np.maximum(x + y, np.finfo(float).tiny)
        for x, y in zip(right, reversed(wrong), strict=True)
    )
    return Proportion(
        point.item(), [float(np.quantile(low, _TAIL)), float(np.quantile(high, 1 - _TAIL))]
    )
