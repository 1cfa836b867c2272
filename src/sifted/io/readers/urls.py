"""Database URLs among a command's inputs, and how their passwords are kept out of sight."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

_URL = re.compile(r"(?P<dialect>[a-z][a-z0-9_]+)(\+\w+)?://", re.IGNORECASE)
_SQLITE_FILE = re.compile(r"sqlite[+\w]*:///(?:file:)?([^?]*)", re.IGNORECASE)
# A Path turns "//" into "/", and a password may hold any character that was not escaped.
_PASSWORD_BEFORE_HOST = re.compile(r"(\w\w:/+[^\s/:]*:).*@")
_PASSWORD_PARAMETER = re.compile(r"((?:password|pwd)(?:=|%3D))[^\s&]+", re.IGNORECASE)


@dataclass(frozen=True)
class DatabaseUrl:
    """A SQLAlchemy URL. As a path it is SQLite's file, so that no output can overwrite that."""

    text: str = field(repr=False)

    def __str__(self) -> str:
        return f"The {re.split('[+:]', self.text)[0]} query"

    def __fspath__(self) -> str:
        file = _SQLITE_FILE.match(self.text)
        return file[1] if file else str(self)


class Input(Protocol):
    """A Path or a `DatabaseUrl`. Typer takes no union as a type."""

    def __fspath__(self) -> str: ...


def parse_input(argument: str) -> Input:
    return DatabaseUrl(argument) if _URL.match(argument) else Path(argument)


def without_passwords(message: str) -> str:
    message = _PASSWORD_BEFORE_HOST.sub(r"\1***@", message)
    return _PASSWORD_PARAMETER.sub(r"\1***", message)
