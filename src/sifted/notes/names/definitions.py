"""Find the abbreviations that a text defines: "long form (SHORT)" and "SHORT (long form)".

As in Schwartz and Hearst (2003), the long form must have the short form's characters in order,
starting with its first. Of the ways to find them, the one with the most initials is taken.
"""

import re
from collections.abc import Iterator
from functools import cache

from sifted.notes.lexicon import stop_words
from sifted.notes.names.spellings import words_of

_BRACKETS = re.compile(r"(?<=\s)[(\[]((?:[^()\[\]]|\([^()]{1,6}\)){2,100})[)\]]")
_AFTER_SHORT_FORM = re.compile(r"[;,:]\s.*", re.DOTALL)  # "(MI; n = 20)"
_END_OF_CLAUSE = re.compile(r".*(?:[.!?;:]\"?\s|\s[(\[](?![^)\]]*[)\]])|[)\]],?\s)", re.DOTALL)
_NOT_A_NAME = re.compile(r"[=<>%±]|^\W|^(?:[\d.,-]+\s|[IVX]+$|[a-z]\.[a-z]\.)|^\d+[a-z]?$")
_PLURAL_ENDING = re.compile(r"(?<=[A-Z]{2})s$")
_REACH = 200  # characters before the bracket
_MAX_COST_PER_LETTER = 0.6  # of a definition's spelling
_MAX_SHORT_LENGTH = 10
_MAX_LOWER_CASE = 5  # letters
_MAX_SKIPPED_WORDS = 2  # that give no letter, other than stop words
_INNER_LETTER_COST = 0.6  # of a letter that is no initial, where a skipped word costs 1


def definitions_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield each short form and its long form, as they are written."""
    if "(" not in text and "[" not in text:
        return
    for match in _BRACKETS.finditer(text):
        inside = _AFTER_SHORT_FORM.sub("", match[1]).strip()
        is_after_capitals = any(map(str.isupper, text[max(match.start() - 3, 0) : match.start()]))
        if not (is_after_capitals or _is_short_form(inside)):
            continue
        before = text[max(match.start() - _REACH, 0) : match.start()]
        words = _END_OF_CLAUSE.sub("", before, count=1).split()
        if not words:
            continue
        if _is_short_form(inside):
            long_form = long_form_among(inside, words)
            if long_form:
                yield inside, long_form
                continue
        last = words[-1]
        is_acronym = _is_short_form(last) and sum(map(str.isupper, last)) > 1
        if is_acronym and long_form_among(last, inside.split()) == " ".join(inside.split()):
            yield last, " ".join(inside.split())


def close_definitions_in(text: str) -> Iterator[tuple[str, str]]:
    """Those whose letters fit well. In notes, brackets often hold a remark: "per picture (OD)"."""
    for short_form, long_form in definitions_in(text):
        letters = letters_of(short_form)
        is_close = cost_of_spelling(letters, long_form) <= _MAX_COST_PER_LETTER * len(letters)
        if is_close and len(long_form) > len(short_form) + 2:
            yield short_form, long_form


def cost_of_spelling(letters: str, phrase: str) -> float:
    return spelling_cost(letters, tuple(filter(str.isalnum, words_of(phrase))))


def _is_short_form(text: str) -> bool:
    has_size = len(text) <= _MAX_SHORT_LENGTH and len(text.split()) <= 2
    has_letters = sum(map(str.isalnum, text)) > 1 and any(map(str.isalpha, text))
    is_words = text.islower() and (" " in text or (text.isalpha() and len(text) > _MAX_LOWER_CASE))
    return has_size and has_letters and not is_words and not _NOT_A_NAME.search(text)


def long_form_among(short_form: str, words: list[str]) -> str | None:
    """The last few of these words that the short form abbreviates best, if any do."""
    letters = letters_of(short_form)
    best_cost, best = float("inf"), None
    for count in range(1, min(len(words), len(letters) + 5, 2 * len(letters)) + 1):
        phrase = " ".join(words[-count:]).lstrip("\"'“‘").rstrip("\"'”’,")
        parts = re.findall(r"[^\W_]+", phrase.lower())
        if not parts or letters in parts or (parts[0] in _stop_words() and len(parts[0]) > 1):
            continue
        cost = spelling_cost(letters, tuple(parts))
        if cost < best_cost and len(phrase) > len(short_form) + 1:
            best_cost, best = cost, phrase
    return best


def letters_of(short_form: str) -> str:
    """Its letters and digits in lower case, without the plural ending of "ADLs"."""
    return "".join(filter(str.isalnum, _PLURAL_ENDING.sub("", short_form))).lower()


def spelling_cost(letters: str, words: tuple[str, ...]) -> float:
    """0 if the letters are the words' initials, more for a looser fit, and infinite for none."""

    @cache
    def cost(letter: int, word: int, skipped: int) -> float:
        """Of finding the letters from this one on, in the words from this one on."""
        if word == len(words):
            return 0 if letter == len(letters) else float("inf")
        best = float("inf")
        if word and words[word] in _stop_words():
            best = cost(letter, word + 1, skipped)
        elif skipped < _MAX_SKIPPED_WORDS and (word or words[0].isdigit()):
            best = 1 + cost(letter, word + 1, skipped + 1)
        position = 0
        own_cost = 0.0
        for taken in range(letter, len(letters)):
            position = words[word].find(letters[taken], position) + 1
            if not position or (not taken and position > 1):
                break
            own_cost += 0 if position == 1 else _INNER_LETTER_COST if taken > letter else 1
            best = min(best, own_cost + cost(taken + 1, word + 1, skipped))
        return best

    return cost(0, 0, 0)


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(stop_words())
