"""Results that are tables. They convert to Arrow, pandas and Polars, and writers stream them.

PyArrow is slow to import, so column types are named by strings until they are needed.
"""

from __future__ import annotations

import dataclasses
import json
import re
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from types import NoneType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias, TypeVar

import numpy as np

if TYPE_CHECKING:
    import pyarrow

Row = TypeVar("Row")
# A batch of rows, as the values of each column.
Columns: TypeAlias = Sequence[Sequence[Any]]
# An Arrow type's name, such as "int64", or a function that returns the type.
ColumnType: TypeAlias = "str | Callable[[], pyarrow.DataType]"

_NUMBER = re.compile(r"\s*[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?\s*")
_ARROW_TYPE_NAMES = {str: "string", int: "int64", float: "float64", bool: "bool"}


class PlainDecimal(Decimal):
    """A decimal that is written without an exponent: 0.0000000000, and not 0E-10."""

    def __str__(self) -> str:
        return format(self, "f")


class FormattedCell(str):
    """A workbook's cell as text. Written to another workbook, it gets its type and format back."""

    value: object
    number_format: str


class TableStream(NamedTuple):
    """A table that is produced a batch at a time, and can be read once."""

    columns: Sequence[tuple[str, ColumnType]]
    batches: Iterable[Columns]

    @classmethod
    def of_rows(
        cls, columns: Mapping[str, ColumnType], rows: Sequence[Sequence[Any]]
    ) -> TableStream:
        """A stream of a single batch, which holds these rows."""
        batch = [list(values) for values in zip(*rows, strict=True)]
        return cls(list(columns.items()), [batch] if rows else [])

    @property
    def names(self) -> list[str]:
        return distinct_names([name for name, _ in self.columns])

    def schema(self) -> pyarrow.Schema:
        import pyarrow

        types = [
            column_type if isinstance(column_type, str) else column_type()
            for _, column_type in self.columns
        ]
        return pyarrow.schema(zip(self.names, types, strict=True))

    def record_batches(self, schema: pyarrow.Schema) -> Iterator[pyarrow.RecordBatch]:
        import pyarrow

        for batch in self.batches:
            yield pyarrow.record_batch(list(map(arrow_array, batch, schema.types)), schema)


class Tabular:
    """A result that converts to a table. A subclass defines `to_arrow`."""

    def to_arrow(self) -> pyarrow.Table:
        raise NotImplementedError

    def to_pandas(self, **options: Any) -> Any:
        """The result as a pandas DataFrame.

        Args:
            **options: Passed on to the result's `to_arrow`.

        >>> import sifted
        >>> sifted.dedupe(["No fever.", "no fever"]).to_pandas()["keep"].tolist()
        [True, False]
        """
        return self.to_arrow(**options).to_pandas()

    def to_polars(self, **options: Any) -> Any:
        """The result as a Polars DataFrame.

        Args:
            **options: Passed on to the result's `to_arrow`.

        >>> import sifted
        >>> sifted.dedupe(["No fever.", "no fever"]).to_polars()["keep"].to_list()
        [True, False]
        """
        import polars

        return polars.from_arrow(self.to_arrow(**options))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)


class RowList(list[Row], Tabular):
    """A list of rows that is also a table. `row_type` is a dataclass or a TypedDict."""

    row_type: ClassVar[type]

    def to_arrow(self) -> pyarrow.Table:
        """The rows as an Arrow table, with a column for each field.

        >>> import sifted
        >>> terms = sifted.Embedder().learn_terms(glossary={"htn": "hypertension"})
        >>> terms.to_arrow().select(["term", "expansion"]).to_pylist()
        [{'term': 'htn', 'expansion': 'hypertension'}]
        """
        return arrow_table(self.row_type, self)


def arrow_table(row_type: type, rows: Iterable[Any]) -> pyarrow.Table:
    """The rows as a table. The schema comes from `row_type`, so an empty table has columns too."""
    import pyarrow

    records = [vars(row) if dataclasses.is_dataclass(row) else row for row in rows]
    return pyarrow.Table.from_pylist(records, pyarrow.schema(_arrow_type(row_type)))


def _arrow_type(annotation: Any) -> pyarrow.DataType:
    import pyarrow

    if annotation in _ARROW_TYPE_NAMES:
        return pyarrow.type_for_alias(_ARROW_TYPE_NAMES[annotation])
    arguments = typing.get_args(annotation)
    if NoneType in arguments:  # `X | None` is just X, as every Arrow type allows nulls
        return _arrow_type(arguments[0])
    if typing.get_origin(annotation) in (tuple, list):
        return pyarrow.list_(_arrow_type(arguments[0]))
    fields = typing.get_type_hints(annotation)
    return pyarrow.struct({name: _arrow_type(hint) for name, hint in fields.items()})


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


def cell_text(value: object) -> str:
    """A value as text: booleans, lists and dicts as in JSON, and None as an empty string."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (dict, list)):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def is_missing(value: object) -> bool:
    """NaN and NaT differ from themselves, and pandas's NA cannot say whether it does."""
    if value is None or type(value).__name__ == "NAType":
        return True
    return not isinstance(value, np.ndarray) and bool(value != value)


def is_number(cell: object) -> bool:
    """Whether the cell is a number, or text that looks like one."""
    if isinstance(cell, str):
        return _NUMBER.fullmatch(cell) is not None
    return isinstance(cell, int | float)


def distinct_names(names: list[str]) -> list[str]:
    """The column names, with underscores added to each that repeats an earlier one."""
    taken: list[str] = []
    for name in names:
        while name in taken:
            name += "_"
        taken.append(name)
    return taken
