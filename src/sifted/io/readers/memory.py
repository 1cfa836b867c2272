"""Inputs in memory: a list or column of texts, or a pandas, Polars or Arrow table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import islice
from typing import TYPE_CHECKING, Any

from sifted.errors import SiftedError
from sifted.io.arrow import Columns, resolved_type
from sifted.io.readers.table import BATCH_ROWS, ColumnarTable
from sifted.io.values import plain
from sifted.kernel.batches import as_text, batches

if TYPE_CHECKING:
    import pyarrow


def is_frame(notes: object) -> bool:
    return hasattr(type(notes), "columns")


class MemoryTable(ColumnarTable):
    """Only the columns that a job reads are converted, so a frame's others may hold anything."""

    def __init__(self, notes: Any) -> None:
        super().__init__("The table")
        if hasattr(type(notes), "sparkSession"):
            raise SiftedError("This is a Spark DataFrame. Give it to sifted.integrations.spark.")
        self._notes = notes = notes.collect() if hasattr(type(notes), "collect") else notes
        self._added: dict[int, str] = {}  # the parameter that gave each added column
        self._cells: list[Any] = [None]  # each column, in a form that can be sliced
        self.columns = ["text"]
        if is_frame(notes):
            names = notes.column_names if hasattr(type(notes), "column_names") else notes.columns
            is_pandas = hasattr(notes, "iloc")
            self.columns = list(map(str, names))
            self._cells = [
                notes.iloc[:, i].iloc if is_pandas else notes[x] for i, x in enumerate(names)
            ]

    def add(self, name: str, values: Any, parameter: str) -> int:
        """Add a column that was given beside the texts, and return its position."""
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise SiftedError(
                f"{parameter} takes a value for each text. Pass a list or a column or, to name a "
                "column, pass the whole table."
            )
        if isinstance(self._notes, Sized) and isinstance(values, Iterator):  # it may be endless
            values = islice(values, len(self._notes) + 1)
        self._added[len(self.columns)] = parameter
        self._cells.append(values_of(values))
        self.columns.append(name)
        return len(self.columns) - 1

    def batches(self, columns: Sequence[int], activity: str | None = None) -> Iterator[Columns]:
        end = 0
        for block in self._blocks():
            rows = slice(end, end + len(block))
            end = rows.stop
            self._check_added(end, is_end=False)
            yield [
                list(map(as_text, block)) if cells is None else values_of(cells[rows])
                for cells in map(self._cells.__getitem__, columns)
            ]
        self._check_added(end, is_end=True)

    def arrow_type(self, column: int) -> pyarrow.DataType:
        cells = self._cells[column]
        return resolved_type(None, [] if cells is None else values_of(cells[:]))

    def _blocks(self) -> Iterator[Sequence[Any]]:
        """Batches of the texts or, for a frame, of its row numbers."""
        if not is_frame(self._notes):
            return batches(self._notes)
        rows = range(len(self._notes))
        return (rows[start : start + BATCH_ROWS] for start in rows[::BATCH_ROWS])

    def _check_added(self, rows: int, *, is_end: bool) -> None:
        for column, parameter in self._added.items():
            if len(self._cells[column]) < rows:
                raise SiftedError(f"There are more texts than {parameter}. Give a value for each.")
            if is_end and len(self._cells[column]) > rows:
                raise SiftedError(
                    f"There are more values of {parameter} than texts. Give a value for each."
                )


def values_of(column: Any) -> list[Any]:
    """Any column, or other iterable, as a list of Python's own values."""
    to_list = getattr(column, "to_pylist", None) or getattr(column, "to_list", None)
    values = to_list() if to_list else list(column)
    return values if set(map(type, values)) <= {str, int} else list(map(plain, values))
