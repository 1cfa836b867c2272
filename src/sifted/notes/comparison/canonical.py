"""Rewrite a text to its canonical words. docs/copies.md has the closed list of these rewrites.

Every word, sign and punctuation mark that no rewrite names is kept, so it tells two texts apart.
"""

import re
from itertools import chain, compress, count
from typing import TypeAlias

from sifted.notes.comparison.numbers import ZEROS, is_number, with_digits
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.comparison.spelling import (
    ABBREVIATION_DOT,
    IS_OR_HAS,
    LETTER_A,
    LONE_DASH,
    Speller,
    Tokens,
)
from sifted.runtime.memo import Memo

Words: TypeAlias = list[str]  # canonical words

CLAUSE_ENDS = frozenset(".;:!?")
_BETWEEN_NUMBERS = {LONE_DASH: "to", "/": "⁄", ":": "∶"}  # a range, a fraction and a ratio
_ROMAN_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_FINAL_MARKS = (".", "!", ",", ";")
_BEFORE_NEW_SENTENCE = " ^"  # a placeholder for a capital that shows a sentence's start
_MIN_SHOUTED_LENGTH = 4
_LONE_CAPITAL = re.compile(r"[ -][B-HJ-WYZ]\b")  # "A", "I" and "X" are words and signs too
_ENDS_IN_CAPITAL = re.compile(r"^(?:[a-zA-Z]+-)?[B-HJ-WYZ][.,;:)]*$")


