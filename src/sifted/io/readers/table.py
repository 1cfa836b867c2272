"""The interface of every input file: named columns that can be read in batches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sifted.io.arrow import Columns
from sifted.io.files.streams import Source
from sifted.kernel.packed import PackedTexts

if TYPE_CHECKING:
    import pyarrow

BATCH_ROWS = 16_384
BATCH_CHARACTERS = 8_000_000
_ROWS_PER_SIZE_CHECK = 64
_SAMPLE_ROWS = 100


class InputTable(ABC):
    """A table that can be read any number of times.

    Given an `activity`, such as "Reading", its methods show a progress bar with that label.

    Attributes:
        columns: The names of the columns.
        files: If each row is a whole file, the file of each id.
        withdrawn_ids: The ids of earlier rows that this input withdraws, as a FHIR export may.
    """

    columns: list[str]
    files: Mapping[str, Path] = {}
    withdrawn_ids: frozenset[str] = frozenset()
    column_hint = ""  # the end of an error about a missing column: where else it may be

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def rows(self, activity: str | None = None) -> Iterator[Sequence[Any]]:
        """Every row, with a value for each column."""

    def batches(self, columns: Sequence[int], activity: str | None = None) -> Iterator[Columns]:
        """The columns with these indices, in batches of a limited size."""
        return batch_columns(self.rows(activity), columns)

    def arrow_type(self, column: int) -> pyarrow.DataType:
        import pyarrow

        return pyarrow.string()

    @cached_property
    def sample(self) -> list[Sequence[Any]]:
        """The first rows, from which the columns' roles are guessed."""
        return list(islice(self.rows(), _SAMPLE_ROWS))


class ColumnarTable(InputTable):
    """A table that is stored by columns. A subclass defines `batches`, which give the rows."""

    @abstractmethod
    def batches(self, columns: Sequence[int], activity: str | None = None) -> Iterator[Columns]: ...

    def rows(self, activity: str | None = None) -> Iterator[Sequence[Any]]:
        for batch in self.batches(range(len(self.columns)), activity):
            yield from zip(*batch, strict=True)


class LineTable(InputTable):
    """A plain text file. Each line is a row, even an empty one."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        self.source = source
        self.columns = ["text"]

    def rows(self, activity: str | None = None) -> Iterator[Sequence[Any]]:
        return ((line.rstrip("\r\n"),) for line in self.source.lines(activity))

    def batches(self, columns: Sequence[int], activity: str | None = None) -> Iterator[Columns]:
        for lines in self.source.line_blocks(activity):
            texts = PackedTexts.from_lines(lines.encode(errors="replace"))
            for start in range(0, len(texts), BATCH_ROWS):
                yield [texts[start : start + BATCH_ROWS]] * len(columns)


def batch_columns(rows: Iterator[Sequence[Any]], columns: Sequence[int]) -> Iterator[Columns]:
    """Transpose rows into batches of columns, of about `BATCH_ROWS` or `BATCH_CHARACTERS`."""
    batch: list[list[Any]] = [[] for _ in columns]
    characters = 0
    while chunk := list(islice(rows, _ROWS_PER_SIZE_CHECK)):
        for values, column in zip(batch, columns, strict=True):
            cells = [row[column] for row in chunk]
            characters += _count_characters(cells)
            values += cells
        if len(batch[0]) >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield batch
            batch = [[] for _ in columns]
            characters = 0
    if batch[0]:
        yield batch


def _count_characters(values: Iterable[object]) -> int:
    return sum(len(value) for value in values if isinstance(value, str))
