"""Theorem 1 with its controls, induction on the nonce set, and the cost of context statistics."""

import tempfile
from pathlib import Path

import numpy as np
from common import machine, markdown, measure_process, parser, read_corpus, read_rows, write_lines

import sifted
from sifted.embedding.vectors import load_table
from sifted.kernel.arrays import unit_rows

STRENGTHS = {"least squares": 0, "ridge": None}

# min_count grows with the copies of the corpus, so that the same words are frequent at each size.
_FIT_SCRIPT = """
import sys, sifted
class Lines:
    def __iter__(self):
        return open(sys.argv[1], encoding="utf-8", newline="\\n")
sifted.ContextMap(sifted.Embedder(), min_count=5 * int(sys.argv[2])).fit(Lines())
"""


def theorem_1(data, table, corpus):
    frequencies = data / "freq/enwiki_vocab_min200.txt"
    sif = sifted.Embedder(table, "sif", directions=0, frequencies=frequencies).fit(corpus)
    runs = [
        sifted.ContextMap(sif, window=None, min_count=100, strength=strength).evaluate(corpus)
        for strength in STRENGTHS.values()
    ]
    rows = []
    for scores in zip(*runs, strict=True):  # one condition, at each strength
        with_map = [f"{score['with_map']:.3f}" for score in scores]
        without_map = scores[0]["without_map"]
        rows.append(
            (scores[0]["condition"], *with_map, f"{without_map:.3f}" if without_map else "")
        )
    return markdown([f"{runs[0][0]['words']:,} words", *STRENGTHS, "without A"], rows)


def nonce_induction(data, table, corpus):
    ids = table.tokenizer.ids
    rows = [row for row in read_rows(data / "induction/nonce-test.tsv") if row["word"] in ids]
    sentences = [row["sentence"] for row in rows]
    answers = [ids[row["word"]] for row in rows]
    model = sifted.Embedder(table).fit(corpus)
    context_map = sifted.ContextMap(model, window=None).fit(corpus)
    predictions = {
        "`ContextMap.induce`": [context_map.induce(text, "___") for text in sentences],
        "the `auto` context, without A": model.encode(sentences),
        "the plain sum": sifted.Embedder(table, "mean").encode(sentences),
    }
    results = []
    for name, vectors in predictions.items():
        cosines = np.array(vectors) @ unit_rows(table.vectors).T
        ranks = (cosines >= cosines[np.arange(len(rows)), answers, None]).sum(axis=1)
        results.append((name, f"{np.mean(1 / ranks):.3f}", int(np.median(ranks))))
    return markdown([f"{len(rows)} nonce words", "MRR", "median rank"], results)


def fit_cost(corpus):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            path = write_lines(Path(folder) / "corpus.txt", corpus * copies)
            seconds, peak = measure_process("-c", _FIT_SCRIPT, path, str(copies))
            rows.append((f"{len(corpus) * copies:,}", f"{seconds:.1f}", f"{peak:.0f}"))
    return markdown(["sentences", "seconds", "peak resident MB"], rows)


def main():
    data = parser(__doc__).parse_args().data
    table = load_table(data / "vectors/words-50k.txt.gz", lowercase=True)
    corpus = read_corpus(data)
    parts = [theorem_1(data, table, corpus), nonce_induction(data, table, corpus), fit_cost(corpus)]
    print(*parts, machine("sifted"), sep="\n\n")


if __name__ == "__main__":
    main()
