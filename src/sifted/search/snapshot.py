"""`Snapshot`: everything that a search needs of one committed state of an index."""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from sifted.embedder import load
from sifted.embedding.adaptation.senses import mention_reader
from sifted.io.index.database import Database
from sifted.io.index.state import State, model_folder, vocabulary_files
from sifted.notes.mentions import MentionReader
from sifted.notes.reader import NoteReader, reader_for
from sifted.notes.vocabulary.loading import load_vocabulary
from sifted.search.keywords.concepts import IndexedName, indexed_names
from sifted.search.keywords.store import Keywords
from sifted.search.slots import SlotSet
from sifted.search.vector_store import VectorStore

_MAX_REMEMBERED_FILTERS = 16
_MAX_REMEMBERED_CONCEPTS = 256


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
        earlier = previous.vectors if previous else None
        if earlier and earlier.state.generation == state.generation:
            model = earlier.model
        else:
            model = load(model_folder(folder, state), threads=threads)
        self.vectors: VectorStore = VectorStore(folder, state, model, earlier)
        self.vectors.faiss_index  # noqa: B018 (load it now, before a writer can remove its file)
        freed = np.array(database.freed_slots(), np.int64)
        self.live = SlotSet(np.ones(state.slots, bool)).without(freed)
        self.folder = folder
        self._keywords: Keywords | None = None
        self._verified_files: dict[str, str] = previous.verified_files if previous else {}
        self._reader: NoteReader | None = None
        self.names_of = lru_cache(_MAX_REMEMBERED_CONCEPTS)(self._names_of)
        self._filters: dict[Hashable, SlotSet] = {}

    @property
    def reader(self) -> NoteReader:
        if self._reader is None:
            self._reader = reader_for(self.state.rules)
        return self._reader

    @cached_property
    def mentions(self) -> MentionReader:
        vocabulary = load_vocabulary(vocabulary_files(self.folder, self.state))
        return mention_reader(vocabulary, self.reader.lexicon)

    def _names_of(self, concept: int) -> list[IndexedName]:
        return indexed_names(concept, self.mentions.vocabulary, self.keywords())

    @property
    def verified_files(self) -> dict[str, str]:
        return self.state.keyword_files if self._keywords is not None else self._verified_files

    def keywords(self) -> Keywords:
        """Opened on first use, because a search by meaning does without."""
        if self._keywords is None:
            self._keywords = Keywords.open(self.folder, self.state, self._verified_files)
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
