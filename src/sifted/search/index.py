"""`Index`: texts on disk that can be searched by meaning and by keyword."""

import numbers
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from sifted.common.arrays import Float32s, Floats, Int64s
from sifted.embedder import Embedder, load
from sifted.errors import SiftedError, suggest_choices
from sifted.files.atomic import check_output, temporary_sibling
from sifted.files.streams import PathLike
from sifted.notes.lexicon import Rules
from sifted.notes.reader import reader_for
from sifted.search.database import DATABASE_FILE, INDEX_FORMAT, Database, Entry, State
from sifted.search.entries import Metadata, entry_batches, id_of, split_into_sentences
from sifted.search.filters import Condition, condition_of
from sifted.search.hits import Hit, Hits
from sifted.search.vector_store import VectorStore, model_folder, remove_stale_files
from sifted.text.inputs import Texts, as_sequence, as_text, batches

MODES = ("both", "meaning", "keyword")
# In the mode "both", each kind of search contributes at least this many candidates.
_MIN_MEANING_CANDIDATES = 100
_MIN_KEYWORD_CANDIDATES = 1000
# A longer id might not fit in 64 bits, so automatic numbering does not continue from it.
_MAX_NUMERIC_ID_DIGITS = 18


class _Snapshot(NamedTuple):
    """The vectors of one committed state, and the slots whose texts have been deleted."""

    store: VectorStore
    freed: Int64s

    @property
    def entry_count(self) -> int:
        return self.store.state.slots - len(self.freed)


