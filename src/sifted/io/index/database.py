"""An index's SQLite database, its source of truth: the texts, their metadata, and the state."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sifted.errors import SiftedError
from sifted.io.index import migration
from sifted.io.index.connection import Connections
from sifted.io.index.entries import Entry, field_values
from sifted.io.index.fields import FIELDS_SCHEMA, FilterFields, SqlCondition
from sifted.io.index.state import ANY_WORD, INDEX_FORMAT, State
from sifted.kernel.arrays import Int64s

# A text's `slot` is its row in the vector file, and `freed` lists the slots of removed texts.
# `fields` indexes the metadata for filters. `whole_texts` has the documents of stored sentences.
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA user_version = {INDEX_FORMAT.version};
CREATE TABLE state (json TEXT NOT NULL);
CREATE TABLE texts (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, document TEXT,
    slot INTEGER NOT NULL UNIQUE, text TEXT NOT NULL, metadata TEXT NOT NULL,
    has_integer_id INTEGER NOT NULL DEFAULT 0, file TEXT
);
CREATE INDEX files ON texts (file) WHERE file IS NOT NULL;
CREATE INDEX documents ON texts (document) WHERE document IS NOT NULL;
{FIELDS_SCHEMA}
CREATE TABLE freed (slot INTEGER PRIMARY KEY);
CREATE TABLE whole_texts (document TEXT PRIMARY KEY, text TEXT NOT NULL);
"""


class StoredDocument(NamedTuple):
    """A whole text, with its one entry or its sentences, by slot."""

    text: str
    entries: dict[int, Entry]

    @property
    def whole(self) -> Entry:
        return next(iter(self.entries.values())).whole(self.text)


