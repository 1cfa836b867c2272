"""Find what abbreviations stand for among the corpus's own words and phrases.

A candidate must be spelled so that the abbreviation fits it. Its use then decides.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sifted.embedding.adaptation.concordance import Concordance
from sifted.kernel.arrays import Floats, Int64s
from sifted.notes.names.definitions import spelling_cost

_MAX_PHRASE_WORDS = 5
_MIN_PHRASE_COUNT = 2
_MAX_INNER_LETTERS = 2  # of an abbreviation, that are no initials of its phrase
_MAX_CANDIDATES = 40  # of each kind for an abbreviation, the most frequent
_CACHED_PHRASES = 10_000
_ALPHABET = 27  # with 0 for a word that starts with no letter from a to z


class Features(NamedTuple):
    """The evidence that an abbreviation stands for a phrase."""

    contexts: float  # the cosine of their contexts
    neighbours: float  # the cosine of the words right before and after them
    vectors: float  # the cosine of their own vectors
    topic: float  # the cosine of the abbreviation's contexts with the phrase's vector
    inner_letters: float  # how loosely the spelling fits
    words: float  # in the phrase, which are less likely to fit by chance if they are many
    cohesion: float  # the log of the share of its rarest word's uses that are in the phrase
    openness: float  # the largest share of its uses in which one word continues it
    bias: float = 1


# Log odds for each feature. `benchmarks/abbreviations.py --fit` gives them.
WEIGHTS = Features(9.6, 4.0, 2.5, 2.4, -1.8, 1.1, 0.7, -3.3, -6.6)


class Candidate(NamedTuple):
    phrase: str
    features: Features


class _Usage(NamedTuple):
    context: Floats
    neighbours: Floats
    cohesion: float
    openness: float


class LongFormFinder:
    def __init__(self, corpus: Concordance, short_forms: Collection[str]) -> None:
        self._corpus = corpus
        self._short_forms = frozenset(short_forms)
        self._phrases = _phrases_by_initials(corpus, short_forms)
        self._usage_of = lru_cache(_CACHED_PHRASES)(self._usage)
        self._words_by_initial = defaultdict(list)
        for id in np.argsort(-corpus.counts, kind="stable").tolist():
            word = corpus.words[id]
            if word.isalpha() and corpus.counts[id] >= _MIN_PHRASE_COUNT:
                self._words_by_initial[word[0]].append(word)

    def probabilities(self, short_form: str) -> dict[str, float]:
        """The probability that each candidate is the long form. None of them may be."""
        candidates = list(self.candidates(short_form))
        odds = np.exp([np.dot(WEIGHTS, x.features) for x in candidates])
        shares: Floats = odds / (1 + odds.sum())
        return {x.phrase: share for x, share in zip(candidates, shares.tolist(), strict=True)}

    def candidates(self, short_form: str) -> Iterator[Candidate]:
        corpus = self._corpus
        costs = dict(self._fitting_phrases(short_form))
        own_uses = corpus.uses([short_form])
        own_context, own_neighbours = corpus.context(own_uses), corpus.neighbours(own_uses)
        own_direction, *directions = corpus.directions([short_form, *map(" ".join, costs)])
        for (words, cost), direction in zip(costs.items(), directions, strict=True):
            usage = self._usage_of(words)
            features = Features(
                contexts=float(own_context @ usage.context),
                neighbours=float(own_neighbours @ usage.neighbours),
                vectors=float(own_direction @ direction),
                topic=float(own_context @ direction),
                inner_letters=cost,
                words=min(len(words), len(short_form)),
                cohesion=usage.cohesion,
                openness=usage.openness,
            )
            yield Candidate(" ".join(words), features)

    def _usage(self, words: tuple[str, ...]) -> _Usage:
        corpus = self._corpus
        uses = corpus.uses(words)
        rarest = min(corpus.counts[corpus.id_of[word]] for word in words)
        return _Usage(
            corpus.context(uses, len(words)),
            corpus.neighbours(uses, len(words)),
            cohesion=float(np.log(len(uses) / rarest)),
            openness=max(self._continued_share(x) for x in (uses - 1, uses + len(words))),
        )

    def _fitting_phrases(self, short_form: str) -> Iterator[tuple[tuple[str, ...], float]]:
        phrases: Counter[tuple[str, ...]] = Counter()
        for initials in _possible_initials(short_form):
            phrases |= self._phrases.get(initials, Counter())
        words = (
            (word,)
            for word in self._words_by_initial[short_form[0]]
            if len(word) > len(short_form) + 2 and is_subsequence(short_form, word)
        )
        for group in ([phrase for phrase, _ in phrases.most_common()], words):
            found = 0
            for phrase in group:
                cost = spelling_cost(short_form, phrase)
                if cost < np.inf and self._short_forms.isdisjoint(phrase):
                    yield phrase, cost
                    found += 1
                if found == _MAX_CANDIDATES:
                    break

    def _continued_share(self, positions: Int64s) -> float:
        corpus = self._corpus
        ids, counts = np.unique(corpus.ids[positions], return_counts=True)
        is_content = [corpus.words[id].isalpha() and not corpus.is_stop_word[id] for id in ids]
        return float(max(counts[is_content].max(initial=0) - 1, 0) / len(positions))


def _possible_initials(short_form: str) -> set[str]:
    """Its first letter with all or most of the others: "gerd" may have the initials "grd"."""
    sizes = range(max(len(short_form) - 1 - _MAX_INNER_LETTERS, 1), len(short_form))
    return {short_form[0] + "".join(x) for n in sizes for x in combinations(short_form[1:], n)}


def _phrases_by_initials(
    corpus: Concordance, short_forms: Collection[str]
) -> dict[str, Counter[tuple[str, ...]]]:
    """Count the phrases that have possible initials, with or without those of their stop words."""
    wanted = {_code_of(x): x for short in short_forms for x in _possible_initials(short)}
    is_word = np.array([word.isalpha() and word[0].isascii() for word in corpus.words])
    initials = np.array([_code_of(word[:1]) for word in corpus.words]) * is_word
    found: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    starts = np.flatnonzero((is_word & ~corpus.is_stop_word)[corpus.ids])
    with_stop_words = without_stop_words = initials[corpus.ids[starts]]
    for length in range(2, _MAX_PHRASE_WORDS + 1):
        goes_on = is_word[corpus.ids[starts + length - 1]]
        starts = starts[goes_on]
        last = corpus.ids[starts + length - 1]
        is_stop = corpus.is_stop_word[last]
        with_stop_words = with_stop_words[goes_on] * _ALPHABET + initials[last]
        shorter = without_stop_words[goes_on]
        without_stop_words = np.where(is_stop, shorter, shorter * _ALPHABET + initials[last])
        for codes in (with_stop_words, without_stop_words):
            fits = np.isin(codes, list(wanted)) & ~is_stop
            ids = corpus.ids[starts[fits, None] + np.arange(length)]
            counts = Counter(zip(codes[fits].tolist(), *ids.T.tolist(), strict=True))
            for (code, *phrase), count in counts.items():
                if count >= _MIN_PHRASE_COUNT:
                    found[wanted[code]][tuple(corpus.words[id] for id in phrase)] = count
    return found


def _code_of(letters: str) -> int:
    """The letters as the digits of a number."""
    code = 0
    for letter in letters:
        code = code * _ALPHABET + ord(letter) - ord("a") + 1
    return code


def is_subsequence(letters: str, word: str) -> bool:
    remaining = iter(word)  # each `in` consumes it up to the letter
    return all(letter in remaining for letter in letters)
