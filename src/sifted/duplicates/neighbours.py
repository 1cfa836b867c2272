"""For each text, the earlier texts that are close to it: the candidates for de-duplication.

No vector is kept for a large input. Encoding a text again is about as quick as fetching its row.
"""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from sifted.common.approximate import ApproximateIndex, training_sample, use_threads
from sifted.common.arrays import Float32s, Int64s
from sifted.embedder import Embedder

# Up to this many comparisons, or among this few texts, the search is exact.
EXACT_COMPARISONS, EXACT_AMONG = 20_000**2, 2_000
# A text gets its NEAREST down to the floor, and up to MOST of those that reach the threshold.
NEAREST, MOST = 16, 1024
_PROBES = 8
_BLOCK = 8192
# How far the index's estimate may fall short of a cosine.
_SLACK = 0.16

# A block's vectors, and pairs of a place among them and an earlier text.
_Proposal = tuple[Float32s, Int64s, Int64s]


class Pairs(NamedTuple):
    """By row, and within a row from the closest."""

    rows: Int64s
    others: Int64s
    cosines: Float32s


@dataclass(frozen=True)
class Neighbours:
    """With `references`, the first so many texts are only compared against, and only they are."""

    model: Embedder
    texts: Sequence[str]
    floor: float
    threshold: float
    references: int | None = None

    def blocks(self) -> Iterator[tuple[range, Pairs]]:
        """Consecutive ranges of rows, each with its pairs."""
        first = self.references or 0
        among = len(self.texts) if self.references is None else self.references
        small = among * max(len(self.texts) - first, 2000) <= EXACT_COMPARISONS
        return (
            self._exact(first, among)
            if small or among <= EXACT_AMONG
            else self._approximate(first, among)
        )

    def _exact(self, first: int, among: int) -> Iterator[tuple[range, Pairs]]:
        targets = self.model.encode(self.texts[:among])
        for rows in _ranges(first, len(self.texts), min(_BLOCK, 1 + 8_000_000 // max(among, 1))):
            queries = targets[rows.start : rows.stop] if rows.stop <= among else self._encode(rows)
            cosines = queries @ targets[: rows.stop].T
            later = cosines[:, rows.start :]  # empty against a reference
            later[~np.tri(len(later), later.shape[1], k=-1, dtype=bool)] = -1
            floors = np.full(len(rows), self.floor, np.float32)
            for row in np.flatnonzero((cosines >= self.floor).sum(axis=1) > NEAREST):
                best = -np.sort(-cosines[row])[:MOST]
                floors[row] = max(min(best[NEAREST - 1], self.threshold), best[-1])
            at, others = np.nonzero(cosines >= floors[:, None])
            yield rows, _ordered(Pairs(at + rows.start, others, cosines[at, others]))

    def _approximate(self, first: int, among: int) -> Iterator[tuple[range, Pairs]]:
        use_threads(self.model.threads)
        lists = int(min(math.sqrt(2 * among), among / 100))
        index = ApproximateIndex.trained(
            self._encode(training_sample(among, lists).tolist()), lists
        )
        for rows in _ranges(0, first, _BLOCK):
            index.add(self._encode(rows))

        # FAISS works on the next block, without the GIL, while the caller judges this one.
        # It leaves the caller a processor for as long as the caller is the slower of the two.
        with ThreadPoolExecutor(1) as ahead:
            threads = self.model.threads
            blocks = _ranges(first, len(self.texts), _BLOCK)
            jobs = ((rows, ahead.submit(self._propose, index, rows, threads)) for rows in blocks)
            for (rows, job), _ in pairwise(chain(jobs, [(range(0), Future[_Proposal]())])):
                threads = max(1, self.model.threads - job.done())
                queries, at, others = job.result()
                cosines = self._cosines(queries, at, others)
                close = cosines >= self.floor
                yield rows, _ordered(Pairs(rows.start + at[close], others[close], cosines[close]))

    def _propose(self, index: ApproximateIndex, rows: range, threads: int) -> _Proposal:
        """Looks deeper for a row for as long as even its last neighbour may reach the threshold."""
        use_threads(threads)
        queries = self._encode(rows)
        if self.references is None:
            index.add(queries)
        found, asking = [], np.flatnonzero(queries.any(axis=1))
        for depth in (NEAREST, 8 * NEAREST, MOST):
            estimates, others = index.search(queries[asking], depth, _PROBES)
            deeper = (estimates[:, -1] >= self.threshold - _SLACK) & (depth < MOST)
            likely = (estimates >= self.floor - _SLACK) & ~deeper[:, None]
            at, place = np.nonzero(likely & (others >= 0) & (others < rows.start + asking[:, None]))
            found.append((asking[at], others[at, place]))
            if not len(asking := asking[deeper]):
                break
        at, others = map(np.concatenate, zip(*found, strict=True))
        return queries, at, others

    def _cosines(self, queries: Float32s, at: Int64s, others: Int64s) -> Float32s:
        cosines = np.zeros(len(at), np.float32)
        order = np.argsort(others)  # so that a text is encoded once, and texts are read in order
        for start in range(0, len(order), 2048):
            part = order[start : start + 2048]
            distinct, places = np.unique(others[part], return_inverse=True)
            vectors = self._encode(distinct.tolist())
            cosines[part] = np.einsum("ij,ij->i", queries[at[part]], vectors[places])
        return cosines

    def _encode(self, rows: Sequence[int]) -> Float32s:
        return self.model.encode([self.texts[row] for row in rows])


def _ranges(start: int, stop: int, step: int) -> Iterator[range]:
    return (range(at, min(at + step, stop)) for at in range(start, stop, step))


def _ordered(pairs: Pairs) -> Pairs:
    order = np.lexsort((pairs.others, -pairs.cosines, pairs.rows))
    return Pairs(pairs.rows[order], pairs.others[order], pairs.cosines[order].clip(max=1))
