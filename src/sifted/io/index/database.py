"""An index's SQLite database, its source of truth: the texts, their metadata, and the state."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sifted.errors import SiftedError
from sifted.io.index.connection import Connections
from sifted.io.index.state import INDEX_FORMAT, State
from sifted.kernel.arrays import Int64s
from sifted.search.filters import SqlCondition, field_values

# The whole texts of those documents that are stored as sentences. Format 1 lacks this table.
_WHOLE_TEXTS = "CREATE TABLE whole_texts (document TEXT PRIMARY KEY, text TEXT NOT NULL)"
# A text's `slot` is its row in the vector file, and `freed` lists the slots of removed texts.
# `fields` indexes the metadata for filters.
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA user_version = {INDEX_FORMAT.version};
CREATE TABLE state (json TEXT NOT NULL);
CREATE TABLE texts (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, document TEXT,
    slot INTEGER NOT NULL UNIQUE, text TEXT NOT NULL, metadata TEXT NOT NULL
);
CREATE INDEX documents ON texts (document) WHERE document IS NOT NULL;
CREATE TABLE fields (
    name TEXT, value TEXT, key INTEGER, number REAL, PRIMARY KEY (name, value, key)
) WITHOUT ROWID;
CREATE TABLE freed (slot INTEGER PRIMARY KEY);
{_WHOLE_TEXTS};
"""
_MIN_SQLITE_FOR_FORMAT_1 = (3, 27)


class Entry(NamedTuple):
    """A stored text. If it is a sentence, `document` is the id of the text that it came from."""

    id: str
    document: str | None
    text: str
    metadata: dict[str, Any]

    @property
    def span(self) -> tuple[int, int]:
        """Its start and end in its document."""
        start = 0 if self.document is None else self.metadata["start"]
        return start, start + len(self.text)


class StoredDocument(NamedTuple):
    """A whole text, with its one entry or its sentences, by slot."""

    text: str
    entries: dict[int, Entry]


