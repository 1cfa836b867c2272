"""The table `fields`, on which metadata filters run: an index's, or one in memory."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

from sifted.io.index.entries import field_values

FIELDS_SCHEMA = """CREATE TABLE fields (
    name TEXT, value TEXT, key INTEGER, number REAL, PRIMARY KEY (name, value, key)
) WITHOUT ROWID;"""


class SqlCondition(NamedTuple):
    sql: str
    parameters: tuple[Any, ...]


class FilterFields(ABC):
    @abstractmethod
    def _execute(self, statement: str, *parameters: object) -> sqlite3.Cursor: ...

    def values_of(self, name: str, condition: SqlCondition) -> list[str]:
        """The distinct values of a metadata field that meet a condition on the table `fields`."""
        query = f"SELECT DISTINCT value FROM fields WHERE name = ? AND {condition.sql}"
        return [value for (value,) in self._execute(query, name, *condition.parameters)]

    def has_value(self, name: str, condition: SqlCondition) -> bool:
        query = f"SELECT 1 FROM fields WHERE name = ? AND {condition.sql} LIMIT 1"
        return bool(self._execute(query, name, *condition.parameters).fetchall())


class ColumnFields(FilterFields):
    """One column's distinct values. The key of each is its position."""

    def __init__(self, name: str, values: Iterable[object]) -> None:
        self._connection = sqlite3.connect(":memory:")
        self._connection.executescript(f"{FIELDS_SCHEMA} CREATE TABLE texts (key INTEGER);")
        for key, value in enumerate(values):
            self._execute("INSERT INTO texts VALUES (?)", key)
            for _, text, number in field_values({name: value}):
                self._execute(
                    "INSERT OR IGNORE INTO fields VALUES (?, ?, ?, ?)", name, text, key, number
                )

    def _execute(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        return self._connection.execute(statement, parameters)

    def keys_where(self, condition: SqlCondition) -> list[int]:
        query = f"SELECT key FROM texts WHERE {condition.sql}"
        return [key for (key,) in self._execute(query, *condition.parameters)]

    def close(self) -> None:
        self._connection.close()
