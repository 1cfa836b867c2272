"""Read the result of a SQL query, in a transaction that is never committed."""

import datetime
import os
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from sifted.errors import SiftedError, requires_extra, warn
from sifted.io.files.streams import Source
from sifted.io.readers.spooled import SpooledTable
from sifted.io.readers.urls import DatabaseUrl, without_passwords
from sifted.io.values import PlainDecimal
from sifted.runtime.limits import check_length

with requires_extra("databases"):
    import sqlalchemy

PASSWORD_VARIABLE = "SIFTED_DB_PASSWORD"
_ROWS_PER_FETCH = 256
_PLAIN_TYPES = (int, float, list, dict, datetime.date, datetime.time, datetime.timedelta)
_FILE_DATABASES = ("sqlite", "duckdb")
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.*?)(?:\1(?!\w)|$)""")
_WORD = re.compile(r"\w+")
_UNESCAPED_AT_SIGN = re.compile(r"[^@]*@[^?]*(?:\?[^=]*)?@")
_LATIN_1_TO_WINDOWS = {x: bytes([x]).decode("cp1252", "ignore") or chr(x) for x in range(128, 160)}


def query_table(database: DatabaseUrl, query: str | None) -> SpooledTable:
    """Run the query once, so that each pass over its rows sees the same ones in the same order."""
    if not query:
        raise SiftedError("A database needs a query, such as --sql 'SELECT id, text FROM notes'.")
    url = _parsed(database)
    try:
        with _engine(url, database).connect() as connection:
            return _run(connection, query, str(database))
    except (sqlalchemy.exc.SQLAlchemyError, TypeError) as error:  # or an option that it lacks
        cause = _without_secrets(" ".join(_message_of(error).split()), url, database)
    raise SiftedError(
        f"{database} failed ({cause}). Check the URL. The password can come from "
        f"{PASSWORD_VARIABLE}."
    )


def _parsed(database: DatabaseUrl) -> sqlalchemy.URL:
    try:
        url = sqlalchemy.make_url(database.text)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        url = None
    # An unescaped @ would make the rest of the password a part of the host's name.
    if url is None or (url.password and _UNESCAPED_AT_SIGN.match(database.text.split(":", 2)[2])):
        raise SiftedError(
            f"The database's URL cannot be read. Put the password in {PASSWORD_VARIABLE}, or write "
            "%40 for an @ in it. The form is dialect://user@host:port/name."
        )
    backend = url.get_backend_name()
    if (database.file or backend == "sqlite") and not Path(database).is_file():
        raise SiftedError(  # connecting would create it
            f"The database {database.file or url.database!r} does not exist. Write a relative path "
            f"as {backend}:///notes.db, and an absolute one as {backend}:////data/notes.db."
        )
    if backend in _FILE_DATABASES:  # SQLAlchemy unescapes the file's name only since 2.1
        return url if "uri" in url.query else url.set(database=database.file)
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    return url.set(password=url.password or os.environ.get(PASSWORD_VARIABLE))


def _engine(url: sqlalchemy.URL, database: DatabaseUrl) -> sqlalchemy.Engine:
    options: dict[str, object] = {}
    if url.get_backend_name() == "duckdb" and database.file:
        # It also opens CSV and Parquet files, but not in this mode.
        options["read_only"] = bool(re.match(rb"(?s).{8}DUCK|SQLite", Source(database).head()))
    elif "+psycopg" in url.drivername and not _names_encoding(url):
        options["client_encoding"] = "utf8"  # or a SQL_ASCII server's texts would come as bytes
    try:
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, connect_args=options)
    except sqlalchemy.exc.NoSuchModuleError:
        raise SiftedError(
            f"{url.drivername}:// is no database that SQLAlchemy knows. Check the spelling, or "
            "install its dialect. sifted downloads no files."
        ) from None
    except ValueError:
        raise SiftedError("An option in the database's URL has a wrong value. Check it.") from None
    except ImportError as error:
        raise SiftedError(
            f"The driver for {url.drivername} is not installed ({error}). Install it with pip."
        ) from None


def _names_encoding(url: sqlalchemy.URL) -> bool:
    return "client_encoding" in url.query or "PGCLIENTENCODING" in os.environ


def _run(connection: sqlalchemy.Connection, query: str, name: str) -> SpooledTable:
    columns: list[str] = []
    try:
        _make_read_only(connection)
        is_raw = _ask_for_raw_bytes(connection)
        # Without parameters, a % or a :name in the query is plain text.
        options = {"stream_results": True, "max_row_buffer": _ROWS_PER_FETCH, "no_parameters": True}
        sent = query.encode().decode("latin-1") if is_raw else query
        result = connection.exec_driver_sql(sent, execution_options=options)
        if not result.returns_rows:
            raise SiftedError("The --sql statement returns no rows. Give one SELECT query.")
        columns = list(result.keys())
        rows = _rows(result, name)
        if is_raw:
            columns, rows = _decoded(columns, name), (_decoded(row, name) for row in rows)
        return SpooledTable(name, columns, rows)
    except (sqlalchemy.exc.SQLAlchemyError, UnicodeError) as error:
        names = " ".join([query, connection.engine.url.database or "", *columns])
        cause = _without_cells(_message_of(error), names)
    raise SiftedError(
        f"{name} failed ({cause}). Check that --sql is one SELECT query, and try it in the "
        "database's own client, which also shows the values at fault."
    )


def _make_read_only(connection: sqlalchemy.Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execution_options(postgresql_readonly=True)
    elif connection.dialect.name == "sqlite":  # whose driver commits DROP and CREATE by itself
        connection.exec_driver_sql("PRAGMA query_only = ON")


def _ask_for_raw_bytes(connection: sqlalchemy.Connection) -> bool:
    """A SQL_ASCII PostgreSQL stores texts in any encoding. Latin-1 passes their bytes unchanged."""
    if not connection.dialect.driver.startswith("psycopg") or _names_encoding(
        connection.engine.url
    ):
        return False
    if connection.exec_driver_sql("SHOW server_encoding").scalar() != "SQL_ASCII":
        return False
    connection.exec_driver_sql("SET client_encoding = LATIN1")
    return True


def _decoded(value: Any, name: str) -> Any:
    """Read raw bytes as a file's are read: as UTF-8, or else as Windows-1252."""
    if isinstance(value, list):
        return [_decoded(item, name) for item in value]
    if not isinstance(value, str) or value.isascii():
        return value
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        warn(
            f"{name} has texts that are not valid UTF-8, which were read as Windows-1252. If that "
            "is wrong, name their encoding in the URL, as in ?client_encoding=latin2."
        )
        return value.translate(_LATIN_1_TO_WINDOWS)


