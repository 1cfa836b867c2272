"""Decide what an abbreviation or an ambiguous word means where it stands."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple, TypeAlias

from sifted.notes.lexicon import Lexicon, stop_words
from sifted.notes.names.matching import NameMatch
from sifted.notes.names.words import SentenceWords
from sifted.notes.tokens import Tokens

# Given the words before and after a name, how well each sense's description suits them.
SenseScorer: TypeAlias = Callable[[list[str], list[str], list[str]], list[float]]

_NOT_A_LETTER = re.compile(r"[\W_]")
_VOWEL = re.compile("[aeiou]")
_EVERYDAY_RANK = 4000  # among English words
_FUNCTION_WORD_RANK = 300
_CONTEXT_WORDS = 12  # on each side
_NEAR_WORDS = 6
_MAX_STOP_WORDS_IN_LIST = 2  # "CAD, AS AND HTN"
_USUAL_SENSE_BONUS = 0.06  # which decides where the context says little
_MIN_SCORE = 0.3  # of a sense that is not the usual one, if it has no rival


class Certainty(Enum):
    """Whether a name's case shows that it is meant."""

    SURE = auto()
    DOUBTFUL = auto()  # it counts only near a word of its description
    NOT_MEANT = auto()


class NameSense(NamedTuple):
    description: str  # its name, and words that often stand near it; in lower case
    is_usual: bool
    certainty: Certainty = Certainty.SURE
    is_diagnosis: bool = False  # whether it is an abbreviation's sense, and a condition


class NameContext(NamedTuple):
    """A sentence in which names are looked for."""

    text: str  # of the whole note
    sentence: SentenceWords
    section: str
    tokens: Tokens

    def written(self, first: int, last: int) -> str:
        return self.text[self.sentence.starts[first] : self.sentence.ends[last]]


class SenseChooser:
    def __init__(
        self, lexicon: Lexicon, common_words: Mapping[str, int], score_senses: SenseScorer
    ) -> None:
        self._score_senses = score_senses
        self._stop_words = frozenset(stop_words())
        self._uninformative = self._stop_words.union(lexicon.words("uninformative_words"))
        self._ranks = common_words
        # These are abbreviations only in capitals.
        self.function_words = self._stop_words.union(islice(common_words, _FUNCTION_WORD_RANK))
        self._ordinary = self._stop_words.union(
            lexicon.words("ordinary_words"), lexicon.words("other_in_lower_case")
        )
        self._diagnosis_words = lexicon.word_set("diagnosis_words")
        self.units = frozenset(lexicon.heads("units"))

    def is_ordinary(self, word: str) -> bool:
        return word in self._ordinary or (len(word) > 2 and word in self._ranks)

    def certainty(self, abbreviation: str, match: NameMatch, context: NameContext) -> Certainty:
        """Judge an abbreviation by its case: "AS" and "as", "Mg" and "mg", "MS" and "Ms."."""
        first, words = match.positions[0], context.sentence.words
        own = _NOT_A_LETTER.sub("", abbreviation)
        written = _NOT_A_LETTER.sub(
            "", context.written(first, match.positions[-1]).removesuffix("'s")
        )
        word = own.lower()
        if written.lower() != word:  # a plural: "MIs", "UTIS", "utis"
            is_marked = written[:-1] == own and written[-1] == "s" and len(own) > 1
            is_plain = len(own) > 2 and not self.is_ordinary(written.lower())
            if not (is_marked or is_plain) or self.is_everyday(written.lower()):
                return Certainty.NOT_MEANT
            written = written[:-1]
        previous = words[first - 1].text if first else " "
        if word in self.units and (previous[-1].isdigit() or previous in ("/", "per")):
            return Certainty.NOT_MEANT
        if written.isupper() and self.is_everyday(word) and context.written(0, -1).isupper():
            # Capitals are no evidence in a line of capitals. In prose, "HE" is a pronoun.
            is_grammar = word in self._stop_words and (
                sum(x.text in self._stop_words for x in words) > _MAX_STOP_WORDS_IN_LIST
            )
            return Certainty.NOT_MEANT if is_grammar else Certainty.DOUBTFUL
        if "/" in abbreviation:  # "c/o" is no word in any case
            return Certainty.SURE
        if first and own.isupper() and written.istitle() and _VOWEL.search(word[1:]):
            return Certainty.DOUBTFUL  # within a sentence, "Tia" is a person
        if written == own or (len(own) > 2 and (written.isupper() or not self.is_ordinary(word))):
            return Certainty.SURE
        if word in self.function_words or (len(own) <= 2 and word in self._ordinary):
            return Certainty.DOUBTFUL if written.isupper() else Certainty.NOT_MEANT
        has_no_other_reading = len(own) == 2 and not _VOWEL.search(word) and not written.istitle()
        return Certainty.SURE if has_no_other_reading else Certainty.DOUBTFUL

    def choose(
        self, meanings: Sequence[NameSense], match: NameMatch, context: NameContext
    ) -> int | None:
        """The index of the meaning that the context agrees with, if there is one."""
        if len(meanings) == 1 and meanings[0][1:3] == (True, Certainty.SURE):
            return 0
        before, after = self._words_around(match, context)
        near = {*before[-_NEAR_WORDS:], *after[:_NEAR_WORDS], *context.section.split()}
        near |= {word.removesuffix("s") for word in near}
        near -= {*self._uninformative, *(context.sentence.words[x].text for x in match.positions)}
        agreeing = [i for i, x in enumerate(meanings) if not near.isdisjoint(x.description.split())]
        possible = [
            i
            for i, x in enumerate(meanings)
            if x.certainty == Certainty.SURE
            or (x.certainty == Certainty.DOUBTFUL and i in agreeing)
        ]
        agreeing = [i for i in agreeing if i in possible]
        usual = [i for i in possible if meanings[i].is_usual]
        if not possible or (len(agreeing) == 1 and usual in ([], agreeing)):
            return agreeing[0] if agreeing else None
        diagnoses = [i for i in possible if meanings[i].is_diagnosis]
        if len(diagnoses) == 1 and not agreeing and self._follows_diagnosis_word(before):
            return diagnoses[0]
        says_little = not agreeing and all(len(word) <= 1 for word in near)  # "c/o CP"
        if len(usual) == 1 and (len(possible) == 1 or says_little):
            return usual[0]
        scores = self._score_senses(before, after, [meanings[i].description for i in possible])
        bonuses = (_USUAL_SENSE_BONUS * (i in usual) for i in possible)
        score, best = max((a + b, i) for a, b, i in zip(scores, bonuses, possible, strict=True))
        return best if usual or agreeing or score >= _MIN_SCORE else None

    def _follows_diagnosis_word(self, before: list[str]) -> bool:
        return any(" ".join(before[-count:]) in self._diagnosis_words for count in (1, 2))

    def is_everyday(self, word: str) -> bool:
        is_frequent = len(word) > 2 and self._ranks.get(word, _EVERYDAY_RANK) < _EVERYDAY_RANK
        return is_frequent or word in self._stop_words

    def _words_around(self, match: NameMatch, context: NameContext) -> tuple[list[str], list[str]]:
        words, first, last = context.sentence.words, match.positions[0], match.positions[-1]
        before = words[max(first - _CONTEXT_WORDS, 0) : first]
        after = words[last + 1 : last + 1 + _CONTEXT_WORDS]
        return [x.text for x in before if x.text.isalnum()], [
            x.text for x in after if x.text.isalnum()
        ]
