"""Queries on SQLite, and on a PostgreSQL server that the tests start."""

import datetime
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import psycopg
import pyarrow.parquet as pq
import pytest
from sources import PASSWORD, as_rtf
from support import records

ALL_NOTES = ["--sql", ["SELECT * FROM notes"]]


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


def test_markup_in_a_text_column_is_converted(cli, sqlite):
    query = "SELECT CAST(text AS text) AS text FROM notes"
    printed = cli("dedupe", sqlite, "--sql", [query]).out
    assert "Dry cough." in printed
    assert "rtf1" not in printed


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


@pytest.fixture
def duckdb_file(tmp_path):
    pytest.importorskip("duckdb_engine")
    with pytest.importorskip("duckdb").connect(tmp_path / "my notes.csv.db") as database:
        database.execute("CREATE TABLE notes AS SELECT 1 AS id, 'Zed''s fever.' AS text")
    return tmp_path / "my notes.csv.db"


def test_duckdb_needs_no_password_and_is_never_written(cli, duckdb_file, monkeypatch):
    monkeypatch.setenv("SIFTED_DB_PASSWORD", "s3cret")
    url, before = "duckdb:///my%20notes.csv.db", duckdb_file.read_bytes()
    assert "Zed's fever." in cli("dedupe", url, *ALL_NOTES).out
    assert "Rash." in cli("dedupe duckdb:///:memory: --sql", ["SELECT 'Rash.' AS text"]).out
    Path("more.csv").write_text("id,text\n1,Cough.\n")
    assert "Cough." in cli("dedupe duckdb:///more.csv --sql", ["SELECT * FROM more"]).out
    cli("dedupe", url, "--sql", ["DELETE FROM notes; COMMIT; SELECT 'a' AS text"], status=1)
    error = cli("dedupe", url, "--sql", ["SELECT text::int FROM notes"], status=1).err
    assert "Could not convert string ..." in error
    assert "fever" not in error
    assert duckdb_file.read_bytes() == before
    duckdb_file.rename("a b.jsonl")
    output = ["-o", ["a b.jsonl"]]
    assert "also an input" in cli("dedupe duckdb:///a%20b.jsonl", *output, *ALL_NOTES, status=1).err
    assert "does not exist" in cli("dedupe duckdb:///typo.db", *ALL_NOTES, status=1).err
    assert not Path("typo.db").exists()


@pytest.mark.parametrize(
    "url", ["sqlite:///my%20é.csv", "sqlite:///my é.csv", "sqlite:///file:my%20%C3%A9.csv?uri=true"]
)
def test_a_files_name_may_be_escaped(cli, sqlite, url):
    Path("notes.db").rename("my é.csv")
    assert "No fever." in cli("dedupe", [url], *ALL_NOTES).out
    assert "also an input" in cli("dedupe", [url, "-o", "my é.csv"], *ALL_NOTES, status=1).err
    assert [path.name for path in Path().iterdir()] == ["my é.csv"]


def test_a_postgres_without_an_encoding_is_read_as_a_file_is(cli, server):
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute("CREATE DATABASE raw ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
    url = server.rpartition("/")[0] + "/raw"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(
            r"CREATE TABLE notes AS VALUES (1, E'50 \xc2\xb5g \xe2\x89\xa4'), (2, E'5 \xb5g \x96')"
        )
    query = 'SELECT column2 AS text, column1 AS "n°" FROM notes'
    outcome = cli("dedupe --keep-only --json", url, "--sql", [query])
    assert records(outcome.out) == [{"text": "50 µg ≤", "n°": 1}, {"text": "5 µg –", "n°": 2}]
    assert "read as Windows-1252" in outcome.err
    outcome = cli("dedupe --json", url, "--sql", [f"{query} WHERE column2 LIKE '%≤'"])
    assert [row["text"] for row in records(outcome.out)] == ["50 µg ≤"]
    assert "warning" not in outcome.err
    named = cli("dedupe", f"{url}?client_encoding=latin2", "--sql", [query.replace("°", "")])
    assert "5 ľg" in named.out


def test_an_undecodable_cell_is_not_quoted(cli, sqlite):
    with closing(sqlite3.connect("notes.db")) as database, database:
        database.execute("INSERT INTO notes VALUES (4, CAST(? AS text))", [b"Zed's HIV, 5 \xb5g"])
    error = cli("dedupe", sqlite, *ALL_NOTES, status=1).err
    assert "Could not decode to UTF-8 column 'text' with text ..." in error
    assert "Zed" not in error
    assert "HIV" not in error


@pytest.mark.parametrize("note", ["Zed has HIV.", '"" Zed has HIV.', 'id" Zed\nhas HIV'])
@pytest.mark.parametrize("cast", ["int", "date", "json"])
def test_a_value_that_postgres_refuses_is_not_quoted(cli, server, note, cast):
    query = f"SELECT convert_from('\\x{note.encode().hex()}', 'UTF8')::{cast} AS id"
    error = cli("dedupe", server, "--sql", [query], status=1).err
    assert "invalid input syntax for type" in error
    assert "Zed" not in error
    assert "HIV" not in error


def test_an_error_still_names_what_the_query_names(cli, server):
    error = cli("dedupe", server, "--sql", ["SELECT * FROM Letters"], status=1).err
    assert 'relation "letters" does not exist' in error


@pytest.mark.parametrize(
    "secret",
    [
        "odbc_connect=UID=me;PWD={zq1 zq2;zq3}}zq4&zq5};APP=x",
        "odbc_connect=UID%3Dme%3BPwd%3D%7Bzq1+zq2%7D",
        "odbc_connect=Password = 'zq1 zq2'",
        "password=zq1 zq2&zq3=zq4",
        "passwd=zq1@zq2//zq3",
        "sslpassword=zq1\nzq2",
        "access_token=zq1",
        'connect_args={"password": "zq1 zq2"}',
    ],
)
def test_no_spelling_of_a_password_is_shown(cli, postgres, secret):
    url = [f"{postgres}?{secret}"]
    for command, status in (("dedupe", 1), ("info", 1), ("info model", 2)):
        query = ALL_NOTES if command == "dedupe" else []
        assert "zq" not in cli(command, url, *query, status=status).err


def test_a_password_with_an_unescaped_at_sign_is_not_taken_for_a_host(cli, postgres):
    for password in ("zq1@zq2?zq3", "zq1pwd=zq2@zq3/zq4"):
        url = postgres.replace("@", f":{password}@")
        assert "URL cannot be read" in cli("dedupe", url, *ALL_NOTES, status=1).err
        assert "zq" not in cli("info", url, status=1).err


def test_the_command_hides_a_password_but_not_the_rest_of_the_message(tmp_path):
    command = [sys.executable, "-m", "sifted", "info", "other:///?odbc_connect=PWD={a b c}"]
    error = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert "PWD=*** does not exist" in error
