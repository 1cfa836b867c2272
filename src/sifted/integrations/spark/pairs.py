"""Find pairs of close texts across a cluster.

k-means divides the vectors into cells. A text's home cell is its nearest. Each text is sent to
its few nearest cells, and compared exactly with the earlier texts whose home is there. Only texts
are shuffled: encoding one again costs less than moving its vector.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow
from pyspark import Broadcast
from pyspark.sql import DataFrame

from sifted.common.approximate import TRAINING_ROWS_PER_LIST, k_means_centroids, use_threads
from sifted.common.arrays import Float32s, Int64s, top_k
from sifted.comparison.difference import Comparer
from sifted.comparison.rules import MergeRules
from sifted.duplicates.grouping import MergePolicy
from sifted.duplicates.neighbours import MAX_COSINES_IN_MEMORY, MAX_NEIGHBOURS, NEAREST_COUNT
from sifted.duplicates.options import MergeOptions
from sifted.embedder import Embedder

_TEXTS_PER_CELL = 2000
_MAX_CELLS = 16_384
_PROBES = 16  # cells that each text is sent to
_TASKS_PER_CORE = 4
_MAX_CELLS_PER_TASK = 4  # on average
_MIN_COUNTED_TARGETS = 1000  # bounds the batch of queries in a cell that is home to few texts

_PROBE_SCHEMA = "row long, partition_key long, text string, cell long, is_home boolean"
_PAIR_SCHEMA = "row long, neighbour long, cosine float, can_merge boolean"
_PAIR_DTYPE = [("row", "i8"), ("neighbour", "i8"), ("cosine", "f4"), ("can_merge", "?")]


@dataclass(frozen=True)
class PairSearch:
    model: "Broadcast[Embedder]"
    rules: MergeRules
    options: MergeOptions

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
            return self._pairs_in_cell(probes.sort_by("row"))

        # Spark would partition by size in bytes, and give all of a small input's cells to one task.
        cell_count = len(centroids.value)
        tasks = min(cell_count, _TASKS_PER_CORE * context.defaultParallelism)
        tasks = max(tasks, cell_count // _MAX_CELLS_PER_TASK)
        probes = texts.mapInArrow(send_to_cells, _PROBE_SCHEMA).repartition(tasks, "cell")
        return probes.groupBy("cell").applyInArrow(search_cell, _PAIR_SCHEMA)

    def _centroids(self, texts: DataFrame, count: int) -> Float32s:
        """Run k-means on a sample, in one task. A small input gets a single cell."""
        cell_count = min(count // _TEXTS_PER_CELL, _MAX_CELLS)
        if cell_count <= _PROBES:
            return np.zeros((1, self.model.value.dimensions), np.float32)

        def k_means(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
            use_threads(self.model.value.threads)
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

    def _pairs_in_cell(self, probes: pyarrow.Table) -> pyarrow.Table:
        texts = probes["text"].to_pylist()
        rows = probes["row"].to_numpy()
        policy = MergePolicy(texts, Comparer(self.rules), self.options)
        pairs = []
        for query, neighbours, cosines in self._neighbours_in_cell(probes, texts):
            selected = self._select_neighbours(policy, query, neighbours, cosines)
            for neighbour, cosine, can_merge in selected:
                pairs.append((rows[query], rows[neighbour], min(cosine, 1), can_merge))
        table = np.array(pairs, _PAIR_DTYPE)
        return pyarrow.table({name: table[name].copy() for name, _ in _PAIR_DTYPE})

    def _neighbours_in_cell(
        self, probes: pyarrow.Table, texts: list[str]
    ) -> Iterator[tuple[int, Int64s, Float32s]]:
        """Yield a text's index, those of its close earlier texts, and their cosines."""
        encode = self.model.value.encode
        partition_keys = probes["partition_key"].to_numpy()
        targets = np.flatnonzero(probes["is_home"].to_numpy())
        target_vectors = encode([texts[i] for i in targets])
        batch_size = 1 + MAX_COSINES_IN_MEMORY // max(len(targets), _MIN_COUNTED_TARGETS)
        for start in range(0, len(texts), batch_size):
            stop = start + batch_size
            batch_targets = targets[targets < stop]
            batch_cosines = encode(texts[start:stop]) @ target_vectors[: len(batch_targets)].T
            has_neighbour = (batch_cosines >= self.options.changed_threshold).any(axis=1)
            for query in (start + np.flatnonzero(has_neighbour)).tolist():
                cosines = batch_cosines[query - start]
                close = np.flatnonzero(cosines >= self.options.changed_threshold)
                neighbours = batch_targets[close]
                same_partition = partition_keys[neighbours] == partition_keys[query]
                eligible = (neighbours < query) & same_partition
                yield query, neighbours[eligible], cosines[close[eligible]]

    def _select_neighbours(
        self, policy: MergePolicy, query: int, neighbours: Int64s, cosines: Float32s
    ) -> Iterator[tuple[int, float, bool]]:
        """Yield (neighbour, cosine, can_merge) for the neighbours that may be needed later.

        These are the nearest, and the earliest that can merge, which are likely representatives.
        """
        nearest = np.argsort(-cosines, kind="stable")[:NEAREST_COUNT].tolist()
        reaches_threshold = cosines >= self.options.threshold
        for i in nearest:
            can_merge = bool(reaches_threshold[i]) and policy.allows(query, neighbours[i], rank=0)
            yield neighbours[i], cosines[i], can_merge
        remaining = NEAREST_COUNT
        for rank, i in enumerate(np.flatnonzero(reaches_threshold)[:MAX_NEIGHBOURS].tolist()):
            if remaining and i not in nearest and policy.allows(query, neighbours[i], rank):
                remaining -= 1
                yield neighbours[i], cosines[i], True
