"""Close pairs of texts across a cluster.

k-means divides the vectors into cells. A text lives in its nearest cell, and visits its few
nearest, where it is compared exactly with the earlier texts that live there. Only texts are
shuffled: encoding one again costs less than moving its vector.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow
from pyspark import Broadcast
from pyspark.sql import DataFrame

from sifted.common.approximate import SAMPLE_PER_LIST, k_means_centroids, use_threads
from sifted.common.arrays import Float32s, Int64s, top_k
from sifted.duplicates.conflicts import ConflictDetector
from sifted.duplicates.grouping import MergePolicy
from sifted.duplicates.neighbours import MOST, NEAREST
from sifted.duplicates.rules import MergeRules
from sifted.embedder import Embedder

_TEXTS_PER_CELL, _MOST_CELLS, _VISITS = 2000, 16_384, 16
_COSINES_AT_ONCE = 8_000_000


@dataclass(frozen=True)
class Search:
    model: "Broadcast[Embedder]"
    lexicon: MergeRules
    floor: float
    threshold: float
    merge: str

    def pairs(self, texts: DataFrame, count: int) -> DataFrame:
        """From distinct (row, part, text) to (row, other, cosine, merges), with `other < row`."""
        centres = texts.sparkSession.sparkContext.broadcast(self._centres(texts, count))

        def visits(parts: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
            step = 1 + _COSINES_AT_ONCE // len(centres.value)
            for part in (x[at : at + step] for x in parts for at in range(0, len(x), step)):
                vectors = self.model.value.encode(part["text"])
                known = np.flatnonzero(vectors.any(axis=1))
                cells = top_k(vectors[known] @ centres.value.T, _VISITS)
                found = part.take(np.repeat(known, cells.shape[1]))
                found = found.append_column("cell", pyarrow.array(cells.ravel()))
                yield found.append_column("lives", pyarrow.array((cells == cells[:, :1]).ravel()))

        def in_cell(visitors: pyarrow.Table) -> pyarrow.Table:
            return self._in_cell(visitors.sort_by("row"))

        visitors = texts.mapInArrow(
            visits, "row long, part long, text string, cell long, lives boolean"
        )
        # Spark would judge by the bytes, and give all the cells of a small input to one task.
        tasks = min(len(centres.value), 4 * texts.sparkSession.sparkContext.defaultParallelism)
        cells = visitors.repartition(max(tasks, len(centres.value) // 4), "cell").groupBy("cell")
        return cells.applyInArrow(in_cell, "row long, other long, cosine float, merges boolean")

    def _centres(self, texts: DataFrame, count: int) -> Float32s:
        """One task learns them from a sample."""
        cells = min(count // _TEXTS_PER_CELL, _MOST_CELLS)
        if cells <= _VISITS:
            return np.zeros((1, self.model.value.dimensions), np.float32)

        def learn(parts: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
            use_threads(self.model.value.threads)
            sample = pyarrow.Table.from_batches(parts).sort_by("row")["text"]
            found = k_means_centroids(self.model.value.encode(sample), cells)
            yield pyarrow.record_batch({"centre": [row.tobytes() for row in found]})

        sample = texts.where(f"pmod(hash(row), {_TEXTS_PER_CELL // SAMPLE_PER_LIST}) = 0")
        rows = sample.repartition(1).mapInArrow(learn, "centre binary").collect()
        return np.array([np.frombuffer(row[0], np.float32) for row in rows])

    def _in_cell(self, visitors: pyarrow.Table) -> pyarrow.Table:
        texts, encode = visitors["text"].to_pylist(), self.model.value.encode
        rows, parts = visitors["row"].to_numpy(), visitors["part"].to_numpy()
        homes = np.flatnonzero(visitors["lives"].to_numpy())
        targets, merging = (
            encode([texts[at] for at in homes]),
            MergePolicy(texts, ConflictDetector(self.lexicon), self.merge),
        )
        found, step = [], 1 + _COSINES_AT_ONCE // max(len(homes), 1000)
        for start in range(0, len(texts), step):
            earlier = homes[homes < start + step]
            cosines = encode(texts[start : start + step]) @ targets[: len(earlier)].T
            for at in (start + np.flatnonzero((cosines >= self.floor).any(axis=1))).tolist():
                own = cosines[at - start]
                close = np.flatnonzero(own >= self.floor)
                close = close[(earlier[close] < at) & (parts[earlier[close]] == parts[at])]
                for other, cosine, merges in self._kept(merging, at, earlier[close], own[close]):
                    found.append((rows[at], rows[other], min(cosine, 1), merges))
        table = np.array(found, [("row", "i8"), ("other", "i8"), ("cosine", "f4"), ("merges", "?")])
        return pyarrow.table({name: table[name].copy() for name in table.dtype.names or ()})

    def _kept(
        self, merging: MergePolicy, row: int, others: Int64s, cosines: Float32s
    ) -> Iterator[tuple[int, float, bool]]:
        """The nearest, and the earliest that it may join, which are likely representatives."""
        nearest = np.argsort(-cosines, kind="stable")[:NEAREST].tolist()
        reach = cosines >= self.threshold
        for at in nearest:
            yield others[at], cosines[at], bool(reach[at]) and merging.allows(row, others[at], 0)
        room = NEAREST
        for rank, at in enumerate(np.flatnonzero(reach)[:MOST].tolist()):
            if room and at not in nearest and merging.allows(row, others[at], rank):
                room -= 1
                yield others[at], cosines[at], True
