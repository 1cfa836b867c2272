"""What the jobs share: the way of a model to the executors, and of a column into a job."""

from weakref import WeakKeyDictionary

from pyspark import Broadcast
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import NullType, StringType

from sifted.embedder import Embedder, embedder_of, state_of
from sifted.errors import SiftedError, suggest_choices

# For each model, the parts that its broadcast was made from, and that broadcast.
_SENT: WeakKeyDictionary[Embedder, tuple[list[object], "Broadcast[Embedder]"]] = WeakKeyDictionary()


def broadcast_model(frame: DataFrame, model: Embedder) -> "Broadcast[Embedder]":
    """An executor fetches it once, however many tasks and calls use it."""
    context = frame.sparkSession.sparkContext
    state = state_of(model)
    parts: list[object] = [context, state, state.existing_fit]
    if model not in _SENT or any(a is not b for a, b in zip(_SENT[model][0], parts, strict=True)):
        threads = int(context.getConf().get("spark.task.cpus", "1") or 1)
        _SENT[model] = parts, context.broadcast(embedder_of(state.with_threads(threads)))
    return _SENT[model][1]


def broadcast_fitted(frame: DataFrame, model: Embedder) -> "Broadcast[Embedder]":
    """Settle the fit on the driver, so that an unfitted model fails here and not in a task."""
    state_of(model).fit  # noqa: B018
    return broadcast_model(frame, model)


def column_of(frame: DataFrame, name: str) -> Column:
    if name not in frame.columns:
        raise SiftedError(
            f"The DataFrame has no column {name!r}. {suggest_choices(name, frame.columns)}"
        )
    return frame[f"`{name.replace('`', '``')}`"]


def texts_of(frame: DataFrame, name: str) -> Column:
    """A missing text is an empty one."""
    column = column_of(frame, name)
    if not isinstance(kind := frame.schema[name].dataType, StringType | NullType):
        raise SiftedError(f"The column {name!r} holds {kind.simpleString()}. Cast it to string.")
    return sql.coalesce(column, sql.lit(""))


def check_free(frame: DataFrame, *names: str) -> None:
    for name in set(map(str.lower, names)) & set(map(str.lower, frame.columns)):
        raise SiftedError(f"The DataFrame has a column {name!r} already. Rename or drop it.")
