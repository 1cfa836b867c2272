"""The model, vector file and FAISS file of one committed state of an index.

New rows are appended to the vector file, and a deleted text's row is cleared once it is out of use.
Anything else is written to a new file, which becomes current when the database commits.
"""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sifted.embedder import Embedder
from sifted.embedding.approximate import ApproximateIndex, training_sample, use_threads
from sifted.io.files.atomic import publish, temporary_sibling
from sifted.io.files.digests import content_hash, verified_path
from sifted.io.index.state import State, damaged_file, vector_file
from sifted.kernel.arrays import Float32s, Int64s, top_k
from sifted.search.slots import SlotSet

# With fewer rows, an exact scan is fast enough.
MIN_ROWS_FOR_FAISS = 50_000
# Rows added since the FAISS file was written are scanned. Above this share, it is written again.
_MAX_UNINDEXED_SHARE = 0.02
# The number of inverted lists is this times the square root of the number of rows.
_LISTS_PER_ROOT = 3
# The centroids are trained again when the ideal number of lists has grown by this factor.
_RETRAIN_GROWTH = 1.5
_PROBED_SHARE_OF_LISTS = 0.2
_MIN_CANDIDATES = 200
_ROWS_PER_BLOCK = 16_384
_ROWS_PER_GATHER = 512  # few enough to stay in the processor's cache
# Gathering the rows that pass a filter takes this many times as long as scanning as many.
_GATHER_COST = 4


class VectorStore:
    """Finds and appends vectors. It reuses the FAISS file of `previous`, if that is current."""

    def __init__(
        self, folder: Path, state: State, model: Embedder, previous: "VectorStore | None" = None
    ) -> None:
        self.folder = folder
        self.state = state
        self.model = model
        if previous and previous.state.approximate == state.approximate:
            self.faiss_index = previous.faiss_index
        self.rows = self._map_rows()

    @cached_property
    def faiss_index(self) -> ApproximateIndex | None:
        name = self.state.approximate
        return self._read_faiss_index(name) if name else None

    def nearest_among(self, query: Float32s, count: int, slots: Int64s) -> Int64s:
        """The `count` of these slots that are nearest to the query, exactly and in no order."""
        blocks = np.array_split(slots, 1 + len(slots) // _ROWS_PER_GATHER)
        scores = np.concatenate([self.rows[block] @ query for block in blocks])
        return slots[_best_positions(scores, count)]

    def nearest(self, query: Float32s, count: int, allowed: SlotSet) -> Int64s:
        """Candidates for the `count` allowed slots that are nearest to the query.

        They are in no order. With FAISS they are approximate, and may be more than `count`.
        """
        if _GATHER_COST * len(allowed) < min(len(self.rows), MIN_ROWS_FOR_FAISS):
            return self.nearest_among(query, count, allowed.slots)
        if self.faiss_index is not None:
            depth = max(_MIN_CANDIDATES, 2 * count)
            probes = math.ceil(_PROBED_SHARE_OF_LISTS * self.faiss_index.list_count)
            bits = None if allowed.is_full else allowed.bits
            _, neighbours = self.faiss_index.search(query[None], depth, probes, bits)
            candidates = neighbours[0][neighbours[0] >= 0]
            # If the probed lists hold too few allowed rows, fall through to the exact scan.
            if len(candidates) >= count:
                unindexed = self._scan(query, count, allowed, start=len(self.faiss_index))
                return np.concatenate([candidates, unindexed])
        return self._scan(query, count, allowed, start=0)

    def append(self, batches: Iterable[Float32s]) -> int:
        """Write rows after the committed ones, and return the number of rows with them."""
        path = vector_file(self.folder, self.state)
        slots = self.state.slots
        with path.open("rb+" if path.exists() else "wb") as file:
            file.seek(self.rows.nbytes)
            for vectors in batches:
                file.write(vectors.astype("<f4", copy=False).data)
                slots += len(vectors)
            file.flush()
            os.fsync(file.fileno())
        return slots

    def update_faiss_file(self, erased: Int64s | None = None) -> State:
        """Write a new FAISS file if too many rows are unindexed, and return the state to commit.

        With `erased` slots, every row is added again, and theirs as zeros.
        """
        row_count = len(self.rows)
        if row_count < MIN_ROWS_FOR_FAISS and not self.state.approximate:
            return self.state
        is_current = self.faiss_index and row_count <= len(self.faiss_index) * (
            1 + _MAX_UNINDEXED_SHARE
        )
        if is_current and erased is None:
            return self.state
        use_threads(self.model.threads)
        faiss_index = self._faiss_index_to_extend()
        is_kept = np.ones((row_count, 1), np.float32)
        if erased is not None:
            faiss_index.clear()
            is_kept[erased] = 0
        for start in range(len(faiss_index), row_count, _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            faiss_index.add(self.rows[block] * is_kept[block])
        with temporary_sibling(self.folder / "lists") as draft:
            faiss_index.write(draft)
            name = f"lists-{self.state.revision}-{content_hash(draft)}.faiss"
            publish(draft, self.folder / name)
        return replace(self.state, approximate=name)

    def _faiss_index_to_extend(self) -> ApproximateIndex:
        """A copy of the current FAISS index or, if that has too few lists, a new and empty one."""
        row_count = len(self.rows)
        list_count = int(_LISTS_PER_ROOT * math.sqrt(row_count))
        name = self.state.approximate
        if name and self.faiss_index and list_count < _RETRAIN_GROWTH * self.faiss_index.list_count:
            return self._read_faiss_index(name)  # readers may still be using the loaded one
        sample = self.rows[training_sample(row_count, list_count)]
        return ApproximateIndex.trained(sample, list_count)

    def _read_faiss_index(self, name: str) -> ApproximateIndex:
        """FAISS can crash on a damaged file, so its hash is checked first."""
        try:
            return ApproximateIndex.read(verified_path(self.folder / Path(name).name))
        except (RuntimeError, ValueError, FileNotFoundError):
            raise damaged_file(self.folder, name) from None

    def _scan(self, query: Float32s, count: int, allowed: SlotSet, start: int) -> Int64s:
        """Search the allowed slots from `start` on exactly."""
        scores = self.rows[start:] @ query
        scores[~allowed.mask[start:]] = -np.inf
        best = _best_positions(scores, count)
        return start + best[scores[best] > -np.inf]

    def _map_rows(self) -> Float32s:
        shape = (self.state.slots, self.model.dimensions)
        path = vector_file(self.folder, self.state)
        try:
            if not self.state.slots:  # an empty file cannot be mapped
                return np.zeros(shape, np.float32)
            return np.asarray(np.memmap(path, "<f4", "r", shape=shape))
        except (ValueError, FileNotFoundError):
            raise damaged_file(self.folder, path.name) from None


def clear_rows(folder: Path, state: State, width: int, slots: Int64s) -> None:
    """Overwrite these rows with zeros, and cut off any that an interrupted writer left."""
    path = vector_file(folder, state)
    if len(slots):
        rows = np.memmap(path, "<f4", "r+", shape=(state.slots, width))
        rows[slots] = 0
        rows.flush()
    if path.stat().st_size > 4 * state.slots * width:
        os.truncate(path, 4 * state.slots * width)


def _best_positions(scores: Float32s, count: int) -> Int64s:
    if len(scores) <= count:
        return np.arange(len(scores))
    return top_k(scores, count)
