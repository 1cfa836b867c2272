"""k-SVD on words-50k against scikit-learn's MiniBatchDictionaryLearning, at the same error."""

import time

import numpy as np
from common import machine, markdown, parser
from sklearn.decomposition import MiniBatchDictionaryLearning

import sifted
from sifted.embedding.vectors import load_table
from sifted.research.discourse.sparse_coding import sparse_encode

ATOMS = 2000
SPARSITY = 5
TARGET_ERROR = 0.38
BATCH_SIZE = 256
# scikit-learn is stopped when it has taken this many times as long as sifted.
MAX_TIME_RATIO = 4
ERROR_CHECKS = 8


def unexplained_share(rows, dictionary):
    dictionary = dictionary / np.linalg.norm(dictionary, axis=1, keepdims=True)
    residual = sparse_encode(rows, dictionary, SPARSITY).residual(rows, dictionary)
    return np.square(residual).sum(dtype=float) / np.square(rows).sum(dtype=float)


def time_scikit_learn(rows, max_seconds):
    """Fit until the target error or the time limit. Returns the fitting time and the error."""
    random = np.random.default_rng(0)
    initial = rows[random.choice(len(rows), ATOMS, replace=False)]  # as sifted starts
    initial = initial / np.linalg.norm(initial, axis=1, keepdims=True)
    learner = MiniBatchDictionaryLearning(ATOMS, dict_init=initial, random_state=0)
    seconds = 0.0
    error = 1.0
    while seconds < max_seconds and error > TARGET_ERROR:
        start = time.perf_counter()
        while time.perf_counter() - start < max_seconds / ERROR_CHECKS:
            learner.partial_fit(rows[random.choice(len(rows), BATCH_SIZE, replace=False)])
        seconds += time.perf_counter() - start
        error = unexplained_share(rows, learner.components_.astype(np.float32))
    return seconds, error


def main():
    data = parser(__doc__).parse_args().data
    table = load_table(data / "vectors/words-50k.txt.gz", lowercase=True)
    start = time.perf_counter()
    atoms = sifted.Atoms.fit(sifted.Embedder(table, "mean"), atoms=ATOMS, sparsity=SPARSITY)
    seconds = time.perf_counter() - start
    centred = table.vectors - table.vectors.mean(axis=0)
    sklearn_seconds, sklearn_error = time_scikit_learn(centred, MAX_TIME_RATIO * seconds)
    sklearn_name = "scikit-learn, stopped" if sklearn_error > TARGET_ERROR else "scikit-learn"
    rows = [
        ("sifted", f"{seconds:.0f}", f"{atoms.error:.1%}"),
        (sklearn_name, f"{sklearn_seconds:.0f}", f"{sklearn_error:.1%}"),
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
