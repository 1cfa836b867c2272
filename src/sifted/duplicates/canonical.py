"""A text reduced to its terms: what is left when harmless spellings are made the same."""

import re
import unicodedata
from decimal import Decimal
from itertools import chain
from typing import TypeAlias

from sifted.duplicates.memo import memoised
from sifted.duplicates.rules import MergeRules
from sifted.text.normalise import normalise

Terms: TypeAlias = list[str]

PAUSE = ","  # stands for , ; and a sentence's end, which part lists and clauses
_DASH = "—"  # a dash on its own: a pause, unless it may be a minus sign
_ZEROS = "…0"  # follows 3.10, which is 3.1 as an amount but not as a version

_TERM = re.compile(
    r"""(?P<dotted>(?<!\w)(?:[a-z]\.)+[a-z]\b\.?)                  # b.i.d.
      | (?P<code>(?<=[^\W\d_])\d+(?:\.\d+)* | \d+(?:\.\d+){2,})      # e11.10, 1.2.10
      | (?P<number>(?:\d{1,3}(?:,\d{3})+(?!\d) | \d+)(?:\.\d+)? | (?<![\w.])\.\d+)
      | (?P<word>w/o\b | w/ | °[cf]\b | [^\W\d_]+(?:'[^\W\d_]+)?)
      | (?P<joint>(?<=\d)[-/:,*^'"](?=\.?\d) | (?<=\d)['"](?!\w))     # 1-2, 1/2, 5'
      | (?P<minus>(?<![^\W\d_])(?<!-)-(?=[.$€£]?\d) | (?<=[\w(])-(?=[).,;]|$))  # -5, Rh-
      | (?P<other>.)""",
    re.VERBOSE,
)
_COMPOUND = re.compile(r"\w+(?:[-/&.']\w+)*")
_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2212", "-----")
_LETTER = re.compile(r"(\w+\s+)(a|i{1,3}|iv)\b(?!['’]|\.\w)", re.IGNORECASE)
_LETTERS = {"a": "ª", "i": "1", "ii": "2", "iii": "3", "iv": "4"}
_IN_THE_RED = re.compile(r"\((?:[$€£][\d,.]+|\d+,\d{3}[\d,.]*)\)\W*")


class Wording:
    def __init__(self, lexicon: MergeRules) -> None:
        self._lexicon = lexicon
        self._need_context = frozenset([*lexicon.numbers, _DASH, _ZEROS, "am"])
        # Words repeat, so most texts cost only a look-up for each.
        self._cached_terms = memoised(self._terms_of_word)
        self.meaning_of_word = memoised(self._meaning_of_word)

    def terms(self, text: str) -> Terms:
        terms = self._plain_terms(text)
        if not self._lexicon.lettered.isdisjoint(terms):
            terms = self._plain_terms(_LETTER.sub(self._letter, text))
        return terms if self._need_context.isdisjoint(terms) else _in_context(terms, self._lexicon)

    def needs_context(self, word: str) -> bool:
        """Whether the terms of a text with this word may be more than those of its words."""
        terms = self._cached_terms(word)
        return not (
            self._need_context.isdisjoint(terms) and self._lexicon.lettered.isdisjoint(terms)
        )

    def _plain_terms(self, text: str) -> Terms:
        return list(chain.from_iterable(map(self._cached_terms, text.split())))

    def _letter(self, found: re.Match[str]) -> str:
        named = found[1].strip().lower() in self._lexicon.lettered
        return found[1] + _LETTERS[found[2].lower()] if named else found[0]

    def _meaning_of_word(self, word: str) -> str:
        """Equal for two spellings of a word, and empty for one that is ignored."""
        return " ".join(term for term in self._cached_terms(word) if term != PAUSE)

    def _terms_of_word(self, word: str) -> tuple[str, ...]:
        word = normalise(word, lowercase=True).translate(_DASHES)
        if word == "-":
            return (_DASH,)
        lexicon, terms = self._lexicon, list[str]()
        if lexicon.glossary:
            word = _COMPOUND.sub(lambda found: lexicon.glossary.get(found[0], found[0]), word)
        for found in _TERM.finditer(word):
            for term in self._read(found):
                spelled = term if term == "am" else lexicon.spellings.get(term, term)
                terms += (part for part in spelled.split() if part not in lexicon.ignored)
        if len(terms) > 1 and terms[0] in lexicon.currencies:  # $5 is 5 dollars
            end = len(terms) - (terms[-1] == PAUSE)
            terms[:end] = [*terms[1:end], terms[0]]
        # Accounts write a negative amount in brackets.
        return ("-", *terms) if _IN_THE_RED.fullmatch(word) else tuple(terms)

    def _read(self, found: re.Match[str]) -> tuple[str, ...]:
        text = found[0]
        match found.lastgroup:
            case "dotted":
                return (text.replace(".", ""),)
            case "number":
                padded = re.fullmatch(r"[1-9][\d,]*\.\d*[1-9]0+", text)
                return (_plain_number(text), _ZEROS) if padded else (_plain_number(text),)
            case "word":
                return (text,) if text in self._lexicon.spellings else self._word(text)
            case "joint":
                return ({PAUSE: "·", "-": "to"}.get(text, text),)
            case "other" if text == "#" and found.string[found.end() :][:1].isdigit():
                return ()
            case "other" if text in ",;.!?":
                return (PAUSE,)
            case "other" if text not in "%&#@" and unicodedata.category(text)[0] in "PZC":
                return ()
        return () if text in "`|" else (text,)

    def _word(self, word: str) -> tuple[str, ...]:
        for clitic, meaning in self._lexicon.contractions.items():
            if word.endswith(clitic):
                return word.removesuffix(clitic), meaning
        if word.endswith("'s"):
            return word[:-2], "'s"
        if word.startswith("non") and len(word) > 6:  # as "non-tender" is read
            return "non", word[3:]
        if word in self._lexicon.ordinals:  # "third" is "3", "rd"
            return tuple(re.findall(r"\d+|\D+", self._lexicon.ordinals[word]))
        return (word,)


