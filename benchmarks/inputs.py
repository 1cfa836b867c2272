"""Each source of notes: whether real notes give the same results as from CSV, and `embed`'s memory.

Needs the `test` extra and PostgreSQL's server programs.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet
import sqlalchemy
from common import machine, markdown, measure_process, parser

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from sources import PASSWORD, WRITERS, attachment, document_reference, postgres_server

COLUMNS = ("id", "patient", "date", "text")


def rows_of(texts):
    """Five notes to a patient, in an order that partitions by patient keep."""
    return [(f"n{i}", f"p{i // 5}", f"2026-03-0{i % 5 + 1}", text) for i, text in enumerate(texts)]


def write_csv(rows):
    with Path("notes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *rows])
    return ["notes.csv"]


def write_parquet(rows, partition):
    folder = f"parquet-{len(rows)}"
    table = pyarrow.table(dict(zip(COLUMNS, zip(*rows, strict=True), strict=True)))
    pyarrow.parquet.write_to_dataset(table, folder, partition_cols=[partition])
    return [folder]


def write_database(rows, url):
    own_url = sqlalchemy.make_url(url.replace("postgresql:", "postgresql+psycopg:"))
    own_url = own_url.set(password=PASSWORD) if own_url.host else own_url
    with sqlalchemy.create_engine(own_url).begin() as connection:
        connection.exec_driver_sql("DROP TABLE IF EXISTS t")
        connection.exec_driver_sql("CREATE TABLE t (n int, id text, p text, date date, text text)")
        insert = sqlalchemy.text("INSERT INTO t VALUES (:n, :id, :patient, :date, :text)")
        values = [dict(zip(COLUMNS, row, strict=True), n=n) for n, row in enumerate(rows)]
        connection.execute(insert, values)
    return [url, "--sql", "SELECT id, p AS patient, date, text FROM t ORDER BY n"]


def write_fhir(rows, encode=str.encode, *, as_bundle=False):
    resources = (
        document_reference(i, attachment(encode(text)), patient=patient, date=date)
        for i, patient, date, text in rows
    )
    with Path("fhir.json").open("w") as file:
        if as_bundle:
            entries = [{"resource": resource} for resource in resources]
            file.write(json.dumps({"resourceType": "Bundle", "entry": entries}))
        else:
            file.writelines(json.dumps(resource) + "\n" for resource in resources)
    return ["fhir.json"]


def run(*arguments):
    command = [sys.executable, "-m", "sifted", *arguments]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [json.loads(line) for line in output.replace("DocumentReference/", "").splitlines()]


def results(source):
    """The vectors, and the rows of `cohort` and `changes` without their offsets and spacing."""
    run("embed", "-o", "out.npy", "--model", "model", *source)
    findings = [x for name in ("pain", "fever", "diabetes", "swelling") for x in ("--find", name)]
    cohort = run("cohort", *findings, "--status", "all", "--json", *source)
    changes = run("changes", "--within", "patient", "--order", "date", "--json", *source)
    return (
        np.load("out.npy"),
        {(row["id"], row["finding"], row["status"], row["mentions"]) for row in cohort},
        {(row["id"], row["change"], "".join(row["text"].split())) for row in changes},
    )


def agreement(texts, sources):
    rows = rows_of(texts)
    run("fit", "-o", "model", *write_csv(rows))
    vectors, *expected = results(write_csv(rows))
    table = []
    for name, write in sources.items():
        found_vectors, *found = results(write(rows))
        same_vectors = (found_vectors == vectors).all(axis=1).mean()
        shares = [len(a & b) / len(a | b) for a, b in zip(found, expected, strict=True)]
        table.append((name, *(f"{share:.1%}" for share in (same_vectors, *shares))))
    return markdown(["source", "same vectors", "same cohort rows", "same changes"], table)


def memory(texts, sources):
    table = []
    for name, write in sources.items():
        cells = []
        for count in (20_000, 200_000):
            rows = rows_of(f"{texts[i % len(texts)][:1500]} {i}" for i in range(count))
            seconds, peak = measure_process("-m", "sifted", "embed", "-o", "out.npy", *write(rows))
            cells.append(f"{seconds:.1f} s, {peak:.0f} MB")
        table.append((name, *cells))
    return markdown(["source", "20,000 notes", "200,000 notes"], table)


def main():
    notes = parser(__doc__).parse_args().data.resolve() / "notes"
    files = (notes / name for name in ("aci-bench.jsonl", "primock57.jsonl"))
    texts = [json.loads(line)["text"] for file in files for line in file.open(encoding="utf-8")]
    os.environ["SIFTED_DB_PASSWORD"] = PASSWORD
    with tempfile.TemporaryDirectory() as scratch, postgres_server() as url:
        os.chdir(scratch)
        streamed = {
            "PostgreSQL": lambda rows: write_database(rows, url),
            "FHIR NDJSON": write_fhir,
            "FHIR Bundle": lambda rows: write_fhir(rows, as_bundle=True),
        }
        others = {
            "SQLite": lambda rows: write_database(rows, "sqlite:///notes.db"),
            "Parquet data set": lambda rows: write_parquet(rows, "patient"),
            **{x.upper(): lambda rows, x=x: write_fhir(rows, WRITERS[x]) for x in WRITERS},
        }
        print(agreement(texts, streamed | others), end="\n\n", flush=True)
        by_date = {"Parquet data set": lambda rows: write_parquet(rows, "date")}
        print(memory(texts, {"CSV": write_csv, **streamed, **by_date}), end="\n\n")
    print(machine("sifted", "sqlalchemy", "pypdfium2"))


if __name__ == "__main__":
    main()