def _message_of(error: Exception) -> str:
    """The driver's own message, without the statement that SQLAlchemy adds."""
    cause = getattr(error, "orig", None) or error
    return str(cause) if isinstance(cause, UnicodeError) else " ".join(map(str, cause.args))


def _without_secrets(message: str, url: sqlalchemy.URL, database: DatabaseUrl) -> str:
    """A driver may quote a password, or a piece of it that it took for an option."""
    if url.password:
        message = message.replace(url.password, "***")
    secrets = database.secret_parameters
    return without_passwords(_QUOTED.sub(lambda x: "***" if x[2] in secrets else x[0], message))


def _without_cells(message: str, names: str) -> str:
    """The first line, up to the first quotation of anything but `names`, which may be a cell."""
    known = set(_WORD.findall(names.casefold()))
    line = message.partition("\n")[0]
    for quoted in _QUOTED.finditer(line):
        before, words = line[: quoted.start()], _WORD.findall(quoted[2].casefold())
        is_named = known.issuperset(words) if words else quoted[2] and quoted[2] in names
        if not is_named or before.endswith(": "):  # which introduces a value
            return before + "..."
    return line


def _rows(result: sqlalchemy.CursorResult[Any], name: str) -> Iterator[Sequence[Any]]:
    for rows in result.partitions(_ROWS_PER_FETCH):
        for row in rows:
            yield [_plain_value(value, name) for value in row]


def _plain_value(value: Any, name: str) -> Any:
    """A value that every output can hold. A driver's own types, such as UUID, become text."""
    if isinstance(value, str | bytes | memoryview):
        check_length(len(value), f"{name} has a cell that")
        return bytes(value) if isinstance(value, memoryview) else value
    if isinstance(value, Decimal):
        return PlainDecimal(value)
    return value if value is None or isinstance(value, _PLAIN_TYPES) else str(value)
