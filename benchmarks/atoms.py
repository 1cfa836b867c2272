"""k-SVD on words-50k against scikit-learn's MiniBatchDictionaryLearning, at the same error."""

import time

import numpy as np
from common import machine, markdown, parser
from sklearn.decomposition import MiniBatchDictionaryLearning

import sifted
from sifted.discourse.sparse_coding import encode
from sifted.vectors import load_table

ATOMS, SPARSITY, GOAL = 2000, 5, 0.38


def error(rows, dictionary):
    dictionary = dictionary / np.linalg.norm(dictionary, axis=1, keepdims=True)
    left = encode(rows, dictionary, SPARSITY).residual(rows, dictionary)
    return np.square(left).sum(dtype=float) / np.square(rows).sum(dtype=float)


def peer(rows, limit):
    """Seconds of fitting, without the checks, until it reaches the goal or the limit."""
    random, spent, found = np.random.default_rng(0), 0.0, 1.0
    start = rows[random.choice(len(rows), ATOMS, replace=False)]  # as sifted starts
    start = start / np.linalg.norm(start, axis=1, keepdims=True)
    learner = MiniBatchDictionaryLearning(ATOMS, dict_init=start, random_state=0)
    while spent < limit and found > GOAL:
        began = time.perf_counter()
        while time.perf_counter() - began < limit / 8:
            learner.partial_fit(rows[random.choice(len(rows), 256, replace=False)])
        spent += time.perf_counter() - began
        found = error(rows, learner.components_.astype(np.float32))
    return spent, found


def main():
    data = parser(__doc__).parse_args().data
    table = load_table(data / "vectors/words-50k.txt.gz", lowercase=True)
    began = time.perf_counter()
    atoms = sifted.Atoms.fit(sifted.Embedder(table, "mean"), atoms=ATOMS, sparsity=SPARSITY)
    own = time.perf_counter() - began
    spent, found = peer(table.vectors - table.vectors.mean(axis=0), 4 * own)
    rows = [
        ("sifted", f"{own:.0f}", f"{atoms.error:.1%}"),
        ("scikit-learn" + ", stopped" * int(found > GOAL), f"{spent:.0f}", f"{found:.1%}"),
    ]
    print(markdown(["", "seconds", "squared norm left"], rows), end="\n\n")
    rows = [
        (word, "; ".join(" ".join(atom.words) for atom in atoms.of(word, nearest=3)[:3]))
        for word in ("crane", "spring", "tie")
    ]
    print(markdown(["word", "its three weightiest atoms"], rows))
    print(f"\n{machine('sifted', 'scikit-learn')}")


if __name__ == "__main__":
    main()
