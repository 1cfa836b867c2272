"""A sample of a corpus as one array of word ids, in which any word or phrase can be looked up."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from sifted.embedding.model.word_vectors import WordVectors
from sifted.kernel.arrays import Floats, Int64s, unit_rows
from sifted.notes.lexicon import stop_words

# Shorthand such as "c/o", a word, or punctuation that ends a phrase.
_TOKEN = re.compile(r"[A-Za-z]{1,2}(?:[/&][A-Za-z]{1,2})+\b|[^\W_]+|[.,;:()!?/]")
_CAPITALS = re.compile(r".+[A-Z]|[A-Z]\d")
WINDOW = 10  # words on each side. So many empty words lie between two texts.
_MAX_USES = 100  # of a word or phrase, that its contexts are taken from
_BASELINE_USES = 2000


class Concordance:
    """Words are in lower case, and word 0 is the empty one.

    Attributes:
        words: The word of each id.
        id_of: The id of each word.
        ids: The corpus.
        counts: How often each word occurs.
        is_capitals: For each position, whether its word is written as "CHF" and "mRNA" are.
        is_stop_word: For each word.
    """

    def __init__(self, texts: Iterable[str], word_vectors: WordVectors) -> None:
        number_of: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        gap = [0] * WINDOW
        numbers = list(gap)
        for text in texts:
            numbers += map(number_of.__getitem__, _TOKEN.findall(text))
            numbers += gap
        self.words = list(dict.fromkeys(map(str.lower, number_of)))
        self.id_of = {word: id for id, word in enumerate(self.words)}
        written = np.array(numbers)
        self.ids = np.array([self.id_of[x.lower()] for x in number_of])[written]
        self.is_capitals = np.array([bool(_CAPITALS.match(x)) for x in number_of])[written]
        self.counts = np.bincount(self.ids)
        stops = frozenset(stop_words())
        self.is_stop_word = np.array([word in stops for word in self.words])
        self._positions = np.argsort(self.ids, kind="stable")
        self._starts = np.append(0, np.cumsum(self.counts))
        self._word_vectors = word_vectors
        self._vectors = word_vectors.weighted(self.words)
        self._directions = unit_rows(self._vectors)
        anywhere = _evenly(np.flatnonzero(self.ids), _BASELINE_USES)
        self._usual_context = self._windows(anywhere, 1).mean(axis=0)
        self._usual_neighbours = self._neighbours(anywhere, 1)

    def uses(self, phrase: Sequence[str]) -> Int64s:
        """The positions at which these words start."""
        ids = [self.id_of.get(word, 0) for word in phrase]
        if not (ids and all(ids)):
            return np.zeros(0, np.int64)
        rarest = min(range(len(ids)), key=lambda i: self.counts[ids[i]])
        positions = self._positions[self._starts[ids[rarest]] : self._starts[ids[rarest] + 1]]
        positions = positions - rarest
        for offset, id in enumerate(ids):
            positions = positions[self.ids[positions + offset] == id]
        return positions

    def context(self, uses: Int64s, length: int = 1) -> Floats:
        """The direction in which the uses' discourse vectors differ from the corpus's."""
        windows = self._windows(_evenly(uses, _MAX_USES), length)
        return unit_rows(windows.mean(axis=0) - self._usual_context)

    def neighbours(self, uses: Int64s, length: int = 1) -> Floats:
        """The same for the word right before each use, joined to the word right after it."""
        return unit_rows(
            self._neighbours(_evenly(uses, _MAX_USES), length) - self._usual_neighbours
        )

    def around(self, uses: Int64s) -> list[tuple[list[str], list[str]]]:
        """The words before and after some of the uses of one word."""
        offsets = np.arange(-WINDOW, WINDOW + 1)
        windows = self.ids[_evenly(uses, _MAX_USES)[:, None] + offsets].tolist()
        words = ([self.words[id] for id in window] for window in windows)
        return [(window[:WINDOW], window[WINDOW + 1 :]) for window in words]

    def directions(self, phrases: Sequence[str]) -> Floats:
        """The phrases' own vectors, at unit length."""
        return unit_rows(self._word_vectors.weighted(phrases))

    def _windows(self, uses: Int64s, length: int) -> Floats:
        offsets = np.append(np.arange(-WINDOW, 0), np.arange(length, length + WINDOW))
        return unit_rows(self._vectors[self.ids[uses[:, None] + offsets]].sum(axis=1))

    def _neighbours(self, uses: Int64s, length: int) -> Floats:
        sides = (self._directions[self.ids[x]].mean(axis=0) for x in (uses - 1, uses + length))
        return np.concatenate(list(sides))


def words_of(phrase: str) -> list[str]:
    return _TOKEN.findall(phrase.lower())


def _evenly(positions: Int64s, limit: int) -> Int64s:
    return positions[:: -(-len(positions) // limit) or 1]
