"""The texts and ids of one or more input files."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from sifted.errors import SiftedError
from sifted.files.table import InputTable

if TYPE_CHECKING:
    import pyarrow


def texts_in(table: InputTable, column: int, cells: list[Any]) -> list[str]:
    """Cells as texts. A missing one is empty, and a number is read as it is written."""
    if all(type(cell) is str for cell in cells):
        return cells
    return [_text(table, column, cell) for cell in cells]


def _text(table: InputTable, column: int, cell: object) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, str | numbers.Number):
        return str(cell)
    raise SiftedError(
        f"{table.name}: the column {table.columns[column]!r} holds a {type(cell).__name__}, "
        "not text. Choose another with --column."
    )


class Corpus:
    """The texts in some columns of some tables. It can be read any number of times."""

    def __init__(self, parts: Sequence[tuple[InputTable, Sequence[int]]]) -> None:
        self.parts = parts

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(
            texts_in(table, column, cells)
            for table, columns in self.parts
            for batch in table.batches(columns, "Fitting on")
            for column, cells in zip(columns, batch, strict=True)
        )


class IdentifiedTexts:
    """One column of texts from each table, with ids: a column's, or row numbers from 1."""

    def __init__(self, parts: Sequence[tuple[InputTable, int, int | None]]) -> None:
        self.parts = parts
        without = [table.name for table, _, ids in parts if ids is None]
        if 0 < len(without) < len(parts):
            raise SiftedError(
                f"{without[0]} has no id column, though another file has, so row numbers could "
                "collide with ids. Add the column, or read the files one at a time."
            )

    @property
    def corpus(self) -> Corpus:
        return Corpus([(table, [column]) for table, column, _ in self.parts])

    def id_type(self) -> pyarrow.DataType:
        """The type that the files' ids share; else text."""
        import pyarrow

        kinds = {pyarrow.int64() if at is None else t.arrow_type(at) for t, _, at in self.parts}
        return kinds.pop() if len(kinds) == 1 else pyarrow.string()

    def batches(self, doing: str) -> Iterator[tuple[Sequence[Any], list[str]]]:
        rows = 0
        for table, column, ids in self.parts:
            for cells, *given in table.batches([column] if ids is None else [column, ids], doing):
                numbered = range(rows + 1, rows + 1 + len(cells))
                yield given[0] if given else numbered, texts_in(table, column, cells)
                rows += len(cells)
