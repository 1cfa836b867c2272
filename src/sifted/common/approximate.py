"""FAISS's inverted lists over 4-bit codes: a short list of rows, to be scored exactly."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from sifted.common.arrays import Float32s, Int64s

# Rows to learn each list's centre from.
SAMPLE_PER_LIST = 30


class ApproximateIndex:
    """Rows are numbered in the order that they are added."""

    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def trained(cls, sample: Float32s, lists: int) -> ApproximateIndex:
        import faiss

        sample = _even(sample)
        width = sample.shape[1]
        # Not by index_factory, which crashes if USearch was imported first.
        centres = faiss.IndexFlatIP(width)
        index = faiss.IndexIVFPQFastScan(centres, width, lists, width // 2, 4, centres.metric_type)
        for clustering in (index.cp, index.pq.cp):
            clustering.niter, clustering.min_points_per_centroid = 6, 1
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
    def lists(self) -> int:
        return int(self._index.nlist)

    def add(self, rows: Float32s) -> None:
        self._index.add(_even(rows))

    def search(self, queries: Float32s, depth: int, probes: int) -> tuple[Float32s, Int64s]:
        """Estimated cosines and row numbers, (queries, depth), best first; -1 where rows run out.

        The codes are shorter than the rows, so an estimate is about 0.1 too low.
        """
        import faiss

        parameters = faiss.SearchParametersIVF(nprobe=probes)
        scores, rows = self._index.search(_even(queries), depth, params=parameters)
        return scores, rows


def k_means_centroids(sample: Float32s, count: int) -> Float32s:
    """Unit rows, by k-means."""
    import faiss

    means = faiss.Kmeans(sample.shape[1], count, niter=6, spherical=True, min_points_per_centroid=1)
    means.train(sample)
    return np.asarray(means.centroids, np.float32)


def training_sample(count: int, lists: int) -> Int64s:
    """The rows to train on."""
    size = min(count, SAMPLE_PER_LIST * lists)
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def use_threads(threads: int) -> None:
    import faiss

    faiss.omp_set_num_threads(threads)


def _even(rows: Float32s) -> Float32s:
    """Each code stands for two columns."""
    return np.pad(rows, ((0, 0), (0, 1))) if rows.shape[1] % 2 else np.ascontiguousarray(rows)
