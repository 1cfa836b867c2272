"""fastText's vectors for words outside the vocabulary (Bojanowski et al. 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sifted.common.arrays import Float32s, Int64s

# Far beyond any real word. It bounds the work that one run of letters can ask for.
LONGEST_WORD = 256


@dataclass(frozen=True)
class Ngrams:
    """A word is the mean of the rows that the character n-grams of "<word>" hash to."""

    rows: Float32s  # (buckets, d)
    shortest: int
    longest: int

    def vectors_of(self, words: Sequence[str]) -> Float32s:
        sums, counts = self.sums_of([word if len(word) <= LONGEST_WORD else "" for word in words])
        return np.divide(sums, np.maximum(counts, 1)[:, None], dtype=np.float32)

    def sums_of(self, words: Sequence[str]) -> tuple[Float32s, Int64s]:
        """The sum of each word's rows (words, d), and how many they are (words,)."""
        from scipy.sparse import coo_array

        owners, buckets = self._buckets(words)
        ones = np.ones(len(owners), np.float32)
        chosen = coo_array((ones, (owners, buckets)), (len(words), len(self.rows))).tocsr()
        return chosen @ self.rows, np.bincount(owners, minlength=len(words))

    def _buckets(self, words: Sequence[str]) -> tuple[Int64s, Int64s]:
        """The word and the bucket of every n-gram. All n-grams grow together, a byte at a time."""
        marked = [f"<{word}>".encode() if word else b"" for word in words]
        sizes = np.array([len(word) for word in marked], np.int64)
        # fastText's FNV-1a hash takes the bytes as signed.
        text = np.frombuffer(b"".join(marked) + b" ", np.int8).astype(np.uint32)
        begins_character = text & 0xC0 != 0x80
        at = np.flatnonzero(begins_character[:-1])
        owner = np.repeat(np.arange(len(words)), sizes)[at]
        end = np.cumsum(sizes)[owner]
        is_mark = (at == end - sizes[owner]) | (at == end - 1)  # "<" or ">" alone is no n-gram
        hashes, characters = np.full(len(at), 2166136261, np.uint32), np.zeros(len(at), np.int64)
        owners, buckets = [owner[:0]], [owner[:0]]
        while len(at):
            hashes = (hashes ^ text[at]) * np.uint32(16777619)
            at = at + 1
            characters += begins_character[at]
            whole = begins_character[at] & (characters >= self.shortest)
            whole &= ~(is_mark & (characters == 1))
            owners.append(owner[whole])
            buckets.append(hashes[whole].astype(np.int64) % len(self.rows))
            growing = (at < end) & (characters < self.longest)
            at, owner, end = at[growing], owner[growing], end[growing]
            is_mark, hashes, characters = is_mark[growing], hashes[growing], characters[growing]
        return np.concatenate(owners), np.concatenate(buckets)
