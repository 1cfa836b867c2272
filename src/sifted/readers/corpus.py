"""The texts of one or more input files, with their ids and other columns."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sifted.common.tables import ColumnType
from sifted.errors import SiftedError
from sifted.notes.sentences import sentence_id, sentence_spans
from sifted.readers.columns import column_named, id_column, text_column
from sifted.readers.table import InputTable
from sifted.text.inputs import Batched
from sifted.text.packed import PackedTexts

if TYPE_CHECKING:
    import pyarrow


def cells_as_texts(table: InputTable, column: int, cells: Sequence[Any]) -> Sequence[str]:
    """Cells as texts. A missing one is empty, and a number is read as it is written."""
    if isinstance(cells, PackedTexts) or all(type(cell) is str for cell in cells):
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


@dataclass(frozen=True)
class Corpus(Batched):
    """The texts in some columns of some tables. It can be read any number of times."""

    parts: Sequence[tuple[InputTable, Sequence[int]]]
    sentences: bool = False

    def in_batches(self) -> Iterator[Sequence[str]]:
        for table, columns in self.parts:
            for batch in table.batches(columns, "Fitting on"):
                for column, cells in zip(columns, batch, strict=True):
                    texts = cells_as_texts(table, column, cells)
                    if self.sentences:
                        texts = [x[start:end] for x in texts for start, end in sentence_spans(x)]
                    yield texts


@dataclass
class Records:
    """A batch of texts. `places` has each sentence's document, start and end."""

    ids: Sequence[Any]
    texts: Sequence[str]
    others: dict[str, Sequence[Any]] = field(default_factory=dict)
    places: dict[str, list[Any]] = field(default_factory=dict)
    types: dict[str, ColumnType] = field(default_factory=dict)  # of `id` and of the places

    def in_sentences(self) -> Records:
        texts = list(self.texts)
        found = [
            (row, number, *span)
            for row, text in enumerate(texts)
            for number, span in enumerate(sentence_spans(text), 1)
        ]
        rows, numbers, starts, ends = map(list, zip(*found, strict=True) if found else [()] * 4)
        documents = [self.ids[row] for row in rows]
        return Records(
            list(map(sentence_id, documents, numbers)),
            [texts[row][start:end] for row, _, start, end in found],
            {name: [cells[row] for row in rows] for name, cells in self.others.items()},
            {"document": documents, "start": starts, "end": ends},
        )


class IdentifiedTexts:
    """One column of texts from each table, with ids: a column's, or row numbers from 1."""

    def __init__(
        self,
        tables: Sequence[InputTable],
        column: str | None = None,
        ids: str | None = None,
        *,
        sentences: bool = False,
    ) -> None:
        self.tables, self.sentences = tables, sentences
        self._parts = [
            (table, text_column(table, column), id_column(table, ids)) for table in tables
        ]
        without = [table.name for table, _, at in self._parts if at is None]
        self.numbered = bool(without)
        if 0 < len(without) < len(tables):
            raise SiftedError(
                f"{without[0]} has no id column, though another file has, so row numbers could "
                "collide with ids. Add the column, or read the files one at a time."
            )

    @property
    def corpus(self) -> Corpus:
        return Corpus([(table, [column]) for table, column, _ in self._parts], self.sentences)

    def label_types(self) -> dict[str, ColumnType]:
        """The type of `id`, and of the columns that say where a sentence is from."""
        if not self.sentences:
            return {"id": self._document_id_type}
        places: dict[str, ColumnType] = {
            "document": self._document_id_type,
            "start": "int64",
            "end": "int64",
        }
        return {"id": "string", **places}

    def _document_id_type(self) -> pyarrow.DataType:
        """Ids become text if the files disagree on their type."""
        import pyarrow

        types = {
            pyarrow.int64() if column is None else table.arrow_type(column)
            for table, _, column in self._parts
        }
        return types.pop() if len(types) == 1 else pyarrow.string()

    def records(self, other: str | None = None) -> Records:
        """Everything at once. The column `other` comes as text, since files may differ in type."""
        ids, texts, others = list[Any](), list[str](), list[str]()
        places = {name: list[Any]() for name in self.label_types() if name != "id"}
        for batch in self.batches("Reading", [other] if other else []):
            ids += batch.ids
            texts += batch.texts
            others += (
                "" if x is None else str(x).strip() for x in batch.others.get(other or "", ())
            )
            for name, values in batch.places.items():
                places[name] += values
        return Records(ids, texts, {other: others} if other else {}, places, self.label_types())

    def batches(self, doing: str, others: Sequence[str] | None = ()) -> Iterator[Records]:
        """Texts, or their sentences, with the columns named in `others`."""
        whole = self.documents(doing, others)
        return map(Records.in_sentences, whole) if self.sentences else whole

    def documents(self, doing: str, others: Sequence[str] | None = ()) -> Iterator[Records]:
        """Whole texts. With `others=None`, every further column comes along."""
        rows = 0
        for table, column, ids in self._parts:
            own = [column] if ids is None else [column, ids]
            wanted = {name: column_named(table, name) for name in others or ()}
            if others is None:
                wanted = {name: at for at, name in enumerate(table.columns) if at not in own}
            for batch in table.batches([*own, *wanted.values()], doing):
                texts = cells_as_texts(table, column, batch[0])
                numbers = range(rows + 1, rows + 1 + len(texts))
                more = dict(zip(wanted, batch[len(own) :], strict=True))
                yield Records(numbers if ids is None else batch[1], texts, more)
                rows += len(texts)
