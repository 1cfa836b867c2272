"""Hash the words of many texts at once. The rules run only once for each distinct word."""

from collections.abc import Iterator, Sequence

import numpy as np

from sifted.kernel import word_numbers
from sifted.kernel.arrays import Int64s
from sifted.kernel.numbering import running_sum, take_lists
from sifted.notes.comparison.copies import FINGERPRINT_RANGE, rough_hash_of_letters, stable_hash
from sifted.notes.comparison.difference import Comparer

_TEXTS_PER_BATCH = 16_384


class WordHashes:
    def __init__(self, texts: Sequence[str], comparer: Comparer) -> None:
        numbers = word_numbers()
        # For each batch, the number of each raw word, and where each text starts among them.
        self._batches = [
            numbers.number(texts[start : start + _TEXTS_PER_BATCH])
            for start in range(0, len(texts), _TEXTS_PER_BATCH)
        ]
        # Neither hash depends on case, or on the punctuation around a word.
        bare_numbers = word_numbers()
        bare, _ = bare_numbers.number(
            word.lower().lstrip('("').rstrip(').,;:"!?') or word for word in numbers.words()
        )
        hashes = [_hashes_of(word, comparer) for word in bare_numbers.words()]
        self._rough, self._plain = np.array(hashes, np.int64).reshape(-1, 2)[bare].T.copy()

    def rough_fingerprints(self) -> Int64s:
        """A hash for each text. It is equal for copies, and for texts that differ in numbers."""
        totals = (
            np.diff(running_sum(self._rough[words])[starts]) for words, starts in self._batches
        )
        joined: Int64s = np.concatenate([np.zeros(0, np.int64), *totals])
        return joined & (FINGERPRINT_RANGE - 1)

    def plain_words(self, lengths: range) -> Iterator[tuple[Int64s, Int64s]]:
        """For each length, the texts with that many `Comparer.plain_word`s, and their hashes.

        The hashes have a row for each text. Only one length's hashes are in memory at a time.
        """
        is_plain = self._plain != 0
        counts = [np.diff(running_sum(is_plain[words])[starts]) for words, starts in self._batches]
        all_counts = np.concatenate([np.zeros(0, np.int64), *counts])
        for length in np.intersect1d(all_counts, lengths).tolist():
            words = np.concatenate(
                [
                    take_lists(*batch, np.flatnonzero(own_counts == length))[0]
                    for batch, own_counts in zip(self._batches, counts, strict=True)
                ]
            )
            hashes = self._plain[words[is_plain[words]]].reshape(-1, length)
            yield np.flatnonzero(all_counts == length), hashes


def _hashes_of(word: str, comparer: Comparer) -> tuple[int, int]:
    if comparer.is_plain(word):  # as most are
        return rough_hash_of_letters(word), stable_hash(word)
    plain = comparer.plain_word(word)
    return comparer.rough_hash(word), stable_hash(plain) if plain else 0
