"""A short tour of sifted on a synthetic ward. `python3 run.py example` installs and runs it."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import sifted

WARD = Path(__file__).with_name("synthetic-ward.csv")


def show_cohorts(notes):
    for question, finding in (
        ("Who has dyspnea? (a synonym)", "dyspnea"),
        ("Who takes an antibiotic? (a drug class)", "antibiotic"),
        ("Who takes over 60 mg of Lasix? (a brand and a value)", "Lasix > 60 mg"),
        (
            "Who has pneumonia? (not C, with no evidence of it, nor D, whose mother had it)",
            "pneumonia",
        ),
    ):
        print(f"\n{question}")
        for row in sifted.cohort(notes["text"], [finding], by=notes["patient"]):
            print(f"  {row.patient}  {row.status:<8}  {row.first_evidence}")


def show_changes(notes):
    print("\nWhat happened to patient A's warfarin?")
    rows = sifted.changes(notes["text"], within=notes["patient"], order=notes["date"])
    for row in rows:
        if row.patient == "A" and "Warfarin" in row.text:
            print(f"  {notes['date'][row.id]}  {row.change:<8}  {row.text}")


def show_search(notes):
    print('\nSearch for "fever". What a note asserts comes first.')
    with (
        tempfile.TemporaryDirectory() as folder,
        sifted.Index.create(folder, notes["text"], ids=notes["id"]) as index,
    ):
        for hit in index.search("fever", k=4):
            print(f"  {hit.id}  {hit.status:<12}  {hit.passage}")


def write_chart(folder):
    folder.mkdir(exist_ok=True)
    options = ["--within", "patient", "--order", "date", "-o", folder / "changes.csv"]
    command = ["-m", "sifted", "changes", WARD, *options, "--report", folder / "chart.html"]
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    print(f"\nTo step through each chart, open {folder / 'chart.html'} in a browser.")


def main():
    with WARD.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    notes = {name: [row[name] for row in rows] for name in rows[0]}
    print(f"{len(rows)} synthetic notes on {len(set(notes['patient']))} patients, in {WARD.name}")
    show_cohorts(notes)
    show_changes(notes)
    show_search(notes)
    write_chart(Path("build"))


if __name__ == "__main__":
    main()
