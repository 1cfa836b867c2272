"""Conceptors and their algebra (Jaeger 2014)."""

from __future__ import annotations

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sifted.embedding.linear.statistics import eigen, second_moment
from sifted.errors import SiftedError
from sifted.kernel.arrays import Floats

# An eigenvalue below this fraction of the largest possible one counts as zero.
_ZERO_EIGENVALUE = 1e-13
# How far a given matrix may stray from what is required, to allow for rounding.
_EIGENVALUE_TOLERANCE = 1e-6
_SYMMETRY_TOLERANCE = 1e-5
# Within these bounds, an aperture's inverse square neither overflows nor underflows.
_MIN_APERTURE = 1e-100
_MAX_APERTURE = 1e100


class Conceptor:
    """A soft projection onto the directions that some data occupies.

    It is a symmetric (d, d) matrix with eigenvalues from 0 to 1. `~C`, `C & B` and `C | B` are the
    logical NOT, AND and OR of conceptors. `rows @ (~C).matrix` damps the data's directions in
    `rows`. To learn a conceptor, use `from_data` or `from_correlation`.

    Args:
        matrix: The conceptor's matrix, (d, d): symmetric, with eigenvalues from 0 to 1.

    >>> import sifted
    >>> conceptor = sifted.Conceptor([[0.9, 0.0], [0.0, 0.2]])
    >>> (~conceptor).spectrum.round(2).tolist()
    [0.8, 0.1]
    """

    def __init__(self, matrix: ArrayLike) -> None:
        values, vectors = eigen(_checked_symmetric(matrix, "A conceptor's matrix"))
        if values[-1] < -_EIGENVALUE_TOLERANCE or values[0] > 1 + _EIGENVALUE_TOLERANCE:
            raise SiftedError(
                f"A conceptor's eigenvalues lie from 0 to 1, but these run from {values[-1]:.3g} "
                f"to {values[0]:.3g}. For a correlation matrix, use Conceptor.from_correlation."
            )
        self._set_eigen(values, vectors)

    @classmethod
    def from_data(cls, rows: ArrayLike, *, alpha: float = 1.0) -> Self:
        """Learn the conceptor `C` that minimises `mean |x - Cx|^2 + |C|^2 / alpha^2`.

        Args:
            rows: The data, (n, d), with one vector `x` in each row.
            alpha: The aperture. A larger one moves the eigenvalues towards 1.

        >>> import sifted
        >>> sifted.Conceptor.from_data([[2.0, 0.0], [-2.0, 0.0]]).spectrum.round(2).tolist()
        [0.8, 0.0]
        """
        data = _checked_matrix(rows, "The data")
        return cls.from_correlation(second_moment(data) / len(data), alpha=alpha)

    @classmethod
    def from_correlation(cls, correlation: ArrayLike, *, alpha: float = 1.0) -> Self:
        """Compute the conceptor `R (R + I / alpha^2)^-1` of a correlation matrix `R`.

        Args:
            correlation: The uncentred correlation matrix `R = X'X / n`, (d, d).
            alpha: The aperture. A larger one moves the eigenvalues towards 1.

        >>> import sifted
        >>> sifted.Conceptor.from_correlation([[3.0, 0.0], [0.0, 1.0]]).spectrum.round(2).tolist()
        [0.75, 0.5]
        """
        values, vectors = eigen(_checked_symmetric(correlation, "A correlation matrix"))
        if values[-1] < -_EIGENVALUE_TOLERANCE * abs(values[0]):
            raise SiftedError(
                f"A correlation matrix has no negative eigenvalue, but this has {values[-1]:.3g}. "
                "For rows of data, use Conceptor.from_data."
            )
        values = np.where(values > _ZERO_EIGENVALUE * values[0], values, 0)
        inverse_square = _checked_aperture(alpha, "alpha") ** -2
        return cls._from_eigen(values / (values + inverse_square), vectors)

    @property
    def matrix(self) -> Floats:
        """The conceptor as a matrix, (d, d)."""
        return self._matrix_with_eigenvalues(self._values)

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
        """The fraction of the space that the conceptor occupies: `trace / d`."""
        return float(self._values.mean())

    def scale_aperture(self, factor: float) -> Self:
        """Return the conceptor of the same data with another aperture.

        Args:
            factor: The positive number by which the aperture is multiplied.

        >>> import sifted
        >>> sifted.Conceptor([[0.5]]).scale_aperture(2).spectrum.round(2).tolist()
        [0.8]
        """
        values = self._values
        inverse_square = _checked_aperture(factor, "factor") ** -2
        return self._from_eigen(values / (values + inverse_square * (1 - values)), self._vectors)

    def __invert__(self) -> Self:
        return self._from_eigen(1 - self._values[::-1], self._vectors[:, ::-1])

    def __and__(self, other: Conceptor) -> Self:
        """Return `(C^-1 + B^-1 - I)^-1`, or its limit if either conceptor is singular.

        It is computed as the parallel sum `P (P + Q)^+ Q`, with `P = (C^-1 - I/2)^-1` and
        `Q = (B^-1 - I/2)^-1`. Their eigenvalues lie from 0 to 2, so no small eigenvalue of `C` or
        `B` is inverted.
        """
        if not isinstance(other, Conceptor):
            return NotImplemented
        if len(self._values) != len(other._values):
            raise SiftedError(
                f"These conceptors have {len(self._values)} and {len(other._values)} dimensions. "
                "Learn both from vectors of one table."
            )
        left = self._matrix_with_eigenvalues(self._values / (1 - self._values / 2))
        right = other._matrix_with_eigenvalues(other._values / (1 - other._values / 2))
        values, vectors = eigen(left + right)
        nonzero = values > _ZERO_EIGENVALUE
        basis = vectors[:, nonzero]
        parallel_sum = (left @ basis / values[nonzero]) @ (basis.T @ right)
        return self._from_eigen(*eigen((parallel_sum + parallel_sum.T) / 2))

    def __or__(self, other: Conceptor) -> Self:
        """At equal apertures, this is the conceptor of the sum of the two correlation matrices."""
        if not isinstance(other, Conceptor):
            return NotImplemented
        return ~(~self & ~other)

    def __repr__(self) -> str:
        return f"Conceptor(dimensions={len(self._values)}, quota={self.quota:.3g})"

    @classmethod
    def _from_eigen(cls, values: Floats, vectors: Floats) -> Self:
        conceptor = cls.__new__(cls)
        conceptor._set_eigen(values, vectors)
        return conceptor

    def _set_eigen(self, values: Floats, vectors: Floats) -> None:
        self._values: Floats = np.clip(values, 0, 1)
        self._vectors = vectors

    def _matrix_with_eigenvalues(self, values: Floats) -> Floats:
        return (self._vectors * values) @ self._vectors.T


def _checked_matrix(values: ArrayLike, name: str) -> Floats:
    matrix = np.asarray(values, np.float64)
    if matrix.ndim != 2 or not matrix.size:
        raise SiftedError(f"{name} has the shape {matrix.shape}. Give rows and columns.")
    if not np.isfinite(matrix).all():
        raise SiftedError(f"{name} holds NaN or infinity. Remove those rows.")
    return matrix


def _checked_symmetric(values: ArrayLike, name: str) -> Floats:
    matrix = _checked_matrix(values, name)
    rows, columns = matrix.shape
    tolerance = _SYMMETRY_TOLERANCE * np.abs(matrix).max()
    if rows != columns or np.abs(matrix - matrix.T).max() > tolerance:
        raise SiftedError(f"{name} must be symmetric. For rows of data, use Conceptor.from_data.")
    return (matrix + matrix.T) / 2


def _checked_aperture(value: float, name: str) -> float:
    if not (math.isfinite(value) and _MIN_APERTURE < value < _MAX_APERTURE):
        raise SiftedError(f"{name} cannot be {value!r}. Give a positive number, such as 1.0.")
    return float(value)
