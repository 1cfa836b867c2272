"""Search: quality on Cranfield, and speed and recall on an index of a million sentences."""

import csv
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from common import machine, markdown, parser, read_corpus, with_variants

import sifted

QUERIES = 300


def read(data, name):
    with (data / f"retrieval/cranfield-{name}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def cranfield_rows(data, folder):
    documents, queries = read(data, "corpus"), read(data, "queries")
    relevant = {query["id"]: set() for query in queries}
    for row in read(data, "qrels"):
        if row["relevance"] == "1":
            relevant[row["query_id"]].add(row["doc_id"])
    texts, ids = ([row[name] for row in documents] for name in ("text", "id"))
    gains = 1 / np.log2(np.arange(2, 12))
    with sifted.Index.create(folder, texts, ids=ids) as index:
        for mode in ("meaning", "keyword", "both"):
            scores = []
            for query in queries:
                wanted, hits = relevant[query["id"]], index.search(query["text"], mode=mode)
                found = sum(
                    gain for gain, hit in zip(gains, hits, strict=False) if hit.id in wanted
                )
                scores.append(found / gains[: len(wanted)].sum())
            yield mode, f"{100 * np.mean(scores):.1f}"


def timed(call, queries):
    """Each query's result, and the median milliseconds."""
    results, seconds = [], []
    for query in queries:
        start = time.perf_counter()
        results.append(call(query))
        seconds.append(time.perf_counter() - start)
    return results, 1000 * median(seconds)


def million_rows(data, folder):
    """The queries are sentences of the corpus that are not in the index, nor are their variants."""
    corpus = read_corpus(data)
    texts, queries = with_variants(corpus[:250_000], 4), corpus[-QUERIES:]
    model = sifted.Embedder(threads=2).fit(texts)
    start = time.perf_counter()
    with sifted.Index.create(folder, texts, model=model) as index:
        yield "building the index", f"{1000 * (time.perf_counter() - start):,.0f}", ""
        vectors = model.encode(texts)
        exact, scan = timed(
            lambda x: np.argpartition(vectors @ model.encode(x), -10)[-10:], queries
        )
        yield "NumPy exact scan", f"{scan:.2f}", "1"
        index.search(texts[0], mode="meaning")
        found, took = timed(lambda x: index.search(x, mode="meaning"), queries)
        shared = [
            {int(hit.id) - 1 for hit in a} & set(b) for a, b in zip(found, exact, strict=True)
        ]
        yield "by meaning", f"{took:.2f}", f"{np.mean(list(map(len, shared))) / 10:.3f}"
        for mode in ("keyword", "both"):
            yield (
                f"by {mode}",
                f"{timed(lambda x, m=mode: index.search(x, mode=m), queries)[1]:.2f}",
                "",
            )


def main():
    data = parser(__doc__).parse_args().data
    print(machine("sifted", "faiss-cpu", "numpy"), end="\n\n")
    with tempfile.TemporaryDirectory() as scratch:
        rows = list(cranfield_rows(data, Path(scratch) / "cranfield"))
        print(markdown(["Cranfield, by", "nDCG@10"], rows), end="\n\n", flush=True)
        rows = list(million_rows(data, Path(scratch) / "million"))
        print(markdown(["1,000,000 sentences", "milliseconds", "recall@10"], rows))


if __name__ == "__main__":
    main()
