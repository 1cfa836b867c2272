"""Recognise a misspelt name, and never take one real word for another."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

_MIN_LENGTH = 8  # letters
_SOUND_ALIKE = ("aeiouy", "csz", "ck")
_MEANINGFUL_START = 2  # letters, in which "macrocytosis" and "microcytosis" differ


class SpellingErrors:
    """Finds the words of names that an unknown word may be.

    Args:
        words: The words of all names.
        distinct_endings: Endings that are one edit apart, and mean different things.
    """

    def __init__(self, words: Iterable[str], distinct_endings: Collection[str]) -> None:
        self._distinct_endings = tuple(distinct_endings)
        self._by_start_and_length = defaultdict(list)
        for word in words:
            if len(word) >= _MIN_LENGTH:
                self._by_start_and_length[word[0], len(word)].append(word)

    def near(self, written: str) -> list[str]:
        """The long words that are one edit from it."""
        if len(written) < _MIN_LENGTH - 1 or written.endswith(self._distinct_endings):
            return []
        lengths = range(len(written) - 1, len(written) + 2)
        groups = (self._by_start_and_length.get((written[0], length), ()) for length in lengths)
        return [
            word
            for group in groups
            for word, _, _ in process.extract(
                written, group, scorer=OSA.distance, score_cutoff=1, limit=None
            )
        ]


def is_likely_slip(written: str, word: str) -> bool:
    """For words one edit apart. A new consonant makes a new word: "ureteritis", "urethritis"."""
    if len(written) != len(word) or sorted(written) == sorted(word):
        return True
    at = next(at for at, (a, b) in enumerate(zip(written, word, strict=True)) if a != b)
    sounds_alike = any(written[at] in group and word[at] in group for group in _SOUND_ALIKE)
    return (
        sounds_alike and _MEANINGFUL_START <= at < len(word) - 1
    )  # "colonoscope" is no colonoscopy
