"""Candidates for near copies, by the signs of randomly rotated vectors (SimHash), with FAISS.

The share of signs in which two vectors differ estimates the angle between them. Counting bits is
several times faster than product quantisation, and precise enough to find high cosines.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from sifted.common.approximate import k_means_centroids
from sifted.common.arrays import Array, Float32s, Int64s

_BITS = 256
_PROBES = 12  # inverted lists that are searched for each query


class Codes(NamedTuple):
    signs: Array
    lists: Int64s  # for each vector, the nearest inverted lists, its own first

    def take(self, rows: Int64s) -> "Codes":
        return Codes(self.signs[rows], self.lists[rows])


class SignIndex:
    """Inverted lists of signs. Vectors are numbered in the order in which they are added."""

    def __init__(self, sample: Float32s, list_count: int) -> None:
        import faiss

        width = sample.shape[1]
        self._hasher = faiss.IndexLSH(width, _BITS)
        self._centroids = faiss.IndexFlatIP(width)
        self._centroids.add(k_means_centroids(sample, list_count))
        # The lists are chosen by the exact vectors, so FAISS's own quantiser stays empty.
        self._index = faiss.IndexBinaryIVF(faiss.IndexBinaryFlat(_BITS), _BITS, list_count)
        self._index.is_trained = True
        self._index.nprobe = min(_PROBES, list_count)

    def encode(self, vectors: Float32s) -> Codes:
        _, lists = self._centroids.search(vectors, self._index.nprobe)
        return Codes(self._hasher.sa_encode(vectors), lists)

    def add(self, codes: Codes) -> None:
        from faiss import swig_ptr

        own_lists = codes.lists[:, 0].copy()
        self._index.add_core(len(own_lists), swig_ptr(codes.signs), None, swig_ptr(own_lists))

    def search(self, codes: Codes, depth: int, threads: int = 1) -> tuple[Float32s, Int64s]:
        """Estimated cosines and numbers, best first. Where there are too few, both are -1."""
        # Reading each list once for all its queries is twice as fast, but FAISS does that on one
        # thread, and overruns a buffer if there are fewer queries than lists.
        part_count = min(threads, len(codes.signs) // self._index.nlist)
        self._index.per_invlist_search = part_count > 0
        parts = np.array_split(np.arange(len(codes.signs)), max(part_count, 1))

        def search_part(rows: Int64s) -> tuple[Array, Int64s]:
            signs, lists = codes.take(rows)
            distances, numbers = self._index.search_preassigned(signs, depth, lists, None)
            return distances, numbers

        with ThreadPoolExecutor(len(parts)) as pool:
            others = pool.map(search_part, parts[1:])
            found = [search_part(parts[0]), *others]
        distances, numbers = map(np.concatenate, zip(*found, strict=True))
        cosines = np.cos(np.arange(_BITS + 1, dtype=np.float32) * (np.pi / _BITS))
        return cosines[distances.clip(0, _BITS)], numbers
