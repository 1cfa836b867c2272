"""Transactions on an index's SQLite file, also where the file may only be read."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sifted.errors import SiftedError
from sifted.io.index.state import DATABASE_FILE, INDEX_FORMAT

_LOCK_ERRORS = ("SQLITE_BUSY", "SQLITE_LOCKED")
_STORAGE_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")


class ChangedWhileReading(SiftedError):
    """A reader that cannot take locks was overtaken by a writer. Reading again will do."""


class Connections:
    """Each thread has its own connection, which is opened on first use."""

    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder = folder
        self._path = folder / DATABASE_FILE
        self._timeout = timeout
        self._thread_local = threading.local()
        is_file_writable = os.access(self._path, os.W_OK) or not self._path.exists()
        self.is_writable = is_file_writable and os.access(folder, os.W_OK)

    @property
    def current(self) -> sqlite3.Connection:
        if not hasattr(self._thread_local, "connection"):
            self._thread_local.connection = self._connect(is_immutable=False)
        connection: sqlite3.Connection = self._thread_local.connection
        return connection

    def close(self) -> None:
        connection = vars(self._thread_local).pop("connection", None)
        if connection:
            connection.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A transaction that sees one committed state, whatever writers do meanwhile."""
        if self.is_writable:
            with self._transaction("BEGIN"):
                yield
            return
        # SQLite locks through files beside the database, which exist only while someone who may
        # write has it open. Without them it is read unlocked, and checked for changes afterwards.
        before = self._file_status()
        has_log = self._path.with_name(f"{DATABASE_FILE}-wal").exists()
        try:
            with self.translating_errors():
                self._thread_local.connection = self._connect(is_immutable=not has_log)
            with self._transaction("BEGIN"):
                yield
        except SiftedError:
            if self._file_status() == before:
                raise
        else:
            if has_log or self._file_status()[:2] == before[:2]:
                return
        finally:
            self.close()
        raise ChangedWhileReading(f"The index {self._folder} changed as it was read. Try again.")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that holds the write lock, so there is one writer at a time."""
        if not self.is_writable:
            raise SiftedError(
                f"The index {self._folder} is read-only, so it can only be searched. "
                "To change it, copy it to a folder of your own."
            )
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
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
            elif str(error).startswith(("no such module", "no such function", "no such table: js")):
                message = (
                    f"needs more than SQLite {sqlite3.sqlite_version} has ({error}). "
                    "Use a Python that comes with SQLite 3.38 or later."
                )
            else:
                raise INDEX_FORMAT.damaged(self._folder, error) from error
            raise SiftedError(f"The index {self._folder} {message}") from error

    @contextmanager
    def _transaction(self, begin_statement: str) -> Iterator[None]:
        # Leaving the connection's context commits, or rolls back after an exception.
        with self.translating_errors(), self.current as connection:
            connection.execute(begin_statement)
            yield

    def _connect(self, *, is_immutable: bool) -> sqlite3.Connection:
        options = "" if self.is_writable else f"?mode=ro&immutable={is_immutable:d}"
        address = self._path.absolute().as_uri() + options if options else self._path
        connection = sqlite3.connect(
            address, self._timeout, isolation_level=None, uri=bool(options)
        )
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA cache_size = -65536")  # 64 MiB
        return connection

    def _file_status(self) -> tuple[int, int, int]:
        """The file's size and time of change, and the folder's, which changes with the log."""
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns, self._folder.stat().st_mtime_ns
