"""`Index`: texts on disk that can be searched by meaning and by keyword."""

import numbers
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from sifted.common.arrays import Float32s, Floats, Int64s
from sifted.embedder import Embedder, load
from sifted.errors import SiftedError, suggest_choices
from sifted.files.atomic import check_output, temporary_sibling
from sifted.files.streams import PathLike
from sifted.notes.sentences import sentence_spans
from sifted.search.database import DATABASE, INDEX_FORMAT, Database, State
from sifted.search.entries import Metadata, entry_batches, id_of, in_sentences
from sifted.search.filters import condition_of
from sifted.search.hits import Hit, Hits
from sifted.search.vector_store import VectorStore, model_folder, remove_stale
from sifted.text.inputs import Texts, as_sequence, as_text, batches

MODES = ("both", "meaning", "keyword")
# How many texts each side puts forward when the two are combined.
_BY_MEANING, _BY_KEYWORD = 100, 1000


class Index:
    """A folder with a model, texts and vectors. `Index.create` makes one; `Index(folder)` opens it.

    Each change is all or nothing. Searches go on during a change, and a second writer waits for
    up to `timeout` seconds.
    """

    def __init__(
        self, folder: PathLike, *, threads: int | None = None, timeout: float = 30
    ) -> None:
        self._folder, self._threads = Path(folder).expanduser(), threads
        if not is_index(self._folder):
            fault = f"has no {DATABASE}" if self._folder.exists() else "does not exist"
            raise SiftedError(
                f"{folder} {fault}, so it is not a sifted index. "
                "Make one with `sifted index` or Index.create."
            )
        self._catalogue = Database(self._folder, timeout)
        self._seen: tuple[VectorStore, Int64s] | None = None
        with self._catalogue.reading():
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
    ) -> Self:
        """A new index of the texts, as `add` takes them. By default a model is fitted on them."""
        path = Path(folder).expanduser()
        check_new(path)
        if model is None:
            texts = corpus = list(map(as_text, as_sequence(texts)))
            if sentences:
                corpus = [text[a:b] for text in texts for a, b in sentence_spans(text)]
            model = Embedder().fit(corpus) if corpus else Embedder()
        with temporary_sibling(path) as draft:
            draft.mkdir()
            model.save(model_folder(draft, State()))
            catalogue = Database(draft, timeout=0)
            catalogue.create()
            catalogue.close()
            with cls(draft, threads=model.threads) as index:
                index.add(texts, ids=ids, metadata=metadata, sentences=sentences)
            draft.replace(path.resolve())
        return cls(path, threads=model.threads)

    def add(
        self,
        texts: Texts,
        *,
        ids: Iterable[object] | None = None,
        metadata: Metadata | None = None,
        sentences: bool = False,
    ) -> int:
        """Add texts, replacing any with the same id. The model stays as it is.

        Without ids, texts are numbered on from the last. With `sentences`, each text is split, and
        its id stands for all its sentences. Returns how many entries were written.
        """
        with self._catalogue.writing() as before:
            store, slot, numbered = self._store(before), before.slots, before.numbered

            def vectors() -> Iterator[Float32s]:
                nonlocal slot, numbered
                for entries in entry_batches(texts, ids, metadata, before.numbered):
                    names = [entry.id for entry in entries]
                    numbered = max(
                        [numbered, *(int(x) for x in names if x.isdecimal() and len(x) < 19)]
                    )
                    entries = in_sentences(entries) if sentences else entries
                    replaced = self._catalogue.remove({*names, *(entry.id for entry in entries)})
                    _check_distinct(names, [id for id, at in replaced if at >= before.slots])
                    self._catalogue.insert(entries, slot)
                    slot += len(entries)
                    yield store.model.encode([entry.text for entry in entries])

            self._commit(replace(store.append(vectors()), numbered=numbered), store)
        self._tidy()
        return slot - before.slots

    def delete(self, ids: Iterable[object]) -> int:
        """Remove the texts with these ids, or of these documents. Returns how many there were."""
        names = [ids] if isinstance(ids, str | numbers.Integral) else ids
        with self._catalogue.writing() as state:
            removed = self._catalogue.remove(map(id_of, names))
            self._catalogue.set_state(replace(state, revision=state.revision + 1))
        return len(removed)

    def rebuild(self, model: Embedder | None = None, *, fit: bool = False) -> None:
        """Encode every text anew, and erase what is left of deleted ones.

        By default the index's model is fitted again on the texts that it now holds. Another
        `model` is used as it is, or with `fit`, is fitted on them first.
        """
        with self._catalogue.writing() as before:
            remove_stale(self._folder, before)
            self._catalogue.compact()
            if model is None:
                model, fit = load(model_folder(self._folder, before), threads=self._threads), True
            if fit:
                model.fit(self._catalogue)
            state = replace(before, generation=before.generation + 1, slots=0, approximate=None)
            model.save(model_folder(self._folder, state))
            store = VectorStore(self._folder, state, self._threads)
            self._commit(store.append(map(store.model.encode, batches(self._catalogue))), store)
        self._tidy()

    def search(
        self, query: str, k: int = 10, *, mode: str = "both", where: Mapping[str, Any] | None = None
    ) -> Hits:
        """The `k` best texts, by "meaning", by "keyword" or by "both".

        `where` filters on metadata: `{"ward": "B", "kind": ["lab", "note"], "year": {">=": 2024}}`.
        """
        if mode not in MODES:
            raise SiftedError(f"mode cannot be {mode!r}. {suggest_choices(mode, MODES)}")
        if not (isinstance(k, numbers.Integral) and k > 0 and isinstance(query, str)):
            raise SiftedError("Give one str to search for, and for k a whole number from 1.")
        with self._reading() as (store, freed):
            k = min(int(k), max(store.state.slots, 1))
            condition = condition_of(where, self._catalogue.field_names()) if where else None
            vector, both = store.model.encode(query), mode == "both"
            matches, slots = {}, np.zeros(0, np.int64)
            if mode != "meaning":
                matches = self._catalogue.keyword_matches(
                    query, max(k, both * _BY_KEYWORD), condition
                )
            if mode != "keyword" and vector.any():
                among = (
                    np.array(self._catalogue.slots_where(condition), np.int64)
                    if condition
                    else None
                )
                slots = store.nearest(vector, max(k, both * _BY_MEANING), freed, among)
            slots = np.union1d(slots, np.fromiter(matches, np.int64))
            scores: Floats = np.minimum(store.rows[slots] @ vector, 1)
            if mode != "meaning":
                keywords = np.array([matches.get(slot, 0.0) for slot in slots.tolist()])
                scores = (_standard(scores) + _standard(keywords)) / 2 if both else keywords
            best = np.argsort(-scores, kind="stable")[:k]
            entries = map(self._catalogue.entry, slots[best].tolist())
            return Hits(
                Hit(entry.id, entry.text, score, entry.metadata)
                for entry, score in zip(entries, scores[best].tolist(), strict=True)
            )

    def info(self) -> dict[str, Any]:
        """The number of `entries`, the names of the `metadata`, and the model's own facts."""
        with self._reading() as (store, freed):
            return store.model.info() | {
                "entries": store.state.slots - len(freed),
                "metadata": self._catalogue.field_names(),
                "index_format_version": INDEX_FORMAT.version,
            }

    def __len__(self) -> int:
        with self._reading() as (store, freed):
            return store.state.slots - len(freed)

    def close(self) -> None:
        """Let go of this thread's connection and the mapped files."""
        self._catalogue.close()
        self._seen = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _reading(self) -> Iterator[tuple[VectorStore, Int64s]]:
        """The current vectors, and the slots among them whose texts were removed."""
        failed = None
        while True:
            with self._catalogue.reading() as state:
                seen = self._seen
                try:
                    if seen is None or seen[0].state != state:
                        store = self._store(state)
                        store.lists  # noqa: B018 (opened now, before a writer removes it)
                        seen = self._seen = store, np.array(self._catalogue.freed(), np.int64)
                except (SiftedError, FileNotFoundError):
                    if state == failed:
                        raise
                    failed = state  # a writer may have replaced its files just now
                    continue
                yield seen
                return

    def _store(self, state: State) -> VectorStore:
        return VectorStore(self._folder, state, self._threads, self._seen and self._seen[0])

    def _commit(self, state: State, earlier: VectorStore) -> None:
        state = replace(state, revision=state.revision + 1)
        store = VectorStore(self._folder, state, self._threads, earlier)
        self._catalogue.set_state(store.with_current_lists())

    def _tidy(self) -> None:
        with suppress(SiftedError), self._catalogue.writing() as state:  # else the next writer does
            remove_stale(self._folder, state)


def is_index(folder: Path) -> bool:
    return (folder / DATABASE).is_file()


def check_new(folder: Path) -> None:
    check_output(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        remedy = "Open it with Index(folder)" if is_index(folder) else "Choose a new folder"
        raise SiftedError(f"{folder} exists already. {remedy}.")


def _check_distinct(names: list[str], just_added: list[str]) -> None:
    repeated = [name for name, times in Counter(names).items() if times > 1] + just_added
    if repeated:
        raise SiftedError(
            f"The id {repeated[0]!r} is given twice, so one text would replace the other. "
            "Make the ids distinct, or take them from another column."
        )


def _standard(scores: Floats) -> Floats:
    spread = scores.std() if len(scores) else 0
    return (scores - scores.mean()) / spread if spread else np.zeros(len(scores))
