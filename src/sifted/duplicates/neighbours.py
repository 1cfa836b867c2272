"""Find the earlier texts that are close to each text: the candidates for de-duplication.

No vector is kept for a large input. Encoding a text again is about as quick as fetching its row.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from sifted.common.approximate import training_sample, use_threads
from sifted.common.arrays import Array, Float32s, Int64s
from sifted.duplicates.sign_index import SignIndex
from sifted.embedder import Embedder

# A text is paired with this many of its nearest, if they reach the changed threshold,
NEAREST_COUNT = 16
# and with up to this many that reach the threshold.
MAX_NEIGHBOURS = 1024
MAX_COSINES_IN_MEMORY = 8_000_000

# The search is exact if it is within either of these limits.
_MAX_EXACT_COMPARISONS = 20_000**2
_MAX_EXACT_TARGETS = 2_000
# Fewer queries are counted as this many, so that a very large reference is never held as vectors.
_MIN_COUNTED_QUERIES = 2_000

_BATCH_SIZE = 8192
_RESCORING_BATCH_SIZE = 2048  # pairs
_MIN_TEXTS_PER_LIST = 100
_SEARCH_DEPTHS = (NEAREST_COUNT, 8 * NEAREST_COUNT, MAX_NEIGHBOURS)
_MAX_UNDERESTIMATE = 0.16  # how far the index's estimate may fall short of a cosine


class Pairs(NamedTuple):
    """Pairs of close texts, sorted by row and, within a row, closest first."""

    rows: Int64s
    neighbours: Int64s
    cosines: Float32s


class _Candidates(NamedTuple):
    """The pairs that the approximate index proposes for one batch."""

    queries: Float32s  # the batch's vectors
    query_indices: Int64s  # for each pair, a row of `queries`
    neighbours: Int64s  # for each pair, an earlier text


@dataclass(frozen=True)
class NeighbourSearch:
    """Pairs each text (a query) with the earlier texts (the targets) that are close to it.

    Attributes:
        model: Encodes the texts.
        texts: The texts, in order.
        changed_threshold: The minimum cosine of a pair.
        threshold: The minimum cosine for merging, or None if only each query's nearest is wanted.
        targets: The sorted indices of the texts that may be a neighbour.
        first_query: The texts before this index are no queries, as a reference set is not.
    """

    model: Embedder
    texts: Sequence[str]
    changed_threshold: float
    threshold: float | None
    targets: Int64s
    first_query: int = 0

    def batches(self) -> Iterator[tuple[range, Pairs]]:
        """Yield consecutive ranges of queries, each with its pairs."""
        query_count = max(len(self.texts) - self.first_query, _MIN_COUNTED_QUERIES)
        is_small = len(self.targets) * query_count <= _MAX_EXACT_COMPARISONS
        if is_small or len(self.targets) <= _MAX_EXACT_TARGETS:
            return self._exact()
        return self._approximate()

    def _exact(self) -> Iterator[tuple[range, Pairs]]:
        vectors = self._encode(self.targets.tolist())
        batch_size = min(_BATCH_SIZE, 1 + MAX_COSINES_IN_MEMORY // max(len(vectors), 1))
        for rows in _ranges(self.first_query, len(self.texts), batch_size):
            start, stop = np.searchsorted(self.targets, (rows.start, rows.stop))
            queries = vectors[start:stop] if stop - start == len(rows) else self._encode(rows)
            cosines = queries @ vectors[:stop].T
            # Pair no text with itself or a later one.
            cosines[:, start:][self.targets[start:stop] >= np.array(rows)[:, None]] = -1
            query_indices, columns = self._close_pairs(cosines)
            pair_cosines = cosines[query_indices, columns]
            yield (
                rows,
                _sorted_pairs(rows.start + query_indices, self.targets[columns], pair_cosines),
            )

    def _close_pairs(self, cosines: Float32s) -> tuple[Int64s, ...]:
        if self.threshold is not None:
            return np.nonzero(cosines >= self._cutoffs(cosines, self.threshold)[:, None])
        queries = np.flatnonzero(cosines.max(axis=1, initial=-1) >= self.changed_threshold)
        return queries, cosines[queries].argmax(axis=1) if len(queries) else queries

    def _cutoffs(self, cosines: Float32s, threshold: float) -> Float32s:
        """The minimum cosine for each query, raised where it would have too many neighbours."""
        cutoffs = np.full(len(cosines), self.changed_threshold, np.float32)
        neighbour_counts = (cosines >= self.changed_threshold).sum(axis=1)
        for query in np.flatnonzero(neighbour_counts > NEAREST_COUNT):
            highest = -np.sort(-cosines[query])[:MAX_NEIGHBOURS]
            cutoffs[query] = max(min(highest[NEAREST_COUNT - 1], threshold), highest[-1])
        return cutoffs

    def _approximate(self) -> Iterator[tuple[range, Pairs]]:
        use_threads(self.model.threads)
        count = len(self.targets)
        lists = int(min(math.sqrt(count), count / _MIN_TEXTS_PER_LIST))
        index = SignIndex(self._encode(self.targets[training_sample(count, lists)].tolist()), lists)
        for rows in _ranges(0, self.first_query, _BATCH_SIZE):
            index.add(index.encode(self._encode(self._targets_among(rows).tolist())))
        yield from self._prefetched_pairs(index)

    def _prefetched_pairs(self, index: SignIndex) -> Iterator[tuple[range, Pairs]]:
        """Later batches are searched, mostly without the GIL, while the caller handles this one."""
        batches = list(_ranges(self.first_query, len(self.texts), _BATCH_SIZE))
        # With one pair for each text, the search can run any distance ahead in little memory.
        lookahead = len(batches) if self.threshold is None else 1
        is_behind = True

        def search(rows: range) -> Pairs:
            # Leave the caller a processor for as long as it is the slower of the two.
            threads = self.model.threads if is_behind else max(1, self.model.threads - 1)
            return self._pairs(index, rows, threads)

        background = ThreadPoolExecutor(1)
        submitted = (background.submit(search, rows) for rows in batches)
        try:
            jobs = deque(islice(submitted, lookahead))
            for rows in batches:
                jobs.extend(islice(submitted, 1))
                is_behind = not jobs[0].done()
                yield rows, jobs.popleft().result()
        finally:
            background.shutdown(cancel_futures=True)

    def _pairs(self, index: SignIndex, rows: range, threads: int) -> Pairs:
        candidates = self._candidates(index, rows, threads)
        cosines = self._exact_cosines(candidates)
        close = cosines >= self.changed_threshold
        pair_rows = rows.start + candidates.query_indices[close]
        pairs = _sorted_pairs(pair_rows, candidates.neighbours[close], cosines[close])
        return _nearest(pairs) if self.threshold is None else pairs

    def _candidates(self, index: SignIndex, rows: range, threads: int) -> _Candidates:
        """Search the index, and again more deeply where the last result may still be wanted."""
        use_threads(threads)
        queries = self._encode(rows)
        codes = index.encode(queries)
        index.add(codes.take(self._targets_among(rows) - rows.start))
        query_indices = []
        neighbours = []
        pending = np.flatnonzero(queries.any(axis=1))
        for depth in _SEARCH_DEPTHS:
            estimates, numbers = index.search(codes.take(pending), depth, threads)
            results = self.targets[numbers]
            may_be_close = estimates >= self.changed_threshold - _MAX_UNDERESTIMATE
            is_earlier = (numbers >= 0) & (results < rows.start + pending[:, None])
            accepted = may_be_close & is_earlier
            if self.threshold is None:  # later texts of the batch may have taken every place
                may_have_more = may_be_close[:, -1] & ~accepted.any(axis=1)
                accepted &= accepted.cumsum(axis=1) <= NEAREST_COUNT
                accepted &= _may_be_nearest(estimates, accepted)
            else:
                may_have_more = estimates[:, -1] >= self.threshold - _MAX_UNDERESTIMATE
            search_again = may_have_more & (depth < MAX_NEIGHBOURS)
            accepted &= ~search_again[:, None]
            result_rows, ranks = np.nonzero(accepted)
            query_indices.append(pending[result_rows])
            neighbours.append(results[result_rows, ranks])
            pending = pending[search_again]
            if not len(pending):
                break
        return _Candidates(queries, np.concatenate(query_indices), np.concatenate(neighbours))

    def _exact_cosines(self, candidates: _Candidates) -> Float32s:
        queries, query_indices, neighbours = candidates
        cosines = np.zeros(len(neighbours), np.float32)
        order = np.argsort(neighbours)  # so that texts are read in order, and encoded once
        for start in range(0, len(order), _RESCORING_BATCH_SIZE):
            batch = order[start : start + _RESCORING_BATCH_SIZE]
            distinct, inverse = np.unique(neighbours[batch], return_inverse=True)
            vectors = self._encode(distinct.tolist())
            cosines[batch] = np.einsum("ij,ij->i", queries[query_indices[batch]], vectors[inverse])
        return cosines

    def _targets_among(self, rows: range) -> Int64s:
        return self.targets[slice(*np.searchsorted(self.targets, (rows.start, rows.stop)))]

    def _encode(self, rows: Sequence[int]) -> Float32s:
        return self.model.encode([self.texts[row] for row in rows])


def _ranges(start: int, stop: int, size: int) -> Iterator[range]:
    return (range(first, min(first + size, stop)) for first in range(start, stop, size))


def _may_be_nearest(estimates: Float32s, accepted: Array) -> Array:
    best = np.where(accepted, estimates, -1).max(axis=1, keepdims=True)
    may_be_nearest: Array = estimates >= best - _MAX_UNDERESTIMATE
    return may_be_nearest


def _nearest(pairs: Pairs) -> Pairs:
    is_first = np.diff(pairs.rows, prepend=-1) > 0
    return Pairs(pairs.rows[is_first], pairs.neighbours[is_first], pairs.cosines[is_first])


def _sorted_pairs(rows: Int64s, neighbours: Int64s, cosines: Float32s) -> Pairs:
    order = np.lexsort((neighbours, -cosines, rows))
    return Pairs(rows[order], neighbours[order], cosines[order].clip(max=1))