class Index:
    """A searchable folder of texts, with their vectors and the model that encoded them.

    `Index.create` makes an index, and `Index(folder)` opens one. Each change is a transaction, and
    searches continue while it runs.

    Args:
        folder: The index's folder.
        threads: How many threads encode texts. By default, one for each processor.
        timeout: How many seconds a change waits for another writer to finish.

    >>> import sifted
    >>> sifted.Index.create("opened.index", ["No fever.", "Mild cough."]).close()
    >>> with sifted.Index("opened.index") as index:
    ...     len(index)
    2
    """

    def __init__(
        self, folder: PathLike, *, threads: int | None = None, timeout: float = 30
    ) -> None:
        self._folder = Path(folder).expanduser()
        self._threads = threads
        if not is_index(self._folder):
            problem = f"has no {DATABASE_FILE}" if self._folder.exists() else "does not exist"
            raise SiftedError(
                f"{folder} {problem}, so it is not a sifted index. "
                "Make one with `sifted index` or Index.create."
            )
        self._database = Database(self._folder, timeout)
        self._snapshot: _Snapshot | None = None
        with self._database.reading():  # reports a damaged or newer database straight away
            pass

    @classmethod
    def create(
        cls,
        folder: PathLike,
        texts: Texts,
        *,
        ids: Iterable[object] | None = None,
        metadata: Metadata | None = None,
        sentences: bool = False,
        model: Embedder | None = None,
        rules: Rules | None = None,
    ) -> Self:
        """Make a new index of the texts, and return it open.

        Args:
            folder: Where to write it. The folder must be new or empty.
            texts: Any iterable of str, or a column.
            ids: A distinct id for each text, stored as str. By default, 1, 2, 3 and so on.
            metadata: A dict or None for each text. `search` can filter on it.
            sentences: Index each sentence separately, as in `add`.
            model: The model to encode with. By default, a new one is fitted on the texts.
            rules: A TOML file or a dict that extends the word lists that split sentences.

        >>> import sifted
        >>> texts = ["No fever.", "Mild cough."]
        >>> with sifted.Index.create("created.index", texts, ids=["a", "b"]) as index:
        ...     index.search("cough")[0].id
        'b'
        """
        path = Path(folder).expanduser()
        check_new_folder(path)
        if model is None:
            texts = list(map(as_text, as_sequence(texts)))  # they are read twice
            model = _fit_default_model(
                reader_for(rules).sentence_texts(texts) if sentences else texts
            )
        with temporary_sibling(path) as draft:
            draft.mkdir()
            model.save(model_folder(draft, State()))
            database = Database(draft, timeout=0)
            database.create()
            database.close()
            with cls(draft, threads=model.threads) as index:
                index.add(texts, ids=ids, metadata=metadata, sentences=sentences, rules=rules)
            draft.replace(path.resolve())
        return cls(path, threads=model.threads)

    def add(
        self,
        texts: Texts,
        *,
        ids: Iterable[object] | None = None,
        metadata: Metadata | None = None,
        sentences: bool = False,
        rules: Rules | None = None,
    ) -> int:
        """Add texts, replacing any that have the same id. The model does not change.

        Args:
            texts: Any iterable of str, or a column.
            ids: A distinct id for each text, stored as str. By default, numbering continues from
                the highest numeric id so far.
            metadata: A dict or None for each text. `search` can filter on it.
            sentences: Store each sentence as an entry, with `document`, `start`, `end` and
                `section` in its metadata. The text's id then refers to all of its sentences.
            rules: A TOML file or a dict that extends the word lists that split sentences.

        Returns:
            The number of entries written.

        >>> import sifted
        >>> with sifted.Index.create("extended.index", ["No fever."]) as index:
        ...     index.add(["Mild cough. Lungs clear."], ids=["visit"], sentences=True)
        ...     index.search("cough")[0].id
        2
        'visit#1'
        """
        with self._database.writing() as before:
            store = self._open_store(before)
            next_slot = before.slots
            highest_id = before.numbered

            def insert_and_encode() -> Iterator[Float32s]:
                nonlocal next_slot, highest_id
                for documents in entry_batches(texts, ids, metadata, before.numbered):
                    highest_id = max([highest_id, *_numeric_ids(documents)])
                    entries = split_into_sentences(documents, rules) if sentences else documents
                    self._remove_replaced(documents, entries, first_new_slot=before.slots)
                    self._database.insert(entries, next_slot)
                    next_slot += len(entries)
                    yield store.model.encode([entry.text for entry in entries])

            after = store.append(insert_and_encode())
            self._record_state(replace(after, numbered=highest_id), store)
        self._clean_up()
        return next_slot - before.slots

    def delete(self, ids: Iterable[object]) -> int:
        """Remove texts. Their vectors and keywords stay in the files until the next `rebuild`.

        Args:
            ids: One id or several. A document's id removes all of its sentences. An id that is
                not in the index is ignored.

        Returns:
            The number of entries removed.

        >>> import sifted
        >>> with sifted.Index.create("reduced.index", ["No fever.", "Mild cough."]) as index:
        ...     index.delete([1, 99])
        1
        """
        all_ids = [ids] if isinstance(ids, str | numbers.Integral) else ids
        with self._database.writing() as state:
            removed = self._database.remove(map(id_of, all_ids))
            self._database.set_state(replace(state, revision=state.revision + 1))
        return len(removed)

    def rebuild(self, model: Embedder | None = None, *, fit: bool = False) -> None:
        """Encode every text again, and erase the vectors and keywords of deleted texts.

        Args:
            model: A model to replace the index's own. By default, the index's model is fitted
                again on the texts that the index now holds.
            fit: Fit `model` on those texts first. Otherwise it is used as it is.

        >>> import sifted
        >>> with sifted.Index.create("rebuilt.index", ["No fever.", "Mild cough."]) as index:
        ...     index.rebuild(sifted.Embedder(method="mean"))
        ...     index.info()["method"]
        'mean'
        """
        with self._database.writing() as before:
            remove_stale_files(self._folder, before)
            self._database.compact()
            texts = self._database  # unlike a generator, it can be iterated over more than once
            if model is None:
                model = load(model_folder(self._folder, before), threads=self._threads)
                fit = True
            if fit:
                model.fit(texts)
            empty = replace(before, generation=before.generation + 1, slots=0, approximate=None)
            model.save(model_folder(self._folder, empty))
            store = VectorStore(self._folder, empty, self._threads)
            after = store.append(map(store.model.encode, batches(texts)))
            self._record_state(after, store)
        self._clean_up()

    def search(
        self, query: str, k: int = 10, *, mode: str = "both", where: Mapping[str, Any] | None = None
    ) -> Hits:
        """Find the texts that match a query best.

        Args:
            query: The text to search for.
            k: The maximum number of hits.
            mode: "meaning" ranks by cosine and "keyword" by BM25. "both" ranks by the mean of
                their z-scores.
            where: Filters on the metadata, all of which must hold, such as
                `{"ward": "B", "kind": ["lab", "note"], "year": {">=": 2024}}`.

        Returns:
            A list of `Hit`, best first. It also has `to_arrow()`, `to_pandas()` and `to_polars()`.

        >>> import sifted
        >>> texts = ["Fever overnight.", "No fever.", "Mild cough."]
        >>> wards = [{"ward": "A"}, {"ward": "B"}, {"ward": "B"}]
        >>> with sifted.Index.create("searched.index", texts, metadata=wards) as index:
        ...     [hit.text for hit in index.search("fever", k=1, where={"ward": "B"})]
        ['No fever.']
        """
        if mode not in MODES:
            raise SiftedError(f"mode cannot be {mode!r}. {suggest_choices(mode, MODES)}")
        if not (isinstance(k, numbers.Integral) and k > 0 and isinstance(query, str)):
            raise SiftedError("Give one str to search for, and for k a whole number from 1.")
        with self._reading() as snapshot:
            k = min(int(k), max(snapshot.store.state.slots, 1))
            condition = condition_of(where, self._database.field_names()) if where else None
            slots, scores = self._score_candidates(snapshot, query, k, mode, condition)
            best = np.argsort(-scores, kind="stable")[:k]
            entries = map(self._database.entry, slots[best].tolist())
            return Hits(
                Hit(entry.id, entry.text, score, entry.metadata)
                for entry, score in zip(entries, scores[best].tolist(), strict=True)
            )

    def info(self) -> dict[str, Any]:
        """Describe the index and its model.

        Returns:
            The model's `Embedder.info`, with the number of `entries`, the names of the `metadata`
            fields, and the `index_format_version`.

        >>> import sifted
        >>> with sifted.Index.create("shown.index", ["No fever."], metadata=[{"bed": 4}]) as index:
        ...     info = index.info()
        >>> info["entries"], info["metadata"]
        (1, ['bed'])
        """
        with self._reading() as snapshot:
            return snapshot.store.model.info() | {
                "entries": snapshot.entry_count,
                "metadata": self._database.field_names(),
                "index_format_version": INDEX_FORMAT.version,
            }

    def __len__(self) -> int:
        with self._reading() as snapshot:
            return snapshot.entry_count

    def close(self) -> None:
        """Release this thread's database connection and the memory-mapped files.

        A `with` block does this when it ends.

        >>> import sifted
        >>> index = sifted.Index.create("closed.index", ["No fever."])
        >>> index.close()
        """
        self._database.close()
        self._snapshot = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _score_candidates(
        self, snapshot: _Snapshot, query: str, k: int, mode: str, condition: Condition | None
    ) -> tuple[Int64s, Floats]:
        """The slots of the texts that could be among the best `k`, and the score of each."""
        store = snapshot.store
        vector = store.model.encode(query)

        bm25_by_slot = {}
        if mode != "meaning":
            count = max(k, _MIN_KEYWORD_CANDIDATES) if mode == "both" else k
            bm25_by_slot = self._database.keyword_matches(query, count, condition)

        nearest = np.zeros(0, np.int64)
        if mode != "keyword" and vector.any():
            count = max(k, _MIN_MEANING_CANDIDATES) if mode == "both" else k
            allowed = None
            if condition:
                allowed = np.array(self._database.slots_where(condition), np.int64)
            nearest = store.nearest(vector, count, snapshot.freed, allowed)

        slots = np.union1d(nearest, np.fromiter(bm25_by_slot, np.int64))
        cosines = np.minimum(store.rows[slots] @ vector, 1)
        if mode == "meaning":
            return slots, cosines
        bm25 = np.array([bm25_by_slot.get(slot, 0.0) for slot in slots.tolist()])
        if mode == "keyword":
            return slots, bm25
        return slots, (_z_scores(cosines) + _z_scores(bm25)) / 2

    def _remove_replaced(
        self, documents: list[Entry], entries: list[Entry], first_new_slot: int
    ) -> None:
        """Remove the stored texts that a batch replaces. An id may occur only once in an `add`."""
        document_ids = [document.id for document in documents]
        removed = self._database.remove({*document_ids, *(entry.id for entry in entries)})
        repeated_in_batch = [id for id, count in Counter(document_ids).items() if count > 1]
        in_earlier_batch = [id for id, slot in removed if slot >= first_new_slot]
        repeated = repeated_in_batch + in_earlier_batch
        if repeated:
            raise SiftedError(
                f"The id {repeated[0]!r} is given twice, so one text would replace the other. "
                "Make the ids distinct, or take them from another column."
            )

    @contextmanager
    def _reading(self) -> Iterator[_Snapshot]:
        """A read transaction, with the vectors that belong to its state."""
        failed_state = None
        while True:
            with self._database.reading() as state:
                try:
                    snapshot = self._snapshot_of(state)
                except (SiftedError, FileNotFoundError):
                    if state == failed_state:
                        raise
                    # A writer may just have replaced the files. Retry with the newest state.
                    failed_state = state
                    continue
                yield snapshot
                return

    def _snapshot_of(self, state: State) -> _Snapshot:
        snapshot = self._snapshot
        if snapshot is None or snapshot.store.state != state:
            store = self._open_store(state)
            store.faiss_index  # noqa: B018 (load it now, before a writer can remove its file)
            snapshot = _Snapshot(store, np.array(self._database.freed_slots(), np.int64))
            self._snapshot = snapshot
        return snapshot

    def _open_store(self, state: State) -> VectorStore:
        snapshot = self._snapshot  # read once, as another thread may close the index
        previous = snapshot.store if snapshot else None
        return VectorStore(self._folder, state, self._threads, previous)

    def _record_state(self, state: State, previous: VectorStore) -> None:
        """Bring the FAISS file up to date, and write the next revision to the open transaction."""
        state = replace(state, revision=state.revision + 1)
        store = VectorStore(self._folder, state, self._threads, previous)
        self._database.set_state(store.update_faiss_file())

    def _clean_up(self) -> None:
        """Remove stale files. If the write lock cannot be had, the next writer removes them."""
        with suppress(SiftedError), self._database.writing() as state:
            remove_stale_files(self._folder, state)


def is_index(folder: Path) -> bool:
    return (folder / DATABASE_FILE).is_file()


def check_new_folder(folder: Path) -> None:
    """Raise an error unless a new index can be written there."""
    check_output(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        remedy = "Open it with Index(folder)" if is_index(folder) else "Choose a new folder"
        raise SiftedError(f"{folder} exists already. {remedy}.")


def _fit_default_model(texts: list[str]) -> Embedder:
    return Embedder().fit(texts) if texts else Embedder()


def _numeric_ids(entries: list[Entry]) -> list[int]:
    return [
        int(entry.id)
        for entry in entries
        if entry.id.isdecimal() and len(entry.id) <= _MAX_NUMERIC_ID_DIGITS
    ]


def _z_scores(scores: Floats) -> Floats:
    """The scores with mean 0 and standard deviation 1, or zeros if they are all equal."""
    deviation = scores.std() if len(scores) else 0
    if not deviation:
        return np.zeros(len(scores))
    z_scores: Floats = (scores - scores.mean()) / deviation
    return z_scores
