"""Find the earlier texts that are close to each text: the candidates for de-duplication.

No vector is kept for a large input. Encoding a text again is about as quick as fetching its row.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from threading import Event
from typing import NamedTuple

import numpy as np

from sifted.duplicates.sign_index import SignIndex
from sifted.embedder import Embedder
from sifted.embedding.approximate import training_sample, use_threads
from sifted.kernel.arrays import Float32s, Int64s, row_dots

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

    def batches(
        self, meanwhile: Callable[[], object] = lambda: None
    ) -> Iterator[tuple[range, Pairs]]:
        """Yield consecutive ranges of queries, each with its pairs.

        A large search calls `meanwhile` while another thread builds its index.
        """
        query_count = max(len(self.texts) - self.first_query, _MIN_COUNTED_QUERIES)
        is_small = len(self.targets) * query_count <= _MAX_EXACT_COMPARISONS
        if is_small or len(self.targets) <= _MAX_EXACT_TARGETS:
            return self._exact()
        return self._approximate(meanwhile)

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

    def _approximate(self, meanwhile: Callable[[], object]) -> Iterator[tuple[range, Pairs]]:
        """The search runs ahead, mostly without the GIL, while the caller handles its pairs."""
        batches = list(_ranges(self.first_query, len(self.texts), _BATCH_SIZE))
        # With one pair for each text, the search can run any distance ahead in little memory.
        lookahead = len(batches) if self.threshold is None else 1
        background = ThreadPoolExecutor(1)
        stopped = Event()
        index = background.submit(self._index, stopped)

        def search(rows: range) -> Pairs:
            return self._pairs(index.result(), np.arange(rows.start, rows.stop))

        submitted = (background.submit(search, rows) for rows in batches)
        try:
            jobs = deque(islice(submitted, lookahead))
            meanwhile()
            for rows in batches:
                jobs.extend(islice(submitted, 1))
                yield rows, jobs.popleft().result()
        finally:
            stopped.set()
            background.shutdown(cancel_futures=True)

    def _index(self, stopped: Event) -> SignIndex:
        from threadpoolctl import threadpool_limits

        count = len(self.targets)
        lists = int(min(math.sqrt(count), count / _MIN_TEXTS_PER_LIST))
        sample = self._encode(self.targets[training_sample(count, lists)].tolist())

        def encode(rows: range) -> Float32s:
            if stopped.is_set():  # so that Ctrl-C need not wait for the whole index
                raise CancelledError
            return self._encode(rows)

        batches = map(encode, _ranges(0, len(self.texts), _BATCH_SIZE))
        # Leave the caller a processor. BLAS would keep them all busy, even between products.
        threads = max(1, self.model.threads - 1)
        use_threads(threads)
        with threadpool_limits(threads, "blas"):
            return SignIndex(sample, lists, batches, self.targets)

    def _pairs(self, index: SignIndex, queries: Int64s) -> Pairs:
        rows, neighbours = self._candidates(index, queries)
        cosines = self._exact_cosines(rows, neighbours)
        close = cosines >= self.changed_threshold
        pairs = _sorted_pairs(rows[close], neighbours[close], cosines[close])
        return _nearest(pairs) if self.threshold is None else pairs

    def _candidates(self, index: SignIndex, queries: Int64s) -> tuple[Int64s, Int64s]:
        """Search the index, and again more deeply where the last result may still be wanted."""
        min_estimate = self.changed_threshold - _MAX_UNDERESTIMATE
        rows = []
        neighbours = []
        for depth in _SEARCH_DEPTHS:
            estimates, found = index.search(queries, depth, min_estimate, self.model.threads)
            accepted = found >= 0
            if self.threshold is None:
                accepted &= estimates >= estimates[:, :1] - _MAX_UNDERESTIMATE
                may_have_more = np.zeros(len(queries), bool)
            else:
                may_have_more = estimates[:, -1] >= self.threshold - _MAX_UNDERESTIMATE
            search_again = may_have_more & (depth < MAX_NEIGHBOURS)
            positions, ranks = np.nonzero(accepted & ~search_again[:, None])
            rows.append(queries[positions])
            neighbours.append(found[positions, ranks])
            queries = queries[search_again]
            if not len(queries):
                break
        return np.concatenate(rows), np.concatenate(neighbours)

    def _exact_cosines(self, rows: Int64s, neighbours: Int64s) -> Float32s:
        distinct_rows, query_indices = np.unique(rows, return_inverse=True)
        queries = self._encode(distinct_rows.tolist())
        cosines = np.zeros(len(neighbours), np.float32)
        order = np.argsort(neighbours)  # so that texts are read in order, and encoded once
        for start in range(0, len(order), _RESCORING_BATCH_SIZE):
            batch = order[start : start + _RESCORING_BATCH_SIZE]
            distinct, inverse = np.unique(neighbours[batch], return_inverse=True)
            vectors = self._encode(distinct.tolist())
            cosines[batch] = row_dots(queries[query_indices[batch]], vectors[inverse])
        return cosines

    def _encode(self, rows: Sequence[int]) -> Float32s:
        return self.model.encode([self.texts[row] for row in rows])


def _ranges(start: int, stop: int, size: int) -> Iterator[range]:
    return (range(first, min(first + size, stop)) for first in range(start, stop, size))


def _nearest(pairs: Pairs) -> Pairs:
    is_first = np.diff(pairs.rows, prepend=-1) > 0
    return Pairs(pairs.rows[is_first], pairs.neighbours[is_first], pairs.cosines[is_first])


def _sorted_pairs(rows: Int64s, neighbours: Int64s, cosines: Float32s) -> Pairs:
    order = np.lexsort((neighbours, -cosines, rows))
    return Pairs(rows[order], neighbours[order], cosines[order].clip(max=1))
