"""Database URLs among a command's inputs, and how their passwords are kept out of sight."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, unquote_plus

_URL = re.compile(r"(?P<dialect>[a-z][a-z0-9_]+)(\+\w+)?://", re.IGNORECASE)
# Also in SQLite's form of URI. DuckDB's "md:" is a service.
_DATABASE_FILE = re.compile(
    r"(?:sqlite|duckdb)[+\w]*://(?:[^/]*@)?/(?:file:)?+(?!:memory:|md:|motherduck:)([^?]+)",
    re.IGNORECASE,
)
# A Path turns "//" into "/", and a password may hold any character that was not escaped.
_PASSWORD_BEFORE_HOST = re.compile(r"(\w\w:/+[^/:]*:).*@", re.DOTALL)
# In a query, an ODBC string or JSON. Drivers differ on where a value ends: all the rest counts.
_PASSWORD_PARAMETER = re.compile(
    r"""(?P<key>(?:pass(?:word|wd|phrase|code)|pwd|\bpass|secret|token|(?:api|access|private)_?key)
        (?:\s|\+|%20)*+(?:=|%(?:25)?3D|["']\s*:|%22%3A))
        (?!\*\*\*(?!\w))(?P<rest>.+)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


@dataclass(frozen=True)
class DatabaseUrl:
    """A SQLAlchemy URL. As a path it is the database's file, so that no output can overwrite it."""

    text: str = field(repr=False)

    def __str__(self) -> str:
        return f"The {re.split('[+:]', self.text)[0]} query"

    def __fspath__(self) -> str:
        return self.file or str(self)

    @property
    def file(self) -> str | None:
        """The file of a SQLite or DuckDB database."""
        match = _DATABASE_FILE.match(self.text)
        return os.path.expanduser(unquote(match[1])) if match else None  # noqa: PTH111 (it never raises)

    @property
    def secret_parameters(self) -> str:
        """All that follows the name of the first parameter that holds a password, unescaped."""
        match = _PASSWORD_PARAMETER.search(self.text)
        return unquote_plus(match["rest"]) if match else ""


class Input(Protocol):
    """A Path or a `DatabaseUrl`. Typer takes no union as a type."""

    def __fspath__(self) -> str: ...


def parse_input(argument: str) -> Input:
    return DatabaseUrl(argument) if _URL.match(argument) else Path(argument)


def without_passwords(message: str) -> str:
    """Hide all from a password to the end of its argument or, failing that, of the message."""
    for match in filter(None, map(_PASSWORD_PARAMETER.search, sys.argv[1:])):
        message = message.replace(match[0], _hidden_parameter(match))
    message = _PASSWORD_PARAMETER.sub(_hidden_parameter, message)
    return _PASSWORD_BEFORE_HOST.sub(r"\1***@", message)


def _hidden_parameter(match: re.Match[str]) -> str:
    """An @ stays, as it may be what ends a password before the host."""
    return match["key"] + ("***@" if "@" in match["rest"] else "***")
