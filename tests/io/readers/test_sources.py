"""The same notes give the same results from every kind of source."""

import csv
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlalchemy
from sources import PASSWORD, WRITERS, attachment, document_reference
from support import records

COLUMNS = ("id", "patient", "date", "text")
NOTES = [
    ("n1", "007", "2026-03-01", "Denies:\n- fever\nMedications:\nWarfarin 5 mg daily."),
    ("n2", "007", "2026-03-02", "Has a fever of 38.5°C.\nMedications:\nWarfarin 2 mg daily."),
    ("n3", "008", "2026-03-01", 'Café worker, BP <140 & "well".\nMother had a fever.'),
]
RESOURCES = [document_reference(i, attachment(t), patient=p, date=d) for i, p, d, t in NOTES]
MEDIA_TYPES = {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "pdf": "application/pdf",
    "rtf": "text/rtf",
    "html": "text/html",
}


def results(cli, *source):
    cli("embed -o out.npy", *source)
    cohort = cli("cohort --find fever --status all --by patient --order date --json", *source)
    changes = cli("changes --within patient --order date --json", *source)
    assert "warning" not in cohort.err + changes.err
    rows = (records(x.out.replace("DocumentReference/", "")) for x in (cohort, changes))
    return np.load("out.npy").tobytes(), *rows


@pytest.fixture
def expected(cli):
    with Path("clean.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *NOTES])
    vectors, cohort, changes = results(cli, "clean.csv")
    assert len(cohort) == 2
    assert any("changed" in row.values() for row in changes)
    return vectors, cohort, changes


def test_a_partitioned_data_set(cli, expected):
    table = pa.table(dict(zip(COLUMNS, zip(*NOTES, strict=True), strict=True)))
    pq.write_to_dataset(table, "notes", partition_cols=["patient", "date"])
    Path("notes/_SUCCESS").touch()
    assert results(cli, "notes") == expected


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_database(cli, expected, request, monkeypatch, kind):
    monkeypatch.setenv("SIFTED_DB_PASSWORD", PASSWORD)
    url = "sqlite:///notes.db" if kind == "sqlite" else request.getfixturevalue("postgres")
    own_url = url.replace("postgresql:", "postgresql+psycopg:")
    password = {"password": PASSWORD} if kind == "postgres" else {}
    with sqlalchemy.create_engine(own_url, connect_args=password).begin() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE ward (id text, patient text, date date, text text)"
        )
        insert = sqlalchemy.text("INSERT INTO ward VALUES (:id, :patient, :date, :text)")
        connection.execute(insert, [dict(zip(COLUMNS, row, strict=True)) for row in NOTES])
    assert results(cli, url, "--sql", ["SELECT * FROM ward ORDER BY id"]) == expected


def test_a_bulk_export(cli, expected):
    Path("export").mkdir()
    Path("export/Patient.ndjson").write_text('{"resourceType": "Patient", "id": "007"}\n')
    Path("export/DocumentReference.ndjson").write_text("\n".join(map(json.dumps, RESOURCES)))
    assert results(cli, "export") == results(cli, *Path("export").iterdir()) == expected


@pytest.mark.parametrize("kind", WRITERS)
def test_a_bundle_of_attachments(cli, expected, kind):
    resources = [
        document_reference(i, attachment(WRITERS[kind](t), MEDIA_TYPES[kind]), patient=p, date=d)
        for i, p, d, t in NOTES
    ]
    bundle = {"resourceType": "Bundle", "entry": [{"resource": x} for x in resources]}
    Path("bundle.json").write_text(json.dumps(bundle, indent=2, sort_keys=True))
    assert results(cli, "bundle.json") == expected
