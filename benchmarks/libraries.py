"""FAISS beside USearch, at the job that de-duplication gives them: each row's nearest rows."""

import time

import numpy as np
from common import machine, markdown, parser, read_corpus
from usearch.index import Index

import sifted
from sifted.common.approximate import ApproximateIndex, training_sample
from sifted.duplicates.sign_index import SignIndex


def with_faiss(vectors):
    lists = int((2 * len(vectors)) ** 0.5)
    index = ApproximateIndex.trained(vectors[training_sample(len(vectors), lists)], lists)
    index.add(vectors)
    return index.search(vectors, 16, 8)[1]


def with_signs(vectors):
    lists = int(len(vectors) ** 0.5)
    index = SignIndex(vectors[training_sample(len(vectors), lists)], lists)
    codes = index.encode(vectors)
    index.add(codes)
    return index.search(codes, 16, threads=2)[1]


def with_usearch(vectors):
    """HNSW at its quickest: 8-bit rows, few links, and narrow searches."""
    options = {"dtype": "i8", "connectivity": 8, "expansion_add": 32, "expansion_search": 16}
    index = Index(ndim=vectors.shape[1], metric="cos", **options)
    index.add(np.arange(len(vectors)), vectors)
    return index.search(vectors, 16).keys


def main():
    texts = read_corpus(parser(__doc__).parse_args().data)
    vectors, wanted = sifted.Embedder().fit(texts).encode(texts), {}
    for rows in np.array_split(np.arange(5000), 25):
        cosines = vectors[rows] @ vectors.T
        cosines[np.arange(len(rows)), rows] = -1
        for row, line in zip(rows, cosines, strict=True):
            close = set(np.flatnonzero(line >= 0.75))
            if close:
                wanted[row] = close
    rows = []
    for name, search in {
        "signs": with_signs,
        "quantised": with_faiss,
        "USearch": with_usearch,
    }.items():
        start = time.perf_counter()
        found = search(vectors)
        seconds = time.perf_counter() - start
        recall = np.mean(
            [not close.isdisjoint(found[row].tolist()) for row, close in wanted.items()]
        )
        rows.append((name, f"{seconds:.1f}", f"{recall:.1%}"))
    print(machine("faiss-cpu", "usearch"), end="\n\n")
    print(markdown(["library", "seconds", "texts whose neighbour at 0.75 was found"], rows))


if __name__ == "__main__":
    main()
