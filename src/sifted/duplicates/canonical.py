"""Convert a text to canonical words: its words, numbers and signs, each in one standard spelling.

A raw word is what `str.split` gives. One raw word may give several canonical words, or none:
"20mg," gives "20", "mg" and a pause, and "the" gives nothing.
"""

import re
import unicodedata
from decimal import Decimal
from itertools import chain
from typing import TypeAlias

from sifted.duplicates.memo import memoised
from sifted.duplicates.rules import MergeRules
from sifted.text.normalise import normalise

Words: TypeAlias = list[str]  # canonical words

PAUSE = ","  # a comma, a semicolon or a sentence's end, which separate list items and clauses
# Placeholders that `_resolve_in_context` replaces.
_DASH = "—"  # a dash on its own: a pause, unless it may be a minus sign
_TRAILING_ZERO = "…0"  # follows 3.10, which equals 3.1 as an amount but not as a version

_PIECE = re.compile(
    r"""(?P<dotted>(?<!\w)(?:[a-z]\.)+[a-z]\b\.?)                  # b.i.d.
      | (?P<code>(?<=[^\W\d_])\d+(?:\.\d+)* | \d+(?:\.\d+){2,})      # e11.10, 1.2.10
      | (?P<number>(?:\d{1,3}(?:,\d{3})+(?!\d) | \d+)(?:\.\d+)? | (?<![\w.])\.\d+)
      | (?P<word>w/o\b | w/ | °[cf]\b | [^\W\d_]+(?:'[^\W\d_]+)?)
      | (?P<after_digit>(?<=\d)[-/:,*^'"](?=\.?\d) | (?<=\d)['"](?!\w))  # 1-2, 1/2, 5'
      | (?P<minus>(?<![^\W\d_])(?<!-)-(?=[.$€£]?\d) | (?<=[\w(])-(?=[).,;]|$))  # -5, Rh-
      | (?P<other>.)""",
    re.VERBOSE,
)
_BETWEEN_DIGITS = {",": "·", "-": "to"}  # a comma between digits is not a pause
_COMPOUND = re.compile(r"\w+(?:[-/&.']\w+)*")
_TO_ASCII_HYPHEN = str.maketrans("\u2010\u2011\u2012\u2013\u2212", "-----")
# A letter or Roman numeral that may label the word before it: "vitamin A", "type II".
_LABEL = re.compile(r"(\w+\s+)(a|i{1,3}|iv)\b(?!['’]|\.\w)", re.IGNORECASE)
_LABEL_SPELLINGS = {"a": "ª", "i": "1", "ii": "2", "iii": "3", "iv": "4"}
# Accounts write a negative amount in brackets.
_BRACKETED_AMOUNT = re.compile(r"\((?:[$€£][\d,.]+|\d+,\d{3}[\d,.]*)\)\W*")

_MIN_STEM_AFTER_NON = 4  # letters, so that "none" is not split
_NO_LIMIT = 10**12  # above every number word


class Canonicaliser:
    """Converts texts to canonical words.

    Attributes:
        canonical_form: Maps a raw word to a string that is equal for all its spellings, and empty
            if the word is ignored.
    """

    def __init__(self, rules: MergeRules) -> None:
        self._rules = rules
        self._context_dependent = frozenset([*rules.numbers, _DASH, _TRAILING_ZERO, "am"])
        # Words repeat, so most texts cost only a look-up for each.
        self._cached_words = memoised(self._convert_raw_word)
        self.canonical_form = memoised(self._canonical_form)

    def canonical_words(self, text: str) -> Words:
        words = self._words_without_context(text)
        if not self._rules.lettered.isdisjoint(words):
            words = self._words_without_context(_LABEL.sub(self._respell_label, text))
        if self._context_dependent.isdisjoint(words):
            return words
        return _resolve_in_context(words, self._rules)

    def needs_context(self, raw_word: str) -> bool:
        """Whether a text with this word must be converted as a whole, and not word by word."""
        words = self._cached_words(raw_word)
        return not (
            self._context_dependent.isdisjoint(words) and self._rules.lettered.isdisjoint(words)
        )

    def _words_without_context(self, text: str) -> Words:
        return list(chain.from_iterable(map(self._cached_words, text.split())))

    def _respell_label(self, match: re.Match[str]) -> str:
        """Keep a label such as "A" or "I" from being read as an article or a pronoun."""
        previous, label = match.groups()
        if previous.strip().lower() in self._rules.lettered:
            return previous + _LABEL_SPELLINGS[label.lower()]
        return match[0]

    def _canonical_form(self, raw_word: str) -> str:
        return " ".join(word for word in self._cached_words(raw_word) if word != PAUSE)

    def _convert_raw_word(self, raw_word: str) -> tuple[str, ...]:
        text = normalise(raw_word, lowercase=True).translate(_TO_ASCII_HYPHEN)
        if text == "-":
            return (_DASH,)
        rules = self._rules
        if rules.glossary:
            text = _COMPOUND.sub(lambda match: rules.glossary.get(match[0], match[0]), text)
        words: Words = []
        for piece in _PIECE.finditer(text):
            for word in self._convert_piece(piece):
                # "am" may be a verb or a time of day, which only its context shows.
                spelling = word if word == "am" else rules.spellings.get(word, word)
                words += (part for part in spelling.split() if part not in rules.ignored)
        if len(words) > 1 and words[0] in rules.currencies:  # $5 is 5 dollars
            end = len(words) - 1 if words[-1] == PAUSE else len(words)
            words[:end] = [*words[1:end], words[0]]
        return ("-", *words) if _BRACKETED_AMOUNT.fullmatch(text) else tuple(words)

    def _convert_piece(self, piece: re.Match[str]) -> tuple[str, ...]:
        text = piece[0]
        match piece.lastgroup:
            case "dotted":
                return (text.replace(".", ""),)
            case "number":
                number = _canonical_number(text)
                has_trailing_zero = re.fullmatch(r"[1-9][\d,]*\.\d*[1-9]0+", text)
                return (number, _TRAILING_ZERO) if has_trailing_zero else (number,)
            case "word":
                return (text,) if text in self._rules.spellings else self._split_word(text)
            case "after_digit":
                return (_BETWEEN_DIGITS.get(text, text),)
            case "other" if text == "#" and piece.string[piece.end() :][:1].isdigit():
                return ()
            case "other" if text in ",;.!?":
                return (PAUSE,)
            case "other" if text not in "%&#@" and unicodedata.category(text)[0] in "PZC":
                return ()  # other punctuation, spaces and control characters
        return () if text in "`|" else (text,)

    def _split_word(self, word: str) -> tuple[str, ...]:
        """Split a contraction, a possessive, a word with "non" or an ordinal into its parts."""
        for ending, full_form in self._rules.contractions.items():
            if word.endswith(ending):
                return word.removesuffix(ending), full_form
        if word.endswith("'s"):
            return word.removesuffix("'s"), "'s"
        stem = word.removeprefix("non")
        if stem != word and len(stem) >= _MIN_STEM_AFTER_NON:  # "nontender" is "non-tender"
            return "non", stem
        if word in self._rules.ordinals:  # "third" is "3", "rd"
            return tuple(re.findall(r"\d+|\D+", self._rules.ordinals[word]))
        return (word,)


