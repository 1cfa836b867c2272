"""Soft word alignment: how well each word of one text is matched in the other."""

from collections.abc import Iterator

import numpy as np

from sifted.common.arrays import Floats, Int64s
from sifted.linear.statistics import BLOCK_ROWS

_PADDING = 4  # a text is padded to a multiple of this many words
_WORDS_PER_BLOCK = min(2048, BLOCK_ROWS)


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


def alignments(
    unit_vectors: Floats, lengths: Floats, words: Int64s, offsets: Int64s
) -> Iterator[tuple[Int64s, Floats]]:
    """Score from 0 to 1 how well the words of two texts match, averaged over both directions.

    Text `i` is `words[offsets[i]:offsets[i + 1]]`, as indices into `unit_vectors` (words, d) and
    `lengths` (words,). The first half of the texts is paired with the second. Each word scores the
    square root of its best cosine in the other text, and is weighted by the length of its vector.

    Yields the indices and scores of the pairs, a block at a time, but for those with an empty text.
    """
    starts, counts = offsets[:-1].reshape(2, -1), np.diff(offsets).reshape(2, -1)
    for pairs, widths in _blocks_of_one_shape(counts):
        sides, weights = [], []
        for side, width in enumerate(widths):
            # A text is padded with its last word, without weight.
            positions, last = np.arange(width), counts[side, pairs, None] - 1
            sides.append(words[starts[side, pairs, None] + np.minimum(positions, last)])
            weights.append(lengths[sides[side]] * (positions <= last))
        left_scores, right_scores = map(
            _weighted_score, _best_cosines(unit_vectors, *sides), weights
        )
        yield pairs, np.minimum((left_scores + right_scores) / 2, 1)


def _blocks_of_one_shape(counts: Int64s) -> Iterator[tuple[Int64s, list[int]]]:
    """A pair's padded widths depend only on that pair, and so does the rounding of its score."""
    widths = -(-counts // _PADDING) * _PADDING
    pairs = np.flatnonzero(counts.all(axis=0))
    pairs = pairs[np.lexsort(widths[:, pairs])]
    changes = np.flatnonzero(np.diff(widths[:, pairs]).any(axis=0)) + 1
    for group in np.split(pairs, changes) if len(pairs) else ():
        shape = widths[:, group[0]].tolist()
        size = max(1, _WORDS_PER_BLOCK // sum(shape))
        for start in range(0, len(group), size):
            yield group[start : start + size], shape


def _best_cosines(unit_vectors: Floats, left: Int64s, right: Int64s) -> tuple[Floats, Floats]:
    """For each word of each side, (pairs, width), its highest cosine with a word of the other."""
    if max(left.shape[1], right.shape[1]) > BLOCK_ROWS:  # a block then has a single pair
        return (
            _best_cosines_of_long_text(unit_vectors, left[0], right[0])[None],
            _best_cosines_of_long_text(unit_vectors, right[0], left[0])[None],
        )
    cosines = unit_vectors.take(left, axis=0) @ unit_vectors.take(right, axis=0).mT
    cosines = np.ascontiguousarray(cosines.transpose(1, 2, 0))  # NumPy is slow over short rows
    return cosines.max(axis=1).T, cosines.max(axis=0).T


def _weighted_score(best_cosines: Floats, weights: Floats) -> Floats:
    terms = np.multiply(weights, np.sqrt(np.maximum(best_cosines, 0)), order="C")
    scores: Floats = terms.sum(axis=1) / weights.sum(axis=1)
    return scores


def _best_cosines_of_long_text(unit_vectors: Floats, words: Int64s, others: Int64s) -> Floats:
    """Compares each distinct word only once, and never holds the whole matrix of cosines."""
    distinct, inverse = np.unique(words, return_inverse=True)
    _, best_cosines = best_matches(unit_vectors[distinct], unit_vectors[np.unique(others)])
    return best_cosines[inverse]
