"""Soft word alignment: how well each word of one text is matched in the other."""

import numpy as np

from sifted.common.arrays import Floats, Int64s
from sifted.linear.statistics import BLOCK


def best_matches(words: Floats, others: Floats) -> tuple[Int64s, Floats]:
    """For each unit row of `words` (n, d), its nearest in `others` (m, d) and their cosine."""
    nearest, best = np.zeros(len(words), np.int64), np.zeros(len(words), words.dtype)
    step = max(1, BLOCK * BLOCK // len(others))
    for start in range(0, len(words), step):
        block = slice(start, start + step)
        cosines = words[block] @ others.T
        nearest[block], best[block] = cosines.argmax(axis=1), cosines.max(axis=1)
    return nearest, best


def alignment(units: Floats, lengths: Floats, left: Int64s, right: Int64s) -> float:
    """The mean, over both texts, of how well their words are matched; from 0 to 1.

    `left` and `right` index words, whose vectors are `units` (words, d) times `lengths` (words,).
    A word counts by its length, with the square root of its best cosine in the other text.
    """
    if max(len(left), len(right)) <= BLOCK:
        cosines = units[left] @ units[right].T
        best = cosines.max(axis=1), cosines.max(axis=0)
    else:
        best = _best_of_long(units, left, right), _best_of_long(units, right, left)
    weights = lengths[left], lengths[right]
    matched = (w @ np.sqrt(np.maximum(b, 0)) / w.sum() for w, b in zip(weights, best, strict=True))
    return min(1.0, float(sum(matched)) / 2)


def _best_of_long(units: Floats, words: Int64s, others: Int64s) -> Floats:
    distinct, places = np.unique(words, return_inverse=True)
    return best_matches(units[distinct], units[np.unique(others)])[1][places]