def is_number(term: str) -> bool:
    return term[0].isnumeric()


def _plain_number(text: str) -> str:
    """The same for 1,000 and 1000, .50 and 0.5, 08 and 8. A code such as 007 keeps its zeros."""
    whole, _, fraction = text.replace(",", "").partition(".")
    if len(whole) <= 2:
        whole = str(int(whole or 0))
    return f"{whole}.{fraction.rstrip('0')}".rstrip(".")


def _in_context(terms: Terms, lexicon: MergeRules) -> Terms:
    """Reads number words, dashes, trailing zeros and "am" by their neighbours."""
    read: Terms = []
    at = 0
    while at < len(terms):
        term, end = terms[at], at + 1
        if term in lexicon.numbers:
            value, end = _spelled_number(terms, at, lexicon)
            term = str(value)
            if lexicon.numbers[terms[at]] >= 100 and _scale_last(read, value, lexicon):
                at = end
                continue
        elif term == _ZEROS:
            if not (end < len(terms) and terms[end] in lexicon.units) and read:
                read[-1] += "0"
            at = end
            continue
        elif term == "am":
            term = "a.m." if read and is_number(read[-1]) else "is"
        elif term == _DASH:
            term = "-" if read and (end == len(terms) or is_number(terms[end])) else PAUSE
        read.append(term)
        at = end
    return read


def _scale_last(read: Terms, scale: int, lexicon: MergeRules) -> bool:
    """Multiplies the number before "million", if there is one, also past its currency."""
    at = len(read) - 1 - bool(read and read[-1] in lexicon.currencies)
    if at < 0 or not re.fullmatch(r"\d{1,12}(\.\d{1,9})?", read[at]):
        return False
    read[at] = _plain_number(f"{Decimal(read[at]) * scale:f}")
    return True


def _spelled_number(terms: Terms, at: int, lexicon: MergeRules) -> tuple[int, int]:
    """The value of the words from `at`, and where they end. "one two" is two numbers."""
    total, part, room = 0, 0, 10**12
    while at < len(terms):
        joined = terms[at] == "and" and room >= 100 and at + 1 < len(terms)
        value = lexicon.numbers.get(terms[at + joined])
        if value is None or (value >= room and value < 100) or (joined and value >= 100):
            break
        if value == 100:
            part, room = max(part, 1) * 100, 100
        elif value > 100:
            total, part, room = total + max(part, 1) * value, 0, value
        elif value or room == 10**12:
            part, room = part + value, 10 if value >= 20 else 0
        else:
            break
        at += 1 + joined
    return total + part, at
