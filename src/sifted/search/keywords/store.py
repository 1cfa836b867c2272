"""The Tantivy files of one committed state of an index. They are derived from its database.

Committed files never change. A writer makes a new folder, links the current files into it, and
changes that. The folder becomes current when the database commits, so a reader's keywords always
match its texts.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tantivy

from sifted.errors import SiftedError
from sifted.io.files.digests import content_hash
from sifted.io.index.state import DATABASE_FILE, State, damaged_file
from sifted.kernel.arrays import Floats, Int64s
from sifted.search.keywords.fields import Fields

SLOT, WORDS, UNASSERTED_WORDS, SECTIONS = "slot", "words", "unasserted", "sections"
# The analyser has made the terms, so Tantivy only splits them at spaces.
SCHEMA = (
    tantivy.SchemaBuilder()
    .add_integer_field(SLOT, indexed=True, fast=True)
    .add_text_field(WORDS, tokenizer_name="whitespace")
    .add_text_field(UNASSERTED_WORDS, tokenizer_name="whitespace", index_option="basic")
    .add_text_field(SECTIONS, tokenizer_name="whitespace", index_option="basic")
    .build()
)
_WRITER_MEMORY_BYTES = 200_000_000


class Keywords:
    """Runs queries."""

    def __init__(self, index: tantivy.Index) -> None:
        index.config_reader("manual")  # otherwise a thread watches the folder
        self._searcher = index.searcher()

    @classmethod
    def open(cls, folder: Path, state: State, verified: dict[str, str]) -> "Keywords":
        """`verified` has the hashes of the files that have been checked before."""
        path = _verified_folder(folder, state, verified)
        try:
            if os.access(path, os.W_OK):
                return cls(tantivy.Index.open(str(path)))
            # Tantivy writes a lock file even to read. Once open, it needs its folder no longer.
            with TemporaryDirectory(ignore_cleanup_errors=True) as links:
                for name in state.keyword_files:
                    Path(links, name).symlink_to((path / name).resolve())
                return cls(tantivy.Index.open(links))
        except ValueError as error:
            raise _unreadable(folder, error) from None

    def __len__(self) -> int:
        return self._searcher.num_docs

    def count(self, term: str) -> int:
        """How many texts have it."""
        return self._searcher.doc_freq(WORDS, term)

    def best(self, query: tantivy.Query, count: int) -> tuple[Int64s, Floats]:
        """The slots and BM25 scores of the best matches, best first."""
        count = max(min(count, self._searcher.num_docs), 1)
        hits = self._searcher.search(query, count, count=False).hits
        slots = self._searcher.fast_field_values(SLOT, [address for _, address in hits])
        return np.array(slots, np.int64), np.array([score for score, _ in hits], np.float64)

    def all_matches(self, query: tantivy.Query) -> Int64s:
        count = self._searcher.search(query, 1).count  # type: ignore[attr-defined]
        return self.best(tantivy.Query.const_score_query(query, 0), count)[0]


class KeywordWriter:
    def __init__(self, index: tantivy.Index) -> None:
        index.config_reader("manual")
        self._writer = index.writer(_WRITER_MEMORY_BYTES, num_threads=1)

    def add(self, entries: Iterable[tuple[int, Fields]]) -> None:
        """Add each entry's fields under its slot."""
        with _as_os_error():
            for slot, fields in entries:
                document = tantivy.Document()
                document.add_integer(SLOT, slot)
                document.add_text(WORDS, fields.words)
                if fields.unasserted:
                    document.add_text(UNASSERTED_WORDS, fields.unasserted)
                if fields.sections:
                    document.add_text(SECTIONS, fields.sections)
                self._writer.add_document(document)

    def remove(self, slots: Iterable[int]) -> None:
        for slot in slots:
            self._writer.delete_documents_by_term(SLOT, slot)

    def commit(self) -> None:
        with _as_os_error():
            self._writer.commit()
            self._writer.wait_merging_threads()

    def abandon(self) -> None:
        """Stop Tantivy's threads, so that they write no more."""
        vars(self).pop("_writer")


class KeywordDraft:
    """The keyword folder of the revision after `state`. It starts as a copy of the current one."""

    def __init__(self, folder: Path, state: State) -> None:
        self._folder = folder
        self._path = folder / f"keywords-{state.revision + 1}"
        self._inherited = state.keyword_files
        self._path.mkdir()
        if state.keywords:
            current = _verified_folder(folder, state, self._unchanging_files())
            for name in state.keyword_files:
                _link_or_copy(current / name, self._path / name)
            try:
                Keywords(tantivy.Index.open(str(self._path)))
            except ValueError as error:
                raise _unreadable(folder, error) from None
        self._open()

    def _open(self) -> None:
        with _as_os_error():
            self._index = tantivy.Index(SCHEMA, str(self._path))
            self.writer = KeywordWriter(self._index)

    def drop_stale_segments(self) -> list[int]:
        """Remove each segment that has a deleted entry, and return the slots to add again.

        A deleted entry's words stay in its segment, and Tantivy offers no call that merges it.
        """
        self.writer.commit()
        self._open()
        segments = json.loads((self._path / "meta.json").read_bytes())["segments"]
        stale = {number for number, segment in enumerate(segments) if segment["deletes"]}
        if not stale:
            return []
        searcher = self._index.searcher()
        hits = searcher.search(tantivy.Query.all_query(), searcher.num_docs, count=False).hits
        addresses = [address for _, address in hits if address.segment_ord in stale]
        slots: Any = searcher.fast_field_values(SLOT, addresses)
        self.writer.remove(slots)
        return sorted(slots)

    def finish(self, state: State) -> State:
        """Write the files, and return the state that names them."""
        self.writer.commit()
        known = self._unchanging_files()
        hashes = {}
        for path in sorted(self._path.iterdir()):
            if path.suffix == ".lock":
                path.unlink()
            elif path.name in known:
                hashes[path.name] = known[path.name]
            else:
                # Tantivy makes some files readable by their owner alone.
                shutil.copymode(self._folder / DATABASE_FILE, path)
                hashes[path.name] = content_hash(path)
        return replace(state, keywords=self._path.name, keyword_files=hashes)

    def discard(self) -> None:
        self.writer.abandon()
        shutil.rmtree(self._path, ignore_errors=True)

    def _unchanging_files(self) -> dict[str, str]:
        """Tantivy replaces its JSON files, and gives any other new content a new name."""
        return {name: x for name, x in self._inherited.items() if not name.endswith(".json")}


def _verified_folder(folder: Path, state: State, trusted: dict[str, str]) -> Path:
    """The state's keyword folder. Tantivy can crash on a damaged file, so hashes are checked."""
    path = folder / Path(state.keywords or "").name
    for name, expected in state.keyword_files.items():
        file = path / name
        is_there = file.name == name and file.is_file()
        if not is_there or (trusted.get(name) != expected and content_hash(file) != expected):
            raise damaged_file(folder, f"{path.name}/{name}")
    return path


def _unreadable(folder: Path, cause: object) -> SiftedError:
    """For files that match their hashes, and so are not damaged."""
    return SiftedError(
        f"The keywords of the index {folder} were written by another version of Tantivy ({cause}). "
        "Upgrade the package tantivy, or run `sifted index --rebuild`."
    )


def _link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # some file systems have no hard links
        shutil.copy(source, target)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Tantivy reports a failed write, as on a full disk, with a plain `ValueError`."""
    try:
        yield
    except SiftedError:
        raise
    except ValueError as error:
        raise OSError(f"The keyword files could not be written ({error})") from error
