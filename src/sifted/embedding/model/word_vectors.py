"""Vectors of whole words. With a subword table, a word's vector is the sum over its tokens."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from sifted.embedding.linear.correction import Correction
from sifted.embedding.model.pooling import Pooling
from sifted.kernel.arrays import Float32s, Int64s, Mask
from sifted.kernel.precision import FoldedRows


class WordVectors:
    """Looks up words in a fitted model, with all, part or none of the correction applied."""

    def __init__(self, pooling: Pooling, stop_word_counts: Int64s) -> None:
        self.table = pooling.table
        self._pooling = pooling
        self._stop_word_counts = stop_word_counts

    def weighted(self, words: Sequence[str]) -> Float32s:
        """The corrected and weighted vectors, which the words add to a text's sum, (words, d)."""
        return self._pooling.sums(words)

    def raw(self, words: Sequence[str]) -> Float32s:
        """The table's original vectors, (words, d). A word that the table lacks gets zeros."""
        return self._uncorrected.sums(words)

    def unweighted(self, words: Sequence[str]) -> Float32s:
        """The corrected vectors without their weights, (words, d)."""
        rows, token_counts = self._uncorrected.sums_and_counts(words)
        correction = self._pooling.correction
        if correction.mean is not None:
            # The mean is subtracted once for each token, but a row of zeros stays zero.
            multiples = token_counts * rows.any(axis=1)
            rows -= multiples[:, None] * correction.mean.astype(np.float32)
        return rows if correction.matrix is None else rows @ correction.matrix.astype(np.float32)

    def token_counts(self, words: Sequence[str]) -> Int64s:
        """How many tokens each word has."""
        _, offsets = self._pooling.kernel.tokenize(words)
        return np.diff(offsets)

    def is_stop_word(self, words: Sequence[str]) -> Mask:
        """Whether each word has tokens, and all of them occur in the stop word list."""
        ids, offsets = self._pooling.kernel.tokenize(words)
        is_content_token = self._stop_word_counts[ids] == 0
        running_total = np.append(0, np.cumsum(is_content_token))
        content_tokens_per_word = np.diff(running_total[offsets])
        is_stop: Mask = (content_tokens_per_word == 0) & (np.diff(offsets) > 0)
        return is_stop

    @cached_property
    def _uncorrected(self) -> Pooling:
        identity = Correction()
        folded = FoldedRows(identity.fold(self.table.vectors))
        return replace(self._pooling, correction=identity, folded=folded)
