"""Conceptors and their algebra (Jaeger 2014)."""

from __future__ import annotations

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sifted.common.arrays import Floats
from sifted.errors import SiftedError
from sifted.linear.statistics import eigen, second_moment


class Conceptor:
    """A soft projection onto the directions that some data occupies.

    It is a symmetric (d, d) matrix with eigenvalues from 0 to 1. `~C`, `C & B` and `C | B` are
    not, and, or; `rows @ (~C).matrix` damps the data's directions in `rows`.
    """

    def __init__(self, matrix: ArrayLike) -> None:
        values, vectors = eigen(_symmetric(matrix, "A conceptor's matrix"))
        if values[-1] < -1e-6 or values[0] > 1 + 1e-6:
            raise SiftedError(
                f"A conceptor's eigenvalues lie from 0 to 1, but these run from {values[-1]:.3g} "
                f"to {values[0]:.3g}. For a correlation matrix, use Conceptor.from_correlation."
            )
        self._set(values, vectors)

    @classmethod
    def from_data(cls, rows: ArrayLike, *, alpha: float = 1.0) -> Self:
        """The `C` that minimises `mean |x - Cx|^2 + |C|^2 / alpha^2` over `rows` (n, d)."""
        data = _matrix(rows, "The data")
        return cls.from_correlation(second_moment(data) / len(data), alpha=alpha)

    @classmethod
    def from_correlation(cls, correlation: ArrayLike, *, alpha: float = 1.0) -> Self:
        """`R (R + I / alpha^2)^-1` for the uncentred `R = X'X / n`, (d, d)."""
        values, vectors = eigen(_symmetric(correlation, "A correlation matrix"))
        if values[-1] < -1e-6 * abs(values[0]):
            raise SiftedError(
                f"A correlation matrix has no negative eigenvalue, but this has {values[-1]:.3g}. "
                "For rows of data, use Conceptor.from_data."
            )
        values = np.where(values > _ROUNDING * values[0], values, 0)
        return cls._of(values / (values + _positive(alpha, "alpha") ** -2), vectors)

    @property
    def matrix(self) -> Floats:
        """(d, d)."""
        return self._with_values(self._values)

    @property
    def spectrum(self) -> Floats:
        """The eigenvalues (d,), largest first."""
        return self._values.copy()

    @property
    def directions(self) -> Floats:
        """The eigenvectors as the rows of (d, d), in the order of `spectrum`."""
        return self._vectors.T.copy()

    @property
    def quota(self) -> float:
        """The share of the space that it takes: `trace / d`."""
        return float(self._values.mean())

    def scale_aperture(self, factor: float) -> Self:
        """The conceptor of the same data at `factor` times the aperture."""
        values = self._values
        shrink = _positive(factor, "factor") ** -2
        return self._of(values / (values + shrink * (1 - values)), self._vectors)

    def __invert__(self) -> Self:
        return self._of(1 - self._values[::-1], self._vectors[:, ::-1])

    def __and__(self, other: Conceptor) -> Self:
        """`(C^-1 + B^-1 - I)^-1`, and its limit where either is singular.

        That is the parallel sum `P (P + Q)^+ Q` of `P = (C^-1 - I/2)^-1` and the like `Q`.
        Their eigenvalues lie from 0 to 2, so no small eigenvalue of `C` or `B` is inverted.
        """
        if not isinstance(other, Conceptor):
            return NotImplemented
        if len(self._values) != len(other._values):
            raise SiftedError(
                f"These conceptors have {len(self._values)} and {len(other._values)} dimensions. "
                "Learn both from vectors of one table."
            )
        left, right = (c._with_values(c._values / (1 - c._values / 2)) for c in (self, other))
        values, vectors = eigen(left + right)
        kept = values > _ROUNDING
        values, vectors = values[kept], vectors[:, kept]
        both = (left @ vectors / values) @ (vectors.T @ right)
        return self._of(*eigen((both + both.T) / 2))

    def __or__(self, other: Conceptor) -> Self:
        """At equal apertures, the conceptor of the sum of the two correlation matrices."""
        if not isinstance(other, Conceptor):
            return NotImplemented
        return ~(~self & ~other)

    def __repr__(self) -> str:
        return f"Conceptor(dimensions={len(self._values)}, quota={self.quota:.3g})"

    @classmethod
    def _of(cls, values: Floats, vectors: Floats) -> Self:
        conceptor = cls.__new__(cls)
        conceptor._set(values, vectors)
        return conceptor

    def _set(self, values: Floats, vectors: Floats) -> None:
        self._values: Floats = np.clip(values, 0, 1)
        self._vectors = vectors

    def _with_values(self, values: Floats) -> Floats:
        return (self._vectors * values) @ self._vectors.T


# An eigenvalue below this share of the largest possible one is taken for zero.
_ROUNDING = 1e-13


def _matrix(values: ArrayLike, name: str) -> Floats:
    matrix = np.asarray(values, np.float64)
    if matrix.ndim != 2 or not matrix.size:
        raise SiftedError(f"{name} has the shape {matrix.shape}. Give rows and columns.")
    if not np.isfinite(matrix).all():
        raise SiftedError(f"{name} holds NaN or infinity. Remove those rows.")
    return matrix


def _symmetric(values: ArrayLike, name: str) -> Floats:
    matrix = _matrix(values, name)
    rows, columns = matrix.shape
    if rows != columns or np.abs(matrix - matrix.T).max() > 1e-5 * np.abs(matrix).max():
        raise SiftedError(f"{name} must be symmetric. For rows of data, use Conceptor.from_data.")
    return (matrix + matrix.T) / 2


def _positive(value: float, name: str) -> float:
    if not (math.isfinite(value) and 1e-100 < value < 1e100):
        raise SiftedError(f"{name} cannot be {value!r}. Give a positive number, such as 1.0.")
    return float(value)
