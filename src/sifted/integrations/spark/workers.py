"""Broadcast the model to the executors, and check the columns that a job reads and adds."""

from weakref import WeakKeyDictionary

from pyspark import Broadcast
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import FractionalType, NullType, StringType

from sifted.embedder import Embedder, embedder_of, state_of
from sifted.errors import SiftedError, suggest_choices
from sifted.io.values import MISSING_TEXTS, WHOLE_NUMBER

# Each model's latest broadcast, with the objects that it was made from.
_BROADCASTS: WeakKeyDictionary[Embedder, tuple[list[object], "Broadcast[Embedder]"]] = (
    WeakKeyDictionary()
)


def broadcast_model(frame: DataFrame, model: Embedder) -> "Broadcast[Embedder]":
    """Reuse the broadcast until the model changes, so that each executor fetches it once."""
    context = frame.sparkSession.sparkContext
    state = state_of(model)
    sources: list[object] = [context, state, state.existing_fit]
    if model in _BROADCASTS:
        earlier_sources, broadcast = _BROADCASTS[model]
        if all(old is new for old, new in zip(earlier_sources, sources, strict=True)):
            return broadcast
    threads = int(context.getConf().get("spark.task.cpus", "1") or 1)
    broadcast = context.broadcast(embedder_of(state.with_threads(threads)))
    _BROADCASTS[model] = sources, broadcast
    return broadcast


def broadcast_fitted(frame: DataFrame, model: Embedder) -> "Broadcast[Embedder]":
    """Read the fit on the driver first, so that an unfitted model fails here and not in a task."""
    state_of(model).fit  # noqa: B018
    return broadcast_model(frame, model)


def column_of(frame: DataFrame, name: str) -> Column:
    if ".connect." in type(frame).__module__:  # every job asks for a column first
        raise SiftedError(
            "Spark Connect has no broadcasts, which sifted needs. Use a classic Spark session."
        )
    if name not in frame.columns:
        raise SiftedError(
            f"The DataFrame has no column {name!r}. {suggest_choices(name, frame.columns)}"
        )
    return frame[f"`{name.replace('`', '``')}`"]


def text_column(frame: DataFrame, name: str) -> Column:
    """The named string column, with an empty text for each null."""
    column = column_of(frame, name)
    data_type = frame.schema[name].dataType
    if not isinstance(data_type, StringType | NullType):
        raise SiftedError(
            f"The column {name!r} holds {data_type.simpleString()}. Cast it to string."
        )
    return sql.coalesce(column, sql.lit(""))


def group_key(frame: DataFrame, names: list[str]) -> Column:
    """Text that is equal for one patient's rows, or null: the rule of `patient_of`, in SQL."""
    parts = []
    for name in names:
        column = column_of(frame, name)
        if isinstance(frame.schema[name].dataType, FractionalType):  # not 1.0E7, nor 8.000
            column = column.try_cast("decimal(38, 6)")
        text = sql.regexp_replace(column.cast("string"), r"(?U)^\s+|\s+$", "")
        whole = sql.regexp_replace(text, WHOLE_NUMBER.pattern, "$1")
        parts += [sql.when(~text.isin(*MISSING_TEXTS), whole), sql.lit("\0")]
    return sql.concat(*parts)


def check_new_columns(frame: DataFrame, *names: str) -> None:
    """Raise if the frame already has one of these columns. Spark ignores case."""
    existing = {column.lower() for column in frame.columns}
    for name in map(str.lower, names):
        if name in existing:
            raise SiftedError(f"The DataFrame has a column {name!r} already. Rename or drop it.")
