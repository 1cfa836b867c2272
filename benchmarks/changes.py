"""`changes` beside difflib, on visits that are made from real notes, and its time at scale.

The rules were developed on the even notes of each file. The figures are for the odd ones.
"""

import json
import os
import random
import subprocess
import sys
import time
import warnings
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from common import machine, markdown, parser
from visits import DRUG, EDITS, visits_of

import sifted

FILES = ("aci-bench", "primock57", "mtsamples")
MAX_NOTES = 300  # of a file
VISITS = 5
KINDS = {"dose": "number", "negation": "negation"}


def read_notes(data, name, half):
    lines = (data / f"notes/{name}.jsonl").read_text(encoding="utf-8").splitlines()
    notes = [json.loads(line)["text"] for line in lines[half::2]]
    return random.Random(0).sample(notes, min(len(notes), MAX_NOTES))


def make_charts(notes, count=VISITS):
    sentences = [x.text for note in notes for x in sifted.Note(note).sentences]
    others = [x for x in sentences if x[0].isupper() and x.endswith(".") and ":" not in x]
    generator = random.Random(1)
    charts = []
    for note in notes:
        foreign = [x for x in generator.sample(others, 30) if x not in note and len(x) > 30]
        charts.append(list(visits_of(note, foreign, generator, count)))
    return charts


def by_sifted(charts):
    """For each (patient, visit), its rows. The notes are given in a shuffled order."""
    ids = [(patient, i) for patient, visits in enumerate(charts) for i in range(len(visits))]
    random.Random(2).shuffle(ids)
    result = sifted.changes(
        [charts[patient][i].text for patient, i in ids],
        ids=ids,
        within=[patient for patient, _ in ids],
        order=[i for _, i in ids],
    )
    rows = defaultdict(list)
    for row in result:
        rows[row.id].append(row)
    return rows, result.saved


def by_difflib(charts):
    """Compare each visit's sentences, with their white space collapsed, to the visit before."""
    names = {"equal": "copied", "replace": "changed", "insert": "new", "delete": "new"}
    rows = defaultdict(list)
    for patient, visits in enumerate(charts):
        notes = [sifted.Note(visit.text).sentences for visit in visits]
        for visit, (old, new) in enumerate(pairwise(notes), 1):
            texts = ([" ".join(x.text.split()) for x in sentences] for sentences in (old, new))
            for tag, a, b, c, d in SequenceMatcher(None, *texts, autojunk=False).get_opcodes():
                for k, x in enumerate(new[c:d]):
                    change = names[tag] if a + k < b else "new"
                    rows[patient, visit].append(SimpleNamespace(**vars(x), change=change))
                for x in old[a + d - c : b]:
                    rows[patient, visit].append(SimpleNamespace(change="removed", before=x.text))
    return rows


def reports(row, edit):
    """Whether the row is about the edited sentence."""
    if row.change != "removed":
        return row.start < edit.end and edit.start < row.end and edit.change != "removed"
    removed, before = " ".join(row.before.split()), " ".join(edit.before.split())
    return bool(before) and (removed in before or before in removed)


def is_right(edit, rows):
    changed = [row for row in rows if reports(row, edit) and row.change != "copied"]
    kind = KINDS.get(edit.name, "")
    return any(
        row.change == edit.change and getattr(row, "difference", kind).startswith(kind)
        for row in changed
    )


def tally(charts, rows):
    """The number of cases of each sort, and of those that were judged wrongly."""
    cases, wrong = Counter(), Counter()
    for patient, visits in enumerate(charts):
        for i, visit in enumerate(visits[1:], 1):
            own = rows[patient, i]
            for edit in visit.edits:
                cases.update([edit.name, "edits"])
                wrong.update([] if is_right(edit, own) else [edit.name, "edits"])
            layouts = {visit.layout, visits[i - 1].layout}
            sort = "re-wrapped" if "wrapped" in layouts else visit.layout or "same layout"
            for row in own:
                if not any(reports(row, edit) for edit in visit.edits):
                    cases.update([sort, "unedited"])
                    wrong.update([] if row.change == "copied" else [sort, "unedited"])
    return cases, wrong


def restated(charts, rows):
    """The number of missed removals, and of those whose concepts are all still in the note."""

    def names(text):
        return {(x.name, x.status == "absent") for x in sifted.mentions([text], workers=1)}

    missed = [
        (names(edit.before), names(visit.text))
        for patient, visits in enumerate(charts)
        for i, visit in enumerate(visits)
        for edit in visit.edits
        if edit.name == "removal" and not is_right(edit, rows[patient, i])
    ]
    return len(missed), sum(bool(gone) and gone <= left for gone, left in missed)


