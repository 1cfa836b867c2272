"""Removal of principal directions, whole or in part."""

import numpy as np

from sifted.common.arrays import Floats
from sifted.linear.statistics import eigen


def removal(moment: Floats, directions: int, *, partial: bool = False) -> Floats:
    """`I - U L U'` for the top directions `U` of `moment` (d, d).

    `L` is the identity, or with `partial` each direction's share of their variance, as in uSIF.
    A direction that the data does not have is never removed.
    """
    values, vectors = eigen(moment)
    count = min(directions, int(np.sum(values > 1e-10 * abs(values[0]))))
    values, vectors = values[:count], vectors[:, :count]
    shares = values / values.sum() if partial else np.ones(count)
    matrix: Floats = np.eye(len(moment)) - (vectors * shares) @ vectors.T
    return matrix