class Canonicaliser:
    """Converts texts to canonical words.

    Attributes:
        tokens_of: Gives the tokens of one raw word, before any rewrite that needs its neighbours.
    """

    def __init__(self, rules: MergeRules) -> None:
        self._rules = rules
        # Words repeat, so most texts cost only a look-up for each.
        self.tokens_of = Memo(Speller(rules).tokens).__getitem__
        self._joins = Memo(self._may_join).__getitem__
        self._needs_context = Memo(self._depends_on_neighbours).__getitem__

    def words(self, text: str) -> Words:
        raw_words = text.split()
        tokens = list(chain.from_iterable(map(self.tokens_of, raw_words)))
        has_case = _LONE_CAPITAL.search(text) or not "".join(tokens).islower()
        if has_case or ABBREVIATION_DOT in tokens:
            tokens = list(chain.from_iterable(self._with_case(raw_words, text.isupper())))
        if not self._rules.numbers.keys().isdisjoint(tokens):
            tokens = with_digits(tokens, self._rules.numbers)
        words: Words = []
        done = 0
        for position in compress(count(), map(self._needs_context, tokens)):
            token = tokens[position]
            words += tokens[done:position]
            done = position + 1
            if token.startswith(ZEROS):
                is_amount = self._rules.unit_of.keys() & tokens[position + 1 : position + 2]
                words[-1] += "" if is_amount else token.removeprefix(ZEROS)
            else:
                following = [*tokens[position + 1 : position + 3], "", ""]
                words += self._in_context(words[-1] if words else "", token, *following[:2])
        words += tokens[done:]
        while words and words[-1] in _FINAL_MARKS:
            words.pop()
        is_existential = len(words) > 2 and words[0] == "there" and words[1] in ("is", "are")
        return words[2:] if is_existential else words

    def form(self, words: Words) -> str:
        """The words as one string. They run together where a hyphen or space makes no difference.

        So "e-mail" and "email" have one form, but "not able" and "notable" do not.
        """
        return "".join([word if self._joins(word) else f" {word} " for word in words])

    def _may_join(self, word: str) -> bool:
        return word.isalpha() and word not in self._rules.never_joined

    def _depends_on_neighbours(self, token: str) -> bool:
        rules = self._rules
        tables = (rules.unit_of, rules.ordinals, rules.ignored, _BETWEEN_NUMBERS, _ROMAN_NUMERALS)
        return token[0] == " " or token in ("a", "A") or any(token in table for table in tables)

    def _with_case(self, raw_words: list[str], is_all_capitals: bool) -> list[Tokens]:
        """Each raw word's tokens. Capitals mean nothing among other capitals, as in a heading."""
        all_tokens = list(map(self.tokens_of, raw_words))
        for i, tokens in enumerate(all_tokens):
            if raw_words[i].islower() and len(tokens) == 1 and tokens[0] != ABBREVIATION_DOT:
                continue
            if not is_all_capitals and self._is_named_by_letter(raw_words, i, tokens):
                last = max(at for at, token in enumerate(tokens) if token.isalpha())
                all_tokens[i] = (*tokens[:last], tokens[last].upper(), *tokens[last + 1 :])
                continue
            if len(tokens) == 1 < len(raw_words[i]) and not raw_words[i].isupper():
                continue  # as most words are, and no rule below is for them
            if raw_words[i].isupper() and (is_all_capitals or _is_among_capitals(raw_words, i)):
                all_tokens[i] = tokens = self.tokens_of(raw_words[i].lower())
            following = raw_words[i + 1] if i + 1 < len(raw_words) else ""
            if tokens[-1:] == (ABBREVIATION_DOT,) and self._starts_sentence(following):
                all_tokens[i] = (*tokens, _BEFORE_NEW_SENTENCE)
        return all_tokens

    def _is_named_by_letter(self, raw_words: list[str], position: int, tokens: Tokens) -> bool:
        """A lone capital within a sentence may differ from its small letter: "Rh E", "anti-C".

        It does not after a word such as "vitamin", as a unit after a number, or in "E coli".
        """
        word, previous = raw_words[position], raw_words[position - 1] if position else "."
        if not (_ENDS_IN_CAPITAL.search(word) and any(map(str.isalpha, tokens))):
            return False
        is_suffix = len(word.rstrip(".,;:)")) > 2
        previous = word.rpartition("-")[0] if is_suffix else previous
        is_plain = previous.lower() in self._rules.lettered or previous[-1] in CLAUSE_ENDS
        following = "".join(raw_words[position + 1 : position + 2]).lower().rstrip(".,;:)")
        is_plain = is_plain or following in self._rules.species
        return not (is_plain or previous[-1].isdigit() or ABBREVIATION_DOT in tokens)

    def _starts_sentence(self, raw_word: str) -> bool:
        word = raw_word.lower().rstrip(".,;:")
        if word in self._rules.never_start_sentence:
            return False
        return word in self._rules.negations or (raw_word[:1].isupper() and raw_word[1:2].islower())

    def _in_context(self, previous: str, token: str, following: str, after: str) -> Tokens:
        """The canonical words of a token, given the word before it and the two tokens after."""
        rules = self._rules
        follows_number = bool(previous) and is_number(previous)
        if token == ABBREVIATION_DOT:
            ends_sentence = following == _BEFORE_NEW_SENTENCE and previous not in rules.titles
            return (".",) if ends_sentence else ()
        if token == IS_OR_HAS:
            return ("has",) if following in ("been", "had", "got") else ("is",)
        if token in _BETWEEN_NUMBERS:
            if follows_number and following[:1].isnumeric():
                return (_BETWEEN_NUMBERS[token],)
            return ("per",) if token == "/" and following in rules.unit_of else (token.strip(),)
        if token in ("a", "A", LETTER_A):
            return self._article_or_letter(previous, token, following, after)
        if token in rules.unit_of and (follows_number or previous == "per" or not token.isalpha()):
            return (rules.unit_of[token],)
        if token in rules.ordinals:  # "third" is "3", "rd"
            return rules.ordinals[token][:-2], rules.ordinals[token][-2:]
        if token in _ROMAN_NUMERALS and previous in rules.lettered:
            return (_ROMAN_NUMERALS[token],)
        if token in rules.ignored and not self._article_matters(following):
            return ()
        return () if token == _BEFORE_NEW_SENTENCE else (token,)

    def _article_or_letter(self, previous: str, token: str, following: str, after: str) -> Tokens:
        rules = self._rules
        is_capital_within = token == "A" and previous != "" and previous not in CLAUSE_ENDS
        is_blood_group = following in rules.blood_groups and (
            after == "blood" or not after.isalpha() or after in rules.stop_words
        )
        starts_no_phrase = not following[:1].isalnum() or following in rules.never_after_article
        is_named = token == LETTER_A or previous in rules.lettered
        if is_named or is_capital_within or is_blood_group or starts_no_phrase:
            return ("a",)
        if rules.unit_of.get(following) in rules.time_units:  # "twice a day", but "for a day"
            return ("a",) if not previous or previous in rules.stop_words else ("per",)
        return ("a",) if self._article_matters(following) or "a" not in rules.ignored else ()

    def _article_matters(self, following: str) -> bool:
        return following in self._rules.article_matters


def _is_among_capitals(raw_words: list[str], position: int) -> bool:
    """As "OF" is in "HISTORY OF PRESENT ILLNESS:"."""
    if position == 0 or position + 1 == len(raw_words):
        return False
    neighbours = raw_words[position - 1], raw_words[position + 1]
    return all(map(str.isupper, neighbours)) and max(map(len, neighbours)) > _MIN_SHOUTED_LENGTH
