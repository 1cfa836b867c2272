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
from sifted.search.filters import Condition, field_values
from sifted.text.normalise import normalise

INDEX_FORMAT = SavedFormat(
    "index", 1, "The index {path} is damaged ({cause}). Copy it again, or build it anew."
)
DATABASE = "index.sqlite"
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


@dataclass(frozen=True)
class State:
    """What a commit makes current."""

    revision: int = 0  # rises with each commit
    generation: int = 0  # rises with each rebuild; names the model and the vector file
    slots: int = 0  # rows of the vector file in use; any beyond are a stopped writer's
    numbered: int = 0  # the last id that the index gave out itself
    approximate: str | None = None  # the FAISS file, which covers the first slots


class Entry(NamedTuple):
    id: str
    document: str | None
    text: str
    metadata: dict[str, Any]


class Database:
    """Each thread has its own connection. All methods run inside `reading` or `writing`."""

    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder, self._timeout, self._local = folder, timeout, threading.local()

    def create(self) -> None:
        with self._faults():
            self._sql.executescript(_SCHEMA)
            self._sql.execute("INSERT INTO state VALUES (?)", [_manifest(State())])

    def close(self) -> None:
        if connection := vars(self._local).pop("connection", None):
            connection.close()

    @contextmanager
    def reading(self) -> Iterator[State]:
        """One committed state, whatever writers do meanwhile."""
        # SQLite checks the database's structure, but not its values.
        with INDEX_FORMAT.reporting_damage(self._folder), self._transaction("BEGIN") as state:
            yield state

    @contextmanager
    def writing(self) -> Iterator[State]:
        """All or nothing, and one writer at a time."""
        with self._transaction("BEGIN IMMEDIATE") as state:
            yield state

    def set_state(self, state: State) -> None:
        self._sql.execute("UPDATE state SET json = ?", [_manifest(state)])

    def insert(self, entries: Sequence[Entry], slot: int) -> None:
        """The entries take the slots from `slot` on."""
        (last,) = self._sql.execute("SELECT coalesce(max(key), 0) FROM texts").fetchone()
        keyed = list(enumerate(entries, last + 1))
        self._sql.executemany(
            "INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?)",
            (
                (key, x.id, x.document, slot + at, x.text, json.dumps(x.metadata, default=str))
                for at, (key, x) in enumerate(keyed)
            ),
        )
        self._sql.execute(
            "INSERT INTO words (rowid, text) SELECT key, text FROM texts WHERE key > ?", [last]
        )
        self._sql.executemany(
            "INSERT OR IGNORE INTO fields VALUES (?, ?, ?, ?)",
            (
                (name, value, key, number)
                for key, entry in keyed
                for name, value, number in field_values(entry.metadata)
            ),
        )

    def remove(self, ids: Iterable[str]) -> list[tuple[str, int]]:
        """Removes texts by their own id or their document's. Gives their ids and slots."""
        found = self._sql.execute(
            "WITH wanted AS (SELECT value FROM json_each(?)) "
            "SELECT key, id, slot, text, metadata FROM texts WHERE id IN wanted UNION "
            "SELECT key, id, slot, text, metadata FROM texts WHERE document IN wanted",
            [json.dumps(list(ids))],
        ).fetchall()
        for key, _, slot, text, metadata in found:
            self._sql.execute(
                "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", [key, text]
            )
            self._sql.executemany(
                "DELETE FROM fields WHERE name = ? AND value = ? AND key = ?",
                ((name, value, key) for name, value, _ in field_values(json.loads(metadata))),
            )
            self._sql.execute("DELETE FROM texts WHERE key = ?", [key])
            self._sql.execute("INSERT INTO freed VALUES (?)", [slot])
        return [(row[1], row[2]) for row in found]

    def compact(self) -> None:
        """Numbers the slots anew without gaps, and drops the keywords of removed texts."""
        keys = self._sql.execute("SELECT key FROM texts ORDER BY slot").fetchall()
        moves = ((slot, key) for slot, (key,) in enumerate(keys))
        self._sql.executemany("UPDATE texts SET slot = ?1 WHERE key = ?2 AND slot != ?1", moves)
        self._sql.execute("DELETE FROM freed")
        self._sql.execute("INSERT INTO words (words) VALUES ('optimize')")

    def __iter__(self) -> Iterator[str]:
        """The texts, by slot."""
        return (text for (text,) in self._sql.execute("SELECT text FROM texts ORDER BY slot"))

    def freed(self) -> list[int]:
        return [slot for (slot,) in self._sql.execute("SELECT slot FROM freed")]

    def entry(self, slot: int) -> Entry:
        query = "SELECT id, document, text, metadata FROM texts WHERE slot = ?"
        id, document, text, metadata = self._sql.execute(query, [slot]).fetchone()
        return Entry(id, document, text, json.loads(metadata))

    def field_names(self) -> list[str]:
        names: list[str] = []
        query = "SELECT min(name) FROM fields WHERE name > ?"
        while name := self._sql.execute(query, names[-1:] or [""]).fetchone()[0]:
            names.append(name)
        return names

    def slots_where(self, condition: Condition) -> list[int]:
        query = f"SELECT slot FROM texts WHERE {condition.sql}"
        return [slot for (slot,) in self._sql.execute(query, condition.values)]

    def keyword_matches(
        self, query: str, depth: int, condition: Condition | None
    ) -> dict[int, float]:
        """The BM25 scores of the best texts with any of the query's words, by slot."""
        words = dict.fromkeys(re.findall(r"\w+(?:[.']\w+)*", normalise(query, lowercase=True)))
        # In quotes, a word is never an operator.
        terms = [f'"{word}"' for word in [x for x in words if x not in _stop_words()] or words]
        if not terms:
            return {}
        sql, values = condition or ("1", [])
        found = self._sql.execute(
            "SELECT slot, -bm25(words) AS score FROM words CROSS JOIN texts ON key = words.rowid "
            f"WHERE words MATCH ? AND {sql} ORDER BY score DESC, slot LIMIT ?",
            [" OR ".join(terms), *values, depth],
        )
        return dict(found)

    @property
    def _sql(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(
                self._folder / DATABASE, self._timeout, isolation_level=None
            )
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA cache_size = -65536")
            self._local.connection = connection
        found: sqlite3.Connection = self._local.connection
        return found

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[State]:
        with self._faults(), self._sql as sql:  # commits, or rolls back after an exception
            sql.execute(begin)
            (version,) = sql.execute("PRAGMA user_version").fetchone()
            if version:  # 0 is a database without a schema, which the next query reports
                INDEX_FORMAT.check_version(version, self._folder)
            manifest = sql.execute("SELECT json FROM state").fetchone()[0]
            yield State(**INDEX_FORMAT.loads(manifest, self._folder, with_version=False))

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                message = f"has another writer (waited {self._timeout:g} s). Try again later."
            elif name.startswith(
                ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")
            ):
                message = (
                    f"cannot be used ({error}). Check the free space and the permissions there."
                )
            else:
                raise INDEX_FORMAT.damaged(self._folder, error) from error
            raise SiftedError(f"The index {self._folder} {message}") from error


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(stop_words())


def _manifest(state: State) -> str:
    """The format version is SQLite's `user_version`."""
    return INDEX_FORMAT.dumps(asdict(state), with_version=False)
