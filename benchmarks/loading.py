"""Time and memory to load a large vector file, which is made up in a temporary folder."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import machine, markdown, measure_process

WIDTH = 300


def write_vectors(path, size):
    rows = np.random.default_rng(0).normal(0, 0.4, (1000, WIDTH))
    numbers = [" ".join(f"{value:.5f}" for value in row) for row in rows]
    count = int(size / (np.mean([len(line) for line in numbers]) + 12))
    with path.open("w") as file:
        file.writelines(f"word{i} {numbers[i % 1000]}\n" for i in range(count))
    return count


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--gigabytes", type=float, default=2)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "vectors.txt"
        count = write_vectors(path, options.parse_args().gigabytes * 1e9)
        code = "import sifted, sys; sifted.Embedder(sys.argv[1], 'mean').encode('word1')"
        seconds, peak = measure_process("-c", code, path)
        file, array = path.stat().st_size / 1e6, count * WIDTH * 4 / 1e6
    names = ["file MB", "array MB", "peak resident MB", "peak / array", "seconds"]
    figures = (
        f"{file:,.0f}",
        f"{array:,.0f}",
        f"{peak:,.0f}",
        f"{peak / array:.2f}",
        f"{seconds:.0f}",
    )
    print(machine("sifted", "numpy"), markdown(names, [figures]), sep="\n\n")


if __name__ == "__main__":
    main()
