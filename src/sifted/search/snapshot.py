"""`Snapshot`: everything that a search needs of one committed state of an index."""

from collections.abc import Callable, Hashable, Iterator
from pathlib import Path

import numpy as np

from sifted.errors import warn
from sifted.io.index.database import Database
from sifted.io.index.state import State
from sifted.notes.assertions import ParsedNote
from sifted.notes.reader import NoteReader, reader_for
from sifted.search.keywords.fields import Fields, fields_of_span
from sifted.search.keywords.store import Keywords
from sifted.search.slots import SlotSet
from sifted.search.vector_store import VectorStore

_MAX_REMEMBERED_FILTERS = 16
# An index of format 1 that has more entries takes over a second to open for keywords.
_MANY_ENTRIES = 10_000


class Snapshot:
    """Make and use it inside a read transaction that sees `state`.

    It reuses what `previous` loaded, where that is still current.

    Attributes:
        live: The slots whose texts have not been deleted.
    """

    def __init__(
        self,
        folder: Path,
        database: Database,
        state: State,
        threads: int | None,
        previous: "Snapshot | None",
    ) -> None:
        self.state = state
        self.database = database
        self.vectors: VectorStore = VectorStore(
            folder, state, threads, previous.vectors if previous else None
        )
        self.vectors.faiss_index  # noqa: B018 (load it now, before a writer can remove its file)
        freed = np.array(database.freed_slots(), np.int64)
        self.live = SlotSet(np.ones(state.slots, bool)).without(freed)
        self._folder = folder
        self._keywords: Keywords | None = None
        self._verified_files: dict[str, str] = previous.verified_files if previous else {}
        self._reader: NoteReader | None = None
        self._filters: dict[Hashable, SlotSet] = {}

    @property
    def reader(self) -> NoteReader:
        if self._reader is None:
            self._reader = reader_for(self.state.rules)
        return self._reader

    @property
    def verified_files(self) -> dict[str, str]:
        return self.state.keyword_files if self._keywords else self._verified_files

    def keywords(self) -> Keywords:
        """Opened on first use, because a search by meaning does without."""
        if self._keywords is None and self.state.keywords:
            self._keywords = Keywords.open(self._folder, self.state, self._verified_files)
        if self._keywords is None:
            if len(self.live) > _MANY_ENTRIES:
                warn(
                    f"The index {self._folder} has format 1, so its texts are read again each time "
                    f"that it is opened. `sifted index -o {self._folder} --upgrade` ends that."
                )
            self._keywords = Keywords.in_memory(stored_fields(self.database, self.reader))
        return self._keywords

    def filtered(self, key: Hashable, find: Callable[[], SlotSet]) -> SlotSet:
        """The slots that pass a filter. They are remembered, as many queries often share one."""
        filters = self._filters
        allowed = filters.get(key)
        if allowed is None:
            allowed = find()
            recent = list(filters.items())[1 - _MAX_REMEMBERED_FILTERS :]
            self._filters = dict([*recent, (key, allowed)])  # other threads may read the old one
        return allowed


def stored_fields(database: Database, reader: NoteReader) -> Iterator[tuple[int, Fields]]:
    """Derive each entry's keyword fields from the database."""
    for document in database.documents():
        note = ParsedNote(document.text, reader)
        for slot, entry in document.entries.items():
            yield slot, fields_of_span(note, *entry.span)
