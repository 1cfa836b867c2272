"""Queries on SQLite, and on a PostgreSQL server that the tests start."""

import datetime
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import psycopg
import pyarrow.parquet as pq
import pytest
from sources import PASSWORD, as_rtf
from support import records


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "notes.db")) as database, database:
        database.execute("CREATE TABLE notes (id, text)")
        rows = [(1, "No fever."), ("b", None), (3, as_rtf("Dry cough."))]
        database.executemany("INSERT INTO notes VALUES (?, ?)", rows)
    return f"sqlite:///{tmp_path}/notes.db"


@pytest.fixture
def server(postgres):
    return postgres.replace("@", f":{quote(PASSWORD, safe='')}@")


def test_mixed_types_nulls_and_documents_in_cells(cli, sqlite):
    cli("dedupe -o out.parquet", sqlite, "--sql", ["SELECT * FROM notes"])
    assert pq.read_table("out.parquet", columns=["id", "text"]).to_pydict() == {
        "id": ["1", "b", "3"],
        "text": ["No fever.", "", "Dry cough."],
    }


def test_markup_in_a_text_column_is_reported(cli, sqlite):
    query = "SELECT CAST(text AS text) AS text FROM notes"
    assert "texts in RTF" in cli("dedupe", sqlite, "--sql", [query]).err


@pytest.mark.parametrize("query", ["DROP TABLE notes", "DELETE FROM notes RETURNING *"])
def test_sqlite_is_never_written(cli, sqlite, query):
    before = Path("notes.db").read_bytes()
    assert "readonly" in cli("dedupe", sqlite, "--sql", [query], status=1).err
    assert Path("notes.db").read_bytes() == before


def test_postgres_is_never_written(cli, server):
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute("CREATE TABLE kept AS SELECT 'No fever.' AS text")
        connection.execute(
            "CREATE FUNCTION purge() RETURNS text AS 'DELETE FROM kept RETURNING text' LANGUAGE sql"
        )
        for query in ("SELECT purge()", "SELECT 1; COMMIT; DELETE FROM kept; COMMIT"):
            cli("dedupe", server, "--sql", [query], status=1)
        assert connection.execute("SELECT count(*) FROM kept").fetchone() == (1,)


def test_postgres_types_and_percent_signs(cli, server):
    query = """SELECT 0::numeric(20, 10) AS id, 'EF 55% :x' AS text, DATE '2026-03-01' AS day,
        '00000000-0000-0000-0000-000000000001'::uuid AS visit, '{"a": 1}'::jsonb AS more"""
    cli("dedupe --keep-only -o out.parquet", server, "--sql", [query])
    assert list(pq.read_table("out.parquet").to_pylist()[0].values()) == [
        "0.0000000000",
        "EF 55% :x",
        datetime.date(2026, 3, 1),
        "00000000-0000-0000-0000-000000000001",
        '{"a": 1}',
    ]


def test_the_query_runs_once_on_a_cursor_of_the_server(cli, server):
    query = "SELECT 'Cursors: ' || count(*) AS text FROM pg_cursors WHERE name <> ''"
    assert records(cli("dedupe --json", server, "--sql", [query]).out)[0]["text"] == "Cursors: 1"


def test_a_password_is_never_shown_or_saved(cli, server, postgres, tmp_path):
    query = ["--sql", ["SELECT 'A fever.' AS text"]]
    outcomes = [
        cli("index -o index", server, *query),
        cli("embed -o out.parquet --json", server, *query),
        cli("cohort --find fever --report page.html", server, *query),
        cli("dedupe --column wrong", server, *query, status=1),
        cli("dedupe", server, status=1),
        cli("dedupe", server.replace("s3cret", "s3cret!"), *query, status=1),
        cli("dedupe", postgres.replace("@", f":{PASSWORD}@"), *query, status=1),
        cli("dedupe", f"{postgres}?password=s3cret", *query, status=1),
        cli("info", server, status=1),
        cli("info index", server, status=2),
    ]
    assert "password authentication failed" in outcomes[5].err
    assert "%40" in outcomes[6].err
    assert not [outcome for outcome in outcomes if "s3cret" in outcome.out + outcome.err]
    assert not [x for x in tmp_path.rglob("*") if x.is_file() and b"s3cret" in x.read_bytes()]


def test_mistakes_are_named(cli, sqlite):
    query = ["--sql", ["SELECT * FROM notes"]]
    assert "does not exist" in cli("dedupe sqlite:///typo.db", *query, status=1).err
    assert not Path("typo.db").exists()
    assert "needs a query" in cli("dedupe", sqlite, status=1).err
    assert "no such table" in cli("dedupe", sqlite, "--sql", ["SELECT * FROM x"], status=1).err
    assert "sqlite:///PATH" in cli("dedupe notes.db", *query, status=1).err
    for address in ("clinic/s3cret@host", "clinic:s3cret@host/records"):
        message = cli(f"dedupe {address} -o out.csv", *query, status=1).err
        assert "dialect://user@host" in message
        assert "s3cret" not in message
    assert "no database that" in cli("dedupe other://x/y", *query, status=1).err
    Path("notes.db").rename("notes.csv")
    assert "also an input" in cli("dedupe sqlite:///notes.csv -o notes.csv", *query, status=1).err
