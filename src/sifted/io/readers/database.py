"""Read the result of a SQL query, in a transaction that is never committed."""

import datetime
import os
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from sifted.errors import SiftedError, requires_extra
from sifted.io.readers.spooled import SpooledTable
from sifted.io.readers.urls import DatabaseUrl
from sifted.io.values import PlainDecimal
from sifted.runtime.limits import check_length

with requires_extra("databases"):
    import sqlalchemy

PASSWORD_VARIABLE = "SIFTED_DB_PASSWORD"
_ROWS_PER_FETCH = 256
_PLAIN_TYPES = (int, float, list, dict, datetime.date, datetime.time, datetime.timedelta)


def query_table(database: DatabaseUrl, query: str | None) -> SpooledTable:
    """Run the query once, so that each pass over its rows sees the same ones in the same order."""
    if not query:
        raise SiftedError("A database needs a query, such as --sql 'SELECT id, text FROM notes'.")
    url = _parsed(database)
    try:
        with _engine(url).connect() as connection:
            result = _execute_read_only(connection, query)
            if not result.returns_rows:
                raise SiftedError("The --sql statement returns no rows. Give one SELECT query.")
            return SpooledTable(str(database), list(result.keys()), _rows(result, str(database)))
    except sqlalchemy.exc.SQLAlchemyError as error:
        cause = " ".join(str(getattr(error, "orig", error)).split())
    if url.password:
        cause = cause.replace(url.password, "***")
    raise SiftedError(
        f"{database} failed ({cause}). Check the URL, and that --sql is one SELECT query. The "
        f"password can come from {PASSWORD_VARIABLE}."
    )


def _parsed(database: DatabaseUrl) -> sqlalchemy.URL:
    try:
        url = sqlalchemy.make_url(database.text)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        url = None
    # An unescaped @ would make the rest of the password a part of the host's name.
    if url is None or (url.password and "@" in f"{url.host}{url.database}"):
        raise SiftedError(
            f"The database's URL cannot be read. Put the password in {PASSWORD_VARIABLE}, or write "
            "%40 for an @ in it. The form is dialect://user@host:port/name."
        )
    if url.get_backend_name() == "sqlite":
        if not Path(database).is_file():  # connecting would create it
            raise SiftedError(
                f"The database {os.fspath(database)!r} does not exist. Write a relative path as "
                "sqlite:///notes.db, and an absolute one as sqlite:////data/notes.db."
            )
        return url
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    return url.set(password=url.password or os.environ.get(PASSWORD_VARIABLE))


def _engine(url: sqlalchemy.URL) -> sqlalchemy.Engine:
    try:
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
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


def _execute_read_only(
    connection: sqlalchemy.Connection, query: str
) -> sqlalchemy.CursorResult[Any]:
    if connection.dialect.name == "postgresql":
        connection.execution_options(postgresql_readonly=True)
    elif connection.dialect.name == "sqlite":  # whose driver commits DROP and CREATE by itself
        connection.exec_driver_sql("PRAGMA query_only = ON")
    # Without parameters, a % or a :name in the query is plain text.
    options = {"stream_results": True, "max_row_buffer": _ROWS_PER_FETCH, "no_parameters": True}
    return connection.exec_driver_sql(query, execution_options=options)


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
