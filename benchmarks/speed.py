"""Speed beside model2vec and wordllama, and the memory of `sifted embed`.

Each timed call takes a list of str and gives unit float32 rows, on a freshly loaded model that has
encoded only the empty string (model2vec builds its backend at the first call). The contenders
take turns, and medians are reported.
"""

import os

THREADS = 2
# Before any library starts its threads.
for variable in ("RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ[variable] = str(THREADS)

import gc
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from common import (
    MINILM,
    load_wordllama,
    machine,
    markdown,
    measure_process,
    parser,
    read_corpus,
    write_lines,
    write_model2vec,
)
from model2vec import StaticModel

import sifted


def write_both(source, folder):
    """The first 256 columns of a table, saved as a model2vec model and as a sifted one."""
    write_model2vec(source, folder / "peer")
    # The case is kept, so that both sides get the same tokens. That is more work for sifted.
    sifted.Embedder(folder / "peer", "mean", lowercase=False).save(folder / "sifted")


def contenders(source, folder):
    """For each contender, a function that loads it and gives the call to time."""

    def ready(call):
        call([""])
        return call

    found = {
        "sifted": lambda: ready(sifted.load(folder / "sifted", threads=THREADS).encode),
        "model2vec": lambda: ready(StaticModel.from_pretrained(folder / "peer").encode),
    }
    if source == "default":

        def wordllama():
            model = load_wordllama()
            return lambda texts: model.embed(texts, norm=True)

        found["wordllama"] = wordllama
    vectors = source if source == "default" else folder / "peer"
    found["sifted, fitting auto"] = lambda: sifted.Embedder(vectors, threads=THREADS).fit
    return found


def check_agreement(loaders, texts):
    """The contenders must do the same work. sifted alone makes runs of spaces one."""
    texts = [" ".join(text.split()) for text in texts]
    ours = loaders["sifted"]()(texts)
    for name in loaders.keys() & {"model2vec", "wordllama"}:
        theirs = loaders[name]()(texts)
        same = np.mean(np.einsum("ij,ij->i", ours, theirs) > 0.9999)
        if theirs.dtype != np.float32 or same < 0.999:
            sys.exit(f"{name} agrees with sifted on only {same:.2%} of the texts")


def race(loaders, texts, rounds):
    seconds = {name: [] for name in loaders}
    for _ in range(rounds):
        for name, load in loaders.items():
            call = load()
            gc.collect()
            time.sleep(0.2)  # the last contender's threads may still spin
            start = time.perf_counter()
            result = call(texts)
            seconds[name].append(time.perf_counter() - start)
            del result, call
    return seconds


def speed_rows(label, seconds, count):
    for name, times in seconds.items():
        spread = f"{median(times):.3f} ({min(times):.3f} to {max(times):.3f})"
        ratio = median(times) / median(seconds["sifted"])
        yield label, name, spread, f"{count / median(times):,.0f}", f"{ratio:.2f}"


def memory_rows(texts, folder):
    corpus = write_lines(folder / "corpus.txt", texts * 10)
    for name in ("out.npy", "out.parquet"):
        command = ["-m", "sifted", "embed", corpus, "-o", folder / name, f"--threads={THREADS}"]
        seconds, peak = measure_process(*command)
        yield name, f"{10 * len(texts):,}", f"{seconds:.1f}", f"{peak:.0f}"
        (folder / name).unlink()


def main():
    options = parser(__doc__)
    options.add_argument("--rounds", type=int, default=5)
    arguments = options.parse_args()
    texts = read_corpus(arguments.data)
    print(machine("sifted", "model2vec", "wordllama", "numpy"))
    print(f"{len(texts):,} sentences, {THREADS} threads, {arguments.rounds} rounds\n")
    rows = []
    for label, source in (("WordPiece", MINILM), ("default", "default")):
        with tempfile.TemporaryDirectory() as scratch:
            write_both(source, Path(scratch))
            loaders = contenders(source, Path(scratch))
            check_agreement(loaders, texts[:5000])
            rows += speed_rows(label, race(loaders, texts, arguments.rounds), len(texts))
    names = ["table", "first pass of", "seconds (range)", "sentences a second", "time / sifted's"]
    print(markdown(names, rows), end="\n\n")
    with tempfile.TemporaryDirectory() as scratch:
        names = ["sifted embed, with its fit, to", "sentences", "seconds", "peak resident MB"]
        print(markdown(names, list(memory_rows(texts, Path(scratch)))))


if __name__ == "__main__":
    main()
