"""sifted's index beside FAISS and USearch, at de-duplication's job: each row's nearest rows."""

import time

import faiss
import numpy as np
from common import machine, markdown, parser, read_corpus
from usearch.index import Index

import sifted
from sifted.duplicates.sign_index import SignIndex
from sifted.embedding.approximate import (
    ApproximateIndex,
    k_means_centroids,
    nearest_centroids,
    training_sample,
)


def with_faiss(vectors):
    lists = int((2 * len(vectors)) ** 0.5)
    index = ApproximateIndex.trained(vectors[training_sample(len(vectors), lists)], lists)
    index.add(vectors)
    return index.search(vectors, 16, 8)[1]


def with_faiss_signs(vectors):
    lists = int(len(vectors) ** 0.5)
    centroids = k_means_centroids(vectors[training_sample(len(vectors), lists)], lists)
    probes = np.vstack([nearest_centroids(x, centroids, 12) for x in np.array_split(vectors, 32)])
    signs, own_lists = faiss.IndexLSH(vectors.shape[1], 256).sa_encode(vectors), probes[:, 0].copy()
    index = faiss.IndexBinaryIVF(faiss.IndexBinaryFlat(256), 256, lists)
    index.is_trained, index.nprobe = True, 12
    index.add_core(len(signs), faiss.swig_ptr(signs), None, faiss.swig_ptr(own_lists))
    return index.search_preassigned(signs, 16, probes, None)[1]


def with_kernel(vectors):
    """It looks only at earlier rows, and at estimates that may be a cosine of 0.75."""
    lists, rows = int(len(vectors) ** 0.5), np.arange(len(vectors))
    sample = vectors[training_sample(len(vectors), lists)]
    index = SignIndex(sample, lists, np.array_split(vectors, 32), rows)
    return index.search(rows, 16, 0.59, threads=2)[1]


def with_usearch(vectors):
    """HNSW at its quickest: 8-bit rows, few links, and narrow searches."""
    options = {"dtype": "i8", "connectivity": 8, "expansion_add": 32, "expansion_search": 16}
    index = Index(ndim=vectors.shape[1], metric="cos", **options)
    index.add(np.arange(len(vectors)), vectors)
    return index.search(vectors, 16).keys


def main():
    texts = read_corpus(parser(__doc__).parse_args().data)
    vectors, wanted = sifted.Embedder().fit(texts).encode(texts), {}
    for rows in np.array_split(np.arange(len(vectors))[-5000:], 25):
        cosines = vectors[rows] @ vectors[:-5000].T
        for row, line in zip(rows, cosines, strict=True):
            close = set(np.flatnonzero(line >= 0.75))
            if close:
                wanted[row] = close
    rows = []
    for name, search in {
        "sifted's signs": with_kernel,
        "FAISS's signs": with_faiss_signs,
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
