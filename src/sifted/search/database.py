"""An index's SQLite database: texts, metadata, keywords, and which vector files are current."""

import json
import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sifted.errors import SiftedError
from sifted.files.manifest import SavedFormat
from sifted.notes.lexicon import stop_words
from sifted.search.filters import ALWAYS_TRUE, Condition, field_values
from sifted.text.normalise import normalise

INDEX_FORMAT = SavedFormat(
    "index", 1, "The index {path} is damaged ({cause}). Copy it again, or build it anew."
)
DATABASE_FILE = "index.sqlite"
# A text's `slot` is its row in the vector file, and `freed` lists the slots of removed texts.
# `fields` indexes the metadata for filters, and `words` is the full-text index.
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
CREATE VIRTUAL TABLE words USING fts5 (
    text, content = texts, content_rowid = key, tokenize = 'porter unicode61 remove_diacritics 2'
);
"""
# A word of a query. Dots and apostrophes inside it are kept, as in "b.i.d" and "Crohn's".
_QUERY_WORD = re.compile(r"\w+(?:[.']\w+)*")
_LOCK_ERRORS = ("SQLITE_BUSY", "SQLITE_LOCKED")
_STORAGE_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")


@dataclass(frozen=True)
class State:
    """The committed state of an index. The attribute names are keys of the saved JSON.

    Attributes:
        revision: Increases with each commit.
        generation: Increases with each rebuild. It is part of the model's and vector file's names.
        slots: How many rows of the vector file are committed. An interrupted writer may have left
            more.
        numbered: The highest numeric id so far. Texts without ids are numbered from the next one.
        approximate: The name of the FAISS file, if any. It may lack the most recent slots.
    """

    revision: int = 0
    generation: int = 0
    slots: int = 0
    numbered: int = 0
    approximate: str | None = None


class Entry(NamedTuple):
    """A stored text. If it is a sentence, `document` is the id of the text that it came from."""

    id: str
    document: str | None
    text: str
    metadata: dict[str, Any]


class Database:
    """Reads and writes the tables. Each thread has its own connection.

    Except for `create` and `close`, call its methods inside `reading` or `writing`.
    """

    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder = folder
        self._timeout = timeout
        self._thread_local = threading.local()

    def create(self) -> None:
        with self._translating_errors():
            self._connection.executescript(_SCHEMA)
            self._connection.execute("INSERT INTO state VALUES (?)", [_state_json(State())])

    def close(self) -> None:
        connection = vars(self._thread_local).pop("connection", None)
        if connection:
            connection.close()

    @contextmanager
    def reading(self) -> Iterator[State]:
        """A read transaction. It sees one committed state, whatever writers do meanwhile."""
        # SQLite detects damage to the database's structure, but not to its values.
        with INDEX_FORMAT.reporting_damage(self._folder), self._transaction("BEGIN") as state:
            yield state

    @contextmanager
    def writing(self) -> Iterator[State]:
        """A write transaction. It holds the write lock, so there is one writer at a time."""
        with self._transaction("BEGIN IMMEDIATE") as state:
            yield state

    def set_state(self, state: State) -> None:
        self._connection.execute("UPDATE state SET json = ?", [_state_json(state)])

    def insert(self, entries: Sequence[Entry], first_slot: int) -> None:
        """Store the entries in consecutive slots, and index their keywords and metadata."""
        connection = self._connection
        (last_key,) = connection.execute("SELECT coalesce(max(key), 0) FROM texts").fetchone()
        keyed = list(enumerate(entries, last_key + 1))
        text_rows = (
            (key, id, document, slot, text, json.dumps(metadata, default=str))
            for slot, (key, (id, document, text, metadata)) in enumerate(keyed, first_slot)
        )
        connection.executemany("INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?)", text_rows)
        connection.execute(
            "INSERT INTO words (rowid, text) SELECT key, text FROM texts WHERE key > ?", [last_key]
        )
        field_rows = (
            (name, value, key, number)
            for key, entry in keyed
            for name, value, number in field_values(entry.metadata)
        )
        connection.executemany("INSERT OR IGNORE INTO fields VALUES (?, ?, ?, ?)", field_rows)

    def remove(self, ids: Iterable[str]) -> list[tuple[str, int]]:
        """Remove texts by their own id or their document's. Return the id and slot of each."""
        connection = self._connection
        rows = connection.execute(
            "WITH wanted AS (SELECT value FROM json_each(?)) "
            "SELECT key, id, slot, text, metadata FROM texts WHERE id IN wanted UNION "
            "SELECT key, id, slot, text, metadata FROM texts WHERE document IN wanted",
            [json.dumps(list(ids))],
        ).fetchall()
        removed = []
        for key, id, slot, text, metadata in rows:
            connection.execute(
                "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", [key, text]
            )
            connection.executemany(
                "DELETE FROM fields WHERE name = ? AND value = ? AND key = ?",
                ((name, value, key) for name, value, _ in field_values(json.loads(metadata))),
            )
            connection.execute("DELETE FROM texts WHERE key = ?", [key])
            connection.execute("INSERT INTO freed VALUES (?)", [slot])
            removed.append((id, slot))
        return removed

    def compact(self) -> None:
        """Renumber the slots without gaps, and drop the keywords of removed texts."""
        connection = self._connection
        keys = connection.execute("SELECT key FROM texts ORDER BY slot").fetchall()
        moves = ((slot, key) for slot, (key,) in enumerate(keys))
        connection.executemany("UPDATE texts SET slot = ?1 WHERE key = ?2 AND slot != ?1", moves)
        connection.execute("DELETE FROM freed")
        connection.execute("INSERT INTO words (words) VALUES ('optimize')")

    def __iter__(self) -> Iterator[str]:
        """The texts, in slot order."""
        rows = self._connection.execute("SELECT text FROM texts ORDER BY slot")
        return (text for (text,) in rows)

    def freed_slots(self) -> list[int]:
        """The slots of removed texts, in ascending order."""
        return [slot for (slot,) in self._connection.execute("SELECT slot FROM freed")]

    def entry(self, slot: int) -> Entry:
        query = "SELECT id, document, text, metadata FROM texts WHERE slot = ?"
        id, document, text, metadata = self._connection.execute(query, [slot]).fetchone()
        return Entry(id, document, text, json.loads(metadata))

    def field_names(self) -> list[str]:
        """The sorted names of the metadata fields. Each takes one lookup, which avoids a scan."""
        query = "SELECT min(name) FROM fields WHERE name > ?"
        names: list[str] = []
        name = ""
        while True:
            (name,) = self._connection.execute(query, [name]).fetchone()
            if not name:
                return names
            names.append(name)

    def slots_where(self, condition: Condition) -> list[int]:
        query = f"SELECT slot FROM texts WHERE {condition.sql}"
        return [slot for (slot,) in self._connection.execute(query, condition.parameters)]

    def keyword_matches(
        self, query: str, count: int, condition: Condition | None
    ) -> dict[int, float]:
        """The BM25 score, by slot, of the best `count` texts that have any of the query's words."""
        keywords = _keywords(query)
        if not keywords:
            return {}
        # The quotes stop FTS5 from reading a word as an operator.
        any_keyword = " OR ".join(f'"{word}"' for word in keywords)
        sql, parameters = condition or ALWAYS_TRUE
        rows = self._connection.execute(
            "SELECT slot, -bm25(words) AS score FROM words CROSS JOIN texts ON key = words.rowid "
            f"WHERE words MATCH ? AND {sql} ORDER BY score DESC, slot LIMIT ?",
            [any_keyword, *parameters, count],
        )
        return dict(rows)

    @property
    def _connection(self) -> sqlite3.Connection:
        """This thread's connection, opened on first use."""
        if not hasattr(self._thread_local, "connection"):
            self._thread_local.connection = self._connect()
        connection: sqlite3.Connection = self._thread_local.connection
        return connection

    def _connect(self) -> sqlite3.Connection:
        path = self._folder / DATABASE_FILE
        connection = sqlite3.connect(path, self._timeout, isolation_level=None)
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA cache_size = -65536")  # 64 MiB
        return connection

    @contextmanager
    def _transaction(self, begin_statement: str) -> Iterator[State]:
        # Leaving the connection's context commits, or rolls back after an exception.
        with self._translating_errors(), self._connection as connection:
            connection.execute(begin_statement)
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version:  # 0 means that there is no schema, which the next query reports
                INDEX_FORMAT.check_version(version, self._folder)
            state_json = connection.execute("SELECT json FROM state").fetchone()[0]
            yield State(**INDEX_FORMAT.loads(state_json, self._folder, with_version=False))

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        """Turn SQLite's errors into a `SiftedError` that says what to do."""
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(_LOCK_ERRORS):
                message = f"has another writer (waited {self._timeout:g} s). Try again later."
            elif name.startswith(_STORAGE_ERRORS):
                message = (
                    f"cannot be used ({error}). Check the free space and the permissions there."
                )
            else:
                raise INDEX_FORMAT.damaged(self._folder, error) from error
            raise SiftedError(f"The index {self._folder} {message}") from error


def _keywords(query: str) -> list[str]:
    """The query's distinct words. Stop words are left out, unless it has no others."""
    words = list(dict.fromkeys(_QUERY_WORD.findall(normalise(query, lowercase=True))))
    content_words = [word for word in words if word not in _stop_words()]
    return content_words or words


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(stop_words())


def _state_json(state: State) -> str:
    # The format version is stored in SQLite's `user_version`, and not here.
    return INDEX_FORMAT.dumps(asdict(state), with_version=False)
