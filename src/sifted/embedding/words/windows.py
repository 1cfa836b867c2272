"""Cut texts into windows of word ids, and average the windows that each word occurs in."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sifted.embedding.words.counts import WordCounts
from sifted.kernel.arrays import Floats, Int64s, Mask, nonzero_rows
from sifted.kernel.batches import Batch

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A longer text is cut into equal windows of at most this many words.
DEFAULT_WINDOW_SIZE = 40


class Windows(NamedTuple):
    """Window `i` holds the word ids `ids[offsets[i]:offsets[i + 1]]`. No window is empty."""

    ids: Int64s
    offsets: Int64s

    @classmethod
    def from_texts(cls, texts: Batch, vocabulary: WordCounts, max_size: int | None) -> Windows:
        """Cut each text into equal windows. With no `max_size`, each text is one window."""
        ids, text_offsets = vocabulary.kernel.tokenize(texts)
        lengths = np.diff(text_offsets)
        # Negating twice makes the division round up.
        windows_per_text = np.minimum(lengths, 1) if max_size is None else -(-lengths // max_size)
        first_window = np.cumsum(windows_per_text) - windows_per_text

        # These three have an entry for each window.
        text = np.repeat(np.arange(len(lengths)), windows_per_text)
        position_in_text = np.arange(len(text)) - first_window[text]
        starts = text_offsets[text] + position_in_text * lengths[text] // windows_per_text[text]
        return cls(ids.astype(np.int64), np.append(starts, len(ids)))

    def select(self, mask: Mask) -> Windows:
        lengths = np.diff(self.offsets)
        return Windows(self.ids[np.repeat(mask, lengths)], np.append(0, np.cumsum(lengths[mask])))

    def distinct_halves(self) -> list[Windows]:
        """Drop repeated windows, and split the rest in two.

        The split is by hash, so a copy in another batch falls in the same half.
        """
        hashes = self._hashes()
        is_first_copy = np.zeros(len(hashes), bool)
        is_first_copy[np.unique(hashes, return_index=True)[1]] = True
        top_bits = hashes >> np.uint64(63)
        return [self.select(is_first_copy & (top_bits == half)) for half in (0, 1)]

    def word_counts(self, vocabulary_size: int) -> csr_array:
        """How often each word occurs in each window, (windows, vocabulary_size)."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self.ids), np.float32)
        shape = (len(self.offsets) - 1, vocabulary_size)
        counts = csr_array((ones, self.ids.copy(), self.offsets.copy()), shape=shape)
        counts.sum_duplicates()
        return counts

    def _hashes(self) -> NDArray[np.uint64]:
        """A hash of each window that ignores word order: the sum of its words' hashes."""
        mixed = (self.ids.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        return np.add.reduceat(mixed ^ (mixed >> np.uint64(32)), self.offsets[:-1])


class ContextSums:
    """For each target word, sums the mean vectors of the windows that it occurs in.

    Args:
        vectors: (vocabulary size, d). Words with a zero vector do not count towards a mean.
        target_count: The target words are the first this many of the vocabulary.
        leave_out: Whether a word is left out of the means of its own windows.
    """

    def __init__(self, vectors: Floats, target_count: int, *, leave_out: bool) -> None:
        self._vectors = vectors
        self._leave_out = leave_out
        self._has_vector = nonzero_rows(vectors).astype(np.float32)
        self.sums = np.zeros((target_count, vectors.shape[1]))
        self.window_counts = np.zeros(target_count, np.int64)

    def add(self, windows: Windows, shuffle: np.random.Generator | None = None) -> None:
        """Add these windows. With `shuffle`, each use of a word gets a random use's window."""
        target_count = len(self.sums)
        counts = windows.word_counts(len(self._vectors))
        window_sums = counts @ self._vectors
        window_sizes = counts @ self._has_vector

        # A use is a stored entry of this (targets, windows) matrix.
        uses = counts[:, :target_count].T.tocsr()
        word_of_use = np.repeat(np.arange(target_count), np.diff(uses.indptr))

        # How many copies of the word to add to its window. A negative number removes them.
        if shuffle:
            uses.indices = shuffle.permutation(uses.indices)
            copies = np.full_like(uses.data, 0 if self._leave_out else 1)
        else:
            copies = -uses.data if self._leave_out else np.zeros_like(uses.data)
        sizes = window_sizes[uses.indices] + copies * self._has_vector[word_of_use]

        # With entries of 1 / size, a product with the windows' sums adds up their means.
        uses.data = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 0)
        copy_weights = np.bincount(word_of_use, copies * uses.data, target_count)
        self.sums += uses @ window_sums + copy_weights[:, None] * self._vectors[:target_count]
        self.window_counts += np.bincount(word_of_use[sizes > 0], minlength=target_count)

    @property
    def means(self) -> Floats:
        """Each target word's average context `u_w`, (targets, d)."""
        return self.sums / np.maximum(self.window_counts, 1)[:, None]
