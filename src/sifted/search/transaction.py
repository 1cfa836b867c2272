"""`Transaction`: one write transaction on an index, which keeps all its files in step."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

from sifted.embedder import Embedder, load
from sifted.errors import SiftedError
from sifted.io.index.database import Database
from sifted.io.index.entries import Entry
from sifted.io.index.state import State, model_folder, remove_stale_files
from sifted.kernel.arrays import Float32s
from sifted.kernel.batches import batches
from sifted.notes.assertions import ParsedNote
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.reader import reader_of
from sifted.runtime.processes import map_texts
from sifted.search.entries import NewDocument
from sifted.search.keywords.fields import fields_of_documents, fields_of_span
from sifted.search.keywords.store import KeywordDraft
from sifted.search.vector_store import VectorStore

# A longer id might not fit in 64 bits, so automatic numbering does not continue from it.
_MAX_NUMERIC_ID_DIGITS = 18


class Transaction:
    """Make one with `changing`.

    Attributes:
        state: What will be committed.
    """

    def __init__(self, folder: Path, database: Database, state: State, lexicon: Lexicon) -> None:
        self.state = replace(state, revision=state.revision + 1, rules=lexicon.rules)
        self._folder = folder
        self._database = database
        self._lexicon = lexicon
        self._first_new_slot = state.slots
        self.keywords = KeywordDraft(folder, state)

    def derive_keywords(self) -> None:
        reader = reader_of(self._lexicon)
        for document in self._database.documents():
            note = ParsedNote(document.text, reader)
            entries = document.entries.items()
            self.keywords.writer.add((slot, fields_of_span(note, *x.span)) for slot, x in entries)

    def add(self, documents: Iterable[NewDocument], vectors: VectorStore, sentences: bool) -> int:
        """Store the documents, and return the number of entries."""
        self._append(vectors, self._store(documents, vectors.model, sentences))
        return self.state.slots - self._first_new_slot

    def remove(self, ids: Iterable[str]) -> list[tuple[str, int]]:
        """Remove texts by their own id or their document's. Return the id and slot of each."""
        removed = self._database.remove(ids)
        self.keywords.writer.remove(slot for _, slot in removed)
        return removed

    def encode_again(self, model: Embedder | None, fit: bool, threads: int | None) -> None:
        """Write a new generation of the model and the vectors."""
        texts = self._database  # unlike a generator, it can be iterated over more than once
        if model is None:
            model = load(model_folder(self._folder, self.state), threads=threads)
            fit = True
        if fit:
            model.fit(texts)
        generation = self.state.generation + 1
        self.state = replace(self.state, generation=generation, slots=0, approximate=None)
        model.save(model_folder(self._folder, self.state))
        vectors = VectorStore(self._folder, self.state, threads)
        self._append(vectors, map(vectors.model.encode, batches(texts)))

    def _append(self, vectors: VectorStore, rows: Iterable[Float32s]) -> None:
        slots = vectors.append(rows)
        extended = VectorStore(self._folder, replace(self.state, slots=slots), None, vectors)
        self.state = extended.update_faiss_file()

    def _store(
        self, documents: Iterable[NewDocument], model: Embedder, sentences: bool
    ) -> Iterator[Float32s]:
        """Write the documents to the database and the keywords, and yield their vectors."""
        read = partial(fields_of_documents, lexicon=self._lexicon, sentences=sentences)
        next_slot = self.state.slots
        for batch, fields in map_texts(read, documents, attrgetter("entry.text"), model.threads):
            whole = [document.entry for document in batch]
            entries = whole
            if sentences:
                entries = [
                    entry
                    for document, own in zip(whole, fields, strict=True)
                    for entry in document.sentences((x.start, x.end) for x in own)
                ]
            self._remove_replaced(batch, entries)
            self._database.insert(entries, next_slot)
            if sentences:
                self._database.insert_whole_texts(
                    x for x, own in zip(whole, fields, strict=True) if own
                )
            self.keywords.writer.add(enumerate((x for own in fields for x in own), next_slot))
            next_slot += len(entries)
            numbered = max([self.state.numbered, *_numeric_ids(whole)])
            self.state = replace(self.state, numbered=numbered)
            yield model.encode([entry.text for entry in entries])

    def _remove_replaced(self, documents: list[NewDocument], entries: list[Entry]) -> None:
        """Remove the stored texts that a batch replaces. An id may occur only once in an `add`."""
        ids = {id for document in documents for id in document.replaces}
        removed = self.remove(ids.union(entry.id for entry in entries))
        counts = Counter(document.entry.id for document in documents)
        repeated_in_batch = [id for id, count in counts.items() if count > 1]
        in_earlier_batch = [id for id, slot in removed if slot >= self._first_new_slot]
        repeated = repeated_in_batch + in_earlier_batch
        if repeated:
            raise SiftedError(
                f"The id {repeated[0]!r} is given twice, so one text would replace the other. "
                "Make the ids distinct, or take them from another column."
            )


@contextmanager
def changing(
    folder: Path, database: Database, rules: Rules | None = None, *, compact: bool = False
) -> Iterator[Transaction]:
    """Yield a transaction, and commit it unless the block raises.

    Args:
        folder: The index's folder.
        database: Its database.
        rules: Rules to replace the index's own.
        compact: Renumber the slots without gaps. The caller must then encode the texts again.
    """
    with database.writing() as state:
        lexicon = Lexicon(state.rules if rules is None else rules)
        remove_stale_files(folder, state)
        if compact:
            database.compact()
        if compact or lexicon.rules != state.rules:
            state = replace(state, keywords=None, keyword_files={})
        change = Transaction(folder, database, state, lexicon)
        try:
            if not state.keywords:
                change.derive_keywords()
            yield change
            database.set_state(change.keywords.finish(change.state))
        except BaseException:
            change.keywords.discard()
            raise
    # If the write lock cannot be had again, the next writer removes the files.
    with suppress(SiftedError), database.writing() as state:
        remove_stale_files(folder, state)


def _numeric_ids(entries: list[Entry]) -> list[int]:
    return [
        int(entry.id)
        for entry in entries
        if entry.id.isdecimal() and len(entry.id) <= _MAX_NUMERIC_ID_DIGITS
    ]
