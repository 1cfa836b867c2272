"""`Index`: texts on disk that can be searched by meaning and by keyword."""

from __future__ import annotations

import errno
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from pathlib import Path
from typing import Any, Self, TypeVar

from sifted.embedder import Embedder
from sifted.errors import SiftedError
from sifted.io.corpus import ColumnNames, Corpus
from sifted.io.files.atomic import check_output, publish, temporary_sibling
from sifted.io.files.privacy import private_as
from sifted.io.files.streams import PathLike
from sifted.io.index.connection import ChangedWhileReading
from sifted.io.index.database import Database
from sifted.io.index.state import DATABASE_FILE, State, is_index, model_folder
from sifted.io.rows import Rows, RowStream
from sifted.io.sources import Notes, input_paths
from sifted.notes.lexicon import Rules
from sifted.notes.reader import reader_for
from sifted.notes.vocabulary.loading import Vocabularies, load_vocabulary
from sifted.search.entries import Metadata, new_documents, spellings_of_id
from sifted.search.hits import Hits
from sifted.search.options import SearchOptions
from sifted.search.ranking import Search
from sifted.search.snapshot import Snapshot
from sifted.search.transaction import changing

Result = TypeVar("Result")


class Index(Rows):
    """A searchable folder of texts, with their vectors and the model that encoded them.

    `Index.create` makes an index, and `Index(folder)` opens one. Each change is a transaction, and
    searches continue while it runs. Iterating over it gives its texts, and as a table it has
    its entries with their ids and metadata. Any job takes it in place of files.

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
        self._snapshot: Snapshot | None = None
        self._inputs = input_paths(self._folder)
        with self._database.reading():  # reports a damaged or newer database straight away
            is_searchable = self._database.version() > 1
        if not (is_searchable or self._database.is_writable):
            raise SiftedError(
                f"The index {folder} has format 1 and is read-only, so it cannot be converted. "
                "Copy it to a folder of your own, and open the copy."
            )
        if not is_searchable:
            self.upgrade()

    @classmethod
    def create(
        cls,
        folder: PathLike,
        texts: Notes,
        *,
        column: ColumnNames = None,
        id_column: str | None = None,
        ids: Iterable[object] | None = None,
        metadata: Metadata | None = None,
        sentences: bool = False,
        model: Embedder | None = None,
        rules: Rules | None = None,
        vocabulary: Vocabularies = None,
    ) -> Self:
        """Make a new index of the texts, and return it open.

        Args:
            folder: Where to write it. The folder must be new or empty.
            texts: A list or column of texts, a pandas, Polars or Arrow table, a `Path`, or another
                index. A table's other columns are the metadata.
            column, id_column: For a table, the names of those columns, if they are not familiar.
            ids: A distinct id for each text. By default the id column, or a pandas index, or else
                "1", "2" and so on.
            metadata: A dict or None for each text, or a table. `search` can filter on it.
            sentences: Index each sentence separately, as in `add`.
            model: The model to encode with. By default, a new one is fitted on the texts.
            rules: A TOML file or a dict that extends the note reader's word lists. The index keeps
                them.
            vocabulary: As `cohort` takes it. The index keeps a copy, for every job that reads it.

        >>> import sifted
        >>> texts = ["No fever.", "Mild cough."]
        >>> with sifted.Index.create("created.index", texts, ids=["a", "b"]) as index:
        ...     index.search("cough")[0].id
        'b'
        """
        path = Path(folder).expanduser()
        check_new_folder(path)
        fit = model is None
        corpus = corpus_to_index(texts, column, id_column, ids, sentences, rules, read_once=not fit)
        check_output(path, corpus.paths)
        vocabulary = load_vocabulary(vocabulary) if vocabulary is not None else corpus.vocabulary
        model = model or Embedder(vocabulary=vocabulary)
        if fit and not (isinstance(texts, Sized) and len(texts) == 0):
            model.fit(corpus)
        with private_as(corpus.paths), temporary_sibling(path) as draft:
            draft.mkdir()
            model.save(model_folder(draft, State()))
            database = Database(draft, timeout=0)
            database.create()
            database.close()
            with cls(draft, threads=model.threads) as index:
                rules = corpus.rules if rules is None else rules
                index._add(corpus, metadata, sentences, rules, vocabulary)
            try:
                publish(draft, path)
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise
                raise SiftedError(
                    f"Another process created {path} while this index was being built. "
                    "Add these texts to it, or choose a new folder."
                ) from None
        return cls(path, threads=model.threads)

    def add(
        self,
        texts: Notes,
        *,
        column: ColumnNames = None,
        id_column: str | None = None,
        ids: Iterable[object] | None = None,
        metadata: Metadata | None = None,
        sentences: bool = False,
        rules: Rules | None = None,
        vocabulary: Vocabularies = None,
    ) -> int:
        """Add texts, replacing any that have the same id. The model does not change.

        The notes that a FHIR export withdraws are deleted.

        Args:
            texts: A list or column of texts, a pandas, Polars or Arrow table, a `Path`, or another
                index. A table's other columns are the metadata.
            column, id_column: For a table, the names of those columns, if they are not familiar.
            ids: A distinct id for each text. By default the id column, or a pandas index that is
                not just 0, 1, 2 and so on. Otherwise numbering continues from the highest id.
            metadata: A dict or None for each text, or a table. `search` can filter on it.
            sentences: Store each sentence as an entry, with `document`, `start` and `end` in its
                metadata. The text's id then refers to all of its sentences.
            rules: Rules to replace those that the index keeps. Its texts are then read again.
            vocabulary: A vocabulary to replace the one that the index keeps.

        Returns:
            The number of entries written.

        >>> import sifted
        >>> with sifted.Index.create("extended.index", ["No fever."]) as index:
        ...     index.add(["Mild cough. Lungs clear."], ids=["visit"], sentences=True)
        ...     index.search("cough")[0].id
        2
        'visit#1'
        """
        corpus = corpus_to_index(texts, column, id_column, ids, sentences, rules, read_once=True)
        check_output(self._folder, [x for x in corpus.paths if not is_index(Path(x))])
        return self._add(corpus, metadata, sentences, rules, vocabulary)

    def _add(
        self,
        corpus: Corpus,
        metadata: Metadata | None,
        sentences: bool,
        rules: Rules | None,
        vocabulary: Vocabularies,
    ) -> int:
        with (
            private_as(corpus.paths),
            changing(self._folder, self._database, self._threads, rules) as change,
        ):
            snapshot = self._snapshot  # read once, as another thread may close the index
            if snapshot and snapshot.state.generation == change.state.generation:
                change.model = snapshot.vectors.model  # which is loaded already
            change.keep_vocabulary(vocabulary)
            change.remove(corpus.withdrawn_ids)
            documents = new_documents(corpus, metadata, self._database, change.state.numbered)
            return change.add(documents, sentences)

    def delete(self, ids: Iterable[object]) -> int:
        """Remove texts, and erase their words and vectors from the index's files.

        That takes about as long as indexing the texts that were added with them, so delete many
        in one call. The model keeps what it learned from them until the next `rebuild`.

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
        all_ids = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else ids
        with changing(self._folder, self._database, self._threads) as change:
            return len(change.remove(x for id in all_ids for x in spellings_of_id(id)))

    def rebuild(
        self,
        model: Embedder | None = None,
        *,
        fit: bool = False,
        rules: Rules | None = None,
        vocabulary: Vocabularies = None,
    ) -> None:
        """Read and encode every text again, with a model that has lost the words of deleted ones.

        Args:
            model: A model to replace the index's own. By default, the index's model is fitted
                again on the texts that the index now holds.
            fit: Fit `model` on those texts first. Otherwise it is used as it is.
            rules, vocabulary: These replace those that the index keeps.

        >>> import sifted
        >>> with sifted.Index.create("rebuilt.index", ["No fever.", "Mild cough."]) as index:
        ...     index.rebuild(sifted.Embedder(method="mean"))
        ...     index.info()["method"]
        'mean'
        """
        with changing(self._folder, self._database, self._threads, rules, compact=True) as change:
            change.keep_vocabulary(vocabulary)
            change.encode_again(model, fit)

    def upgrade(self) -> None:
        """Bring an index of an earlier format up to date. Any other change does this too.

        Its model, vectors and ids stay as they are. An earlier sifted can then no longer open it.

        >>> import sifted
        >>> with sifted.Index.create("upgraded.index", ["No fever."]) as index:
        ...     index.upgrade()
        ...     index.info()["index_format_version"]
        3
        """
        with changing(self._folder, self._database, self._threads):
            pass

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        mode: str = "both",
        where: Mapping[str, Any] | None = None,
        status: str | Iterable[str] | None = None,
        section: str | Iterable[str] | None = None,
        by: str | None = None,
        operators: bool = False,
        min_score: float | None = None,
        date_order: str | None = None,
    ) -> Hits:
        """Find the texts that match a query best.

        Args:
            query: The text to search for.
            k: The maximum number of hits.
            mode: "meaning" ranks by cosine and "keyword" by BM25. "both" fuses them, and ranks a
                text that asserts the query's finding above one that denies it.
            where: Filters on the metadata, all of which must hold, such as
                `{"ward": "B", "kind": ["lab", "note"], "year": {">=": 2024}}`.
            status: Find only texts that mention the finding with one of these statuses.
            section: Find only passages in one of these sections.
            by: "document" or a metadata field, to get only the best hit for each of its values.
            operators: Read `"a phrase"` and `+word` as required, and `-word` as excluded.
            min_score: Leave out hits with a lower score.
            date_order: "dmy", "mdy" or "ymd", to filter on dates such as 03/04/2025.

        Returns:
            A list of `Hit`, best first. Its `matched` is false if nothing matched by keyword or
            was close in meaning.

        >>> import sifted
        >>> texts = ["No fever.", "Fever overnight, and a cough.", "Mother had a fever."]
        >>> with sifted.Index.create("searched.index", texts) as index:
        ...     [hit.text for hit in index.search("fever", k=1)]
        ...     [(hit.text, hit.status) for hit in index.search("no fever", k=1)]
        ['Fever overnight, and a cough.']
        [('No fever.', 'absent')]
        """
        options = SearchOptions(
            k, mode, where, status, section, by, operators, min_score, date_order
        )
        return self._read(lambda snapshot: Search(snapshot, query, options).hits())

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
        return self._read(
            lambda snapshot: (
                snapshot.vectors.model.info()
                | {
                    "entries": len(snapshot.live),
                    "metadata": self._database.field_names(),
                    "index_format_version": self._database.version(),
                }
            )
        )

    def _stream(self) -> RowStream:
        return self._read(lambda snapshot: _entry_rows(snapshot.database))

    def __fspath__(self) -> str:
        return str(self._folder)

    def __iter__(self) -> Iterator[str]:
        return iter(self._read(lambda snapshot: list(snapshot.database)))

    def __len__(self) -> int:
        return self._read(lambda snapshot: len(snapshot.live))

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

    def _read(self, read: Callable[[Snapshot], Result]) -> Result:
        """Call `read` in a read transaction, with the files that belong to its state."""
        failed_state = None
        while True:
            state = None
            try:
                with self._database.reading() as state:
                    return read(self._snapshot_of(state))
            except ChangedWhileReading:
                self._snapshot = None
            except (SiftedError, FileNotFoundError):
                # A writer may just have replaced the files. Retry with the newest state.
                if state == failed_state:
                    raise
                failed_state = state

    def _snapshot_of(self, state: State) -> Snapshot:
        snapshot = self._snapshot
        if snapshot is None or snapshot.state != state:
            snapshot = Snapshot(self._folder, self._database, state, self._threads, snapshot)
            self._snapshot = snapshot
        return snapshot