class Database(FilterFields):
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

    @property
    def is_writable(self) -> bool:
        return self._connections.is_writable

    def close(self) -> None:
        self._connections.close()

    @contextmanager
    def reading(self) -> Iterator[State]:
        # SQLite detects damage to the database's structure, but not to its values.
        with self._connections.reading(), INDEX_FORMAT.reporting_damage(self._folder):
            yield self._state()

    @contextmanager
    def writing(self) -> Iterator[State]:
        """A transaction that first brings the tables of an earlier format up to date."""
        with self._connections.writing():
            state = self._state()
            if self.version() < INDEX_FORMAT.version:
                migration.upgrade_tables(self._execute, self.version())
                state = replace(state, deleted_words=[ANY_WORD] if self.freed_slots() else [])
                self.set_state(state)
            yield state

    def erase_free_space(self) -> None:
        """Leave no trace of removed rows in the file or its log. Call it outside a transaction."""
        with self._connections.translating_errors():
            self._execute("VACUUM")  # `secure_delete` misses the copies that moving a row leaves
            is_busy, _, _ = self._execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise SiftedError(f"Another process is still reading the index {self._folder}.")

    def set_state(self, state: State) -> None:
        self._execute("UPDATE state SET json = ?", _state_json(state))

    def insert(self, entries: Sequence[Entry], first_slot: int) -> None:
        """Store the entries in consecutive slots, and index their metadata."""
        connection = self._connections.current
        (last_key,) = self._execute("SELECT coalesce(max(key), 0) FROM texts").fetchone()
        keyed = list(enumerate(entries, last_key + 1))
        text_rows = (
            (key, id, document, slot, text, json.dumps(metadata) if metadata else "{}", *rest)
            for slot, (key, (id, document, text, metadata, *rest)) in enumerate(keyed, first_slot)
        )
        connection.executemany("INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", text_rows)
        # A document's sentences share most values, so each value is sent once for a run of keys.
        single, shared = [], []
        for name in {name: None for entry in entries for name in entry.metadata}:
            key = last_key + 1
            for _, run in groupby([entry.metadata.get(name) for entry in entries], id):
                value, *repeats = run
                for own_name, text, number in field_values({name: value}):
                    if repeats:
                        shared.append((own_name, text, number, key, key + len(repeats)))
                    else:
                        single.append((own_name, text, key, number))
                key += 1 + len(repeats)
        connection.executemany("INSERT OR IGNORE INTO fields VALUES (?, ?, ?, ?)", single)
        connection.executemany(
            "INSERT OR IGNORE INTO fields SELECT ?, ?, key, ? FROM texts WHERE key BETWEEN ? AND ?",
            shared,
        )

    def insert_whole_texts(self, documents: Iterable[Entry]) -> None:
        rows = ((document.id, document.text) for document in documents)
        self._connections.current.executemany("INSERT INTO whole_texts VALUES (?, ?)", rows)

    def remove(self, ids: Iterable[str]) -> dict[int, Entry]:
        """Remove texts by their own id or their document's, and return them by slot.

        A sentence that is removed alone is erased from its document's whole text.
        """
        ids = set(ids)
        rows = self._having("key, id, document, slot, text, metadata", ids)
        removed = {}
        for key, id, document, slot, own_text, metadata in rows:
            removed[slot] = entry = Entry(id, document, own_text, json.loads(metadata))
            if document is not None and document not in ids:
                text = _erased(self.whole_text(document), *entry.span)
                self._execute("REPLACE INTO whole_texts VALUES (?, ?)", document, text)
            self._connections.current.executemany(
                "DELETE FROM fields WHERE name = ? AND value = ? AND key = ?",
                ((name, value, key) for name, value, _ in field_values(entry.metadata)),
            )
            self._execute("DELETE FROM texts WHERE key = ?", key)
            self._execute(
                "DELETE FROM whole_texts WHERE document = ?1 "
                "AND NOT EXISTS (SELECT 1 FROM texts WHERE document = ?1)",
                document,
            )
            self._execute("INSERT INTO freed VALUES (?)", slot)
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

    def documents(self, first: int = 0, last: int = 2**62) -> Iterator[StoredDocument]:
        """From the `first` slot to the `last`. A document's sentences are in consecutive slots."""
        rows = self._execute(
            "SELECT * FROM texts WHERE slot BETWEEN ? AND ? ORDER BY slot", first, last
        )
        for (document, _), group in groupby(rows, lambda row: (row[2], row[2] or row[1])):
            entries = {row[3]: _entry(*row) for row in group}
            text = next(iter(entries.values())).text if document is None else None
            yield StoredDocument(self.whole_text(document) if text is None else text, entries)

    def whole_text(self, document: str) -> str:
        """The text that a document's sentences came from, or else those sentences in place."""
        if self.version() > 1:
            query = "SELECT text FROM whole_texts WHERE document = ?"
            for (text,) in self._execute(query, document):
                return str(text)
        query = "SELECT * FROM texts WHERE document = ? ORDER BY slot"
        return migration.guessed_document([_entry(*row) for row in self._execute(query, document)])

    def freed_slots(self) -> list[int]:
        """The slots of removed texts, in ascending order."""
        return [slot for (slot,) in self._execute("SELECT slot FROM freed")]

    def entry(self, slot: int) -> Entry:
        return _entry(*self._execute("SELECT * FROM texts WHERE slot = ?", slot).fetchone())

    def is_empty(self) -> bool:
        return not self._execute("SELECT 1 FROM texts LIMIT 1").fetchall()

    def document(self, id: str) -> Entry | None:
        """The whole text with this id, or None."""
        query = "SELECT * FROM texts WHERE id = ?1 OR document = ?1 LIMIT 1"
        for row in self._execute(query, id).fetchall():
            entry = _entry(*row)
            return entry.whole(self.whole_text(id)) if entry.document == id else entry
        return None

    def last_id_is_integer(self) -> bool:
        query = "SELECT has_integer_id FROM texts ORDER BY key DESC LIMIT 1"
        return any(flag for (flag,) in self._execute(query))

    def ids_of_file(self, file: str, paths: Sequence[str]) -> list[str]:
        """The documents read from this file: by its hash, or if they have none by these ids."""
        query = "SELECT coalesce(document, id) FROM texts WHERE file = ?"
        unhashed = self._having("coalesce(document, id), file", paths)
        return [id for (id,) in self._execute(query, file)] + [
            x for x, hash in unhashed if not hash
        ]

    def ids_and_documents(self, ids: Iterable[str]) -> list[tuple[str, str | None]]:
        """The id and document of each text that has one of these as either."""
        return self._having("id, document", ids)

    def has_only_integer_ids(self) -> bool:
        query = "SELECT min(has_integer_id AND document IS NULL) FROM texts"
        return self.version() > 2 and bool(self._execute(query).fetchone()[0])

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

    def version(self) -> int:
        return int(self._execute("PRAGMA user_version").fetchone()[0])

    def _state(self) -> State:
        version = self.version()
        if version:  # 0 means that there is no schema, which the next query reports
            INDEX_FORMAT.check_version(version, self._folder)
        (state_json,) = self._execute("SELECT json FROM state").fetchone()
        state = State(**INDEX_FORMAT.loads(state_json, self._folder, with_version=False))
        return migration.usable_state(state)


def _entry(
    _key: int, id: str, document: str, _slot: int, text: str, fields: str, *rest: Any
) -> Entry:
    """From a row of the table `texts`. In an earlier format, it lacks the last columns."""
    return Entry(id, document, text, json.loads(fields), *rest)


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
