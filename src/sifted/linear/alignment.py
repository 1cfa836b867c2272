"""Soft word alignment: how well each word of one text is matched in the other."""

import numpy as np

from sifted.common.arrays import Floats, Int64s
from sifted.linear.statistics import BLOCK_ROWS


def best_matches(words: Floats, others: Floats) -> tuple[Int64s, Floats]:
    """For each row of `words` (n, d), the index of the nearest in `others` (m, d), and the cosine.

    The rows of both must have unit length.
    """
    nearest = np.zeros(len(words), np.int64)
    best_cosines = np.zeros(len(words), words.dtype)
    block_size = max(1, BLOCK_ROWS * BLOCK_ROWS // len(others))
    for start in range(0, len(words), block_size):
        block = slice(start, start + block_size)
        cosines = words[block] @ others.T
        nearest[block] = cosines.argmax(axis=1)
        best_cosines[block] = cosines.max(axis=1)
    return nearest, best_cosines


def alignment(unit_vectors: Floats, lengths: Floats, left: Int64s, right: Int64s) -> float:
    """Score from 0 to 1 how well the words of two texts match, averaged over both directions.

    `left` and `right` are the texts' words, as indices into `unit_vectors` (words, d) and `lengths`
    (words,). Each word scores the square root of its best cosine in the other text, and is
    weighted by the length of its vector.
    """
    if max(len(left), len(right)) <= BLOCK_ROWS:
        cosines = unit_vectors[left] @ unit_vectors[right].T
        left_cosines = cosines.max(axis=1)
        right_cosines = cosines.max(axis=0)
    else:
        left_cosines = _best_cosines_of_long_text(unit_vectors, left, right)
        right_cosines = _best_cosines_of_long_text(unit_vectors, right, left)
    left_score = _weighted_score(left_cosines, lengths[left])
    right_score = _weighted_score(right_cosines, lengths[right])
    return min(1.0, float(left_score + right_score) / 2)


def _weighted_score(best_cosines: Floats, weights: Floats) -> Floats:
    score: Floats = weights @ np.sqrt(np.maximum(best_cosines, 0)) / weights.sum()
    return score


def _best_cosines_of_long_text(unit_vectors: Floats, words: Int64s, others: Int64s) -> Floats:
    """Compares each distinct word only once, and never holds the whole matrix of cosines."""
    distinct, inverse = np.unique(words, return_inverse=True)
    _, best_cosines = best_matches(unit_vectors[distinct], unit_vectors[np.unique(others)])
    return best_cosines[inverse]
