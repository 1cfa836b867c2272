"""Soft word alignment: how well each word of one text is matched in the other."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sifted.kernel.arrays import BLOCK_ROWS, Float32s, Floats, Int64s, TokenIds


def best_matches(words: Floats, others: Floats) -> tuple[Int64s, Floats]:
    """For each row of `words` (n, d), the index of the nearest in `others` (m, d), and the cosine.

    The rows of both must have unit length.
    """
    nearest = np.zeros(len(words), np.int64)
    best_cosines = np.zeros(len(words), words.dtype)
    for block in _blocks(len(words), len(others)):
        cosines = words[block] @ others.T
        nearest[block] = cosines.argmax(axis=1)
        best_cosines[block] = cosines.max(axis=1)
    return nearest, best_cosines


class PairedTexts(NamedTuple):
    """Text `i` is `words[offsets[i]:offsets[i + 1]]`. The first half is paired with the second.

    A word is a row of the arrays of vectors and lengths that the methods take.
    """

    words: TokenIds
    offsets: Int64s

    @property
    def pair_count(self) -> int:
        return len(self.offsets) // 2

    def counts(self) -> Int64s:
        """The number of words in each text, (2, pairs)."""
        return np.diff(self.offsets).reshape(2, -1)

    def sides(self, pair: int) -> tuple[slice, slice]:
        """The places in `words` of one pair's texts."""
        other = self.pair_count + pair
        return slice(*self.offsets[pair : pair + 2]), slice(*self.offsets[other : other + 2])

    def write_best_cosines(self, unit_vectors: Floats, pairs: Iterable[int], out: Float32s) -> None:
        """For each word of these pairs, write its highest cosine with a word of the other text."""
        for pair in pairs:
            left, right = self.sides(pair)
            out[left], out[right] = _best_cosines(unit_vectors, self.words[left], self.words[right])

    def alignments(self, best_cosines: Float32s, lengths: Float32s) -> Floats:
        """Score from 0 to 1 how well each pair's words match, averaged over both directions.

        Each word scores the square root of its best cosine, and is weighted by the length of its
        vector. A pair with an empty text gets NaN.
        """
        counts = self.counts().ravel()
        text_of_word = np.repeat(np.arange(len(counts)), counts)
        weights = lengths[self.words]
        terms = weights * np.sqrt(best_cosines.clip(0, 1))
        totals, total_weights = (
            np.bincount(text_of_word, x, len(counts)) for x in (terms, weights)
        )
        by_text = totals / np.where(counts > 0, total_weights, np.nan)
        scores: Floats = by_text.reshape(2, -1).mean(axis=0)
        return scores


def _best_cosines(unit_vectors: Floats, left: TokenIds, right: TokenIds) -> tuple[Floats, Floats]:
    """Compares each distinct word only once, and never holds a whole large matrix of cosines."""
    (left, left_places), (right, right_places) = (
        np.unique(words, return_inverse=True) for words in (left, right)
    )
    left_best, right_best = (np.full(len(words), -1, np.float32) for words in (left, right))
    right_vectors = unit_vectors[right]
    for block in _blocks(len(left), len(right)):
        cosines = unit_vectors[left[block]] @ right_vectors.T
        left_best[block] = cosines.max(axis=1, initial=-1)
        np.maximum(right_best, cosines.max(axis=0), out=right_best)
    return left_best[left_places], right_best[right_places]


def _blocks(rows: int, columns: int) -> list[slice]:
    size = max(1, BLOCK_ROWS * BLOCK_ROWS // max(columns, 1))
    return [slice(start, start + size) for start in range(0, rows, size)]
