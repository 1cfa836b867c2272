"""Python values as Arrow arrays.

PyArrow is slow to import, so a column's type is only described until it is needed.
"""

from __future__ import annotations

import typing
from collections.abc import Callable, Sequence
from datetime import date, datetime
from types import NoneType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from sifted.io.values import cell_text

if TYPE_CHECKING:
    import pyarrow

# A batch of rows, as the values of each column.
Columns: TypeAlias = Sequence[Sequence[Any]]
# An Arrow type's name, such as "int64", or a function that returns the type. With None, the type
# is that of the values.
ColumnType: TypeAlias = "str | Callable[[], pyarrow.DataType] | None"

_TYPE_NAMES = {
    str: "string",
    int: "int64",
    float: "float64",
    bool: "bool",
    date: "date32",
    datetime: "timestamp[us]",
}


def resolved_type(kind: ColumnType, values: Sequence[Any] = ()) -> pyarrow.DataType:
    import pyarrow

    if kind is None:
        inferred = inferred_array(values).type
        return pyarrow.string() if inferred == pyarrow.null() else inferred
    return pyarrow.type_for_alias(kind) if isinstance(kind, str) else kind()


def annotated_type(annotation: Any) -> pyarrow.DataType:
    import pyarrow

    if annotation in _TYPE_NAMES:
        return pyarrow.type_for_alias(_TYPE_NAMES[annotation])
    arguments = typing.get_args(annotation)
    if NoneType in arguments:  # `X | None` is just X, as every Arrow type allows nulls
        return annotated_type(arguments[0])
    if typing.get_origin(annotation) in (tuple, list):
        return pyarrow.list_(annotated_type(arguments[0]))
    fields = typing.get_type_hints(annotation)
    return pyarrow.struct({name: annotated_type(hint) for name, hint in fields.items()})


def inferred_array(values: Sequence[Any]) -> pyarrow.Array:
    """An Arrow array of the values' common type, or of strings if they have none."""
    import pyarrow

    try:
        return pyarrow.array(values)
    except (pyarrow.ArrowException, OverflowError, UnicodeError):
        return arrow_array(values, pyarrow.string())


def arrow_array(values: Sequence[Any], kind: pyarrow.DataType) -> pyarrow.Array:
    """Convert the values to an Arrow array of the given type."""
    import pyarrow

    if isinstance(values, range):
        return pyarrow.array(np.arange(values.start, values.stop)).cast(kind)
    if pyarrow.types.is_string(kind):
        # JSON can hold a lone surrogate and Arrow cannot, so it is escaped.
        values = [
            None if value is None else cell_text(value).encode(errors="backslashreplace")
            for value in values
        ]
    elif pyarrow.types.is_floating(kind):
        values = [None if value is None else float(value) for value in values]
    elif pyarrow.types.is_temporal(kind) and any(isinstance(value, str) for value in values):
        return pyarrow.array(values).cast(kind)
    return pyarrow.array(values, kind)
