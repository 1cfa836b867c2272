"""What every method comes to, and how it folds into the table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sifted.common.arrays import Float32s, Floats, TokenIds, aligned_zeros, row_norms
from sifted.linear.statistics import row_blocks


@dataclass(frozen=True)
class Correction:
    """`table = diag(weights) (V - mean) matrix`. A part that is None changes nothing."""

    weights: Floats | None = None  # (tokens,)
    mean: Floats | None = None  # (d,)
    matrix: Floats | None = None  # (d, d)
    length_power: float = 1.0  # a further weight: each row's length is raised to this

    def fold(self, vectors: Floats, only: TokenIds | None = None) -> Float32s:
        """The corrected rows of `vectors` (tokens, d). With `only`, the others are left zero."""
        unchanged = self.weights is self.mean is self.matrix is None and self.length_power == 1
        if unchanged and vectors.dtype == np.float32:
            return np.asarray(vectors, np.float32)
        table = aligned_zeros(vectors.shape)
        for block in row_blocks(len(vectors if only is None else only)):
            at = block if only is None else only[block]
            weights = 1.0 if self.weights is None else self.weights[at]
            table[at] = self._corrected(vectors[at], weights, np.matmul)
        return table

    def fold_unknown(self, vectors: Floats) -> Float32s:
        """The corrected vectors of words outside the table, which weigh as its rarest does."""
        weight = 1.0 if self.weights is None else float(self.weights.max())
        # Without BLAS, whose rounding of a row depends on the other rows.
        return self._corrected(vectors, weight, lambda a, b: np.einsum("ij,jk->ik", a, b))

    def undo(self, vector: Floats) -> Floats:
        """The raw vector (d,) that the mean and an invertible matrix turn into this one."""
        raw = vector if self.matrix is None else np.linalg.solve(self.matrix.T, vector)
        return raw if self.mean is None else raw + self.mean

    def _corrected(
        self, vectors: Floats, weights: Floats | float, times: Callable[..., Float32s]
    ) -> Float32s:
        rows = vectors.astype(np.float32)
        if self.mean is not None:
            # A row of zeros stands for a token that does not count, and stays so.
            rows -= self.mean.astype(np.float32) * rows.any(axis=1, keepdims=True)
        if self.matrix is not None:
            rows = times(rows, self.matrix.astype(np.float32))
        if self.length_power != 1:
            lengths = row_norms(rows)
            weights = weights * np.where(lengths > 0, lengths, 1) ** (self.length_power - 1)
        rows *= np.asarray(weights, np.float32).reshape(-1, 1)
        return rows
