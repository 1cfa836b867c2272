"""fastText's vectors for words outside the vocabulary (Bojanowski et al. 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sifted.kernel.arrays import Float32s, Int64s

# Far beyond any real word. It limits the work that one long run of letters can cause.
MAX_WORD_CHARACTERS = 256
_FNV_OFFSET_BASIS = 2166136261
_FNV_PRIME = 16777619


@dataclass(frozen=True)
class Ngrams:
    """A word's vector is the mean of the rows that the character n-grams of "<word>" hash to."""

    rows: Float32s  # (buckets, d)
    shortest: int  # n-gram length, in characters
    longest: int

    def vectors_of(self, words: Sequence[str]) -> Float32s:
        """The vector of each word (words, d). It is zero for a word that is too long."""
        sums, counts = self.sums_of(
            [word if len(word) <= MAX_WORD_CHARACTERS else "" for word in words]
        )
        return np.divide(sums, np.maximum(counts, 1)[:, None], dtype=np.float32)

    def sums_of(self, words: Sequence[str]) -> tuple[Float32s, Int64s]:
        """The sum of each word's n-gram rows (words, d), and their number (words,)."""
        from scipy.sparse import coo_array

        word_ids, buckets = self._hash_ngrams(words)
        ones = np.ones(len(word_ids), np.float32)
        counts = coo_array((ones, (word_ids, buckets)), (len(words), len(self.rows))).tocsr()
        return counts @ self.rows, np.bincount(word_ids, minlength=len(words))

    def _hash_ngrams(self, words: Sequence[str]) -> tuple[Int64s, Int64s]:
        """The word index and the bucket of every n-gram of the words.

        One hash starts at each character, and all of them advance together, a byte at a time.
        """
        bracketed = [f"<{word}>".encode() if word else b"" for word in words]
        sizes = np.array([len(word) for word in bracketed], np.int64)
        # fastText's FNV-1a hash takes the bytes as signed.
        text = np.frombuffer(b"".join(bracketed) + b" ", np.int8).astype(np.uint32)
        begins_character = (text & 0xC0) != 0x80  # not a UTF-8 continuation byte

        # These arrays have an element for each hash that is still advancing.
        position = np.flatnonzero(begins_character[:-1])
        word_id = np.repeat(np.arange(len(words)), sizes)[position]
        word_end = np.cumsum(sizes)[word_id]
        starts_at_bracket = (position == word_end - sizes[word_id]) | (position == word_end - 1)
        hashes = np.full(len(position), _FNV_OFFSET_BASIS, np.uint32)
        characters = np.zeros(len(position), np.int64)

        word_ids = [np.empty(0, np.int64)]
        buckets = [np.empty(0, np.int64)]
        while len(position):
            hashes = (hashes ^ text[position]) * np.uint32(_FNV_PRIME)
            position = position + 1
            characters += begins_character[position]
            is_ngram = begins_character[position] & (characters >= self.shortest)
            is_ngram &= ~(starts_at_bracket & (characters == 1))  # "<" or ">" alone does not count
            word_ids.append(word_id[is_ngram])
            buckets.append(hashes[is_ngram].astype(np.int64) % len(self.rows))

            advancing = (position < word_end) & (characters < self.longest)
            position = position[advancing]
            word_id = word_id[advancing]
            word_end = word_end[advancing]
            starts_at_bracket = starts_at_bracket[advancing]
            hashes = hashes[advancing]
            characters = characters[advancing]
        return np.concatenate(word_ids), np.concatenate(buckets)
