"""The ways to spell a name as words, before any word is inflected."""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum

from sifted.notes.lexicon import Lexicon
from sifted.notes.tokens import fold, token_texts

JOINERS = frozenset("-_'")  # these tokens are no words, so "air-space" is "air space"
LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")

_ACCENTS = re.compile(r"[\u0300-\u036f]")
_GREEK_LETTERS = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa"}
_DOTTED = re.compile(r"(?:[a-z]\.){2,}[a-z]?")
_HYPHEN_IN_WORD = re.compile(r"(?<=[^\W_])-(?=[^\W_])")
_LOWER_CASE_WORD = re.compile(r"[a-z]{4}")
_MAX_SHORT_ABBREVIATION = 3  # characters
_MIN_COMPOUND_START, _MIN_COMPOUND_END = 3, 4  # letters


class Freedom(IntEnum):
    """How far a note may depart from a spelling."""

    NONE = 0  # an abbreviation, which may only take an "s"
    INFLECTION = 1  # its words stay together and in order
    DERIVATION = 2  # also in other parts of speech
    ANY = 3  # also with words between, and in another order


def plain_word(token: str) -> str:
    """A folded token without accents, ligatures, a possessive, or the dots of "c.o.p.d."."""
    if token.isascii() and token.isalnum():
        return token
    if token in _GREEK_LETTERS:
        return _GREEK_LETTERS[token]
    if _DOTTED.fullmatch(token):
        return token.replace(".", "")
    word = token.removesuffix("'s").replace("'", "") or token
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", word)).lower() or word


def words_of(name: str) -> list[str]:
    return [plain_word(token) for token in token_texts(fold(name)) if token not in JOINERS]


def is_abbreviation(name: str) -> bool:
    """Whether it is written like "COPD", "HFrEF", "N/V" or "Fx"."""
    if " " in name or name.islower() or not name.isascii():
        return False
    has_capitals = sum(map(str.isupper, name)) > 1 and not _LOWER_CASE_WORD.search(name)
    return has_capitals or len(name) <= _MAX_SHORT_ABBREVIATION


class NameSpeller:
    def __init__(self, lexicon: Lexicon) -> None:
        self._compound_starts = lexicon.word_set("compound_starts")
        self._compound_prefixes = tuple(self._compound_starts)
        self._prefixes = lexicon.word_set("excluding_prefixes")
        self._conjunctions = lexicon.word_set("phrase_conjunctions")

    def spellings(self, name: str, freedom: Freedom) -> dict[tuple[str, ...], Freedom]:
        """Each spelling of the name, with its freedom. The last word is the head."""
        words = self._uninverted(words_of(name))
        if not self._prefixes.isdisjoint(words):  # "pre-existing diabetes" is no pre-diabetes
            freedom = min(freedom, Freedom.DERIVATION)
        found = {tuple(words): freedom}
        if "-" in name:
            found.setdefault(tuple(words_of(_HYPHEN_IN_WORD.sub("", name))), freedom)
        if freedom == Freedom.ANY and (turned := _turned(words)):
            found = dict.fromkeys(found, Freedom.DERIVATION) | {turned: freedom}
        for index, word in enumerate(words):
            before, after = words[:index], words[index + 1 :]
            if after and word in self._compound_starts:
                found.setdefault((*before, word + after[0], *after[1:]), freedom)
            for parts in self._opened(word):
                found.setdefault((*before, *parts, *after), min(freedom, Freedom.INFLECTION))
        return found

    def _uninverted(self, words: list[str]) -> list[str]:
        """Thesauri put the head first: "Pain, Chest"."""
        if "," not in words or not self._conjunctions.isdisjoint(words):
            return words
        return [word for part in reversed(" ".join(words).split(",")) for word in part.split()]

    def _opened(self, word: str) -> Iterator[list[str]]:
        """A compound may be written open: "air space", "B 12"."""
        if not word.isalpha():
            if word.isalnum() and len(parts := LETTERS_OR_DIGITS.findall(word)) > 1:
                yield parts
        elif word.startswith(self._compound_prefixes):
            for cut in range(_MIN_COMPOUND_START, len(word) - _MIN_COMPOUND_END + 1):
                if word[:cut] in self._compound_starts:
                    yield [word[:cut], word[cut:]]


def _turned(words: list[str]) -> tuple[str, ...]:
    """The head of "loss of appetite" is "loss", so it is also "appetite loss"."""
    content = [word for word in words if word != "the"]
    links = [at for at, word in enumerate(content) if word in ("of", "in")]
    if len(links) != 1 or links[0] in (0, len(content) - 1):
        return ()
    cut = links[0]
    return (*content[cut + 1 :], *content[:cut])
