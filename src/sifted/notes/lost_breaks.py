"""Find the line breaks that an export deleted: "nauseaReports", "goutPHYSICAL EXAM: wheeze"."""

import re
from collections.abc import Iterator

from sifted.notes.headings import Headings
from sifted.notes.lexicon import Lexicon
from sifted.notes.names.kinds import kind_of
from sifted.notes.vocabulary.concept import DRUG

_CHANGE_OF_CASE = re.compile(r"(?<=[a-z]{3})(?=[A-Z])|(?<=[A-Z]{3})(?=[A-Z][a-z])")
# A capital where none is expected, or a heading in capitals that runs on into a sentence.
_CANDIDATE = re.compile(r"[A-Z](?:(?<=[a-z]{3}.)|(?<=[A-Z]{4})(?=[a-z]| [A-Z][a-z]))")
_LETTERS = re.compile(r"[A-Za-z]+")
_LABEL = re.compile(r"[A-Z][A-Za-z /&]{1,40}:|[A-Z]{6}")
_CAPITALS_BEFORE = re.compile(r"[A-Z][A-Z /&]*$")
_TALL_MAN = re.compile(r"[A-Z]{2,}[a-z]{2}")  # the rest of "hydroCHLOROthiazide"
_REACH = 50  # characters
_MIN_WORD = 4  # letters before the break, as "proBNP" and "eGFR" have none


def with_lost_spaces(chunk: str) -> str:
    """A space at every place where `LostBreaks` could find a break within a word."""
    return _CHANGE_OF_CASE.sub(" ", chunk)


class LostBreaks:
    def __init__(self, lexicon: Lexicon, headings: Headings) -> None:
        self._headings = headings
        self._starters = lexicon.word_set("sentence_starters")

    def within(self, text: str, start: int, end: int) -> list[int]:
        """Their offsets, in order."""
        found = (
            x
            for match in _CANDIDATE.finditer(text, start, end)
            for x in self._at(text, start, match.start())
        )
        return sorted({position for position in found if start < position < end})

    def _at(self, text: str, start: int, position: int) -> Iterator[int]:
        before = text[max(start, position - _REACH) : position]
        if before[-1:].islower():
            if self._starts_line(text, position, _LETTERS.findall(before)[-1]):
                yield position
            return
        is_spaced = text[position + 1] == " "
        heading_end = position + is_spaced
        capitals = _CAPITALS_BEFORE.search(before + text[position:heading_end])
        words = capitals[0].split(" ") if capitals else []
        for first in range(len(words)):
            heading = " ".join(words[first:])
            if self._headings.canonical(heading):
                yield from (heading_end - len(heading), heading_end)
                return

    def _starts_line(self, text: str, position: int, previous: str) -> bool:
        """Brands have such capitals too, "NovoLog", and so has tall man lettering: "metFORMIN"."""
        word = _LETTERS.match(text, position)
        if not word or len(word[0]) < 2:
            return False
        if _TALL_MAN.match(word[0]) or kind_of(previous + word[0]) == DRUG:
            return False
        if previous.islower() and len(previous) >= _MIN_WORD:
            return True
        label = _LABEL.match(text, position)
        is_heading = label and (label[0].isupper() or self._headings.canonical(label[0]))
        return bool(is_heading) or (word[0].istitle() and word[0].lower() in self._starters)
