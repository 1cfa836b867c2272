"""`sifted dedupe` beside semhash, the recall of its candidates, and its growth with the input.

Each contender is a whole process that starts from the same text file.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import (
    machine,
    markdown,
    measure_process,
    parser,
    read_corpus,
    with_variants,
    write_lines,
    write_model2vec,
)

import sifted
from sifted.duplicates.detection import CHANGED_MARGIN
from sifted.duplicates.neighbours import Neighbours

THRESHOLD = 0.9
SEMHASH = f"""
import sys
from model2vec import StaticModel
from semhash import SemHash
texts = open(sys.argv[1], encoding="utf-8", newline="\\n").read().split("\\n")[:-1]
model = StaticModel.from_pretrained(sys.argv[2])
SemHash.from_records(texts, model=model).self_deduplicate(threshold={THRESHOLD})
"""


def run_sifted(path):
    options = ["-o", path.with_suffix(".csv"), f"--threshold={THRESHOLD}", "--threads=2"]
    return measure_process("-m", "sifted", "dedupe", path, *options)


def recall_rows(texts, sample=20_000):
    """Against exact search, for a sample of texts and all that come before each."""
    model, floor = sifted.Embedder().fit(texts), THRESHOLD - CHANGED_MARGIN
    found = set()
    for _, pairs in Neighbours(model, texts, floor, THRESHOLD).blocks():
        found.update(zip(pairs.rows.tolist(), pairs.others.tolist(), strict=True))
    vectors, exact, close = model.encode(texts), set(), set()
    queries = np.sort(np.random.default_rng(1).choice(len(texts), sample, replace=False))
    for rows in np.array_split(queries, sample // 200):
        cosines = vectors[rows] @ vectors[: rows[-1]].T
        at, others = np.nonzero(cosines >= floor)
        at, others = at[others < rows[at]], others[others < rows[at]]
        close.update(rows[at].tolist())
        above = cosines[at, others] >= THRESHOLD
        exact.update(zip(rows[at[above]].tolist(), others[above].tolist(), strict=True))
    noticed = close & {row for row, _ in found}
    yield f"pairs at {THRESHOLD}", f"{len(exact):,}", f"{len(exact & found) / len(exact):.1%}"
    yield (
        f"texts with a neighbour at {floor}",
        f"{len(close):,}",
        f"{len(noticed) / len(close):.1%}",
    )


def main():
    options = parser(__doc__)
    options.add_argument("--no-semhash", action="store_true", help="it takes minutes")
    arguments = options.parse_args()
    texts, rows = read_corpus(arguments.data), []

    def add(name, count, seconds, peak):
        rows.append((name, f"{count:,}", seconds, f"{peak:,.0f}"))
        print(rows[-1], file=sys.stderr)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small = write_lines(folder / "small.txt", texts)
        large = write_lines(folder / "large.txt", with_variants(texts, 10))
        add("sifted", len(texts), *run_sifted(small))
        if not arguments.no_semhash:
            write_model2vec("default", folder / "peer")
            add("semhash", len(texts), *measure_process("-c", SEMHASH, small, folder / "peer"))
        add("sifted", 10 * len(texts), *run_sifted(large))
    first = rows[0][2]
    rows = [(a, b, f"{seconds:.1f}", f"{seconds / first:.1f}", d) for a, b, seconds, d in rows]
    print(machine("sifted", "faiss-cpu", "semhash"), end="\n\n")
    print(
        markdown(["", "texts", "seconds", "times the first", "peak resident MB"], rows), end="\n\n"
    )
    print(markdown(["of what exact search finds", "number", "found"], list(recall_rows(texts))))


if __name__ == "__main__":
    main()
