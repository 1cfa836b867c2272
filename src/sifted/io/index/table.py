"""An index as the input of a job."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sifted.io.arrow import resolved_type
from sifted.io.files.streams import progress_label
from sifted.io.index.database import Database, StoredDocument
from sifted.io.index.entries import Entry
from sifted.io.index.state import vocabulary_files
from sifted.io.readers.table import InputTable
from sifted.io.values import distinct_names
from sifted.runtime.terminal import progress

if TYPE_CHECKING:
    import pyarrow

_TIMEOUT_SECONDS = 30


class IndexTable(InputTable):
    """A row for each whole text, with its id and metadata, also where it is stored as sentences.

    Attributes:
        rules, vocabulary: Those that the index keeps.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder))
        self._folder = folder
        self._types: list[pyarrow.DataType] = []
        with closing(Database(folder, _TIMEOUT_SECONDS)) as database, database.reading() as state:
            self.rules, self.vocabulary = state.rules, vocabulary_files(folder, state)
            self._fields = database.field_names()
            if database.has_sentences():
                sentence = Entry("", "", "", dict.fromkeys(self._fields))
                self._fields = list(sentence.whole("").metadata)
        self.columns = distinct_names(["id", "text", *self._fields])

    def documents(self, activity: str | None = None) -> Iterator[StoredDocument]:
        with (
            closing(Database(self._folder, _TIMEOUT_SECONDS)) as database,
            database.reading() as state,
            progress(progress_label(activity, self.name), state.slots) as report,
        ):
            for document in database.documents():
                yield document
                report(max(document.entries))

    def rows(self, activity: str | None = None) -> Iterator[Sequence[Any]]:
        return (self.row_of(document.whole) for document in self.documents(activity))

    def row_of(self, entry: Entry) -> Sequence[Any]:
        return entry.given_id, entry.text, *map(entry.metadata.get, self._fields)

    def arrow_type(self, column: int) -> pyarrow.DataType:
        if not self._types:  # one pass finds a value of each type and size in each column
            examples: list[dict[object, Any]] = [{} for _ in self.columns]
            for row in self.rows():
                for own, value in zip(examples, row, strict=True):
                    own[type(value), type(value) is int and value.bit_length()] = value
            self._types = [resolved_type(None, list(own.values())) for own in examples]
        return self._types[column]
