"""Decide whether a full stop, question mark or exclamation mark ends its sentence."""

import re
from typing import NamedTuple

from sifted.notes.lexicon import Lexicon

# Exports that replace line breaks with commas leave ".," and ":,".
LOST_BREAK = re.compile(r"\s*+,[\s,]*+")
NUMBER_MARKER = re.compile(r"[\s,]*+[(#]?(\d{1,2})(?:\.\)?|\))\s++(?=\S)")


_NEXT_WORD = re.compile(r"[\s,]*+[\"'(\[“‘]*+([^\W_]{0,30})(\.?)")
_NAME_AND_NEXT_WORD = re.compile(r" ++[^\W\d_]{3,30}+ *+(?!:)([^\W\d_]{0,30})")
_PREDICATE = re.compile(r"(?:(?:is|was|were|has|had|been|will|be)\s+)*+([^\W\d_]+)", re.IGNORECASE)
_WORD_START = re.compile(r"[(\[/\",-]")
_ADDRESS = re.compile(r"@|://|www\.")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}|q\.?\d+\.?h")
# Abbreviations are cut short, so they seldom end as whole words do.
_WHOLE_WORD_ENDING = re.compile(r"(?:[aehswy]|ed|er|ing|ion)$")
_MAX_ABBREVIATION = 6  # letters
_LOOK_BEHIND = 40  # characters


class _Neighbours(NamedTuple):
    """The words around a stop."""

    previous: str
    word: str  # which the stop follows directly
    following: str
    following_has_stop: bool
    is_abbreviation: bool  # whether `word` is a known one


