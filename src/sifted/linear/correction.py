"""What every method comes to, and how it folds into the table."""

import math
from dataclasses import dataclass

import numpy as np

from sifted.arrays import Float32s, Floats
from sifted.linear.statistics import blocks


@dataclass(frozen=True)
class Correction:
    """`table = diag(weights) (V - mean) matrix`. A part that is None changes nothing."""

    weights: Floats | None = None  # (tokens,)
    mean: Floats | None = None  # (d,)
    matrix: Floats | None = None  # (d, d)
    length_power: float = 1.0  # a further weight: each row's length is raised to this

    def fold(self, vectors: Floats) -> Float32s:
        """The corrected rows of `vectors` (tokens, d), in float32."""
        unchanged = self.weights is self.mean is self.matrix is None and self.length_power == 1
        if unchanged and vectors.dtype == np.float32:
            return np.asarray(vectors, np.float32)
        mean, matrix = (x if x is None else x.astype(np.float32) for x in (self.mean, self.matrix))
        table = _aligned(vectors.shape)
        for block in blocks(len(vectors)):
            rows = vectors[block].astype(np.float32)
            if mean is not None:
                # A row of zeros stands for a token that does not count, and stays so.
                rows -= mean * rows.any(axis=1, keepdims=True)
            if matrix is not None:
                rows = rows @ matrix
            scales = np.ones(len(rows)) if self.weights is None else self.weights[block]
            if self.length_power != 1:
                lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
                scales = scales * np.where(lengths > 0, lengths, 1) ** (self.length_power - 1)
            np.multiply(rows, scales.astype(np.float32)[:, None], out=table[block])
        return table


def _aligned(shape: tuple[int, ...]) -> Float32s:
    """An empty array that starts on a cache line, so that the kernel's loads straddle none."""
    size = math.prod(shape)
    memory = np.empty(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)
