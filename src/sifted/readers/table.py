"""What every input file is to a command: named columns that can be read in batches."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from sifted.common.tables import Columns
from sifted.files.streams import Source
from sifted.text.packed import PackedTexts

if TYPE_CHECKING:
    import pyarrow

BATCH_ROWS = 16_384
BATCH_CHARACTERS = 8_000_000


class InputTable(ABC):
    columns: list[str]

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def rows(self, doing: str | None = None) -> Iterator[Sequence[Any]]:
        """Every row, with a value for each column."""

    def batches(self, columns: Sequence[int], doing: str | None = None) -> Iterator[Columns]:
        """The columns at these positions, a bounded amount at a time."""
        return in_batches(self.rows(doing), columns)

    def arrow_type(self, column: int) -> pyarrow.DataType:
        import pyarrow

        return pyarrow.string()

    @cached_property
    def sample(self) -> list[Sequence[Any]]:
        return list(islice(self.rows(), 100))


class Lines(InputTable):
    """Plain text: each line is a row, empty or not."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        self.source = source
        self.columns = ["text"]

    def rows(self, doing: str | None = None) -> Iterator[Sequence[Any]]:
        return ((line.rstrip("\r\n"),) for line in self.source.lines(doing))

    def batches(self, columns: Sequence[int], doing: str | None = None) -> Iterator[Columns]:
        for lines in self.source.whole_lines(doing):
            texts = PackedTexts.of_lines(lines.encode(errors="replace"))
            for start in range(0, len(texts), BATCH_ROWS):
                yield [texts[start : start + BATCH_ROWS]] * len(columns)


def in_batches(rows: Iterator[Sequence[Any]], columns: Sequence[int]) -> Iterator[Columns]:
    batch = [list[Any]() for _ in columns]
    characters = 0
    while more := list(islice(rows, 64)):
        for values, column in zip(batch, columns, strict=True):
            added = [row[column] for row in more]
            characters += _characters(added)
            values += added
        if len(batch[0]) >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [[] for _ in columns], 0
    if batch[0]:
        yield batch


def _characters(values: Iterable[object]) -> int:
    return sum(len(value) for value in values if isinstance(value, str))