class StopClassifier:
    def __init__(self, lexicon: Lexicon) -> None:
        self._leading = lexicon.word_set("leading_abbreviations")
        self._abbreviations = lexicon.word_set("abbreviations")
        self._number_abbreviations = lexicon.word_set("number_abbreviations")
        self._whole_words = lexicon.word_set("whole_words")
        self._starters = lexicon.word_set("sentence_starters")
        self._connectors = lexicon.word_set("connectors")
        self._dosing_words = lexicon.word_set("dosing_words")
        self._routes = lexicon.word_set("routes")
        self._before_routes = lexicon.word_set("before_routes")
        self._after_drugs = lexicon.word_set("after_drugs") | self._dosing_words
        self._given_words = lexicon.word_set("given_words")
        self._before_initials = lexicon.word_set("before_initials")
        self._before_titles = lexicon.word_set("before_titles")
        self._modifiers = lexicon.word_set("modifier_abbreviations")
        self._acronyms = lexicon.word_set("acronyms_like_titles")
        self._inner = lexicon.word_set("inner_abbreviations")
        self._species = lexicon.word_set("species")
        self._lettered = lexicon.word_set("lettered")

    def ends_sentence(self, text: str, start: int, stop: int, after: int, end: int) -> bool:
        """Judge the mark `text[stop:after]`, in a sentence from `start` and a passage to `end`."""
        words = self._neighbours(text, start, stop, after, end)
        mark, following = text[stop:after], words.following
        comma = LOST_BREAK.match(text, after, end)
        if comma:
            return self._ends_before_comma(words, is_tight=not comma[0][-1].isspace())
        if text[after].isupper() and not self._lacks_only_a_space(text, start, stop, words):
            return False
        if mark[0] == "?" and (stop == start or text[stop - 1] in " :(,/"):
            return False  # the shorthand for "possible": "Imp: ? UTI"
        if mark.startswith("....") and text[stop - 1] == " ":
            return False  # dots that lead to a value
        if mark[0] != "." or mark.startswith(".."):  # `"Why?" he asked`, or an ellipsis
            return not following[:1].islower() or mark in ("!", "?")
        if words.word.isupper() and words.word.isalpha() and len(words.word) > 1:
            return self._ends_after_capitals(
                words, is_all_capitals=text[start:stop].isupper() and following.isupper()
            )
        if words.word.lower() in self._leading:  # but "400 ms." is a unit
            return words.word.islower() and words.previous[:1].isdigit() and following[:1].isupper()
        if following[:1].isdigit():
            return self._ends_before_number(words, bool(NUMBER_MARKER.match(text, after, end)))
        if following[:1].islower():
            return self._ends_before_lower_case(words, is_capitalised=text[start].isupper())
        if self._is_route_before_drug(words, text, start, after, end):
            return False
        return self._ends_before_capital(words)

    def _is_route_before_drug(
        self, words: _Neighbours, text: str, start: int, after: int, end: int
    ) -> bool:
        """Tell "not on p.o. Bactrim." from "not on p.o. Fever persists."."""
        if words.word.lower() not in self._routes or words.following.lower() in self._starters:
            return False
        drug = _NAME_AND_NEXT_WORD.match(text, after, end)
        if not drug or words.previous.lower() not in self._before_routes:
            return False
        if not drug[1] or drug[1].lower() in self._after_drugs:
            return True
        # In "No i.v. Heparin was given", the route and the drug are the subject.
        is_subject = len(text[start:after].split(None, 2)) == 2
        predicate = _PREDICATE.match(text, drug.start(1), end)
        return is_subject and predicate is not None and predicate[1].lower() in self._given_words

    def _neighbours(self, text: str, start: int, stop: int, after: int, end: int) -> _Neighbours:
        previous, word = words_before(text, start, stop)
        match = _NEXT_WORD.match(text, after, end)
        assert match  # the pattern matches the empty string too
        lower = word.lower()
        ends_shorthand = word.islower() and text[stop - 2 : stop - 1] == "/"  # "n/v."
        is_letter = len(word) == 1 and word.isalpha() and not ends_shorthand
        is_abbreviation = (
            is_letter or lower in self._abbreviations or bool(_DOTTED.fullmatch(lower))
        )
        return _Neighbours(previous, word, match[1], bool(match[2]), is_abbreviation)

    def _ends_before_comma(self, words: _Neighbours, *, is_tight: bool) -> bool:
        """Tell a lost line break ("no pain.,The") from a list ("10 mg b.i.d., Lasix")."""
        if words.following[:1].islower() or words.word.lower() in self._leading:
            return False
        return is_tight or not words.is_abbreviation

    def _lacks_only_a_space(self, text: str, start: int, stop: int, words: _Neighbours) -> bool:
        """Tell "no pus.Sutures" from "Ph.D.", "q.AM" and "www.Example.org"."""
        following = words.following
        is_word = following[1:].islower() or len(following) > 3 or following in ("A", "I")
        if not is_word or (words.following_has_stop and len(following) < 3):
            return False
        if words.is_abbreviation and (len(words.word) == 1 or "." in words.word):
            return False
        run = text[max(start, stop - _LOOK_BEHIND) : stop + 1].rpartition(" ")[2]
        return not _ADDRESS.search(run)

    def _ends_after_capitals(self, words: _Neighbours, *, is_all_capitals: bool) -> bool:
        """Capitals are an acronym, whatever they abbreviate in lower case: "severe MR." is one."""
        word, previous = words.word.lower(), words.previous.lower()
        if words.following.lower() in self._starters or not words.following:
            return word not in self._inner
        if word in self._modifiers:  # "NO ABD. PAIN"
            return words.following.istitle()
        if word in self._number_abbreviations and words.following[:1].isdigit():
            return previous.endswith(":")
        if word in self._leading:
            is_title = not previous or previous in self._before_titles or previous[-1] in ":,"
            return not (
                is_title or (is_all_capitals and word not in self._acronyms) or word in self._inner
            )
        return not (
            is_all_capitals
            and word in self._abbreviations
            and words.following.lower() in self._connectors | self._dosing_words
        )

    def _ends_before_number(self, words: _Neighbours, is_list_marker: bool) -> bool:
        if words.word.lower() in self._number_abbreviations:
            return words.previous.endswith(":")  # "Fever: no. 2 days of cough."
        return is_list_marker or not words.is_abbreviation

    def _ends_before_lower_case(self, words: _Neighbours, *, is_capitalised: bool) -> bool:
        word, following = words.word, words.following
        is_connector = following in self._connectors
        if words.is_abbreviation:
            return following in ("no", "nil", "denies") and word.lower() != "pt"
        if not word.isalpha() or word.isupper() or len(word) > _MAX_ABBREVIATION:
            return True
        if word.lower() in self._whole_words or (following in self._starters and not is_connector):
            return True
        # An unknown word. A writer who uses capitals would have given a new sentence one.
        if _WHOLE_WORD_ENDING.search(word):
            return not (is_connector and is_capitalised)
        return not (is_connector or is_capitalised)

    def _ends_before_capital(self, words: _Neighbours) -> bool:
        if not words.is_abbreviation or not words.following:
            return True
        following = words.following.lower()
        if words.following_has_stop and len(following) == 1:  # "J. R. Moss"
            return False
        if "." in words.word and words.word.isupper() and words.following.isupper():
            # Among capitals, one more is no evidence: "P.R.N. FOR PAIN".
            return following in self._starters and following not in self._connectors
        if following in self._starters:
            return True
        if "." in words.word:  # "p.o. BID", "the U.S. Army"
            return following not in self._dosing_words and words.previous.lower() != "the"
        return not (len(words.word) == 1 and words.word.isupper() and self._is_initial(words))

    def _is_initial(self, words: _Neighbours) -> bool:
        """Whether a single capital, before a capitalised word, is part of a name."""
        previous = words.previous
        if not previous or words.following.lower() in self._species:
            return True
        if previous.lower() in self._lettered:
            return False
        is_name = previous.istitle() and previous.rstrip(".").isalpha()
        return is_name or previous in self._before_initials


def words_before(text: str, start: int, position: int) -> tuple[str, str]:
    """The word that ends at `position`, after the one before it. Neither starts before `start`."""
    words = text[max(start, position - _LOOK_BEHIND) : position].rsplit(None, 2)
    if not words or text[position - 1].isspace():
        return (words[-1] if words else ""), ""
    previous = words[-2] if len(words) > 1 else ""
    return previous, words[-1] if words[-1].isalpha() else _WORD_START.split(words[-1])[-1]
