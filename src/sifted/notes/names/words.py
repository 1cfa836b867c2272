"""Read a note's token as the words of an index that it can stand for."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from sifted.notes.lexicon import Lexicon
from sifted.notes.names.index import NameIndex, Spelling
from sifted.notes.names.spellings import JOINERS, LETTERS_OR_DIGITS, Freedom, plain_word
from sifted.notes.names.word_forms import WordForms, word_forms_of
from sifted.notes.tokens import Tokens
from sifted.runtime.memo import Memo

_ROMAN_STAGE = re.compile(r"([a-z]{2,4}?)(iii|ii|iv)")
_MAX_WORD_LENGTH = 40
_MAX_SCREENED_WORDS = 200
_KEPT_LETTERS = 3
_MIN_COMBINING_FORM = 4  # letters
_MIN_COMPOUND_HEAD = 6  # "pain" is in too many other words
_MIN_REPEATED_HEAD = 8  # after "re"


class Closeness(IntEnum):
    """How a word of a note differs from a word of a name. The lower, the closer."""

    SAME = 0
    INFLECTED = 1
    EQUIVALENT = 2
    DERIVED = 3
    MISSPELT = 4
    NARROWER = 5  # "bronchopneumonia" for "pneumonia", and "adenocarcinoma" for "cancer"


# The loosest fit that each freedom allows, apart from a misspelling.
_LOOSEST = {
    Freedom.NONE: Closeness.SAME,
    Freedom.INFLECTION: Closeness.EQUIVALENT,
    Freedom.DERIVATION: Closeness.NARROWER,
    Freedom.ANY: Closeness.NARROWER,
}


def allows(freedom: Freedom, fit: Closeness) -> bool:
    return fit <= _LOOSEST[freedom] or (fit == Closeness.MISSPELT and freedom != Freedom.NONE)


class NoteWord(NamedTuple):
    """A word of a note. The kernel reads `fits` and `branches` by their positions.

    Attributes:
        fits: The id of each word of the index that it can stand for, and how well.
        branches: The longer names whose rarest word it is, by their second rarest.
        names: The names of one word that it is, each with its fit.
        pieces: If it is several words or none, each of them with its start and end in the token.
    """

    text: str
    fits: dict[int, Closeness]
    branches: tuple[dict[int, list[Spelling]], ...] = ()
    names: tuple[tuple[Spelling, Closeness], ...] = ()
    pieces: tuple[tuple["NoteWord", int, int], ...] | None = None


class SentenceWords(NamedTuple):
    words: list[NoteWord]
    starts: list[int]
    ends: list[int]


class WordReader:
    def __init__(self, index: NameIndex, lexicon: Lexicon) -> None:
        self.index = index
        self._forms = word_forms_of(lexicon)
        self._stems = _stems_of(index, self._forms)
        self._excluding_prefixes = lexicon.word_set("excluding_prefixes")
        self._cue_prefixes = tuple(
            x for cues in lexicon.groups("prefix_cues").values() for x in cues
        )
        self._privative_words = lexicon.word_set("privative_words")
        self._cue_suffixes = tuple(lexicon.words("negating_suffixes"))
        self.word = Memo(self._read).__getitem__

    def words(self, tokens: Tokens) -> SentenceWords:
        words = list(map(self.word, tokens.texts))
        cut = [position for position, word in enumerate(words) if word.pieces is not None]
        if not cut:
            return SentenceWords(words, tokens.starts, tokens.ends)
        starts, ends = tokens.starts.copy(), tokens.ends.copy()
        for position in reversed(cut):
            pieces, base = words[position].pieces or (), starts[position]
            words[position : position + 1] = [word for word, _, _ in pieces]
            starts[position : position + 1] = [base + start for _, start, _ in pieces]
            ends[position : position + 1] = [base + end for _, _, end in pieces]
        return SentenceWords(words, starts, ends)

    def screen(self) -> re.Pattern[str] | None:
        """A pattern that is in every text, in lower case, of which a word fits. None if it is slow.

        Every form of a word keeps its first letters. Accents, dots and apostrophes may part them.
        """
        if len(self.index.words) > _MAX_SCREENED_WORDS:
            return None
        forms = (
            x
            for word in self.index.words
            for x in self._forms.all_forms(word, with_equivalents=True)
        )
        starts = sorted({re.escape(form[:_KEPT_LETTERS]) for form in forms})
        return re.compile("|".join([*starts, r"[^\0-\x7f]|\w[.'`]\w"]))

    def _read(self, token: str) -> NoteWord:
        if token in JOINERS:
            return NoteWord(token, {}, pieces=())
        text = plain_word(token)
        if len(text) > _MAX_WORD_LENGTH and text not in self.index.ids:
            return NoteWord(text, {})
        fits = self._fits(text)
        if not fits:
            if text == token and (pieces := self._pieces(text)):
                return NoteWord(text, {}, pieces=pieces)
            fits = self._guessed_fits(text)
        if not fits:
            return NoteWord(text, fits)
        names = tuple(self._names(text, fits))
        fits = self._broader_fits(names) | fits
        branches = (self.index.branch(id).by_second_word for id in fits)
        return NoteWord(text, fits, tuple(filter(None, branches)), names)

    def _fits(self, word: str) -> dict[int, Closeness]:
        ids, forms = self.index.ids, self._forms
        inflected = forms.inflected(word, self._stems)
        closest_last = (
            (forms.derived(word, self._stems), Closeness.DERIVED),
            (forms.equivalent(inflected), Closeness.EQUIVALENT),
            (inflected, Closeness.INFLECTED),
            ((word[:-1],) if _may_be_short_plural(word) else (), Closeness.INFLECTED),
            ((word,), Closeness.SAME),
        )
        return {ids[form]: fit for own, fit in closest_last for form in own if form in ids}

    def _names(self, word: str, fits: dict[int, Closeness]) -> Iterator[tuple[Spelling, Closeness]]:
        for id, fit in fits.items():
            is_plural = word == f"{self.index.words[id]}s"
            if fit != Closeness.EQUIVALENT:  # "renal" alone is no kidney
                for spelling in self.index.branch(id).alone:
                    if is_plural or allows(spelling.freedom, fit):
                        yield spelling, fit

    def _guessed_fits(self, word: str) -> dict[int, Closeness]:
        """For a word that the index lacks: the head of a compound, as in "bronchopneumonia"."""
        if word in self._forms.underived or not word.isalpha():
            return {}
        cuts = [
            cut
            for cut in range(_MIN_COMBINING_FORM, len(word) - _MIN_COMPOUND_HEAD + 1)
            if word[cut - 1] == "o" and word[:cut] not in self._excluding_prefixes
        ]
        if word.startswith("re") and len(word) >= len("re") + _MIN_REPEATED_HEAD:
            cuts.insert(0, len("re"))
        for cut in cuts:
            if heads := [
                id for id, fit in self._fits(word[cut:]).items() if fit != Closeness.EQUIVALENT
            ]:
                return dict.fromkeys(heads, Closeness.NARROWER)
        return {}

    def _broader_fits(self, names: tuple[tuple[Spelling, Closeness], ...]) -> dict[int, Closeness]:
        """The words that a word with these names may replace as the head of a longer name."""
        return {}

    def _pieces(self, word: str) -> tuple[tuple[NoteWord, int, int], ...]:
        """Parts that are written as one word: "nonsmoker", "painless", "CKD3", "5mg"."""
        if not word.isalpha():
            parts = LETTERS_OR_DIGITS.findall(word) if word.isalnum() else []
            is_staged = len(parts) == 2 and parts[0].isalpha() and len(parts[0]) > 1
            return self._cut(parts, named=0 if is_staged else None) if len(parts) > 1 else ()
        prefixes = ("an", "a") if word in self._privative_words else self._cue_prefixes
        for prefix in filter(word.startswith, prefixes):
            if self._is_name(word[len(prefix) :]):
                return self._cut([prefix, word[len(prefix) :]], named=1)
        for suffix in filter(word.endswith, self._cue_suffixes):
            if self._is_name(word[: -len(suffix)]):
                return self._cut([word[: -len(suffix)], suffix], named=0)
        staged = _ROMAN_STAGE.fullmatch(word)
        if staged and any(x.freedom == Freedom.NONE for x, _ in self.word(staged[1]).names):
            return self._cut(list(staged.groups()), named=0)
        return ()

    def _is_name(self, word: str) -> bool:
        """Whether it is a word of a name, and too long to be within another by chance."""
        return len(word) >= _MIN_COMBINING_FORM and bool(self._fits(word))

    def _cut(self, parts: list[str], named: int | None) -> tuple[tuple[NoteWord, int, int], ...]:
        """Only the part at `named` can be a name by itself."""
        pieces, start = [], 0
        for position, part in enumerate(parts):
            word = self.word(part)
            own = word if position == named else word._replace(names=())
            pieces.append((own, start, start + len(part)))
            start += len(part)
        return tuple(pieces)


def _may_be_short_plural(word: str) -> bool:
    """As "MIs" and "UTIs" are, which have no regular ending."""
    return 2 < len(word) <= 5 and word[-1] == "s"


@lru_cache(maxsize=4)
def _stems_of(index: NameIndex, forms: WordForms) -> set[str]:
    return forms.stems(index.words)
