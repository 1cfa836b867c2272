"""The token weights, mean and matrix that a method produces, and how to apply them to a table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sifted.kernel.arrays import Float32s, Floats, TokenIds, aligned_zeros, row_blocks, row_norms


@dataclass(frozen=True)
class Correction:
    """Turns a table `V` into `diag(weights) (V - mean) matrix`. Parts that are None are skipped."""

    weights: Floats | None = None  # (tokens,)
    mean: Floats | None = None  # (d,)
    matrix: Floats | None = None  # (d, d)
    length_power: float = 1.0  # each row's length is raised to this power before weighting

    def fold(self, vectors: Floats, only: TokenIds | None = None) -> Float32s:
        """Return the folded table: `vectors` (tokens, d) with the correction applied.

        If `only` is given, the rows of all other token ids may be left at zero.
        """
        if self._is_identity() and vectors.dtype == np.float32:
            return np.asarray(vectors, np.float32)
        table = aligned_zeros(vectors.shape)
        for block in row_blocks(len(vectors if only is None else only)):
            token_ids = block if only is None else only[block]
            weights = 1.0 if self.weights is None else self.weights[token_ids]
            table[token_ids] = self._apply(vectors[token_ids], weights, np.matmul)
        return table

    def fold_unknown(self, vectors: Floats) -> Float32s:
        """Correct the vectors of words that are not in the table, weighted as its rarest token."""
        weight = 1.0 if self.weights is None else float(self.weights.max())
        return self._apply(vectors, weight, _matmul_without_blas)

    def undo(self, vector: Floats) -> Floats:
        """Reverse the matrix, which must be invertible, and the mean for one vector (d,)."""
        raw = vector if self.matrix is None else np.linalg.solve(self.matrix.T, vector)
        return raw if self.mean is None else raw + self.mean

    def _is_identity(self) -> bool:
        parts = (self.weights, self.mean, self.matrix)
        return all(part is None for part in parts) and self.length_power == 1

    def _apply(
        self, vectors: Floats, weights: Floats | float, matmul: Callable[..., Float32s]
    ) -> Float32s:
        rows = vectors.astype(np.float32)
        if self.mean is not None:
            # A row of zeros marks a token that is ignored, so it must stay zero.
            rows -= self.mean.astype(np.float32) * rows.any(axis=1, keepdims=True)
        if self.matrix is not None:
            rows = matmul(rows, self.matrix.astype(np.float32))
        if self.length_power != 1:
            lengths = row_norms(rows)
            weights = weights * np.where(lengths > 0, lengths, 1) ** (self.length_power - 1)
        rows *= np.asarray(weights, np.float32).reshape(-1, 1)
        return rows


def _matmul_without_blas(rows: Float32s, matrix: Float32s) -> Float32s:
    """With BLAS, the rounding of a row would depend on the other rows of the batch."""
    product: Float32s = np.einsum("ij,jk->ik", rows, matrix)
    return product
