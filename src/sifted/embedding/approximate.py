"""Approximate nearest neighbours and k-means.

Matrix products are left to NumPy where possible. FAISS's wheels bundle an old OpenBLAS, which is
several times slower on processors that it does not know.
"""

from __future__ import annotations

import os
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np

from sifted.kernel.arrays import Array, Float32s, Int64s, unit_rows

# How many rows to train on for each inverted list's centroid.
TRAINING_ROWS_PER_LIST = 30
_K_MEANS_ITERATIONS = 6
_ROWS_PER_PRODUCT = 4096
_BITS_PER_CODE = 4

_this_thread = threading.local()


class ApproximateIndex:
    """Inverted lists of product-quantised rows. It finds candidates for the caller to rescore.

    Rows are numbered in the order that they are added.
    """

    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def trained(cls, sample: Float32s, lists: int) -> ApproximateIndex:
        """An empty index with this many inverted lists, trained on the sample."""
        import faiss

        sample = _with_even_width(sample)
        width = sample.shape[1]
        # faiss.index_factory is avoided, because it crashes if USearch was imported first.
        quantiser = faiss.IndexFlatIP(width)
        codes_per_row = width // 2
        index = faiss.IndexIVFPQFastScan(
            quantiser, width, lists, codes_per_row, _BITS_PER_CODE, quantiser.metric_type
        )
        for clustering in (index.cp, index.pq.cp):
            clustering.niter = _K_MEANS_ITERATIONS
            clustering.min_points_per_centroid = 1
        index.train(sample)
        return cls(index)

    @classmethod
    def read(cls, path: Path) -> ApproximateIndex:
        import faiss

        with path.open("rb") as file:
            return cls(faiss.read_index(faiss.PyCallbackIOReader(file.read)))

    def write(self, path: Path) -> None:
        import faiss

        with path.open("wb") as file:
            faiss.write_index(self._index, faiss.PyCallbackIOWriter(file.write))

    def __len__(self) -> int:
        return int(self._index.ntotal)

    @property
    def list_count(self) -> int:
        return int(self._index.nlist)

    def add(self, rows: Float32s) -> None:
        self._index.add(_with_even_width(rows))

    def clear(self) -> None:
        """Remove the rows, and keep the centroids."""
        self._index.reset()

    def search(
        self, queries: Float32s, depth: int, probes: int, allowed_bits: Array | None = None
    ) -> tuple[Float32s, Int64s]:
        """Find `depth` candidates for each query, in the `probes` lists nearest to it.

        Returns estimated cosines and row numbers, both of shape (queries, depth), best first. The
        row number is -1 where there are too few candidates. Quantised rows have smaller norms than
        the originals, so the estimates are about 0.1 too low.

        `allowed_bits` has a bit for each row, lowest first, which says whether it may be found.
        """
        import faiss

        selector = None if allowed_bits is None else faiss.IDSelectorBitmap(allowed_bits)
        parameters = faiss.SearchParametersIVF(nprobe=probes, sel=selector)
        scores, rows = self._index.search(_with_even_width(queries), depth, params=parameters)
        return scores, rows


def k_means_centroids(sample: Float32s, count: int) -> Float32s:
    """The centroids that spherical k-means finds, as `count` rows of length 1 or 0."""
    centroids = sample[np.random.default_rng(0).choice(len(sample), count, len(sample) < count)]
    parts = np.array_split(sample, 1 + len(sample) // _ROWS_PER_PRODUCT)
    for _ in range(_K_MEANS_ITERATIONS):
        labels = np.concatenate([(rows @ centroids.T).argmax(axis=1) for rows in parts])
        order = np.argsort(labels, kind="stable")
        used, starts = np.unique(labels[order], return_index=True)
        centroids[used] = unit_rows(np.add.reduceat(sample[order], starts))
    return centroids


def nearest_centroids(rows: Float32s, centroids: Float32s, count: int) -> Int64s:
    """The numbers of each row's `count` nearest centroids, nearest first."""
    import faiss

    # This is twice as fast as `top_k`, whose order of ties is not needed here.
    nearest: Int64s = faiss.kmax(rows @ centroids.T, min(count, len(centroids)))[1]
    return nearest


def training_sample(count: int, lists: int) -> Int64s:
    """Sorted numbers of the rows to train on, out of `count`. The choice is reproducible."""
    size = min(count, TRAINING_ROWS_PER_LIST * lists)
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def use_threads(threads: int) -> None:
    import faiss

    faiss.omp_set_num_threads(1 if getattr(_this_thread, "survived_fork", False) else threads)


def _after_fork() -> None:
    """GNU OpenMP would wait for this thread's pool of workers, which stayed in the parent."""
    if "faiss" in sys.modules:
        _this_thread.survived_fork = True
        use_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _with_even_width(rows: Float32s) -> Float32s:
    """Pad an odd width with a column of zeros, because each code covers two columns."""
    if rows.shape[1] % 2:
        return np.pad(rows, ((0, 0), (0, 1)))
    return np.ascontiguousarray(rows)
