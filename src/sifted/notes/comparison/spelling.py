"""Cut a raw word, as `str.split` gives it, into tokens that each have one standard spelling.

"20mg," gives "20", "mg" and ",". Nothing is dropped here but a hyphen that only joins, and the dots
within an abbreviation. What depends on neighbouring words is left to `canonical`, as a placeholder.
"""

import re
import unicodedata
from itertools import pairwise
from typing import TypeAlias

from sifted.kernel.normalise import normalise
from sifted.notes.comparison.numbers import OWN_NUMBER, ZEROS, canonical_number
from sifted.notes.comparison.rules import MergeRules

Tokens: TypeAlias = tuple[str, ...]

# Placeholders. No other token has a space.
ABBREVIATION_DOT = " ."  # which may also end a sentence
LONE_DASH = " -"  # a range between two numbers, and otherwise a sign
LETTER_A = " a"  # an "a" that cannot be the article, as in "A-fib"
IS_OR_HAS = " 's"

_PIECE = re.compile(
    r"""(?P<dotted>(?<![^\W\d_])(?:[a-z]\.)+[a-z]\b)                  # b.i.d
      | (?P<code>(?<=[^\W\d_])\d+(?:\.\d+)* | \d+(?:\.\d+){2,}        # E11.10, 1.2.10
                 | (?<=[\w.])\.\d+)                                   # morphine.5
      | (?P<number>(?:\d{1,3}(?:,\d{3})+(?!\d) | \d+)(?:\.\d+)? | \.\d+)
      | (?P<fraction>[¼-¾⅐-⅞])
      | (?P<molar>(?-i:[munµμ]M)\b)                                   # mM is not mm
      | (?P<word>w/o\b | w/ | °[cf]\b | [^\W\d_]+(?:'[^\W\d_]+)?)
      | (?P<hyphen>(?<=[^\W_])-(?=[^\W_]|\.\d))
      | (?P<decimal_comma>(?<=\d),(?=\d))
      | (?P<other>\S)""",
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_WORD = re.compile(r"([A-Za-z]{3,})([.,]?)")
_COMPOUND = re.compile(r"\w+(?:[-/&.']\w+)*")
_TO_ASCII = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212。", "------.")
_LAST_RUN = re.compile(r"(?:\d+|[^\W\d_]+)$")
_FIRST_RUN = re.compile(r"\.?\d[\d.]*|[^\W\d_]+\d?")
_COUNT_AND_STRENGTH = re.compile(r"[1-4]-(?:[2-9]\d|\d{3,})")  # "2-500 mg tablets" is no range
_MAX_RUN = 60
_MIN_STEM_AFTER_NON = 4  # letters, so that "none" is not split
_MAX_CODE_PREFIX = 3  # letters, as in "IL-6". After a longer word a hyphen may be a minus.


class Speller:
    def __init__(self, rules: MergeRules) -> None:
        self._rules = rules
        self._contracted_endings = tuple(rules.contractions)

    def tokens(self, raw_word: str) -> Tokens:
        """In lower case, but for capitals that spell an ordinary word."""
        if raw_word.lower().rstrip(".,") not in self._rules.glossary:
            plain = _PLAIN_WORD.fullmatch(raw_word)
            if plain:
                return self._tokens_of_plain_word(*plain.groups())
            if raw_word.isascii() and raw_word.isdigit():
                return (canonical_number(raw_word)[0],)
        text = normalise(raw_word, lowercase=False).translate(_TO_ASCII)
        if text == "-":
            return (LONE_DASH,)
        glossary = self._rules.glossary
        if glossary:
            text = _COMPOUND.sub(lambda match: glossary.get(match[0].lower(), match[0]), text)
        tokens: list[str] = []
        previous = None
        for piece in _PIECE.finditer(text):
            if piece[0] == "." and previous and self._is_abbreviation(previous):
                tokens.append(ABBREVIATION_DOT)
            else:
                tokens += self._tokens_of_piece(piece)
            previous = piece
        for i, (sign, amount) in enumerate(pairwise(tokens)):
            if sign in self._rules.currency_signs and amount[0].isdigit():  # $5.00 is 5 dollars
                rest = [token for token in tokens[i + 2 :] if not token.startswith(ZEROS)]
                return *tokens[:i], amount, sign, *rest
        return tuple(tokens)

    def _tokens_of_plain_word(self, word: str, mark: str) -> Tokens:
        """A short cut for most words, which gives what the general steps would."""
        tokens = self._tokens_of_word(word)
        if mark == "." and word.lower() in self._rules.abbreviations:
            return *tokens, ABBREVIATION_DOT
        return *tokens, *self._rules.spellings.get(mark, mark).split()

    def _is_abbreviation(self, piece: re.Match[str]) -> bool:
        word = piece[0].lower()
        is_initial = piece.lastgroup == "word" and len(word) == 1 and word != "a"
        return is_initial or piece.lastgroup == "dotted" or word in self._rules.abbreviations

    def _tokens_of_piece(self, piece: re.Match[str]) -> Tokens:
        text = piece[0]
        match piece.lastgroup:
            case "dotted":
                return self._tokens_of_word(text.replace(".", ""))
            case "number":
                number, zeros = canonical_number(text)
                return (number, ZEROS + zeros) if zeros else (number,)
            case "fraction":
                return tuple(unicodedata.normalize("NFKC", text).replace("⁄", " / ").split())
            case "molar":
                return (text,)
            case "word":
                return self._placed_word(piece)
            case "hyphen":
                return self._hyphen(piece)
            case "decimal_comma":
                return ("·",)
        return tuple(self._rules.spellings.get(text, text).split())

    def _placed_word(self, piece: re.Match[str]) -> Tokens:
        """The tokens of a word, given what else its raw word holds."""
        word, before, after = piece[0], piece.string[: piece.start()], piece.string[piece.end() :]
        if word in "aA":
            is_alone = not after and before in ("", "(", '"')
            return (word if is_alone else LETTER_A,)
        if word.isupper() and len(word) == 1 and before.lower() == "anti-":
            return (word,)  # the antibodies anti-C and anti-c differ
        numbers = self._rules.numbers
        following = _FIRST_RUN.match(after, 1) if after.startswith("-") else None
        starts_compound = following and not before and following[0].lower() not in numbers
        if starts_compound and 0 < numbers.get(word.lower(), 0) < 10:
            return OWN_NUMBER, word.lower()  # "twenty five-mg tablets"
        return self._tokens_of_word(word)

    def _tokens_of_word(self, written: str) -> Tokens:
        rules = self._rules
        word = written.lower()
        if word in rules.spellings:
            return tuple(rules.spellings[word].split())
        if written.isupper() and word in rules.ordinary_words:
            return (written,)
        if word.endswith(self._contracted_endings):
            for ending, full_form in rules.contractions.items():
                if word.endswith(ending) and word != ending:
                    return word.removesuffix(ending), full_form
        if word.endswith("'s"):
            stem = word.removesuffix("'s")
            return stem, IS_OR_HAS if stem in rules.never_possessive else "'s"
        stem = word.removeprefix("non")
        if stem != word and len(stem) >= _MIN_STEM_AFTER_NON:  # "nontender" is "non-tender"
            return "non", stem
        return (word,)

    def _hyphen(self, piece: re.Match[str]) -> Tokens:
        """Nothing for a hyphen that only joins, "to" for a range, and "-" if it may be a sign."""
        rules, text = self._rules, piece.string
        before = _LAST_RUN.search(text, max(piece.start() - _MAX_RUN, 0), piece.start())
        after = _FIRST_RUN.match(text, piece.end())
        if not (before and after):
            return ("-",)
        left, right = before[0].lower(), after[0].lower()
        if left.isdigit():  # "1-2" and "C3-C7", but "10-day"
            if right.isalpha():
                return ()
            return ("-",) if _COUNT_AND_STRENGTH.fullmatch(f"{left}-{right}") else ("to",)
        if not right[0].isalpha():
            is_short = len(left) <= _MAX_CODE_PREFIX and left not in rules.stop_words
            is_code = (is_short or left in rules.code_prefixes) and right.rstrip(".").isdigit()
            return () if is_code and left not in rules.signed_labels else ("-",)
        is_number_range = 0 < rules.numbers.get(left, 0) < rules.numbers.get(right, 0) < 100
        if is_number_range or (left in rules.calendar and right in rules.calendar):
            return ("to",)
        is_homograph = left == "re" and right.startswith(rules.hyphenated_after_re)
        return ("-",) if is_homograph or "+" in text else ()  # "re-sign", "ER-PR+"
