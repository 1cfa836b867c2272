"""The texts in a table's cells."""

import numbers
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from sifted.errors import SiftedError, warn
from sifted.io.arrow import Columns
from sifted.io.readers.rich import UnreadableDocument, document_text
from sifted.io.readers.rich.markup import visible_texts
from sifted.io.readers.table import InputTable
from sifted.kernel.batches import Batched
from sifted.kernel.packed import PackedTexts


class Splitter(Protocol):
    """What splitting texts into sentences needs of the note reader."""

    def sentence_texts(self, texts: Iterable[str]) -> list[str]: ...

    def sentences(self, text: str) -> list[tuple[int, int, str]]:
        """Each sentence's start, end and section."""


def cells_as_texts(table: InputTable, column: int, cells: Sequence[Any]) -> Sequence[str]:
    """Convert a column's cells to strings. A missing value becomes an empty text."""
    if isinstance(cells, PackedTexts) or set(map(type, cells)) <= {str}:
        return cells
    return [_cell_as_text(table, column, cell) for cell in cells]


def _cell_as_text(table: InputTable, column: int, cell: object) -> str:
    if cell is None or cell != cell:  # only NaN differs from itself
        return ""
    if isinstance(cell, bytes):
        try:
            return document_text(cell, f"{table.name}, a cell of {table.columns[column]!r},")
        except UnreadableDocument as error:
            warn(f"{error} Its text is empty.")
            return ""
    if isinstance(cell, str | numbers.Number):
        return str(cell)
    raise SiftedError(
        f"{table.name}: the column {table.columns[column]!r} holds a {type(cell).__name__}, "
        "not text. Choose another with --column."
    )


def shown_texts(table: InputTable, column: int, cells: Sequence[Any]) -> Sequence[str]:
    """The cells as notes: the text that a reader would see of any markup."""
    return visible_texts(cells_as_texts(table, column, cells), table.name)


def joined_texts(table: InputTable, columns: Sequence[int], batch: Columns) -> Sequence[str]:
    """One text for each row, with an empty line between its columns, the first of the batch."""
    texts = list(map(partial(shown_texts, table), columns, batch))
    if len(texts) == 1:
        return texts[0]
    return ["\n\n".join(filter(str.strip, row)) for row in zip(*texts, strict=True)]


@dataclass(frozen=True)
class ColumnTexts(Batched):
    """Texts to fit on. `parts` has each table with its text columns, and each cell is a text."""

    parts: Sequence[tuple[InputTable, Sequence[int]]]
    splitter: Splitter | None = None

    def iter_batches(self) -> Iterator[Sequence[str]]:
        for table, columns in self.parts:
            for batch in table.batches(columns, "Fitting on"):
                for texts in map(partial(shown_texts, table), columns, batch):
                    yield self.splitter.sentence_texts(texts) if self.splitter else texts