def quality_tables(charts):
    rows, saved = by_sifted(charts)
    tallies = [tally(charts, rows), tally(charts, by_difflib(charts))]
    right = [
        [name, f"{tallies[0][0][name]:,}", *(f"{1 - y[name] / x[name]:.1%}" for x, y in tallies)]
        for name in (*EDITS, "edits")
    ]
    false = [
        [name, f"{tallies[0][0][name]:,}", *(f"{y[name] / x[name]:.2%}" for x, y in tallies)]
        for name in ("same layout", "moved", "re-wrapped", "unedited")
    ]
    right[-1][0] = false[-1][0] = "all"
    print(markdown(["reported as the right kind", "edits", "sifted", "difflib"], right), end="\n\n")
    print(markdown(["false changes", "sentences", "sifted", "difflib"], false), end="\n\n")
    print(
        "Of {} missed removals, {} only name concepts that the note still has.".format(
            *restated(charts, rows)
        )
    )
    print(f"Condensing saves {saved:.0%} of the text.\n")


def real_chart_table(data):
    lines = (data / "notes/deepphe.jsonl").read_text(encoding="utf-8").splitlines()
    notes = {name: [json.loads(x)[name] for x in lines] for name in ("text", "patient", "date")}
    with warnings.catch_warnings(action="ignore"):  # of reports that have one date
        result = sifted.changes(notes["text"], within=notes["patient"], order=notes["date"])
    longer = sum(len(a) > len(b) for a, b in zip(result.condensed, notes["text"], strict=True))
    row = [
        "DeepPhe",
        f"{1 - result.saved:.2f}",
        longer,
        result.counts["removed"],
        len(result.facts),
    ]
    print(markdown(["", "condensed size", "longer notes", "removals", "events"], [row]), end="\n\n")


def drug_edits(charts):
    """The number of edits that swap a drug, and of those where the new drug's fact has its event.

    An edit counts if the new drug is asserted and is named nowhere earlier in the chart.
    """
    cases = found = 0
    for visits in charts:
        texts = [visit.text for visit in visits]
        mentions = [x for x in sifted.mentions(texts, workers=1) if x.kind == "drug"]
        facts = {(x.id, x.name) for x in sifted.changes(texts, workers=1).facts}
        for i, visit in enumerate(visits):
            for edit in (edit for edit in visit.edits if edit.name == "drug"):
                start = edit.start + DRUG.search(edit.before).start()
                own = next((x for x in mentions if x.id == i and x.start <= start < x.end), None)
                if own and (
                    own.status != "present"
                    or any(x.name == own.name and x.id < i for x in mentions)
                ):
                    continue
                cases += 1
                found += bool(own) and (i, own.name) in facts
    return cases, found


def long_section_row(count):
    notes = [
        "Vitals:\n" + "\n".join(f"Hour {x} pulse {low + x % 7} regular" for x in range(count))
        for low in (60, 80)
    ]
    start = time.perf_counter()
    sifted.changes(notes)
    return [
        f"2 notes of {count:,} similar lines",
        f"{2 * len(notes[0]) / 1e6:.2f}",
        f"{time.perf_counter() - start:.2f}",
        "",
    ]


def command_row(charts, times):
    """The command, with its workers, on a file that is grouped by patient."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "notes.jsonl")
        with path.open("w", encoding="utf-8") as file:
            for patient, visits in enumerate(charts * times):
                for i, visit in enumerate(visits):
                    print(
                        json.dumps({"patient": patient, "visit": i, "text": visit.text}), file=file
                    )
        options = f"--within patient --order visit -o {folder}/o.csv --condensed {folder}/c.csv"
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "sifted", "changes", path, *options.split()],
            stderr=subprocess.DEVNULL,
        )
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024  # of the largest process
        name = f"{len(charts) * times:,} patients of {VISITS} notes"
        return [
            name,
            f"{path.stat().st_size / 1e6:.1f}",
            f"{time.perf_counter() - start:.1f}",
            f"{peak:.0f}",
        ]


def timing_row(name, charts):
    start = time.perf_counter()
    by_sifted(charts)
    size = sum(len(visit.text) for visits in charts for visit in visits) / 1e6
    return [name, f"{size:.1f}", f"{time.perf_counter() - start:.1f}", ""]


def main():
    options = parser(__doc__)
    options.add_argument("--development", action="store_true", help="use the even notes")
    options.add_argument("--quality-only", action="store_true", help="measure no times")
    arguments = options.parse_args()
    print(machine("sifted"), end="\n\n")
    half = 0 if arguments.development else 1
    files = [read_notes(arguments.data, name, half) for name in FILES]
    charts = [chart for notes in files for chart in make_charts(notes)]
    quality_tables(charts)
    real_chart_table(arguments.data)
    print(
        "Swapped drugs that are new to the chart: {}. With an event: {}.\n".format(
            *drug_edits(charts)
        )
    )
    if arguments.quality_only:
        return
    rows = [command_row(charts, times) for times in (1, 10)]
    rows += map(long_section_row, (400, 4000))
    long_chart = make_charts(files[0][:4], 2000)[:1]
    rows.append(timing_row("1 patient of 2,000 notes", long_chart))
    print(markdown(["", "MB", "seconds", "peak MB"], rows))


if __name__ == "__main__":
    main()
