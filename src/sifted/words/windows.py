"""A batch of texts as windows of word ids, and the sums over each word's windows."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sifted.common.arrays import Floats, Int64s, Mask, nonzero_rows
from sifted.text.inputs import Batch
from sifted.words.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A longer text is cut into equal windows of at most this many words.
WINDOW = 40


class Windows(NamedTuple):
    """Window `i` holds the words `ids[offsets[i]:offsets[i + 1]]`, at least one."""

    ids: Int64s
    offsets: Int64s

    @classmethod
    def of(cls, texts: Batch, vocabulary: Vocabulary, size: int | None) -> Windows:
        """With no `size`, each text is one window."""
        ids, offsets = vocabulary.kernel.tokenize(texts)
        lengths = np.diff(offsets)
        parts = np.minimum(lengths, 1) if size is None else -(-lengths // size)
        text = np.repeat(np.arange(len(lengths)), parts)
        part = np.arange(len(text)) - (np.cumsum(parts) - parts)[text]
        starts = offsets[text] + part * lengths[text] // parts[text]
        return cls(ids.astype(np.int64), np.append(starts, len(ids)))

    def chosen(self, mask: Mask) -> Windows:
        lengths = np.diff(self.offsets)
        return Windows(self.ids[np.repeat(mask, lengths)], np.append(0, np.cumsum(lengths[mask])))

    def halves(self) -> list[Windows]:
        """The distinct windows in two halves. Copies of a window always fall in the same one."""
        mixed = (self.ids.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        hashes = np.add.reduceat(mixed ^ (mixed >> np.uint64(32)), self.offsets[:-1])
        first = np.zeros(len(hashes), bool)
        first[np.unique(hashes, return_index=True)[1]] = True
        return [self.chosen(first & (hashes >> np.uint64(63) == half)) for half in (0, 1)]

    def counts(self, words: int) -> csr_array:
        """How often each window holds each word, (windows, words)."""
        from scipy.sparse import csr_array

        entries = np.ones(len(self.ids), np.float32), self.ids.copy(), self.offsets.copy()
        counts = csr_array(entries, shape=(len(self.offsets) - 1, words))
        counts.sum_duplicates()
        return counts


class ContextSums:
    """For each of the first `words` words, the sum over its windows of their average vector."""

    def __init__(self, rows: Floats, words: int, *, leave_out: bool) -> None:
        self._rows, self._leave_out = rows, leave_out
        self._known = nonzero_rows(rows).astype(np.float32)
        self.sums = np.zeros((words, rows.shape[1]))
        self.windows = np.zeros(words, np.int64)

    def add(self, windows: Windows, shuffle: np.random.Generator | None = None) -> None:
        """With `shuffle`, each use of a word goes into the window of a random other use."""
        counts = windows.counts(len(self._rows))
        totals, sizes = counts @ self._rows, counts @ self._known
        uses = counts[:, : len(self.sums)].T.tocsr()  # (words, windows)
        word = np.repeat(np.arange(len(self.sums)), np.diff(uses.indptr))
        # How many times the word is added to its window's total: negative takes it out.
        own = -uses.data * self._leave_out
        if shuffle:
            uses.indices = shuffle.permutation(uses.indices)
            own = np.full_like(own, not self._leave_out)
        size = sizes[uses.indices] + own * self._known[word]
        uses.data = np.divide(1, size, out=np.zeros_like(size), where=size > 0)
        shares = np.bincount(word, own * uses.data, len(self.sums))
        self.sums += uses @ totals + shares[:, None] * self._rows[: len(self.sums)]
        self.windows += np.bincount(word[size > 0], minlength=len(self.sums))

    @property
    def means(self) -> Floats:
        """`u_w` for each word, (words, d)."""
        return self.sums / np.maximum(self.windows, 1)[:, None]
