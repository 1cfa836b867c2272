"""k-SVD with batch orthogonal matching pursuit (Rubinstein, Zibulevsky and Elad 2008)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sifted.common.arrays import Float32s, Int64s, row_norms, unit_rows

# Rows coded at once: their correlations with 2,000 atoms stay in the processor's cache.
_BLOCK = 256


class Codes(NamedTuple):
    atoms: Int64s  # (n, k)
    weights: Float32s  # (n, k)

    def residual(self, rows: Float32s, dictionary: Float32s) -> Float32s:
        rest = rows.copy()
        for atoms, weights in zip(self.atoms.T, self.weights.T, strict=True):
            rest -= weights[:, None] * dictionary[atoms]
        return rest


def encode(rows: Float32s, dictionary: Float32s, sparsity: int) -> Codes:
    """Each of `rows` (n, d) as `sparsity` of the unit atoms in `dictionary` (m, d)."""
    gram = dictionary @ dictionary.T
    codes = Codes(np.zeros((len(rows), sparsity), np.int64), np.zeros((len(rows), sparsity), "f"))
    for start in range(0, len(rows), _BLOCK):
        block = slice(start, start + _BLOCK)
        codes.atoms[block], codes.weights[block] = _pursue(
            rows[block] @ dictionary.T, gram, sparsity
        )
    return codes


def _pursue(correlations: Float32s, gram: Float32s, sparsity: int) -> Codes:
    """Works on correlations alone: the residual itself is never formed."""
    from scipy.sparse import csr_array

    every = np.arange(len(correlations))[:, None]
    atoms, left = np.zeros((len(correlations), 0), np.int64), correlations.copy()
    for size in range(1, sparsity + 1):
        np.abs(left, out=left)
        left[every, atoms] = -1
        atoms = np.column_stack([atoms, left.argmax(axis=1)])
        # The small ridge keeps equal atoms, and a row that is already explained, solvable.
        inner = gram[atoms[:, :, None], atoms[:, None, :]] + 1e-6 * np.eye(size)
        weights = np.linalg.solve(inner, correlations[every, atoms, None])[..., 0].astype("f")
        if size < sparsity:
            entries = weights.ravel(), atoms.ravel(), np.arange(0, atoms.size + 1, size)
            left = csr_array(entries, shape=left.shape) @ gram
            left -= correlations
    return Codes(atoms, weights)


def learn_dictionary(
    rows: Float32s,
    size: int,
    sparsity: int,
    iterations: int,
    seed: int,
    report: Callable[[int], None],
) -> Float32s:
    """`size` unit atoms (size, d) for `rows` (n, d), none of which is zero."""
    random = np.random.default_rng(seed)
    dictionary = np.asarray(unit_rows(rows[random.choice(len(rows), size, replace=False)]), "f")
    for iteration in range(iterations):
        codes = encode(rows, dictionary, sparsity)
        rest = codes.residual(rows, dictionary)
        _update(dictionary, codes, rest)
        if iteration < iterations - 1:
            _replace_idle(dictionary, codes, rest)
        report(iteration + 1)
    return dictionary


def _update(dictionary: Float32s, codes: Codes, rest: Float32s) -> None:
    """One power step for each atom in turn, on the rows that use it. Changes all three."""
    order = np.argsort(codes.atoms.ravel(), kind="stable")
    ends = np.cumsum(np.bincount(codes.atoms.ravel(), minlength=len(dictionary)))
    for atom, places in zip(dictionary, np.split(order, ends[:-1]), strict=True):
        users, weights = places // codes.atoms.shape[1], codes.weights.ravel()[places]
        without = rest[users] + weights[:, None] * atom
        if (direction := weights @ without).any():
            atom[:] = unit_rows(direction)
            codes.weights.ravel()[places] = weights = without @ atom
            rest[users] = without - weights[:, None] * atom


def _replace_idle(dictionary: Float32s, codes: Codes, rest: Float32s) -> None:
    """An atom that is unused, or a copy of another, gives way to a badly explained row's rest."""
    idle = np.bincount(codes.atoms.ravel(), minlength=len(dictionary)) == 0
    idle |= (np.abs(np.tril(dictionary @ dictionary.T, -1)) > 0.95).any(axis=1)
    errors = row_norms(rest)
    worst = np.argsort(-errors, kind="stable")[: min(idle.sum(), np.count_nonzero(errors))]
    dictionary[np.flatnonzero(idle)[: len(worst)]] = unit_rows(rest[worst])
