"""k-SVD with batch orthogonal matching pursuit (Rubinstein, Zibulevsky and Elad 2008)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sifted.kernel.arrays import Float32s, Int64s, row_norms, unit_rows

# The correlations of this many rows with 2,000 atoms stay in the processor's cache.
_BATCH_SIZE = 256
# Keeps the least squares solvable for equal atoms, and for a row that is already explained.
_RIDGE = 1e-6
# An atom with a higher cosine than this to an earlier atom is a duplicate.
_MAX_ATOM_COSINE = 0.95


class SparseCodes(NamedTuple):
    """Each row as a weighted sum of a few atoms."""

    atoms: Int64s  # (n, sparsity) positions in the dictionary
    weights: Float32s  # (n, sparsity)

    def residual(self, rows: Float32s, dictionary: Float32s) -> Float32s:
        """What the codes leave unexplained of each row, (n, d)."""
        residual = rows.copy()
        for atoms, weights in zip(self.atoms.T, self.weights.T, strict=True):
            residual -= weights[:, None] * dictionary[atoms]
        return residual

    def usage_counts(self, atom_count: int) -> Int64s:
        """How many rows use each atom."""
        return np.bincount(self.atoms.ravel(), minlength=atom_count)


def sparse_encode(rows: Float32s, dictionary: Float32s, sparsity: int) -> SparseCodes:
    """Approximate each of `rows` (n, d) by `sparsity` of the unit atoms in `dictionary` (m, d)."""
    gram = dictionary @ dictionary.T
    atoms = np.zeros((len(rows), sparsity), np.int64)
    weights = np.zeros((len(rows), sparsity), np.float32)
    for start in range(0, len(rows), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        atoms[batch], weights[batch] = _matching_pursuit(rows[batch] @ dictionary.T, gram, sparsity)
    return SparseCodes(atoms, weights)


def _matching_pursuit(correlations: Float32s, gram: Float32s, sparsity: int) -> SparseCodes:
    """Choose atoms greedily from the rows' correlations with them, without forming residuals."""
    from scipy.sparse import csr_array

    row_index = np.arange(len(correlations))[:, None]
    atoms = np.zeros((len(correlations), 0), np.int64)
    residual_correlations = correlations.copy()
    for size in range(1, sparsity + 1):
        scores = np.abs(residual_correlations, out=residual_correlations)
        scores[row_index, atoms] = -1  # no atom is chosen twice
        atoms = np.column_stack([atoms, scores.argmax(axis=1)])

        chosen_gram = gram[atoms[:, :, None], atoms[:, None, :]] + _RIDGE * np.eye(size)
        solution = np.linalg.solve(chosen_gram, correlations[row_index, atoms, None])
        weights = solution[..., 0].astype(np.float32)
        if size < sparsity:
            offsets = np.arange(0, atoms.size + 1, size)
            codes = csr_array((weights.ravel(), atoms.ravel(), offsets), shape=correlations.shape)
            residual_correlations = codes @ gram
            residual_correlations -= correlations
    return SparseCodes(atoms, weights)


def learn_dictionary(
    rows: Float32s,
    atom_count: int,
    sparsity: int,
    iterations: int,
    seed: int,
    report_progress: Callable[[int], None],
) -> Float32s:
    """Learn unit atoms (atom_count, d) for `rows` (n, d). No row may be zero."""
    random = np.random.default_rng(seed)
    initial_rows = random.choice(len(rows), atom_count, replace=False)
    dictionary = np.asarray(unit_rows(rows[initial_rows]), np.float32)
    for iteration in range(iterations):
        codes = sparse_encode(rows, dictionary, sparsity)
        residual = codes.residual(rows, dictionary)
        _update_atoms(dictionary, codes, residual)
        if iteration < iterations - 1:
            _replace_redundant_atoms(dictionary, codes, residual)
        report_progress(iteration + 1)
    return dictionary


def _update_atoms(dictionary: Float32s, codes: SparseCodes, residual: Float32s) -> None:
    """Give each atom in turn one power iteration on the rows that use it.

    All three arguments are changed in place.
    """
    sparsity = codes.atoms.shape[1]
    # An entry is a position in the flattened codes.
    sorted_entries = np.argsort(codes.atoms.ravel(), kind="stable")
    group_ends = np.cumsum(codes.usage_counts(len(dictionary)))
    entries_by_atom = np.split(sorted_entries, group_ends[:-1])
    for atom, entries in zip(dictionary, entries_by_atom, strict=True):
        rows = entries // sparsity
        weights = codes.weights.ravel()[entries]
        residual_without_atom = residual[rows] + weights[:, None] * atom
        direction = weights @ residual_without_atom
        if direction.any():
            atom[:] = unit_rows(direction)
            weights = residual_without_atom @ atom
            codes.weights.ravel()[entries] = weights
            residual[rows] = residual_without_atom - weights[:, None] * atom


def _replace_redundant_atoms(dictionary: Float32s, codes: SparseCodes, residual: Float32s) -> None:
    """Replace unused and duplicate atoms with the residuals of the worst explained rows."""
    is_unused = codes.usage_counts(len(dictionary)) == 0
    earlier_cosines = np.tril(dictionary @ dictionary.T, -1)
    is_duplicate = (np.abs(earlier_cosines) > _MAX_ATOM_COSINE).any(axis=1)
    redundant = np.flatnonzero(is_unused | is_duplicate)

    errors = row_norms(residual)
    count = min(len(redundant), np.count_nonzero(errors))
    worst_rows = np.argsort(-errors, kind="stable")[:count]
    dictionary[redundant[:count]] = unit_rows(residual[worst_rows])
