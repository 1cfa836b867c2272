"""The texts of one or more input files, with their ids and other columns."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any

from sifted.errors import SiftedError, warn
from sifted.io.readers.columns import column_named, id_column, text_columns
from sifted.io.readers.rich import UnreadableDocument, document_text
from sifted.io.readers.signatures import format_of
from sifted.io.readers.table import InputTable
from sifted.io.rows import Columns, ColumnType
from sifted.kernel.batches import Batched
from sifted.kernel.packed import PackedTexts
from sifted.notes.assertions import ParsedNote
from sifted.notes.lexicon import Rules
from sifted.notes.reader import NoteReader, reader_for
from sifted.notes.sentences import section_column, sentence_id

if TYPE_CHECKING:
    import pyarrow

_TEXTS_TESTED_FOR_MARKUP = 100
_MARKUP_HEAD_CHARACTERS = 200


def cells_as_texts(table: InputTable, column: int, cells: Sequence[Any]) -> Sequence[str]:
    """Convert a column's cells to strings. A missing value becomes an empty text."""
    if isinstance(cells, PackedTexts) or all(type(cell) is str for cell in cells):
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


def joined_texts(table: InputTable, columns: Sequence[int], batch: Columns) -> Sequence[str]:
    """One text for each row, with an empty line between its columns, the first of the batch."""
    texts = [cells_as_texts(table, *pair) for pair in zip(columns, batch, strict=False)]
    if len(texts) == 1:
        return texts[0]
    return ["\n\n".join(filter(str.strip, row)) for row in zip(*texts, strict=True)]


def _warn_of_markup(table: InputTable, texts: Sequence[str]) -> None:
    """Records systems often keep a note's RTF or HTML in a column of text."""
    heads = (text[:_MARKUP_HEAD_CHARACTERS] for text in texts[:_TEXTS_TESTED_FOR_MARKUP])
    formats = {format_of(head.encode(errors="replace")) for head in heads}
    for markup in (name for name in ("rtf", "html") if name in formats):
        warn(
            f"{table.name} has texts in {markup.upper()}, whose markup was read as text. "
            "To read their text, select or store the column as bytes."
        )


@dataclass(frozen=True)
class Corpus(Batched):
    """Texts to fit on, which can be read any number of times.

    Attributes:
        parts: Each table, with the indices of its text columns.
        sentences: Whether to split each text into sentences.
        rules: The user's additions to the word lists that split them.
        joined: Whether a row's columns make one text, or each its own.
    """

    parts: Sequence[tuple[InputTable, Sequence[int]]]
    sentences: bool = False
    rules: Rules | None = None
    joined: bool = False

    def iter_batches(self) -> Iterator[Sequence[str]]:
        for table, columns in self.parts:
            for batch in table.batches(columns, "Fitting on"):
                groups: Iterable[Sequence[str]] = (
                    [joined_texts(table, columns, batch)]
                    if self.joined
                    else map(partial(cells_as_texts, table), columns, batch)
                )
                for texts in groups:
                    yield reader_for(self.rules).sentence_texts(texts) if self.sentences else texts


@dataclass
class Records:
    """A batch of texts with their ids and other columns.

    Attributes:
        ids: The id of each text.
        texts: The texts.
        others: Other columns of the input, by name.
        places: For sentences, the columns `document`, `start` and `end`, and the section.
        types: The types of `id` and of the columns in `places`.
    """

    ids: Sequence[Any]
    texts: Sequence[str]
    others: dict[str, Sequence[Any]] = field(default_factory=dict)
    places: dict[str, list[Any]] = field(default_factory=dict)
    types: dict[str, ColumnType] = field(default_factory=dict)

    def in_sentences(self, reader: NoteReader) -> Records:
        """One record for each sentence, which repeats the other columns of its document."""
        rows, ids, sentences, starts, ends, sections = [], [], [], [], [], []
        document_ids = list(self.ids)
        for row, text in enumerate(self.texts):
            for number, (start, end, section) in enumerate(reader.sentences(text), 1):
                rows.append(row)
                ids.append(sentence_id(document_ids[row], number))
                sentences.append(text[start:end])
                starts.append(start)
                ends.append(end)
                sections.append(section)
        return Records(
            ids,
            sentences,
            others={name: [cells[row] for row in rows] for name, cells in self.others.items()},
            places={
                "document": [document_ids[row] for row in rows],
                "start": starts,
                "end": ends,
                section_column(self.others): sections,
            },
        )


