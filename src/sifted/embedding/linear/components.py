"""Remove principal directions, fully or partly."""

import numpy as np

from sifted.embedding.linear.statistics import eigen
from sifted.kernel.arrays import Floats

# An eigenvalue below this fraction of the largest is rounding error.
_MIN_RELATIVE_EIGENVALUE = 1e-10


def removal_matrix(moment: Floats, directions: int, *, partial: bool = False) -> Floats:
    """Return `I - U L U'`, where `U` holds the top eigenvectors of `moment` (d, d).

    `L` is the identity. With `partial`, it holds each direction's share of the variance of the top
    directions, as in uSIF. A direction in which the data has no variance is never removed.
    """
    values, vectors = eigen(moment)
    rank = int(np.sum(values > _MIN_RELATIVE_EIGENVALUE * abs(values[0])))
    count = min(directions, rank)
    top_values = values[:count]
    top_vectors = vectors[:, :count]
    shares = top_values / top_values.sum() if partial else np.ones(count)
    matrix: Floats = np.eye(len(moment)) - (top_vectors * shares) @ top_vectors.T
    return matrix
