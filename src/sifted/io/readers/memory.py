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
    return hasattr(type(notes), "columns") or hasattr(type(notes), "read_next_batch")


class MemoryTable(ColumnarTable):
    """Only the columns that a job reads are converted, so a frame's others may hold anything."""

    def __init__(self, notes: Any) -> None:
        super().__init__("The table")
        if hasattr(type(notes), "sparkSession"):
            raise SiftedError("This is a Spark DataFrame. Give it to sifted.integrations.spark.")
        for load in ("collect", "read_all"):  # a lazy Polars frame, or a stream of Arrow batches
            notes = getattr(notes, load)() if hasattr(type(notes), load) else notes
        self._notes = range(len(notes)) if is_frame(notes) else notes  # row numbers, or texts
        self._added: dict[int, str] = {}  # the parameter that gave each added column
        columns = _columns_of(notes) if is_frame(notes) else [("text", None)]
        self.columns = [str(name) for name, _ in columns]
        self._cells: list[Any] = [cells for _, cells in columns]
        self._is_frame = is_frame(notes)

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
        import pyarrow

        cells = self._cells[column]
        if isinstance(cells, pyarrow.Array | pyarrow.ChunkedArray):
            return cells.type
        return resolved_type(None, [] if cells is None else values_of(cells[:]))

    def _blocks(self) -> Iterator[Sequence[Any]]:
        """Batches of the texts or, for a frame, of its row numbers."""
        if not self._is_frame:
            return batches(self._notes)
        rows = self._notes
        return (rows[start : start + BATCH_ROWS] for start in rows[::BATCH_ROWS])

    def _check_added(self, rows: int, *, is_end: bool) -> None:
        for column, parameter in self._added.items():
            if len(self._cells[column]) < rows:
                raise SiftedError(f"There are more texts than {parameter}. Give a value for each.")
            if is_end and len(self._cells[column]) > rows:
                raise SiftedError(
                    f"There are more values of {parameter} than texts. Give a value for each."
                )


def _columns_of(frame: Any) -> list[tuple[Any, Any]]:
    """Each name, with cells that can be sliced. The named levels of a pandas index count too."""
    if hasattr(type(frame), "column_names"):
        return list(zip(frame.column_names, frame.columns, strict=True))
    if not hasattr(frame, "iloc"):
        return [(name, frame[name]) for name in frame.columns]
    return [(name, column.iloc) for name, column in frame.items()] + [
        (name, frame.index.get_level_values(level))
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]


def values_of(column: Any) -> list[Any]:
    """Any column, or other iterable, as a list of Python's own values."""
    to_list = getattr(column, "to_pylist", None) or getattr(column, "to_list", None)
    values = to_list() if to_list else list(column)
    return values if set(map(type, values)) <= {str, int} else list(map(plain, values))
