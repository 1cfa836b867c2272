"""Vectors of whole words under a fit. On a subword table, a word is the sum of its pieces."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from sifted.common.arrays import Float32s, Int64s, Mask
from sifted.linear.correction import Correction
from sifted.linear.precision import Rows
from sifted.model.pooling import Pooling


class WordVectors:
    def __init__(self, pooling: Pooling, stop_word_counts: Int64s) -> None:
        self.table = pooling.table
        self._pooling = pooling
        self._stops = stop_word_counts

    def weighted(self, words: Sequence[str]) -> Float32s:
        """What each word adds to a text's vector, (words, d)."""
        return self._pooling.sums(words)

    def raw(self, words: Sequence[str]) -> Float32s:
        """The table's own vectors, (words, d). Zeros for a word that it lacks."""
        return self._unfitted.sums(words)

    def plain(self, words: Sequence[str]) -> Float32s:
        """The corrected vectors without their weights, (words, d)."""
        rows, pieces = self._unfitted.sums_and_counts(words)
        correction = self._pooling.correction
        if correction.mean is not None:
            rows -= (pieces * rows.any(axis=1))[:, None] * correction.mean.astype(np.float32)
        return rows if correction.matrix is None else rows @ correction.matrix.astype(np.float32)

    def pieces(self, words: Sequence[str]) -> Int64s:
        """How many tokens each word has."""
        return np.diff(self._pooling.kernel.tokenize(words)[1])

    def is_stop_word(self, words: Sequence[str]) -> Mask:
        ids, offsets = self._pooling.kernel.tokenize(words)
        others = np.append(0, np.cumsum(self._stops[ids] == 0))
        stop: Mask = (np.diff(others[offsets]) == 0) & (np.diff(offsets) > 0)
        return stop

    @cached_property
    def _unfitted(self) -> Pooling:
        nothing = Correction()
        return replace(
            self._pooling, correction=nothing, folded=Rows(nothing.fold(self.table.vectors))
        )
