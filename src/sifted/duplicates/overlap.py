"""Measure how many of a text's word sequences (shingles) lie in one earlier text."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from sifted.kernel.arrays import Int64s
from sifted.kernel.normalise import normalise
from sifted.notes.comparison.copies import stable_hash
from sifted.runtime.memo import Memo

SHINGLE_WORDS = 5
# Scripts without spaces (Thai and Lao, kana, Han) have a word for each character.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s!-/:-@\[-`{{-~\u2000-\u206f\u3000-\u303f{_UNSPACED}]+")
_MULTIPLIER = np.int64(2 * stable_hash("") + 1)
# Of the earlier texts that have a shingle, this many of the first and of the last are candidates.
_MAX_POSTINGS = 32
_MAX_VERIFIED = 16  # candidates, if any postings were left out


class Shingles:
    """The distinct shingles of each text, and the texts that have each (its postings).

    A text of fewer than `SHINGLE_WORDS` words is one shingle. Texts in different partitions share
    none.
    """

    def __init__(self, texts: Sequence[str], partitions: Sequence[int]) -> None:
        self._word_hashes = Memo(_hashes_of_raw_word).__getitem__
        self._of_text = list(map(self._shingles_of, texts, partitions))
        self.counts = np.array(list(map(len, self._of_text)), np.int64)
        hashes = np.concatenate([np.zeros(0, np.int64), *self._of_text])
        order = np.argsort(hashes, kind="stable")
        self._hashes = hashes[order]
        self._postings = np.repeat(np.arange(len(texts), dtype=np.int32), self.counts)[order]

    def containing(
        self, minimum: float, reference_count: int | None
    ) -> Iterator[tuple[int, list[tuple[float, int]]]]:
        """Yield a text, and (overlap, earlier text) for those that reach `minimum`, best first.

        With `reference_count`, only the first so many texts are earlier ones.
        """
        for text in self._candidates(minimum, reference_count).tolist():
            limit = text if reference_count is None else reference_count
            shared = self._shared_counts(text, limit)
            overlaps = [(count / self.counts[text].item(), other) for other, count in shared]
            reaching = [pair for pair in overlaps if pair[0] >= minimum]
            if reaching:
                yield text, sorted(reaching, key=lambda pair: (-pair[0], pair[1]))

    def _candidates(self, minimum: float, reference_count: int | None) -> Int64s:
        """The texts that have enough of their shingles in all the earlier texts together."""
        is_first = np.ones(len(self._hashes), bool)
        is_first[1:] = self._hashes[1:] != self._hashes[:-1]
        was_seen = ~is_first
        if reference_count is not None:
            first_text = self._postings[is_first][np.cumsum(is_first) - 1]
            was_seen = (first_text < reference_count) & (self._postings >= reference_count)
        seen = np.bincount(self._postings[was_seen], minlength=len(self.counts))
        return np.flatnonzero(seen / np.maximum(self.counts, 1) >= minimum)

    def _shared_counts(self, text: int, limit: int) -> list[tuple[int, int]]:
        """The texts before `limit` that share most shingles with this one, with their counts."""
        own = self._of_text[text]
        starts = np.searchsorted(self._hashes, own)
        ends = self._ends_before(starts, np.searchsorted(self._hashes, own, "right"), limit)
        lengths = np.minimum(ends - starts, 2 * _MAX_POSTINGS)
        offsets = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        skipped = ends - starts - lengths
        offsets += np.repeat(skipped, lengths) * (offsets >= _MAX_POSTINGS)
        postings = self._postings[np.repeat(starts, lengths) + offsets]
        others, counts = np.unique(postings, return_counts=True)
        best = np.argsort(-counts, kind="stable")[:_MAX_VERIFIED]
        if not skipped.any():
            return list(zip(others[best].tolist(), counts[best].tolist(), strict=True))
        return [
            (other, len(np.intersect1d(own, self._of_text[other], assume_unique=True)))
            for other in others[best].tolist()
        ]

    def _ends_before(self, starts: Int64s, ends: Int64s, limit: int) -> Int64s:
        """Where each range of postings reaches `limit`, by a binary search of all at once."""
        low, high = starts, ends
        while np.any(low < high):
            middle = (low + high) // 2
            is_before = self._postings.take(middle, mode="clip") < limit
            low = np.where(is_before & (low < high), middle + 1, low)
            high = np.where(is_before, high, middle)
        return low

    def _shingles_of(self, text: str, partition: int) -> Int64s:
        words = np.fromiter(chain.from_iterable(map(self._word_hashes, text.split())), np.int64)
        size = min(SHINGLE_WORDS, len(words))
        hashes = np.full(len(words) - size + 1 if size else 0, partition, np.int64)
        for offset in range(size):  # the products wrap around at 64 bits
            hashes = hashes * _MULTIPLIER + words[offset : offset + len(hashes)]
        hashes.sort()
        distinct: Int64s = hashes[np.diff(hashes, prepend=hashes[:1] + 1) != 0]
        return distinct


def _hashes_of_raw_word(raw_word: str) -> tuple[int, ...]:
    plain = raw_word.lower() if raw_word.isascii() else normalise(raw_word, lowercase=True)
    return tuple(map(hash, _WORD.findall(plain)))