class Database:
    """Reads and writes the tables.

    Except for `create` and `close`, call its methods inside `reading` or `writing`.
    """

    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder = folder
        self._connections = Connections(folder, timeout)

    def create(self) -> None:
        with self._connections.translating_errors():
            self._connections.current.executescript(_SCHEMA)
            self._execute("INSERT INTO state VALUES (?)", _state_json(State()))

    def close(self) -> None:
        self._connections.close()

    @contextmanager
    def reading(self) -> Iterator[State]:
        # SQLite detects damage to the database's structure, but not to its values.
        with self._connections.reading(), INDEX_FORMAT.reporting_damage(self._folder):
            yield self._state()

    @contextmanager
    def writing(self) -> Iterator[State]:
        with self._connections.writing():
            yield self._state()

    def set_state(self, state: State) -> None:
        self._execute("UPDATE state SET json = ?", _state_json(state))

    def upgrade_tables(self) -> None:
        """Give a database of format 1 today's tables. Its keywords were in the FTS5 table."""
        if self._version() == INDEX_FORMAT.version:
            return
        if sqlite3.sqlite_version_info < _MIN_SQLITE_FOR_FORMAT_1:
            raise SiftedError(
                f"Changing the index {self._folder} needs SQLite 3.27, and this Python has "
                f"{sqlite3.sqlite_version}. Upgrade it with another Python, or build it anew."
            )
        self._execute("DROP TABLE words")
        self._execute(_WHOLE_TEXTS)
        self._execute(f"PRAGMA user_version = {INDEX_FORMAT.version}")

    def insert(self, entries: Sequence[Entry], first_slot: int) -> None:
        """Store the entries in consecutive slots, and index their metadata."""
        connection = self._connections.current
        (last_key,) = self._execute("SELECT coalesce(max(key), 0) FROM texts").fetchone()
        keyed = list(enumerate(entries, last_key + 1))
        text_rows = (
            (key, id, document, slot, text, json.dumps(metadata) if metadata else "{}")
            for slot, (key, (id, document, text, metadata)) in enumerate(keyed, first_slot)
        )
        connection.executemany("INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?)", text_rows)
        field_rows = (
            (name, value, key, number)
            for key, entry in keyed
            for name, value, number in field_values(entry.metadata)
        )
        connection.executemany("INSERT OR IGNORE INTO fields VALUES (?, ?, ?, ?)", field_rows)

    def insert_whole_texts(self, documents: Iterable[Entry]) -> None:
        rows = ((document.id, document.text) for document in documents)
        self._connections.current.executemany("INSERT INTO whole_texts VALUES (?, ?)", rows)

    def remove(self, ids: Iterable[str]) -> list[tuple[str, int]]:
        """Remove texts by their own id or their document's. Return the id and slot of each.

        A sentence that is removed alone is erased from its document's whole text.
        """
        ids = set(ids)
        rows = self._having("key, id, document, slot, metadata", ids)
        removed = []
        for key, id, document, slot, metadata in rows:
            if document is not None and document not in ids:
                text = _erased(self.whole_text(document), *self.entry(slot).span)
                self._execute("REPLACE INTO whole_texts VALUES (?, ?)", document, text)
            self._connections.current.executemany(
                "DELETE FROM fields WHERE name = ? AND value = ? AND key = ?",
                ((name, value, key) for name, value, _ in field_values(json.loads(metadata))),
            )
            self._execute("DELETE FROM texts WHERE key = ?", key)
            self._execute(
                "DELETE FROM whole_texts WHERE document = ?1 "
                "AND NOT EXISTS (SELECT 1 FROM texts WHERE document = ?1)",
                document,
            )
            self._execute("INSERT INTO freed VALUES (?)", slot)
            removed.append((id, slot))
        return removed

    def compact(self) -> None:
        """Renumber the slots without gaps."""
        keys = self._execute("SELECT key FROM texts ORDER BY slot").fetchall()
        moves = ((slot, key) for slot, (key,) in enumerate(keys))
        statement = "UPDATE texts SET slot = ?1 WHERE key = ?2 AND slot != ?1"
        self._connections.current.executemany(statement, moves)
        self._execute("DELETE FROM freed")

    def __iter__(self) -> Iterator[str]:
        """The texts, in slot order."""
        return (text for (text,) in self._execute("SELECT text FROM texts ORDER BY slot"))

    def documents(self) -> Iterator[StoredDocument]:
        """In slot order. A document's sentences are always in consecutive slots."""
        rows = self._execute("SELECT slot, id, document, text, metadata FROM texts ORDER BY slot")
        for (document, _), group in groupby(rows, lambda row: (row[2], row[2] or row[1])):
            entries = {slot: _entry(*row) for slot, *row in group}
            text = next(iter(entries.values())).text if document is None else None
            yield StoredDocument(self.whole_text(document) if text is None else text, entries)

    def whole_text(self, document: str) -> str:
        """The text that a document's sentences came from, or else those sentences in place."""
        if self._version() > 1:
            query = "SELECT text FROM whole_texts WHERE document = ?"
            for (text,) in self._execute(query, document):
                return str(text)
        query = "SELECT id, document, text, metadata FROM texts WHERE document = ? ORDER BY slot"
        return _in_place([_entry(*row) for row in self._execute(query, document)])

    def freed_slots(self) -> list[int]:
        """The slots of removed texts, in ascending order."""
        return [slot for (slot,) in self._execute("SELECT slot FROM freed")]

    def entry(self, slot: int) -> Entry:
        query = "SELECT id, document, text, metadata FROM texts WHERE slot = ?"
        return _entry(*self._execute(query, slot).fetchone())

    def ids_and_documents(self, ids: Iterable[str]) -> list[tuple[str, str | None]]:
        """The id and document of each text that has one of these as either."""
        return self._having("id, document", ids)

    def has_sentences(self) -> bool:
        query = "SELECT EXISTS (SELECT 1 FROM texts WHERE document IS NOT NULL)"
        return bool(self._execute(query).fetchone()[0])

    def field_names(self) -> list[str]:
        """The sorted names of the metadata fields. Each takes one lookup, which avoids a scan."""
        names: list[str] = []
        name = ""
        while True:
            (name,) = self._execute("SELECT min(name) FROM fields WHERE name > ?", name).fetchone()
            if not name:
                return names
            names.append(name)

    def slots_where(self, condition: SqlCondition) -> Int64s:
        # One string is several times as quick to fetch as a row for each slot.
        query = f"SELECT group_concat(slot) FROM texts WHERE {condition.sql}"
        (slots,) = self._execute(query, *condition.parameters).fetchone()
        return np.fromstring(slots or "", np.int64, sep=",")

    def _having(self, columns: str, ids: Iterable[str]) -> list[Any]:
        return self._execute(
            "WITH wanted AS (SELECT value FROM json_each(?)) "
            f"SELECT {columns} FROM texts WHERE id IN wanted UNION "
            f"SELECT {columns} FROM texts WHERE document IN wanted",
            json.dumps(list(ids)),
        ).fetchall()

    def _execute(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        return self._connections.current.execute(statement, parameters)

    def _version(self) -> int:
        return int(self._execute("PRAGMA user_version").fetchone()[0])

    def _state(self) -> State:
        version = self._version()
        if version:  # 0 means that there is no schema, which the next query reports
            INDEX_FORMAT.check_version(version, self._folder)
        (state_json,) = self._execute("SELECT json FROM state").fetchone()
        return State(**INDEX_FORMAT.loads(state_json, self._folder, with_version=False))


def _entry(id: str, document: str | None, text: str, metadata: str) -> Entry:
    return Entry(id, document, text, json.loads(metadata))


def _in_place(sentences: list[Entry]) -> str:
    """A text with each sentence at its offset, for format 1, which did not store what lay between.

    A gap is taken for a line break. One of two characters is taken for a blank line, unless the
    text has no shorter gap, as where lines end in CR LF.
    """
    ends = [0, *(sentence.span[1] for sentence in sentences)]
    gaps = [sentence.span[0] - end for sentence, end in zip(sentences, ends, strict=False)]
    fillers = {0: "", 2: "\n\n"} if 1 in gaps else {0: ""}
    return "".join(
        fillers.get(gap, "\n".rjust(gap)) + sentence.text
        for gap, sentence in zip(gaps, sentences, strict=True)
    )


def _erased(text: str, start: int, end: int) -> str:
    """The text with spaces in place of a span. No blank line is left, as that would end a list."""
    line_start = text.rfind("\n", 0, start) + 1
    line_end = (text + "\n").index("\n", end)
    if not any(map(str.isalpha, text[line_start:start] + text[end:line_end])):
        start, end = len(text[:line_start].removesuffix("\n").removesuffix("\r")), line_end
    return text[:start] + " " * (end - start) + text[end:]


def _state_json(state: State) -> str:
    # The format version is stored in SQLite's `user_version`, and not here.
    return INDEX_FORMAT.dumps(asdict(state), with_version=False)
