"""Time `sifted dedupe` against semhash and on a larger input, and measure its candidates' recall.

Each timing is of a whole process that starts from a text file, the same for both libraries.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import (
    crowded_texts,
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
from sifted.duplicates.neighbours import NeighbourSearch
from sifted.duplicates.options import CHANGED_MARGIN

THRESHOLD = 0.9
CHANGED_THRESHOLD = THRESHOLD - CHANGED_MARGIN
RECALL_SAMPLE_SIZE = 20_000
EXACT_BATCH_SIZE = 200
CROWD_SIZE = 50_000
SEMHASH = f"""
import sys
from model2vec import StaticModel
from semhash import SemHash
texts = open(sys.argv[1], encoding="utf-8", newline="\\n").read().split("\\n")[:-1]
model = StaticModel.from_pretrained(sys.argv[2])
SemHash.from_records(texts, model=model).self_deduplicate(threshold={THRESHOLD})
"""


def run_sifted(path):
    options = ["-o", path.with_suffix(".csv"), "--threads=2"]
    return measure_process("-m", "sifted", "dedupe", path, *options)


def exact_search(model, texts):
    """Compare a sample of the texts with all earlier ones.

    Returns the pairs that reach the threshold, and the rows that have any close neighbour.
    """
    vectors = model.encode(texts)
    pairs = set()
    rows_with_neighbour = set()
    sample = np.random.default_rng(1).choice(len(texts), RECALL_SAMPLE_SIZE, replace=False)
    for batch in np.array_split(np.sort(sample), RECALL_SAMPLE_SIZE // EXACT_BATCH_SIZE):
        cosines = vectors[batch] @ vectors[: batch[-1]].T
        queries, neighbours = np.nonzero(cosines >= CHANGED_THRESHOLD)
        rows = batch[queries]
        is_earlier = neighbours < rows
        rows_with_neighbour.update(rows[is_earlier].tolist())
        is_pair = is_earlier & (cosines[queries, neighbours] >= THRESHOLD)
        pairs.update(zip(rows[is_pair].tolist(), neighbours[is_pair].tolist(), strict=True))
    return pairs, rows_with_neighbour


def recall_row(name, expected, actual):
    return name, f"{len(expected):,}", f"{len(expected & actual) / len(expected):.1%}"


def recall_rows(texts):
    """How much of what exact search finds is among the candidate pairs."""
    model = sifted.Embedder().fit(texts)
    candidates = set()
    search = NeighbourSearch(model, texts, CHANGED_THRESHOLD, THRESHOLD, np.arange(len(texts)))
    for _, pairs in search.batches():
        candidates.update(zip(pairs.rows.tolist(), pairs.neighbours.tolist(), strict=True))
    candidate_rows = {row for row, _ in candidates}
    exact_pairs, exact_rows = exact_search(model, texts)
    return [
        recall_row(f"pairs at {THRESHOLD}", exact_pairs, candidates),
        recall_row(f"texts with a neighbour at {CHANGED_THRESHOLD}", exact_rows, candidate_rows),
    ]


def main():
    options = parser(__doc__)
    options.add_argument("--no-semhash", action="store_true", help="it takes minutes")
    arguments = options.parse_args()
    texts = read_corpus(arguments.data)
    timings = []

    def add(name, count, seconds, peak):
        timings.append((name, f"{count:,}", seconds, f"{peak:,.0f}"))
        print(timings[-1], file=sys.stderr)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small = write_lines(folder / "small.txt", texts)
        large = write_lines(folder / "large.txt", with_variants(texts, 10))
        # The machine's speed drifts, so sifted's short run is timed on both sides of the peer's.
        runs = [run_sifted(small), run_sifted(small)]
        if not arguments.no_semhash:
            write_model2vec("default", folder / "peer")
            peer = measure_process("-c", SEMHASH, small, folder / "peer")
        runs += [run_sifted(small), run_sifted(small)]
        add("sifted", len(texts), *np.median(runs, axis=0))
        if not arguments.no_semhash:
            add("semhash", len(texts), *peer)
        add("sifted", 10 * len(texts), *run_sifted(large))
        ordinary = write_lines(folder / "ordinary.txt", texts[:CROWD_SIZE])
        add("sifted", CROWD_SIZE, *run_sifted(ordinary))
        crowd = write_lines(folder / "crowd.txt", crowded_texts(CROWD_SIZE))
        add("sifted, on texts that differ only in a number", CROWD_SIZE, *run_sifted(crowd))
    first_seconds = timings[0][2]
    rows = [
        (name, count, f"{seconds:.1f}", f"{seconds / first_seconds:.1f}", peak)
        for name, count, seconds, peak in timings
    ]
    print(machine("sifted", "faiss-cpu", "semhash"), end="\n\n")
    print(
        markdown(["", "texts", "seconds", "times the first", "peak resident MB"], rows), end="\n\n"
    )
    print(markdown(["of what exact search finds", "number", "found"], recall_rows(texts)))


if __name__ == "__main__":
    main()
