"""The quality table: every method on three tables, beside wordllama and a whole transformer.

Figures are Spearman x 100. Each model is fitted, without labels, on each file's own sentences.
"""

import numpy as np
from common import MINILM, STS7, load_wordllama, machine, markdown, parser
from scipy.stats import spearmanr

import sifted
from sifted.embedding.linear.recipe import METHODS, method_settings
from sifted.embedding.vectors import load_table
from sifted.io.readers.inputs import ReadOptions
from sifted.io.readers.pairs import read_scored_pairs

OTHERS = ["biosses", "mqp", "stsb-zh-test"]
VARIANTS = [
    *((method, {}) for method in METHODS if method != "auto"),
    ("sif", {"directions": 3}),
    ("conceptor", {"learn_from": "distinct"}),
    ("conceptor", {"learn_from": "sentences"}),
    ("conceptor", {"relative_aperture": 4}),
    ("auto", {}),
]


def row(table, method, files, predict):
    """`predict(left, right)` gives a similarity for each pair."""
    found = {}
    for name, pairs in files.items():
        predicted = predict(pairs.left, pairs.right)
        found[name] = 100 * spearmanr(predicted, pairs.gold)[0] if np.any(predicted) else np.nan
    found = [np.mean([found[name] for name in STS7]), *map(found.get, ["stsb-test", *OTHERS])]
    return table, method, *(f"{value:.1f}" for value in found)


def fitted(model, measure):
    return lambda left, right: getattr(model.fit(left + right), measure)(left, right)


def in_tiny_corpora(model):
    """Each pair is the whole corpus."""
    return lambda left, right: [model.fit(p).compare(*p) for p in zip(left, right, strict=True)]


def cosine(encode):
    return lambda left, right: np.einsum("ij,ij->i", encode(left), encode(right))


def sifted_rows(data, files):
    papers = {
        "frequencies": data / "freq/enwiki_vocab_min200.txt",
        "stop_words": data / "freq/stopwords-stone.txt",
    }
    for label, source, lists in (
        ("words-50k", data / "vectors/words-50k.txt.gz", papers),
        ("MiniLM's table", MINILM, {}),
        ("default", "default", {}),
    ):
        table = load_table(source, lowercase=True)
        for method, settings in VARIANTS:
            given = {
                k: v for k, v in lists.items() if k in method_settings(method) and method != "auto"
            }
            model = sifted.Embedder(table, method, **given, **settings)
            name = method + "".join(f", {key}={value}" for key, value in settings.items())
            yield row(label, name, files, fitted(model, "compare"))
        yield row(label, "auto, `score`", files, fitted(model, "score"))


def peer_rows(files):
    from sentence_transformers import SentenceTransformer

    llama, minilm = load_wordllama(), SentenceTransformer(MINILM, device="cpu")
    yield row("wordllama", "its own", files, cosine(lambda x: llama.embed(x, norm=True)))
    yield row("all-MiniLM-L6-v2", "the whole transformer", files, cosine(minilm.encode))


def tiny_rows(data, pairs):
    left, right, gold = pairs.left[::5], pairs.right[::5], pairs.gold[::5]
    for label, source in (
        ("words-50k", data / "vectors/words-50k.txt.gz"),
        ("MiniLM's table", MINILM),
        ("default", "default"),
    ):
        table = load_table(source, lowercase=True)
        mean = sifted.Embedder(table, "mean").compare(left, right)
        auto = in_tiny_corpora(sifted.Embedder(table))(left, right)
        yield label, *(f"{100 * spearmanr(found, gold)[0]:.1f}" for found in (mean, auto))


def main():
    data = parser(__doc__).parse_args().data
    files = {x: read_scored_pairs(data / f"sts/{x}.tsv", ReadOptions()) for x in STS7 + OTHERS}
    names = ["vectors", "method", "STS-7", "STS-B", "BIOSSES", "MQP", "STS-B Chinese"]
    tiny = ["vectors", "mean", "auto, fitted on each pair alone"]
    text = "\n\n".join(
        [
            markdown(names, [*sifted_rows(data, files), *peer_rows(files)]),
            markdown(tiny, list(tiny_rows(data, files["stsb-test"]))),
            machine("sifted", "wordllama", "sentence-transformers"),
        ]
    )
    print(text)


if __name__ == "__main__":
    main()
