"""Find pairs of close texts across a cluster.

k-means divides the vectors into cells. A text's home cell is its nearest. Each text is sent to
its few nearest cells, and paired with the earlier texts whose home is there, by the same search as
on one machine. Only texts are shuffled: encoding one again costs less than moving its vector.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from sifted.duplicates.grouping import MergePolicy
from sifted.duplicates.neighbours import MAX_COSINES_IN_MEMORY, NEAREST_COUNT, NeighbourSearch
from sifted.duplicates.options import MergeOptions
from sifted.embedder import Embedder
from sifted.embedding.approximate import TRAINING_ROWS_PER_LIST, k_means_centroids
from sifted.kernel.arrays import Float32s, Int64s, top_k
from sifted.notes.comparison.difference import Comparer
from sifted.notes.comparison.rules import MergeRules

_TEXTS_PER_CELL = 2000
_MAX_CELLS = 16_384
_PROBES = 16  # cells that each text is sent to
_TASKS_PER_CORE = 4
_MAX_CELLS_PER_TASK = 4  # on average

_PROBE_SCHEMA = "row long, partition_key long, text string, cell long, is_home boolean"
_PAIR_SCHEMA = "row long, neighbour long, cosine float, can_merge boolean"
_PAIR_DTYPE = [("row", "i8"), ("neighbour", "i8"), ("cosine", "f4"), ("can_merge", "?")]


@dataclass(frozen=True)
class PairSearch:
    model: "Broadcast[Embedder]"
    rules: MergeRules
    options: MergeOptions
    first_input: int | None  # with a reference set, whose rows come first

    def pairs(self, texts: DataFrame, count: int) -> DataFrame:
        """Pair each of `count` distinct texts with the close ones before it.

        `texts` has the columns row, partition_key and text. The result has `_PAIR_SCHEMA`.
        """
        context = texts.sparkSession.sparkContext
        centroids = context.broadcast(self._centroids(texts, count))

        def send_to_cells(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
            size = 1 + MAX_COSINES_IN_MEMORY // len(centroids.value)
            for batch in batches:
                for start in range(0, len(batch), size):
                    yield self._probes(batch[start : start + size], centroids.value)

        def search_cell(probes: pyarrow.Table) -> pyarrow.Table:
            probes = probes.sort_by([("partition_key", "ascending"), ("row", "ascending")])
            starts = np.unique(probes["partition_key"].to_numpy(), return_index=True)[1].tolist()
            parts = (probes[start:end] for start, end in pairwise([*starts, len(probes)]))
            comparer = Comparer(self.rules)
            pairs = [pair for part in parts for pair in self._pairs_among(part, comparer)]
            table = np.array(pairs, _PAIR_DTYPE)
            return pyarrow.table({name: table[name].copy() for name, _ in _PAIR_DTYPE})

        # Spark would partition by size in bytes, and give all of a small input's cells to one task.
        cell_count = len(centroids.value)
        tasks = min(cell_count, _TASKS_PER_CORE * context.defaultParallelism)
        tasks = max(tasks, cell_count // _MAX_CELLS_PER_TASK)
        # A small partition, such as a patient, goes whole to any one cell.
        large = texts.groupBy("partition_key").count().where(f"count > {_TEXTS_PER_CELL * _PROBES}")
        whole = texts.join(large, "partition_key", "anti").withColumns(
            {"cell": sql.pmod("partition_key", sql.lit(cell_count)), "is_home": sql.lit(True)}
        )
        divided = texts.join(large, "partition_key", "semi").select(*texts.columns)
        probes = divided.mapInArrow(send_to_cells, _PROBE_SCHEMA).unionByName(whole)
        probes = probes.repartition(tasks, "cell")
        return probes.groupBy("cell").applyInArrow(search_cell, _PAIR_SCHEMA)

    def _centroids(self, texts: DataFrame, count: int) -> Float32s:
        """Run k-means on a sample, in one task. A small input gets a single cell."""
        cell_count = min(count // _TEXTS_PER_CELL, _MAX_CELLS)
        if cell_count <= _PROBES:
            return np.zeros((1, self.model.value.dimensions), np.float32)

        def k_means(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
            sample = pyarrow.Table.from_batches(batches).sort_by("row")["text"]
            centroids = k_means_centroids(self.model.value.encode(sample), cell_count)
            yield pyarrow.record_batch({"centroid": [centroid.tobytes() for centroid in centroids]})

        sample = texts.where(f"pmod(hash(row), {_TEXTS_PER_CELL // TRAINING_ROWS_PER_LIST}) = 0")
        rows = sample.repartition(1).mapInArrow(k_means, "centroid binary").collect()
        return np.array([np.frombuffer(row["centroid"], np.float32) for row in rows])

    def _probes(self, batch: pyarrow.RecordBatch, centroids: Float32s) -> pyarrow.RecordBatch:
        """Repeat each text that has a vector, once for each of its nearest cells."""
        vectors = self.model.value.encode(batch["text"])
        nonzero = np.flatnonzero(vectors.any(axis=1))
        cells = top_k(vectors[nonzero] @ centroids.T, _PROBES)
        is_home = cells == cells[:, :1]
        probes = batch.take(np.repeat(nonzero, cells.shape[1]))
        probes = probes.append_column("cell", pyarrow.array(cells.ravel()))
        return probes.append_column("is_home", pyarrow.array(is_home.ravel()))

    def _pairs_among(
        self, probes: pyarrow.Table, comparer: Comparer
    ) -> Iterator[tuple[int, int, float, bool]]:
        """The pairs among the texts of one partition in one cell."""
        options = self.options
        texts, rows = probes["text"].to_pylist(), probes["row"].to_numpy()
        is_target = probes["is_home"].to_numpy()
        if self.first_input is not None:
            is_target = is_target & (rows < self.first_input)
        search = NeighbourSearch(
            self.model.value,
            texts,
            options.changed_threshold,
            options.threshold if options.merges_neighbours else None,
            targets=np.flatnonzero(is_target),
            first_query=int(np.searchsorted(rows, self.first_input or 0)),
        )
        policy = MergePolicy(texts, comparer, options)
        for _, pairs in search.batches():
            queries, starts = np.unique(pairs.rows, return_index=True)
            for query, (start, end) in zip(queries, pairwise([*starts, None]), strict=True):
                selected = self._select_neighbours(
                    policy, query, pairs.neighbours[start:end], pairs.cosines[start:end]
                )
                for neighbour, cosine, can_merge in selected:
                    yield rows[query], rows[neighbour], cosine, can_merge

    def _select_neighbours(
        self, policy: MergePolicy, query: int, neighbours: Int64s, cosines: Float32s
    ) -> Iterator[tuple[int, float, bool]]:
        """Yield (neighbour, cosine, can_merge) for the neighbours that may be needed later.

        These are the nearest, and the earliest that can merge, which are likely representatives.
        """
        close_count = int((cosines >= self.options.threshold).sum())  # the closest come first
        for i in range(min(NEAREST_COUNT, len(neighbours))):
            can_merge = i < close_count and policy.allows(query, neighbours[i], rank=0)
            yield neighbours[i], cosines[i], can_merge
        remaining = NEAREST_COUNT
        for rank, i in enumerate(np.argsort(neighbours[:close_count]).tolist()):
            if remaining and i >= NEAREST_COUNT and policy.allows(query, neighbours[i], rank):
                remaining -= 1
                yield neighbours[i], cosines[i], True
