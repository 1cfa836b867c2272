"""`Transaction`: one write transaction on an index, which keeps all its files in step."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from sifted.embedder import Embedder, load
from sifted.errors import SiftedError, warn
from sifted.io.files.atomic import publish, temporary_sibling
from sifted.io.files.digests import content_hash
from sifted.io.files.privacy import private_as, restrict
from sifted.io.index.database import Database, StoredDocument
from sifted.io.index.entries import Entry
from sifted.io.index.state import (
    DATABASE_FILE,
    DEFAULT_VOCABULARY,
    State,
    model_folder,
    remove_stale_files,
)
from sifted.io.values import quoted
from sifted.kernel import available_threads
from sifted.kernel.arrays import Float32s
from sifted.kernel.batches import batches
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.vocabulary.loading import Vocabularies, load_vocabulary
from sifted.notes.vocabulary.tables import write_table
from sifted.runtime.processes import map_texts
from sifted.search.entries import NewDocument
from sifted.search.forgetting import without_words, words_held
from sifted.search.keywords.fields import fields_of_documents, fields_of_spans
from sifted.search.keywords.store import KeywordDraft
from sifted.search.vector_store import VectorStore, clear_rows

# A longer id might not fit in 64 bits, so automatic numbering does not continue from it.
_MAX_NUMERIC_ID_DIGITS = 18


class Transaction:
    """Make one with `changing`.

    Attributes:
        state: What will be committed.
        has_deleted: Whether a text has gone, so that its traces must be erased.
    """

    def __init__(
        self, folder: Path, database: Database, state: State, lexicon: Lexicon, threads: int | None
    ) -> None:
        self.state = replace(state, revision=state.revision + 1, rules=lexicon.rules)
        self.has_deleted = False
        self._folder = folder
        self._database = database
        self._lexicon = lexicon
        self._threads = threads
        self._first_new_slot = state.slots
        self.keywords = KeywordDraft(folder, state)

    @cached_property
    def model(self) -> Embedder:
        return load(model_folder(self._folder, self.state), threads=self._threads)

    def keep_vocabulary(self, given: Vocabularies) -> None:
        """Copy a user's concepts into the index, so that it needs no file outside its folder."""
        if given is None:
            return
        vocabulary, names = load_vocabulary(given), []
        for number, source in enumerate(vocabulary.sources):
            names.append(DEFAULT_VOCABULARY)
            if source:
                with temporary_sibling(self._folder / "vocabulary") as draft:
                    write_table(vocabulary.concepts(number), draft)
                    names[-1] = f"vocabulary-{content_hash(draft)}.jsonl.gz"
                    publish(draft, self._folder / names[-1])
        with private_as(filter(None, vocabulary.sources)):  # it may be licensed
            restrict(self._folder)
        self.state = replace(self.state, vocabulary=names)

    def derive_keywords(self, slots: Sequence[int]) -> None:
        """Read the stored texts in these slots, which are in ascending order."""
        wanted = slots if isinstance(slots, range) else set(slots)
        documents = (
            StoredDocument(text, {slot: x for slot, x in entries.items() if slot in wanted})
            for text, entries in (self._database.documents(slots[0], slots[-1]) if slots else ())
        )
        for batch, fields in map_texts(
            partial(fields_of_spans, lexicon=self._lexicon),
            (document for document in documents if document.entries),
            lambda document: (document.text, [x.span for x in document.entries.values()]),
            self._threads or available_threads(),
            lambda text_and_spans: len(text_and_spans[0]),
        ):
            for document, own in zip(batch, fields, strict=True):
                self.keywords.writer.add(zip(document.entries, own, strict=True))

    def add(self, documents: Iterable[NewDocument], sentences: bool) -> int:
        """Store the documents, and return the number of entries."""
        self._append(self._store(documents, sentences))
        return self.state.slots - self._first_new_slot

    def remove(self, ids: Iterable[str], added: Sequence[Entry] = ()) -> dict[int, Entry]:
        """Remove texts by their own id or their document's, and return them by slot.

        What is being `added` again need not be erased.
        """
        removed = self._database.remove(ids)
        self.keywords.writer.remove(removed)
        texts, metadata = {x.text for x in added}, {x.id: x.metadata for x in added}
        if any(metadata.get(x.id) != x.metadata for x in removed.values()):
            self.state = replace(self.state, has_traces=True)
        if gone := [x.text for x in removed.values() if x.text not in texts]:
            self.has_deleted = True
            words = words_held(self.model, gone).union(self.state.deleted_words)
            self.state = replace(self.state, deleted_words=sorted(words))
        return removed

    def finish(self) -> State:
        """Write the remaining files, without the deleted texts, and return the state to commit."""
        erased = None
        if self.has_deleted:
            self.derive_keywords(self.keywords.drop_stale_segments())
            erased = np.array(self._database.freed_slots(), np.int64)
        return self.keywords.finish(self._vectors().update_faiss_file(erased))

    def encode_again(self, model: Embedder | None, fit: bool) -> None:
        """Write a new generation of the model and the vectors."""
        texts = self._database  # unlike a generator, it can be iterated over more than once
        fit = fit or model is None
        model = without_words(model or self.model, set(self.state.deleted_words), texts)
        if fit:
            model.fit(texts)
        generation = self.state.generation + 1
        self.state = replace(
            self.state, generation=generation, slots=0, approximate=None, deleted_words=[]
        )
        model.save(model_folder(self._folder, self.state))
        self.model = load(model_folder(self._folder, self.state), threads=self._threads)
        self._append(map(self.model.encode, batches(texts)))

    def _vectors(self) -> VectorStore:
        return VectorStore(self._folder, self.state, self.model)

    def _append(self, rows: Iterable[Float32s]) -> None:
        slots = self._vectors().append(rows)
        self.state = replace(self.state, slots=slots)

    def _store(self, documents: Iterable[NewDocument], sentences: bool) -> Iterator[Float32s]:
        """Write the documents to the database and the keywords, and yield their vectors."""
        read = partial(fields_of_documents, lexicon=self._lexicon, sentences=sentences)
        next_slot = self.state.slots
        for batch, fields in map_texts(
            read, documents, attrgetter("entry.text"), self.model.threads
        ):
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
            yield self.model.encode([entry.text for entry in entries])

    def _remove_replaced(self, documents: list[NewDocument], entries: list[Entry]) -> None:
        """Remove the stored texts that a batch replaces. An id may occur only once in an `add`."""
        ids = {id for document in documents for id in document.replaces}
        removed = self.remove(ids.union(entry.id for entry in entries), entries)
        counts = Counter(document.entry.id for document in documents)
        repeated_in_batch = [id for id, count in counts.items() if count > 1]
        in_earlier_batch = [x.id for slot, x in removed.items() if slot >= self._first_new_slot]
        repeated = repeated_in_batch + in_earlier_batch
        if repeated:
            raise SiftedError(
                f"The id {quoted(repeated[0])} is given twice, so one text would replace the "
                "other. Make the ids distinct, or take them from another column."
            )


