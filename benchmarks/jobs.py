"""Time whole jobs beside an earlier release, and beside medspaCy.

Each time is that of a new process, from a file to a file. The contenders take turns.
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from changes import FILES, make_charts, read_notes
from common import (
    machine,
    markdown,
    parser,
    read_corpus,
    read_json_lines,
    write_lines,
)
from notes import Peer

import sifted
from sifted.notes.vocabulary.concept import REPORTED_KINDS
from sifted.notes.vocabulary.loading import load_vocabulary

COMMON = "pneumonia,chest pain,diabetes,hypertension,fever,smoker,cancer,atrial fibrillation"
ENCODE = """
import sifted, sys, time
texts = open(sys.argv[1], encoding="utf-8", newline="\\n").read().split("\\n")
model = sifted.Embedder().fit(texts[::50])
start = time.perf_counter()
model.encode(texts)
print(time.perf_counter() - start)
"""


def seconds_of(arguments, source):
    """`source` is a folder that holds the package. A program may print its own time."""
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            env=environment,
            capture_output=True,
            check=True,
        )
        return float(done.stdout or time.perf_counter() - start)


def command(name, path, *options):
    return ["-m", "sifted", name, path, "-o", "out" if name == "index" else "out.csv", *options]


def jobs(data, folder):
    """For each job: its input, and its command now and in the release."""
    notes = (data / "notes/mtsamples.jsonl").absolute()
    conditions = [x.name for x in load_vocabulary().concepts() if x.kind == "condition"]
    lists = COMMON.split(","), random.Random(0).sample(conditions, 1000)
    few, many = (
        command("cohort", notes, "--findings", write_lines(folder / f"{len(x)}.txt", x))
        for x in lists
    )
    charts = [x for name in FILES for x in make_charts(read_notes(data, name, 1))]
    rows = (
        {"patient": p, "visit": i, "text": x.text}
        for p, own in enumerate(charts)
        for i, x in enumerate(own)
    )
    visits = write_lines(folder / "visits.jsonl", map(json.dumps, rows))
    corpus = write_lines(folder / "corpus.txt", read_corpus(data))
    changes = command("changes", visits, "--within=patient", "--order=visit")
    yield "`cohort`, 8 findings, MTSamples", notes, few, few
    yield "`cohort`, 1,000 findings", notes, many, many
    yield "`mentions`, beside the release's 8 findings", notes, command("mentions", notes), few
    yield "`changes`, seeded visits", visits, changes, changes
    yield "`index --sentences`, MTSamples", notes, *[command("index", notes, "--sentences")] * 2
    yield "`dedupe`, the corpus", corpus, *[command("dedupe", corpus)] * 2
    yield "`encode` alone, the corpus", corpus, *[["-c", ENCODE, corpus]] * 2


def peer_rows(data, peer):
    """On one core, after a start on other texts. medspaCy reads every tenth, and is scaled."""
    reports = read_json_lines(data / "assertion/open-i.jsonl")
    texts = [x["text"] for x in reports]
    others = [x["text"] for x in read_json_lines(data / "notes/mtsamples.jsonl")[:100]]
    findings = sorted({finding for report in reports for finding in report["findings"]})
    concepts = (x for x in load_vocabulary().concepts() if x.kind in REPORTED_KINDS)
    names = sorted({name.rstrip("?") for concept in concepts for name in concept.names})
    for title, job, wanted in (
        ("`cohort`, 8 findings", lambda own: sifted.cohort(own, findings, workers=1), findings),
        (f"`mentions`, {len(names):,} names", lambda own: sifted.mentions(own, workers=1), names),
    ):
        job(others)
        start = time.perf_counter()
        job(texts)
        own = len(texts) / (time.perf_counter() - start)
        theirs = len(texts[::10]) / peer("find", texts[::10], wanted)["seconds"]
        yield [title, f"{own:,.0f}", f"{theirs:,.0f}", f"{own / theirs:.0f}"]


def main():
    options = parser(__doc__)
    options.add_argument("--release", type=Path, help="a folder that holds its built package")
    options.add_argument("--medspacy", help="a Python that has medspaCy")
    options.add_argument("--rounds", type=int, default=3)
    options.add_argument("--only", default="", help="the jobs whose names have this")
    arguments = options.parse_args()
    rows = []
    with TemporaryDirectory() as folder:
        for name, path, *commands in (
            jobs(arguments.data, Path(folder)) if arguments.release else ()
        ):
            if arguments.only in name:
                sources = None, arguments.release.absolute()
                rounds = [list(map(seconds_of, commands, sources)) for _ in range(arguments.rounds)]
                now, before = map(median, zip(*rounds, strict=True))
                rate = path.stat().st_size / 1e6 / now
                rows.append(
                    [name, f"{now:.2f}", f"{rate:.1f}", f"{before:.2f}", f"{before / now:.2f}"]
                )
                print(rows[-1], file=sys.stderr)
    print(markdown(["job", "seconds", "MB a second", "the release", "ratio"], rows), end="\n\n")
    if arguments.medspacy:
        rows = peer_rows(arguments.data, Peer(arguments.medspacy))
        print(
            markdown(["Open-i, reports a second", "sifted", "medspaCy", "ratio"], rows), end="\n\n"
        )
    print(machine("sifted"))


if __name__ == "__main__":
    main()
