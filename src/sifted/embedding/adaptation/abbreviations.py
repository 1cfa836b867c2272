"""Decide what a corpus's abbreviations stand for. See docs/adaptation.md.

There are three sources: the built-in list, definitions in the texts, and phrases of the corpus that
are spelled and used as the abbreviation is.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sifted.embedding.adaptation.concordance import Concordance, words_of
from sifted.embedding.adaptation.long_forms import LongFormFinder
from sifted.embedding.adaptation.senses import sense_scores, sense_shares
from sifted.embedding.model.word_vectors import WordVectors
from sifted.notes.abbreviations import Abbreviations
from sifted.notes.names.definitions import close_definitions_in

_MIN_CAPITALS_SHARE = 0.8  # of an acronym's uses
_MAX_CORPUS_CAPITALS_SHARE = 0.3  # beyond which capitals mark nothing
_MAX_ACRONYM_LETTERS = 6
_MAX_ACRONYMS = 2000  # the most frequent, whose long forms are looked for
_MIN_PROBABILITY = 0.7  # of a long form that is found by its use
_MIN_SAME_SENSE_COSINE = 0.5  # of two long forms, such as "deep vein…" and "deep venous…"
_MIN_SENSE_SHARE = 0.05
_MIN_DOMINANT_SHARE = 0.9  # of a sense that becomes the expansion

# A listed sense's agreement is the share of the list that suits the word's contexts no better. A
# corpus is clinical if half of the listed words in it agree well, and then less agreement will do.
_CLINICAL_AGREEMENT, _GOOD_AGREEMENT, _STRICT_AGREEMENT = 0.5, 0.8, 0.99
_MIN_AGREEING_WORDS = 3

_VOWEL = re.compile("[aeiouy]")


class Abbreviation(NamedTuple):
    short_form: str
    senses: dict[str, float]  # each long form with its share of the uses, the largest first
    confidence: float

    @property
    def expansion(self) -> str:
        long_form, share = next(iter(self.senses.items()))
        return long_form if share >= _MIN_DOMINANT_SHARE else ""


class AbbreviationFinder:
    def __init__(self, texts: list[str], word_vectors: WordVectors, listed: Abbreviations) -> None:
        self._corpus = corpus = Concordance(texts, word_vectors)
        self._word_vectors = word_vectors
        self._listed = listed
        self._defined = _definitions(texts)
        capitals = np.bincount(corpus.ids, corpus.is_capitals)
        is_shouted = capitals.sum() > _MAX_CORPUS_CAPITALS_SHARE * corpus.counts[1:].sum()
        self._is_acronym = (capitals >= _MIN_CAPITALS_SHARE * corpus.counts) & ~is_shouted

    def find(self, words: Iterable[str]) -> Iterator[Abbreviation]:
        """The abbreviations among these words, which are in lower case, the most frequent first."""
        shorthand = list(filter(self._is_shorthand, words))
        acronyms = list(filter(self._may_have_initials, shorthand))[:_MAX_ACRONYMS]
        finder = LongFormFinder(self._corpus, acronyms)
        used_alike = {x: finder.probabilities(x) for x in acronyms if x not in self._defined}
        agreeing = self._agreeing_senses(shorthand)
        for word in shorthand:
            likely = {x: p for x, p in used_alike.get(word, {}).items() if p >= _MIN_PROBABILITY}
            confidences = self._merged(word, agreeing.get(word, {}), likely)
            if confidences:
                senses = self._shares(word, list(confidences))
                yield Abbreviation(word, senses, confidences[next(iter(senses))])

    def _is_shorthand(self, word: str) -> bool:
        id = self._corpus.id_of.get(word)
        if not id or len(word) < 2 or not word[0].isalpha():
            return False
        if self._is_acronym[id]:
            return True
        if word in self._listed.ordinary_words or word in self._listed.units:
            return False
        return word in self._listed.senses or not _VOWEL.search(word)

    def _may_have_initials(self, word: str) -> bool:
        is_plain = word.isalpha() and word.isascii() and len(word) <= _MAX_ACRONYM_LETTERS
        return is_plain and bool(self._is_acronym[self._corpus.id_of[word]])

    def _agreeing_senses(self, words: Collection[str]) -> dict[str, dict[str, float]]:
        """For each listed word, the senses that its contexts agree with, and how well."""
        corpus, listed = self._corpus, self._listed
        words = [word for word in words if word in listed.senses]
        if not words:
            return {}
        long_forms = list(listed.short_forms)
        # A sense is known by its own words and, if the corpus has them, by their contexts there.
        targets = corpus.directions(list(map(listed.description, long_forms)))
        for target, phrase in zip(targets, map(words_of, long_forms), strict=True):
            uses = corpus.uses(phrase)
            target += corpus.context(uses, len(phrase)) if len(uses) else 0
        agreement = {}
        for word in words:
            scores = targets @ corpus.context(corpus.uses([word]))
            agreement[word] = {
                x: float(np.mean(scores <= scores[long_forms.index(x)]))
                for x in listed.senses[word]
            }
        best = {word: max(senses.values()) for word, senses in agreement.items()}
        agreeing_well = sum(share >= _GOOD_AGREEMENT for share in best.values())
        is_clinical = agreeing_well >= max(len(best) / 2, _MIN_AGREEING_WORDS)
        minimum = _CLINICAL_AGREEMENT if is_clinical else _STRICT_AGREEMENT
        if not is_clinical:
            agreement = {x: y for x, y in agreement.items() if self._is_acronym[corpus.id_of[x]]}
        return {word: senses for word, senses in agreement.items() if best[word] >= minimum}

    def _merged(
        self, word: str, listed: dict[str, float], likely: dict[str, float]
    ) -> dict[str, float]:
        """The senses of all three sources with their confidences, and each sense only once."""
        senses = dict(listed)
        defined = {phrase: 1.0 for phrase, _ in self._defined.get(word, Counter()).most_common()}
        for phrase, confidence in (defined | likely).items():
            new, *known = self._corpus.directions([phrase, *senses])
            cosines = dict(zip(senses, (new @ x for x in known), strict=True))
            nearest = max(cosines, key=cosines.__getitem__, default="")
            if nearest and cosines[nearest] >= _MIN_SAME_SENSE_COSINE:
                senses[nearest] = max(senses[nearest], confidence)
            elif new.any():
                senses[phrase] = confidence
        return senses

    def _shares(self, word: str, senses: list[str]) -> dict[str, float]:
        if len(senses) == 1:
            return {senses[0]: 1.0}
        contexts = self._corpus.around(self._corpus.uses([word]))
        descriptions = list(map(self._listed.description, senses))
        shares = sense_shares(sense_scores(contexts, descriptions, self._word_vectors.weighted))
        kept = np.flatnonzero(shares >= min(_MIN_SENSE_SHARE, shares.max()))
        kept = kept[np.argsort(-shares[kept], kind="stable")]
        return {senses[i]: round(float(shares[i] / shares[kept].sum()), 2) for i in kept}


def _definitions(texts: Iterable[str]) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for short_form, long_form in close_definitions_in(text):
            found[short_form.lower()][long_form.lower()] += 1
    return dict(found)
