"""The training examples of adaptation: a crop of a text, whose answer is the rest of that text.

This is the inverse cloze task of Lee, Chang and Toutanova (2019). A pair is handled as one text, in
which the crop is always the first side.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sifted.kernel.arrays import Array, Int64s, TokenIds

MIN_TOKENS = 8  # of a text that can be cropped
_CROP_TOKENS = (5, 20)  # the range of a crop's length, which is also at most half of its text
# A text's first words often say what it is about, as a query does.
_SHARE_OF_OPENINGS = 0.35


class Batch(NamedTuple):
    """The two matrices hold counts, with a column for each token of the table."""

    crops: csr_array  # the same number for each text, in the order of the texts
    texts: csr_array
    positions: Int64s  # of the texts among the examples


class Examples:
    """Tokenized texts and pairs, which are both called examples.

    Attributes:
        counts: How often each example has each token, (examples, tokens).
        is_pair: For each example, whether it is a pair.
        is_usable: For each example, whether it has enough tokens on both sides.
    """

    def __init__(self, ids: TokenIds, offsets: Int64s, pair_count: int, token_count: int) -> None:
        """`offsets` delimit the texts, and then the two sides of each pair in turn."""
        text_count = len(offsets) - 1 - 2 * pair_count
        self._ids = ids.astype(np.int32)
        self._starts = np.append(offsets[:text_count], offsets[text_count::2])
        self._lengths = np.diff(self._starts)
        self._first_sides = np.pad(np.diff(offsets[text_count:])[::2], (text_count, 0))
        self._token_count = token_count
        self.counts = self._count_matrix(self._ids.copy(), self._starts.copy())
        self.counts.sum_duplicates()
        self.is_pair = np.arange(len(self._lengths)) >= text_count
        has_both_sides = (self._first_sides > 0) & (self._first_sides < self._lengths)
        self.is_usable = np.where(self.is_pair, has_both_sides, self._lengths >= MIN_TOKENS)

    def batch(self, chosen: Int64s, crops_per_text: int, random: np.random.Generator) -> Batch:
        owners = np.repeat(chosen, crops_per_text)
        text_lengths, is_pair = self._lengths[owners], self.is_pair[owners]
        lengths = random.integers(*_CROP_TOKENS, len(owners), endpoint=True)
        lengths = np.where(is_pair, self._first_sides[owners], lengths.clip(max=text_lengths // 2))
        starts = random.integers(text_lengths - lengths, endpoint=True)
        starts[is_pair | (random.random(len(owners)) < _SHARE_OF_OPENINGS)] = 0
        offsets = np.append(0, np.cumsum(lengths))
        shifts = np.repeat(self._starts[owners] + starts - offsets[:-1], lengths)
        crops = self._count_matrix(self._ids[np.arange(offsets[-1]) + shifts], offsets)
        return Batch(crops, self.counts[chosen], chosen)

    def _count_matrix(self, ids: Array, offsets: Int64s) -> csr_array:
        shape = (len(offsets) - 1, self._token_count)
        return csr_array((np.ones(len(ids), np.float32), ids, offsets), shape)
