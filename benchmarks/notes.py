"""The note reader and cohorts beside medspaCy's defaults: accuracy, and memory.

The rules were developed on the even rows of each labelled set, and the odd rows are reported.
"""

import json
import re
import subprocess
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from common import (
    machine,
    markdown,
    measure_process,
    parser,
    read_json_lines,
    read_rows,
    write_lines,
)

import sifted

PEER_FLAGS = {
    "negated": "is_negated",
    "uncertain": "is_uncertain",
    "historical": "is_historical",
    "hypothetical": "is_hypothetical",
}
BIOSCOPE_SENTENCES = 1500  # medspaCy would take many minutes on all of them


class Peer:
    def __init__(self, python):
        command = [python, Path(__file__).with_name("medspacy_peer.py")]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __call__(self, job, *arguments):
        print(json.dumps([job, arguments]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def f1(predicted, gold):
    both = sum(a and b for a, b in zip(predicted, gold, strict=True))
    return 2 * both / (sum(predicted) + sum(gold))


def cohort_table(reports, findings, peer):
    """medspaCy's cohort has the same definition: a mention that is present, past or possible."""
    texts = [report["text"] for report in reports]
    own = {(row.id, row.finding) for row in sifted.cohort(texts, findings)}
    theirs = {
        (row, finding)
        for row, mentions in enumerate(peer("find", texts, findings)["mentions"])
        for finding, flags in mentions
        if not (flags["is_negated"] or flags["is_hypothetical"] or flags["is_family"])
    }
    rows = []
    for finding in findings:
        gold = [finding in report["findings"] for report in reports]
        members = ([(row, finding) in side for row in range(len(gold))] for side in (own, theirs))
        rows.append([finding, sum(gold), *(f1(predicted, gold) for predicted in members)])
    rows.append(["mean", "", *(mean(row[column] for row in rows) for column in (2, 3))])
    cells = [[*row[:2], f"{row[2]:.2f}", f"{row[3]:.2f}"] for row in rows]
    return markdown([f"cohort F1, {len(texts)} reports", "have it", "sifted", "medspaCy"], cells)


def assertion_rows(name, items, gold, peer):
    """`items` are texts with their spans, and `gold` has each flag's truth for every span."""
    own = []
    for text, spans in items:
        note = sifted.Note(text)
        own += [note.assertion(*span) for span in spans]
    theirs = [flags for judged in peer("judge", items) for flags in judged]
    for flag, truth in gold.items():
        scores = (
            f1([getattr(assertion, flag) for assertion in own], truth),
            f1([flags[PEER_FLAGS[flag]] for flags in theirs], truth),
        )
        yield [f"{name}, {flag}", f"{sum(truth):,}", *(f"{score:.3f}" for score in scores)]


def negex(rows):
    """The span is the concept's first occurrence. A row without one is left out."""
    rows = [row | {"sentence": sifted.Note(row["sentence"]).text} for row in rows]
    rows = [row for row in rows if row["concept"] in row["sentence"]]
    items = []
    for row in rows:
        start = row["sentence"].index(row["concept"])
        items.append((row["sentence"], [(start, start + len(row["concept"]))]))
    return items, {
        "negated": [row["negation"] == "negated" for row in rows],
        "historical": [row["temporality"] == "historical" for row in rows],
        "hypothetical": [row["temporality"] == "hypothetical" for row in rows],
    }


def e3c(cases):
    """Each annotated event is a span of its case report."""
    items = [(x["text"], [(event["start"], event["end"]) for event in x["events"]]) for x in cases]
    return items, {"negated": [x["polarity"] == "NEG" for case in cases for x in case["events"]]}


def bioscope(rows):
    """Each word is a span, apart from the cues themselves."""
    items, gold = [], {"negated": [], "uncertain": []}
    for row in rows:
        cues = [cue for scope in row["scopes"] for cue in scope["cues"]]
        words = [match.span() for match in re.finditer(r"\w+", row["text"])]
        words = [word for word in words if not any(start <= word[0] < end for start, end in cues)]
        items.append((row["text"], words))
        for flag, kind in (("negated", "negation"), ("uncertain", "speculation")):
            scopes = [scope["scope"] for scope in row["scopes"] if scope["type"] == kind]
            gold[flag] += [any(start <= word[0] < end for start, end in scopes) for word in words]
    return items, gold


def scaling_rows(notes, findings):
    """Whole processes. The memory is that of the largest one."""
    options = [part for finding in findings for part in ("--find", finding)]
    unstopped = re.sub(r"[.!?:\n]", "", " ".join(notes))
    with TemporaryDirectory() as folder:
        source = Path(folder, "notes.jsonl")

        def run(name, texts, workers):
            write_lines(source, (json.dumps({"text": text}) for text in texts))
            command = ["-m", "sifted", "cohort", source, "-o", Path(folder, "out.csv"), *options]
            seconds, peak = measure_process(*map(str, command), "--workers", str(workers))
            megabytes = sum(map(len, texts)) / 1e6
            return [name, f"{megabytes:.0f}", workers, f"{seconds:.1f}", f"{peak:.0f}"]

        for times, workers in ((5, 2), (25, 2)):
            yield run(f"MTSamples, {times} times", notes * times, workers)
        for size in (1_000_000, 10_000_000):
            yield run("one note with no full stop", [(unstopped * 2)[:size]], 1)


def main():
    options = parser(__doc__)
    options.add_argument("--medspacy", required=True, help="a Python that has medspaCy")
    options.add_argument("--split", choices=["development", "test"], default="test")
    options.add_argument("--accuracy-only", action="store_true")
    arguments = options.parse_args()
    data, peer = arguments.data, Peer(arguments.medspacy)
    split = slice(arguments.split == "test", None, 2)
    reports = read_json_lines(data / "assertion/open-i.jsonl")
    findings = sorted({finding for report in reports for finding in report["findings"]})
    notes = [row["text"] for row in read_json_lines(data / "notes/mtsamples.jsonl")]
    abstracts = read_json_lines(data / "assertion/bioscope-abstracts.jsonl")[split]

    print(cohort_table(reports[split], findings, peer), end="\n\n")
    rows = [
        *assertion_rows("NegEx", *negex(read_rows(data / "assertion/negex.tsv")[split]), peer),
        *assertion_rows("E3C", *e3c(read_json_lines(data / "assertion/e3c.jsonl")[split]), peer),
        *assertion_rows("BioScope words", *bioscope(abstracts[:BIOSCOPE_SENTENCES]), peer),
    ]
    print(markdown(["F1", "positives", "sifted", "medspaCy"], rows), end="\n\n")
    if arguments.accuracy_only:
        return
    names = ["`sifted cohort` on", "MB", "processes", "seconds", "peak resident MB"]
    print(markdown(names, scaling_rows(notes, findings)), end="\n\n")
    print(f"{machine('sifted')}, medspaCy {peer('version')}")


if __name__ == "__main__":
    main()
