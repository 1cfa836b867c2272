"""Find phrases by their words, as a user typed them: in any form, but never as a sibling."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from sifted.errors import SiftedError
from sifted.notes.abbreviations import Abbreviations, abbreviations_of
from sifted.notes.assertions import ParsedNote
from sifted.notes.lexicon import Lexicon
from sifted.notes.names.finder import Chosen, NameFinder, without_repeats
from sifted.notes.names.index import NameIndex, compile_names
from sifted.notes.names.matching import Mention, NameMatch, NameMatcher
from sifted.notes.names.senses import Certainty, NameContext, NameSense, SenseChooser, SenseScorer
from sifted.notes.names.spellings import Freedom, NameSpeller, words_of
from sifted.notes.names.text_filter import TextFilter
from sifted.notes.names.word_forms import word_forms_of
from sifted.notes.names.words import WordReader
from sifted.notes.vocabulary.loading import load_vocabulary

Forms: TypeAlias = frozenset[str]

_ACRONYM_LIKE_A_PLURAL = re.compile(r"[A-Z]{2}[^\W\dISUa-z]S")  # "TENS" is not "ten"


class Pattern(NamedTuple):
    """The forms that a phrase's words may take. "Loss of appetite" has the head "loss"."""

    modifiers: tuple[Forms, ...]
    head: Forms


class _Phrase(NamedTuple):
    finding: int
    text: str
    is_abbreviation: bool = False
    sense: str = ""  # the long form that a listed abbreviation must have here