@contextmanager
def changing(
    folder: Path,
    database: Database,
    threads: int | None,
    rules: Rules | None = None,
    *,
    compact: bool = False,
) -> Iterator[Transaction]:
    """Yield a transaction, and commit it unless the block raises.

    Args:
        folder: The index's folder.
        database: Its database.
        threads: How many threads and workers to use.
        rules: Rules to replace the index's own.
        compact: Renumber the slots without gaps. The caller must then encode the texts again.
    """
    with database.writing() as state:
        lexicon = Lexicon(state.rules if rules is None else rules)
        restrict(folder)  # before the texts of a more private input go in
        remove_stale_files(folder, state)
        if compact:
            database.compact()
        if compact or lexicon.rules != state.rules:
            state = replace(state, keywords=None, keyword_files={})
        change = Transaction(folder, database, state, lexicon, threads)
        try:
            if not state.keywords:
                change.derive_keywords(range(state.slots))
            yield change
            state = change.finish()
            state = replace(state, has_traces=state.has_traces or change.has_deleted or compact)
            database.set_state(state)
        except BaseException:
            change.keywords.discard()
            raise
        finally:
            with private_as([folder / DATABASE_FILE]):
                restrict(folder)
    try:
        _clean_up(folder, database)
    except SiftedError as error:  # the change stands, and the next writer cleans up
        if state.has_traces:
            warn(
                f"Traces of deleted texts stay in the files until the next change, such as `sifted "
                f"index --upgrade`. {error}"
            )


def _clean_up(folder: Path, database: Database) -> None:
    """Remove the files that the committed state does not use, and any traces of deleted texts."""
    with database.writing() as state:
        remove_stale_files(folder, state)
        if not state.has_traces:
            return
        clear_rows(
            folder,
            state,
            load(model_folder(folder, state)).dimensions,
            np.array(database.freed_slots(), np.int64),
        )
    database.erase_free_space()
    with database.writing() as newest:
        if newest.revision == state.revision:
            database.set_state(replace(newest, has_traces=False))


def _numeric_ids(entries: list[Entry]) -> list[int]:
    return [
        int(entry.id)
        for entry in entries
        if entry.id.isdecimal() and len(entry.id) <= _MAX_NUMERIC_ID_DIGITS
    ]