def read_index(index: Index, read: Callable[[Snapshot], Result]) -> Result:
    """Sifted's own tasks reach an index's content through this. `read` may be called again."""
    return index._read(read)


def check_new_folder(folder: Path) -> None:
    """Raise an error unless a new index can be written there."""
    check_output(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        remedy = "Open it with Index(folder)" if is_index(folder) else "Choose a new folder"
        raise SiftedError(f"{folder} exists already. {remedy}.")


def corpus_to_index(
    texts: Notes,
    column: ColumnNames,
    id_column: str | None,
    ids: Iterable[object] | None = None,
    sentences: bool = False,
    rules: Rules | None = None,
    *,
    read_once: bool = False,
) -> Corpus:
    """The ids of files have their folder's path, as more folders may be added later."""
    if isinstance(texts, Corpus):
        return texts
    splitter = reader_for(rules) if sentences else None
    return Corpus(
        texts,
        column,
        id_column,
        ids=ids,
        splitter=splitter,
        by_line=not sentences,
        full_paths=True,
        read_once=read_once,
    )


def _entry_rows(database: Database) -> RowStream:
    entries = [entry for document in database.documents() for entry in document.entries.values()]
    names = database.field_names()
    batch: list[list[Any]] = [[x.given_id for x in entries], [x.text for x in entries]]
    batch += ([entry.metadata.get(name) for entry in entries] for name in names)
    return RowStream([(name, None) for name in ("id", "text", *names)], [batch])
