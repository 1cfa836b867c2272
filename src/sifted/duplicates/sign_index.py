"""Candidates for near copies, by the signs of randomly rotated vectors (SimHash).

The share of signs in which two vectors differ estimates the angle between them. Counting bits is
several times faster than product quantisation, and precise enough to find high cosines.
"""

from collections.abc import Iterable

import numpy as np

from sifted.embedding.approximate import k_means_centroids, nearest_centroids
from sifted.kernel import sign_search
from sifted.kernel.arrays import Array, Float32s, Int64s, nonzero_rows
from sifted.kernel.numbering import running_sum
from sifted.kernel.signs import BITS, ROW_BITS, SignLists, SignQueries

_PROBES = 12  # inverted lists that are searched for each query
_COSINE_OF_DISTANCE = np.cos(np.linspace(0, np.pi, BITS + 1, dtype=np.float32))


class SignIndex:
    """Holds the signs of some rows, and finds the earlier rows that are close to each.

    Args:
        sample: Vectors from which the centroids of the inverted lists are learned.
        list_count: The number of inverted lists.
        batches: The vectors of all the rows, in order.
        targets: The sorted rows that may be found.
    """

    def __init__(
        self, sample: Float32s, list_count: int, batches: Iterable[Float32s], targets: Int64s
    ) -> None:
        self._centroids = k_means_centroids(sample, list_count)
        self._rotation = _random_rotation(sample.shape[1])
        codes = zip(*map(self._encode, batches), strict=True)
        self._signs, self._probes, self._has_vector = map(np.concatenate, codes)
        targets = targets[self._has_vector[targets]]
        own_lists = self._probes[targets, 0]
        rows = targets[np.argsort(own_lists, kind="stable")].astype(np.uint32)
        starts = running_sum(np.bincount(own_lists, minlength=list_count))
        self._lists = SignLists(self._signs[rows].T.copy(), rows, starts)

    def _encode(self, vectors: Float32s) -> tuple[Array, Array, Array]:
        signs = np.packbits(vectors @ self._rotation > 0, axis=1).view(np.uint64)
        probes = nearest_centroids(vectors, self._centroids, _PROBES).astype(np.uint32)
        return signs, probes, nonzero_rows(vectors)

    def search(
        self, rows: Int64s, depth: int, min_estimate: float, threads: int = 1
    ) -> tuple[Float32s, Int64s]:
        """Estimated cosines and earlier rows, best first. Where there are too few, both are -1."""
        too_far = int(np.count_nonzero(min_estimate <= _COSINE_OF_DISTANCE))
        hits = np.full((len(rows), depth), too_far << ROW_BITS, np.int64)
        limits = np.where(self._has_vector[rows], rows, 0)
        queries = SignQueries(self._signs[rows], self._probes[rows], limits)
        sign_search()(self._lists, queries, hits, threads)
        distances, found = hits >> ROW_BITS, hits & (2**ROW_BITS - 1)
        found[distances == too_far] = -1
        return np.where(found < 0, -1, _COSINE_OF_DISTANCE.take(distances, mode="clip")), found


def _random_rotation(width: int) -> Float32s:
    """A reproducible matrix of shape (width, BITS), with orthonormal rows or columns."""
    noise = np.random.default_rng(0).normal(size=(max(width, BITS), min(width, BITS)))
    orthonormal = np.linalg.qr(noise).Q.astype(np.float32)
    return orthonormal if width >= BITS else orthonormal.T
