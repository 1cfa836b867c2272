"""An index's texts as tables: for its user, and as the input of cohorts and de-duplication."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sifted.errors import SiftedError
from sifted.io.corpus import IdentifiedTexts
from sifted.io.files.streams import PathLike, progress_label
from sifted.io.index.database import Database, Entry, StoredDocument
from sifted.io.index.state import is_index
from sifted.io.readers.table import InputTable
from sifted.io.rows import distinct_names, inferred_array
from sifted.notes.assertions import ParsedNote
from sifted.notes.lexicon import Rules
from sifted.notes.reader import reader_for
from sifted.runtime.terminal import progress
from sifted.search.entries import document_of, sentence_entries

if TYPE_CHECKING:
    import pyarrow

_TIMEOUT_SECONDS = 30


class DocumentsOfIndex(InputTable):
    """A row for each whole text, with its id and metadata, also where it is stored as sentences.

    Attributes:
        rules: The rules that the index keeps.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder))
        self._folder = folder
        with closing(self._open()) as database, database.reading() as state:
            self.rules: Rules | None = state.rules
            self._fields = database.field_names()
            if database.has_sentences():
                sentence = Entry("", "", "", dict.fromkeys(self._fields))
                self._fields = list(document_of(sentence, "").metadata)
        self.columns = distinct_names(["id", "text", *self._fields])

    def rows(self, activity: str | None = None) -> Iterator[Sequence[Any]]:
        with (
            closing(self._open()) as database,
            database.reading() as state,
            progress(progress_label(activity, self.name), state.slots) as report,
        ):
            for document in database.documents():
                for entry in self._entries_of(document):
                    yield entry.id, entry.text, *map(entry.metadata.get, self._fields)
                report(max(document.entries))

    def _entries_of(self, document: StoredDocument) -> list[Entry]:
        first = next(iter(document.entries.values()))
        return [first if first.document is None else document_of(first, document.text)]

    def _open(self) -> Database:
        return Database(self._folder, _TIMEOUT_SECONDS)


class ReferenceOfIndex(DocumentsOfIndex):
    """The stored texts that a new one may repeat. Stored sentences keep their ids.

    If the new texts are `sentences`, whole texts are split. Otherwise a new text may repeat a
    stored sentence or a whole document.
    """

    def __init__(self, folder: Path, sentences: bool) -> None:
        super().__init__(folder)
        self._sentences = sentences
        self._reader = reader_for(self.rules)

    def inherited_statuses(self) -> Iterator[frozenset[str]]:
        """For each row, the statuses that a sentence gets from the lines above it."""
        with closing(self._open()) as database, database.reading():
            for document in database.documents():
                note = ParsedNote(document.text, self._reader)
                for entry in self._located_entries(document):
                    is_whole = entry.document is None
                    index = note.sentence_at(entry.span[0])
                    yield frozenset() if is_whole else note.inherited_statuses(index)

    def _entries_of(self, document: StoredDocument) -> list[Entry]:
        (whole,) = super()._entries_of(document)
        return [x._replace(metadata=whole.metadata) for x in self._located_entries(document)]

    def _located_entries(self, document: StoredDocument) -> list[Entry]:
        (whole,) = super()._entries_of(document)
        entries = list(document.entries.values())
        if entries[0].document is not None:
            return entries if self._sentences else [*entries, whole]
        if self._sentences:
            spans = (span[:2] for span in self._reader.splitter.split(whole.text))
            return list(sentence_entries(whole, spans))
        return entries


def entries_table(database: Database) -> pyarrow.Table:
    import pyarrow

    entries = [entry for document in database.documents() for entry in document.entries.values()]
    fields = database.field_names()
    columns = [
        pyarrow.array([entry.id for entry in entries], pyarrow.string()),
        pyarrow.array([entry.text for entry in entries], pyarrow.string()),
        *(inferred_array([entry.metadata.get(name) for entry in entries]) for name in fields),
    ]
    return pyarrow.table(columns, names=distinct_names(["id", "text", *fields]))


def are_indexes(paths: Sequence[PathLike]) -> bool:
    """Whether the inputs are indexes. They cannot be read together with other files."""
    indexes = [path for path in paths if is_index(Path(path))]
    if 0 < len(indexes) < len(paths):
        raise SiftedError(
            f"{indexes[0]} is an index, and other inputs are not. Give only indexes or only files."
        )
    return bool(indexes)


def texts_of(tables: Sequence[DocumentsOfIndex], rules: Rules | None) -> IdentifiedTexts:
    """Without `rules`, those of the first index hold."""
    return IdentifiedTexts(
        tables, ["text"], "id", rules=tables[0].rules if rules is None else rules
    )