class PhraseFinder(NameFinder):
    """Finds each of `findings`, which is a list of phrases, and their abbreviations.

    Args:
        only_own_abbreviations: The findings for which only the abbreviations of the user's rules
            are looked for, because a vocabulary finds the rest.
    """

    def __init__(
        self,
        findings: Sequence[Sequence[str]],
        lexicon: Lexicon,
        score_senses: SenseScorer,
        only_own_abbreviations: Sequence[Sequence[str]] = (),
    ) -> None:
        self._listed = abbreviations_of(lexicon)
        self._forms = word_forms_of(lexicon)
        self._chooser = SenseChooser(lexicon, load_vocabulary().common_words, score_senses)
        phrases = [
            x for i, texts in enumerate(findings) for text in texts for x in self._typed(i, text)
        ]
        own = abbreviations_of(lexicon, with_built_in=False)
        for listed, lists in ((self._listed, findings), (own, only_own_abbreviations)):
            for finding, texts in enumerate(lists):
                phrases += [x for text in texts for x in self._abbreviated(finding, text, listed)]
        self._phrases = list(dict.fromkeys(phrases))
        speller = NameSpeller(lexicon)
        self._spellings = [
            (number, words, freedom)
            for number, phrase in enumerate(self._phrases)
            for words, freedom in _spellings(phrase, speller).items()
        ]
        index = NameIndex(compile_names(self._spellings))
        reader = WordReader(index, lexicon)
        super().__init__(NameMatcher(reader, lexicon))
        self.filter = TextFilter(
            reader, np.ones(len(self._phrases), bool), self._chooser.function_words
        )

    def __len__(self) -> int:
        return len(self._phrases)

    def find(self, note: ParsedNote) -> list[Mention]:
        """In order. Of overlapping mentions of one finding, only the longest is given."""
        return without_repeats(self.mentions(note, self.filter), note)

    def patterns(self, finding: int) -> Iterator[Pattern]:
        """The words that a text must have, for each way to write the finding."""
        for number, words, freedom in self._spellings:
            if self._phrases[number].finding == finding:
                forms = [
                    frozenset([word, f"{word}s"])
                    if freedom == Freedom.NONE
                    else self._forms.all_forms(word, with_equivalents=len(words) > 1)
                    for word in words
                ]
                yield Pattern(tuple(forms[:-1]), forms[-1])

    def _choose(self, matches: list[NameMatch], context: NameContext) -> Chosen:
        phrases = [self._phrases[match.name] for match in matches]
        return [
            (phrase.finding, match)
            for phrase, match in zip(phrases, matches, strict=True)
            if not phrase.is_abbreviation or self._is_meant(phrase, match, context)
        ]

    def _is_meant(self, phrase: _Phrase, match: NameMatch, context: NameContext) -> bool:
        certainty = self._chooser.certainty(phrase.text.upper(), match, context)
        if not phrase.sense:
            return certainty == Certainty.SURE
        listed, senses = self._listed, self._listed.senses[phrase.text]
        meanings = [
            NameSense(
                listed.description(x),
                listed.is_usual(phrase.text, x),
                certainty,
                x in listed.conditions,
            )
            for x in senses
        ]
        return self._chooser.choose(meanings, match, context) == senses.index(phrase.sense)

    def _may_be_heading(self, mention: Mention, heading: str, note: ParsedNote) -> bool:
        return mention.end - mention.start > 2  # "PE:" is the physical examination

    def _words_of_senses(self, short_form: str) -> set[str]:
        return {
            x for sense in self._listed.senses.get(short_form.lower(), ()) for x in sense.split()
        }

    def _typed(self, finding: int, text: str) -> Iterator[_Phrase]:
        words, typed = words_of(text), text.strip()
        if not any(word[0].isalnum() for word in words):
            raise SiftedError(f"The finding {text!r} has no word. Give one, such as 'pneumonia'.")
        needs_capitals = len(typed) <= 2 or typed.lower() in self._listed.ordinary_words
        if typed.isupper() and (needs_capitals or _ACRONYM_LIKE_A_PLURAL.fullmatch(typed)):
            yield _Phrase(finding, typed, is_abbreviation=True)
            return
        yield _Phrase(finding, typed)
        if typed.lower() in self._listed.senses:  # for its plural
            yield _Phrase(finding, typed, is_abbreviation=True)

    def _abbreviated(self, finding: int, text: str, listed: Abbreviations) -> Iterator[_Phrase]:
        """The finding's short forms, and its long form if it is an abbreviation."""
        if not listed.senses:
            return
        if long_form := listed.usual_sense(text.strip().lower()):
            yield _Phrase(finding, long_form)
        words = words_of(text)
        wanted = [self._forms.all_forms(word, with_equivalents=len(words) > 1) for word in words]
        by_word = _wordings_by_word(listed)
        for wording, long_form in sorted({x for form in wanted[-1] for x in by_word.get(form, ())}):
            if _implies(words_of(wording), wanted, is_condition=long_form in listed.conditions):
                for short_form in listed.short_forms[long_form]:
                    yield _Phrase(finding, short_form, is_abbreviation=True, sense=long_form)


def _spellings(phrase: _Phrase, speller: NameSpeller) -> dict[tuple[str, ...], Freedom]:
    if phrase.is_abbreviation:
        return speller.spellings(phrase.text, Freedom.NONE)
    words = words_of(phrase.text)
    closed = (
        (*words[:at], words[at] + words[at + 1], *words[at + 2 :]) for at in range(len(words) - 1)
    )
    return speller.spellings(phrase.text, Freedom.ANY) | dict.fromkeys(
        [tuple(words), *closed], Freedom.ANY
    )


@lru_cache(maxsize=8)
def _wordings_by_word(listed: Abbreviations) -> dict[str, list[tuple[str, str]]]:
    by_word = defaultdict(list)
    for wording, long_form in listed.wordings:
        for word in words_of(wording):
            by_word[word].append((wording, long_form))
    return by_word


def _implies(words: list[str], wanted: list[Forms], *, is_condition: bool) -> bool:
    """Whether a long form has each wanted form, in order. Only a condition may have more words."""
    if len(words) < len(wanted) or (len(words) > len(wanted) and not is_condition):
        return False
    if words[0] == "non" and words[1] in wanted[0]:  # "non small cell lung cancer"
        return False
    rest = iter(words)
    return all(any(word in forms for word in rest) for forms in wanted)
