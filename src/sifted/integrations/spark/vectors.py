"""Fitting by adding each partition's statistics, and embedding through Arrow batches."""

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
from sifted.integrations.spark.workers import (
    broadcast_fitted,
    broadcast_model,
    check_free,
    texts_of,
)
from sifted.linear.correction import Correction
from sifted.linear.statistics import Statistics
from sifted.model.fitting import LocalPasses, fit_passes
from sifted.text.inputs import batches


def fit(frame: DataFrame, column: str = "text", *, model: Embedder | None = None) -> Embedder:
    """`model.fit` on the column, in one pass or two. By default the model is `Embedder()`."""
    model = model or Embedder()
    texts = frame.select(texts_of(frame, column))
    state = state_of(model)
    passes = _Passes(texts, model, broadcast_model(frame, model))
    set_state(model, state.with_fit(fit_passes(state.setup, passes, None)))
    return model


def embed(
    frame: DataFrame, model: Embedder, column: str = "text", *, output: str = "embedding"
) -> DataFrame:
    """The rows with one more column, an array of floats."""
    check_free(frame, output)
    shared, width = broadcast_fitted(frame, model), model.dimensions

    def vectors(texts: pyarrow.Array) -> pyarrow.Array:
        flat = shared.value.encode(texts).reshape(-1)
        return pyarrow.ListArray.from_arrays(range(0, len(flat) + 1, width), flat)

    function = arrow_udf(vectors, "array<float>", PythonEvalType.SQL_SCALAR_ARROW_UDF)
    return frame.withColumn(output, function(texts_of(frame, column)))


@dataclass(frozen=True)
class _Passes:
    """Statistics are task results and not accumulators, so a retried task counts once."""

    texts: DataFrame
    model: Embedder
    shared: "Broadcast[Embedder]"

    def counts(self) -> Statistics:
        return self._summed(LocalPasses.counts)

    def moment(self, weighted: Correction) -> Statistics:
        return self._summed(lambda passes: passes.moment(weighted))

    def _summed(self, measure: Callable[[LocalPasses], Statistics]) -> Statistics:
        shared = self.shared

        def measured(model: Embedder, parts: Iterable[pyarrow.RecordBatch]) -> Statistics:
            texts = (batch for part in parts for batch in batches(part[0]))
            state = state_of(model)
            return measure(LocalPasses(state.setup, state.kernel, lambda: texts, state.threads))

        def task(parts: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
            yield pyarrow.record_batch({"sums": [pickle.dumps(measured(shared.value, parts))]})

        sums = self.texts.mapInArrow(task, "sums binary").rdd.map(lambda row: pickle.loads(row[0]))
        total: Statistics = sums.treeAggregate(measured(self.model, []), operator.add, operator.add)
        return total
