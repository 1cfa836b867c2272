"""Fit a model by summing each partition's statistics, and embed texts in Arrow batches."""

import operator
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pyarrow
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql.pandas.functions import arrow_udf
from pyspark.util import PythonEvalType

from sifted.embedder import Embedder, set_state, state_of
from sifted.embedding.linear.correction import Correction
from sifted.embedding.linear.statistics import Statistics
from sifted.embedding.model.fitting import LocalPasses, fit_passes
from sifted.integrations.spark.workers import (
    broadcast_fitted,
    broadcast_model,
    check_new_columns,
    text_column,
)
from sifted.kernel.batches import batches


def fit(frame: DataFrame, column: str = "text", *, model: Embedder | None = None) -> Embedder:
    """Fit a model on a column of texts, as `Embedder.fit` does, in one pass or two.

    Args:
        frame: The rows that hold the corpus.
        column: The name of the text column. A null counts as an empty text.
        model: The model to fit in place and return. By default, a new `Embedder()`.

    >>> import sifted.integrations.spark
    >>> notes = spark.createDataFrame([("No fever.",), ("Mild cough.",)], "text string")
    >>> model = sifted.integrations.spark.fit(notes)
    >>> model.encode(["Dry cough."]).shape
    (1, 256)
    """
    model = model or Embedder()
    texts = frame.select(text_column(frame, column))
    state = state_of(model)
    passes = _SparkPasses(texts, model, broadcast_model(frame, model))
    set_state(model, state.with_fit(fit_passes(state.setup, passes, None)))
    return model


def embed(
    frame: DataFrame, model: Embedder, column: str = "text", *, output: str = "embedding"
) -> DataFrame:
    """Add a column with each text's vector, an array of `model.dimensions` floats.

    Args:
        frame: The rows to embed.
        model: The model that encodes the texts. It is broadcast to the executors once.
        column: The name of the text column. A null counts as an empty text.
        output: The name of the new column.

    >>> import sifted.integrations.spark
    >>> notes = spark.createDataFrame([("No fever.",), ("Mild cough.",)], "text string")
    >>> embedded = sifted.integrations.spark.embed(notes, sifted.Embedder())
    >>> len(embedded.first().embedding)
    256
    """
    check_new_columns(frame, output)
    broadcast = broadcast_fitted(frame, model)
    dimensions = model.dimensions

    def vectors(texts: pyarrow.Array) -> pyarrow.Array:
        values = broadcast.value.encode(texts).reshape(-1)
        offsets = range(0, len(values) + 1, dimensions)
        return pyarrow.ListArray.from_arrays(offsets, values)

    udf = arrow_udf(vectors, "array<float>", PythonEvalType.SQL_SCALAR_ARROW_UDF)
    return frame.withColumn(output, udf(text_column(frame, column)))


@dataclass(frozen=True)
class _SparkPasses:
    """Runs each pass of fitting on every partition, and sums the statistics.

    They are task results and not accumulators, so a retried task counts once.
    """

    texts: DataFrame
    model: Embedder
    broadcast: "Broadcast[Embedder]"

    def counts(self) -> Statistics:
        return self._sum_over_partitions(LocalPasses.counts)

    def moment(self, weighted: Correction) -> Statistics:
        return self._sum_over_partitions(lambda passes: passes.moment(weighted))

    def _sum_over_partitions(self, run_pass: Callable[[LocalPasses], Statistics]) -> Statistics:
        broadcast = self.broadcast  # the task must not capture `self`, which holds a DataFrame

        def statistics_of(model: Embedder, partition: Iterable[pyarrow.RecordBatch]) -> Statistics:
            texts = (batch for records in partition for batch in batches(records[0]))
            state = state_of(model)
            return run_pass(LocalPasses(state.setup, state.kernel, lambda: texts, state.threads))

        def task(partition: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
            statistics = statistics_of(broadcast.value, partition)
            yield pyarrow.record_batch({"statistics": [pickle.dumps(statistics)]})

        pickled = self.texts.mapInArrow(task, "statistics binary")
        per_partition = pickled.rdd.map(lambda row: pickle.loads(row[0]))
        zero = statistics_of(self.model, [])
        total: Statistics = per_partition.treeAggregate(zero, operator.add, operator.add)
        return total
