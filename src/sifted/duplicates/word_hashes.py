"""Hash the words of many texts at once. The rules run only once for each distinct word."""

from collections.abc import Iterator, Sequence

import numpy as np

from sifted.common.arrays import Int64s
from sifted.comparison.copies import FINGERPRINT_RANGE, stable_hash
from sifted.comparison.difference import Comparer
from sifted.text.numbering import new_numbering, numbered_words, running_sum

_TEXTS_PER_BATCH = 16_384


class WordHashes:
    def __init__(self, texts: Sequence[str], comparer: Comparer) -> None:
        numbers = new_numbering()
        # For each batch, the number of each raw word, and where each text starts among them.
        self._batches = [
            numbered_words(texts[start : start + _TEXTS_PER_BATCH], numbers)
            for start in range(0, len(texts), _TEXTS_PER_BATCH)
        ]
        # Neither hash depends on case, or on the punctuation around a word.
        bare_numbers = new_numbering()
        bare = [bare_numbers[word.lower().lstrip("(").rstrip(").,;:")] for word in numbers]
        hashes = np.zeros((len(bare_numbers), 2), np.int64)
        for number, word in enumerate(bare_numbers):
            plain = comparer.plain_word(word)
            hashes[number] = comparer.rough_hash(word), stable_hash(plain) if plain else 0
        self._rough, self._plain = hashes[bare].T.copy()

    def rough_fingerprints(self) -> Int64s:
        """A hash for each text. It is equal for copies, and for texts that differ in numbers."""
        totals = (
            np.diff(running_sum(self._rough[words])[starts]) for words, starts in self._batches
        )
        joined: Int64s = np.concatenate([np.zeros(0, np.int64), *totals])
        return joined & (FINGERPRINT_RANGE - 1)

    def plain_words(self) -> Iterator[tuple[Int64s, Int64s]]:
        """For each batch, the hashes of its `Comparer.plain_word`s, and where each text starts."""
        for words, starts in self._batches:
            hashes = self._plain[words]
            yield hashes[hashes != 0], running_sum(hashes != 0)[starts]
