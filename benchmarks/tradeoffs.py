"""STS-7 against speed: smaller tables and vectors, and the peers on the default table."""

from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from common import (
    MINILM,
    STS7,
    load_wordllama,
    machine,
    markdown,
    parser,
    race,
    read_corpus,
    read_rows,
    write_model2vec,
)
from matplotlib.figure import Figure
from model2vec import StaticModel
from scipy.stats import spearmanr
from sentence_transformers import SentenceTransformer

import sifted
from sifted.embedding.vectors import load_table
from sifted.kernel.arrays import row_cosines

# Each has the model's settings, and the type of its vectors.
OWN = {
    "sifted": ({}, "float32"),
    "float16 table": ({"precision": "float16"}, "float32"),
    "int8 table": ({"precision": "int8"}, "float32"),
    "128 dimensions": ({"dimensions": 128}, "float32"),
    "64 dimensions": ({"dimensions": 64}, "float32"),
    "float16 vectors": ({}, "float16"),
    "int8 vectors": ({}, "int8"),
    "binary vectors": ({}, "binary"),
    "int8 table and vectors": ({"precision": "int8"}, "int8"),
}
DRAWN = ("sifted", "int8 table and vectors", "64 dimensions")
LABELLED_LEFT = ("sifted", "wordllama")


def sts7(files, encoder_for):
    found = []
    for rows in files:
        left, right = ([row[f"sentence{n}"] for row in rows] for n in "12")
        vectors = encoder_for(left + right)(left + right)
        if vectors.dtype == np.uint8:
            vectors = np.unpackbits(vectors, axis=1) - 0.5
        cosines = row_cosines(*np.split(vectors.astype(np.float32), 2))
        found.append(spearmanr(cosines, [float(row["score"]) for row in rows])[0])
    return 100 * np.mean(found)


def own(table, settings, dtype, texts):
    """Sent through its state, so that no word is remembered from the fit."""
    model = sifted.Embedder(table, vocabulary=False, **{"precision": "float32"} | settings).fit(
        texts
    )
    model.__setstate__(model.__getstate__())
    return partial(model.encode, dtype=dtype)


def draw(points, path):
    figure = Figure((7, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, (rate, score) in points.items():
        if name in DRAWN or name not in OWN:
            colour = "#0072B2" if name in OWN else "#777777"
            label = f"sifted, {name}" if name in OWN and name != "sifted" else name
            axes.plot(rate, score, "o", color=colour)
            side, x = ("right", -7) if name in LABELLED_LEFT else ("left", 7)
            place = {"xytext": (x, 0), "textcoords": "offset points", "ha": side, "va": "center"}
            axes.annotate(label, (rate, score), color=colour, **place)
    axes.set(xscale="log", xlim=(40, 3e8), ylim=(70, 80.5), xlabel="sentences a second, 2 cores")
    axes.set_ylabel("STS-7 (Spearman × 100)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def main():
    options = parser(__doc__)
    options.add_argument("--plot", type=Path)
    arguments = options.parse_args()
    files = [read_rows(arguments.data / f"sts/{name}.tsv") for name in STS7]
    texts, table = read_corpus(arguments.data), load_table("default", lowercase=True)
    with TemporaryDirectory() as folder:
        write_model2vec("default", folder)
        peer = StaticModel.from_pretrained(folder)
    wordllama, transformer = load_wordllama(), SentenceTransformer(MINILM, device="cpu")
    # The slow ones get fewer sentences.
    contenders = {name: (partial(own, table, *how), len(texts)) for name, how in OWN.items()} | {
        "model2vec": (lambda _: peer.encode, 50_000),
        "wordllama": (lambda _: partial(wordllama.embed, norm=True), 10_000),
        "all-MiniLM-L6-v2": (lambda _: transformer.encode, 500),
    }

    def job(make, count):
        return partial(make(texts), texts[:count])

    seconds = race({name: partial(job, *how) for name, how in contenders.items()}, 5)
    points = {
        name: (count / median(seconds[name]), sts7(files, make))
        for name, (make, count) in contenders.items()
    }
    rows = [
        (
            name,
            f"{rate / points['sifted'][0]:.2g}",
            f"{score:.2f}",
            f"{score - points['sifted'][1]:+.2f}",
        )
        for name, (rate, score) in points.items()
    ]
    print(markdown(["", "relative speed", "STS-7", "change"], rows))
    print(f"\n{machine('sifted', 'model2vec', 'wordllama', 'sentence-transformers')}")
    if arguments.plot:
        draw(points, arguments.plot)


if __name__ == "__main__":
    main()
