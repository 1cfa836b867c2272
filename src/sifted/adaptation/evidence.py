"""What a corpus says about each of its frequent words, and what the table makes of them."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from sifted.adaptation.matching import Neighbours, match
from sifted.common.arrays import Floats, nonzero_rows, row_cosines, row_norms, top_k, unit_rows
from sifted.errors import SiftedError, pluralise
from sifted.linear.ridge import fit_ridge
from sifted.model.word_vectors import WordVectors
from sifted.text.inputs import Batch
from sifted.words.vocabulary import Vocabulary
from sifted.words.windows import WINDOW, ContextSums, Windows

# Only this many of the most frequent words are looked at.
MOST_WORDS = 10_000
FEWEST_KNOWN_WORDS = 40
_WORDLIKE = re.compile(r"(?=.*(?:[aeiouyAEIOUY]|[^\x00-\x7f]))[^\W\d_]+")


class TooLittleText(SiftedError):
    pass


class Evidence:
    """One pass over the corpus. Every array has an entry for each of `words`."""

    def __init__(
        self,
        space: WordVectors,
        vocabulary: Vocabulary,
        read: Callable[[], Iterator[Batch]],
        least: int,
    ) -> None:
        size = min(MOST_WORDS, int((vocabulary.counts >= least).sum()))
        self.words, self.counts = vocabulary.words[:size], vocabulary.counts[:size]
        self.vectors = space.plain(self.words)
        self.stop = space.is_stop_word(self.words)
        self.lacking = ~nonzero_rows(self.vectors)
        self.lettered = np.array([word[0].isalpha() for word in self.words], bool)
        pieces, letters = space.pieces(self.words), np.array(list(map(len, self.words)))
        self.shattered = (pieces > 1) & (letters <= np.where(pieces < 4, 2, 3) * pieces)
        shouting = vocabulary.in_capitals.sum() > 0.3 * vocabulary.counts.sum()
        self.acronym = (vocabulary.in_capitals[:size] >= 0.8 * self.counts) & (not shouting)
        # A table of subwords cuts many an ordinary word in two or three, and knows it all the same.
        wordlike = np.array([bool(_WORDLIKE.fullmatch(word)) for word in self.words], bool)
        self.known = self.lettered & ~self.lacking & ~(self.shattered & (~wordlike | self.acronym))
        self.doubtful = ~self.known | self.acronym | (self.shattered & (pieces > 3))
        if (found := int(self.known.sum())) < FEWEST_KNOWN_WORDS:
            raise TooLittleText(
                f"There is too little text to learn terms from: it takes {FEWEST_KNOWN_WORDS} "
                f"known words that occur {pluralise(least, 'time')} or more, and "
                f"there are {found}. Give a few hundred sentences or more, or a glossary."
            )

        rows = space.weighted(vocabulary.words)
        neighbours = [Neighbours(size) for _ in range(2)]
        self._halves = [ContextSums(rows, size, leave_out=True) for _ in range(2)]
        for batch in read():
            for at, half in enumerate(Windows.of(batch, vocabulary, WINDOW).halves()):
                neighbours[at].add(half)
                self._halves[at].add(half)
        self.contexts = self._halves[0].windows + self._halves[1].windows
        self.matches = match(neighbours[0], neighbours[1], self.known)

        self.directions = unit_rows(self._centred(unit_rows(self.vectors)) * ~self.lacking[:, None])
        contexts = self._centred(unit_rows(self._halves[0].sums + self._halves[1].sums))
        ridge = fit_ridge(contexts[self.known], self.directions[self.known], near_identity=True)
        induced = contexts @ ridge.matrix
        induced[self.known] = ridge.held_out
        self.induced = unit_rows(induced)

    @cached_property
    def agreement(self) -> Floats:
        """How reliable a word's average context is, from 0 to 1, by its two halves."""
        first, second = (self._centred(unit_rows(half.sums)) for half in self._halves)
        both = np.minimum(self._halves[0].windows, self._halves[1].windows) > 1
        cosines = row_cosines(first, second).clip(0) * both
        reliability: Floats = 2 * cosines / (1 + cosines)  # Spearman and Brown's formula
        return reliability

    @cached_property
    def chance(self) -> float:
        """The spread of the cosine between two unrelated words."""
        rows = self.directions[self.known]
        others = np.roll(rows, len(rows) // 2, axis=0)
        return float(1.48 * np.median(np.abs(row_cosines(rows, others))))

    @cached_property
    def typical_length(self) -> float:
        content = self.known & ~self.stop
        return float(np.median(row_norms(self.vectors[content if content.any() else self.known])))

    def nearest(self, vector: Floats, itself: int, count: int = 5) -> list[str]:
        cosines = np.where(self.known & ~self.stop, self.directions @ vector, -np.inf)
        cosines[itself] = -np.inf
        return [self.words[at] for at in top_k(cosines, count)]

    def _centred(self, rows: Floats) -> Floats:
        centred: Floats = rows - rows[self.known].mean(axis=0)
        return centred
