"""Search speed: building and searching an index of a million sentences."""

import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np
from common import machine, markdown, parser, read_corpus, with_variants

import sifted

QUERIES = 300
MODES = ("meaning", "keyword", "both")
# Each filter passes every so manyth text.
FILTER_STEPS = {"ward": 4, "clinic": 100, "patient": 10_000}


def timed(call, queries):
    """Each query's result, and the median milliseconds."""
    results, seconds = [], []
    for query in queries:
        start = time.perf_counter()
        results.append(call(query))
        seconds.append(time.perf_counter() - start)
    return results, 1000 * median(seconds)


def two_words_of(sentence):
    """The longest two neighbouring words, which search reads as a finding."""
    words = [word for word in sentence.split() if word.isalpha()]
    return max(map(" ".join, pairwise(words)), key=len, default=sentence)


def print_recall(index, model, texts, queries):
    vectors = model.encode(texts)
    exact, scan = timed(lambda x: np.argpartition(vectors @ model.encode(x), -10)[-10:], queries)
    found = [{int(hit.id) - 1 for hit in index.search(x, mode="meaning")} for x in queries]
    recall = np.mean([len(a & set(b)) for a, b in zip(found, exact, strict=True)]) / 10
    print(f"An exact scan in NumPy takes {scan:.0f} ms. By meaning, recall@10 is {recall:.3f}.\n")


def speed_row(index, name, queries, where):
    _, first = timed(lambda x: index.search(x, where=where), queries[:1])
    # The modes take turns, so that the machine's noise reaches all alike.
    times = [
        [timed(partial(index.search, mode=mode, where=where), [query])[1] for mode in MODES]
        for query in queries
    ]
    milliseconds = np.median(times, axis=0)
    return [name, *(f"{x:.1f}" for x in milliseconds), f"{first:.0f}" if where else ""]


def main():
    corpus = read_corpus(parser(__doc__).parse_args().data)
    print(machine("sifted", "faiss-cpu", "tantivy", "numpy"), end="\n\n")
    # The queries are not in the index, nor are their variants.
    texts, queries = with_variants(corpus[:250_000], 4), corpus[-QUERIES:]
    model = sifted.Embedder(threads=2).fit(texts)
    metadata = ({x: row % step for x, step in FILTER_STEPS.items()} for row in range(len(texts)))
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        index = sifted.Index.create(Path(scratch, "index"), texts, metadata=metadata, model=model)
        print(f"Building takes {time.perf_counter() - start:.0f} s.")
        with index:
            print_recall(index, model, texts, queries)
            rows = [
                speed_row(index, "a sentence", queries, None),
                speed_row(index, "two words", list(map(two_words_of, queries)), None),
            ]
            for name, step in FILTER_STEPS.items():
                label = f"a sentence, 1 text in {step:,} passes a filter"
                rows.append(speed_row(index, label, queries, {name: 1}))
    print(markdown(["milliseconds", "meaning", "keyword", "both", "first with the filter"], rows))


if __name__ == "__main__":
    main()
