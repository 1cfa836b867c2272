"""Find the texts that differ from an earlier one in a single word, by hashing what is left."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from sifted.common.arrays import Int64s
from sifted.common.memo import Memo
from sifted.comparison.copies import stable_hash
from sifted.comparison.difference import Comparer

_MIN_WORDS = 2
_MAX_WORDS = 60  # one word hardly moves the cosine of a longer text
_POSITION_FACTORS = np.array([2 * stable_hash(str(i)) + 1 for i in range(_MAX_WORDS + 1)])


def masked_hashes(
    texts: Sequence[str], partitions: Int64s, comparer: Comparer
) -> Iterator[tuple[Int64s, Int64s]]:
    """Yield the indices of the texts of one length, and their hashes without one position's word.

    Texts in different `partitions` get different hashes.
    """

    def hash_of(raw_word: str) -> int:
        word = comparer.plain_word(raw_word)
        return stable_hash(word) if word else 0

    word_hash = Memo(hash_of).__getitem__
    indices_by_length = defaultdict(list)
    hashes_by_length: dict[int, array[int]] = defaultdict(lambda: array("q"))
    for index, text in enumerate(texts):
        hashes = list(filter(None, map(word_hash, text.split(None, 2 * _MAX_WORDS))))
        if _MIN_WORDS <= len(hashes) <= _MAX_WORDS:
            indices_by_length[len(hashes)].append(index)
            hashes_by_length[len(hashes)].extend(hashes)
    for length, listed in indices_by_length.items():
        indices = np.array(listed)
        # The products wrap around at 64 bits.
        terms = np.reshape(hashes_by_length[length], (-1, length)) * _POSITION_FACTORS[:length]
        totals = terms.sum(axis=1) + partitions[indices] * _POSITION_FACTORS[-1]
        for position in range(length):
            yield indices, totals - terms[:, position] + length * _POSITION_FACTORS[position]


def first_with_one_swap(texts: Sequence[str], partitions: Int64s, comparer: Comparer) -> Int64s:
    """For each text, the first that differs from it in at most one word. That may be itself."""
    first = np.arange(len(texts))
    for indices, hashes in masked_hashes(texts, partitions, comparer):
        _, first_with_hash, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        first[indices] = np.minimum(first[indices], indices[first_with_hash[inverse]])
    return first
