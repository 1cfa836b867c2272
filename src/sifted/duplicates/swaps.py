"""Find the texts that differ from an earlier one in a single word, by hashing what is left."""

from collections.abc import Iterator

import numpy as np

from sifted.duplicates.word_hashes import WordHashes
from sifted.kernel.arrays import Array, Int64s
from sifted.notes.comparison.copies import stable_hash

_MIN_WORDS = 2
_MAX_WORDS = 60  # one word hardly moves the cosine of a longer text
_POSITION_FACTORS = np.array([2 * stable_hash(str(i)) + 1 for i in range(_MAX_WORDS + 1)])


def masked_hashes(words: WordHashes, partitions: Int64s) -> Iterator[tuple[Int64s, Int64s]]:
    """Yield the indices of the texts of one length, and their hashes without one position's word.

    Texts in different `partitions` get different hashes.
    """
    for indices, terms in words.plain_words(range(_MIN_WORDS, _MAX_WORDS + 1)):
        length = terms.shape[1]
        terms *= _POSITION_FACTORS[:length]  # the products wrap around at 64 bits
        totals = terms.sum(axis=1) + partitions[indices] * _POSITION_FACTORS[-1]
        for position in range(length):
            yield indices, totals - terms[:, position] + length * _POSITION_FACTORS[position]


def first_with_one_swap(words: WordHashes, partitions: Int64s, takes_part: Array) -> Int64s:
    """For each text, the first that differs from it in at most one word. That may be itself."""
    first = np.arange(len(partitions))
    for indices, hashes in masked_hashes(words, partitions):
        indices, hashes = indices[takes_part[indices]], hashes[takes_part[indices]]
        _, first_with_hash, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        first[indices] = np.minimum(first[indices], indices[first_with_hash[inverse]])
    return first