def is_number(word: str) -> bool:
    return word[0].isnumeric()


def _canonical_number(text: str) -> str:
    """One spelling for 1,000 and 1000, .50 and 0.5, 08 and 8. A code like 007 keeps its zeros."""
    whole, _, fraction = text.replace(",", "").partition(".")
    if len(whole) <= 2:
        whole = str(int(whole or 0))
    return f"{whole}.{fraction.rstrip('0')}".rstrip(".")


def _resolve_in_context(words: Words, rules: MergeRules) -> Words:
    """Replace number words, dashes, trailing zeros and "am", which depend on their neighbours."""
    resolved: Words = []
    position = 0
    while position < len(words):
        word = words[position]
        end = position + 1
        if word in rules.numbers:
            value, end = _parse_number_words(words, position, rules)
            is_multiplier = rules.numbers[word] >= 100
            if not (is_multiplier and _multiply_last_number(resolved, value, rules)):
                resolved.append(str(value))
        elif word == _TRAILING_ZERO:
            unit_follows = end < len(words) and words[end] in rules.units
            if resolved and not unit_follows:
                resolved[-1] += "0"
        elif word == "am":
            resolved.append("a.m." if resolved and is_number(resolved[-1]) else "is")
        elif word == _DASH:
            may_be_minus = end == len(words) or is_number(words[end])
            resolved.append("-" if resolved and may_be_minus else PAUSE)
        else:
            resolved.append(word)
        position = end
    return resolved


def _multiply_last_number(words: Words, multiplier: int, rules: MergeRules) -> bool:
    """Multiply the final number in place, as in "$2.5 million". Return False if there is none."""
    position = len(words) - 1
    if words and words[-1] in rules.currencies:
        position -= 1
    if position < 0 or not re.fullmatch(r"\d{1,12}(\.\d{1,9})?", words[position]):
        return False
    words[position] = _canonical_number(f"{Decimal(words[position]) * multiplier:f}")
    return True


def _parse_number_words(words: Words, position: int, rules: MergeRules) -> tuple[int, int]:
    """The value of the number spelled out from `position`, and the position after it."""
    total = 0  # the thousands, millions and so on that are complete
    current = 0  # the part that a later "thousand" would multiply
    # A word for less than 100 continues the number only if it is below this limit. So
    # "twenty one" is one number and "one two" is two.
    limit = _NO_LIMIT
    while position < len(words):
        skips_and = words[position] == "and" and limit >= 100 and position + 1 < len(words)
        word_position = position + 1 if skips_and else position
        value = rules.numbers.get(words[word_position])
        if value is None or limit <= value < 100 or (skips_and and value >= 100):
            break
        if value == 100:
            current = max(current, 1) * 100
            limit = 100
        elif value > 100:
            total += max(current, 1) * value
            current = 0
            limit = value
        elif value == 0 and limit != _NO_LIMIT:  # "zero" never continues a number
            break
        else:
            current += value
            limit = 10 if value >= 20 else 0
        position = word_position + 1
    return total + current, position