class IdentifiedTexts:
    """One text from each row of the tables, with its id. Several text columns are joined.

    The ids come from an id column. If there is none, they are row numbers from 1, counted across
    all the tables, and `numbered` is true.
    """

    def __init__(
        self,
        tables: Sequence[InputTable],
        text_names: Sequence[str] = (),
        id_name: str | None = None,
        *,
        sentences: bool = False,
        rules: Rules | None = None,
    ) -> None:
        self.tables = tables
        self.rules = rules
        self.sentences = sentences
        self._parts = [
            (table, text_columns(table, text_names), id_column(table, id_name)) for table in tables
        ]
        without_ids = [table.name for table, _, id_index in self._parts if id_index is None]
        self.numbered = bool(without_ids)
        if 0 < len(without_ids) < len(tables):
            raise SiftedError(
                f"{without_ids[0]} has no id column, though another file has, so row numbers could "
                "collide with ids. Add the column, or read the files one at a time."
            )

    @property
    def corpus(self) -> Corpus:
        parts = [(table, text_indices) for table, text_indices, _ in self._parts]
        return Corpus(parts, self.sentences, self.rules, joined=True)

    def label_types(self, others: Sequence[str] = ()) -> dict[str, ColumnType]:
        """The types of `id` and of `Records.places`, when the columns `others` are read too."""
        if not self.sentences:
            return {"id": self._document_id_type}
        return {
            "id": "string",
            "document": self._document_id_type,
            "start": "int64",
            "end": "int64",
            section_column(others): "string",
        }

    def _document_id_type(self) -> pyarrow.DataType:
        """The Arrow type of the files' ids, or string if the files disagree."""
        import pyarrow

        types = {
            pyarrow.int64() if id_index is None else table.arrow_type(id_index)
            for table, _, id_index in self._parts
        }
        return types.pop() if len(types) == 1 else pyarrow.string()

    def records(self, other: str | None = None) -> Records:
        """Read all the texts into one batch.

        `other` names one more column to read. It becomes text, as its type may differ by file.
        """
        types = self.label_types([other] if other else [])
        ids: list[Any] = []
        texts: list[str] = []
        other_cells: list[str] = []
        places: dict[str, list[Any]] = {name: [] for name in types if name != "id"}
        for batch in self.batches("Reading", [other] if other else []):
            ids += batch.ids
            texts += batch.texts
            if other:
                cells = batch.others[other]
                other_cells += ("" if cell is None else str(cell).strip() for cell in cells)
            for name, values in batch.places.items():
                places[name] += values
        return Records(ids, texts, {other: other_cells} if other else {}, places, types)

    def inherited_statuses(self) -> Iterator[frozenset[str]]:
        """For each text, the statuses that a sentence gets from the lines above it."""
        reader = reader_for(self.rules)
        for batch in self.documents("Reading"):
            if not self.sentences:
                yield from repeat(frozenset(), len(batch.texts))
                continue
            for note in (ParsedNote(text, reader) for text in batch.texts):
                yield from map(note.inherited_statuses, range(len(note.spans)))

    def batches(self, activity: str, others: Sequence[str] | None = ()) -> Iterator[Records]:
        """The same as `documents`, but split into sentences if `self.sentences` is set."""
        documents = self.documents(activity, others)
        if not self.sentences:
            return documents
        reader = reader_for(self.rules)
        return (batch.in_sentences(reader) for batch in documents)

    def documents(self, activity: str, others: Sequence[str] | None = ()) -> Iterator[Records]:
        """Batches of whole texts, with the columns named in `others`, or all if it is None."""
        next_number = 1
        for table, text_indices, id_index in self._parts:
            first_number = next_number
            main_columns = text_indices if id_index is None else [*text_indices, id_index]
            if others is None:
                other_columns = {
                    name: i for i, name in enumerate(table.columns) if i not in main_columns
                }
            else:
                other_columns = {name: column_named(table, name) for name in others}
            for batch in table.batches([*main_columns, *other_columns.values()], activity):
                texts = joined_texts(table, text_indices, batch)
                if next_number == first_number:
                    _warn_of_markup(table, texts)
                row_numbers = range(next_number, next_number + len(texts))
                ids = row_numbers if id_index is None else batch[len(text_indices)]
                other_cells = dict(zip(other_columns, batch[len(main_columns) :], strict=True))
                yield Records(ids, texts, other_cells)
                next_number += len(texts)
