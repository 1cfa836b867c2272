"""Group a note's lines into passages: lines that were only wrapped belong together."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sifted.notes.lexicon import Lexicon

_LINE = re.compile(r"[^\r\n\f\v\x85\u2028\u2029]+")
_SINGLE_BREAKS = ("\n", "\r\n", "\r")
_BULLET = re.compile(
    r"""\s*+(?:
        (?P<symbol>[-*•·‣–—◦▪■●○>]|\#{1,6})\s++
      | (?P<tight>[-*•·‣–](?=[^\W\d_]{2})(?!ve\b))
      | (?P<number>\(?\d{1,2}\)|\#?\d{1,2}\.\)?|\#\d{1,2})(?:\s++(?=\S)|(?<=[.)])(?=[A-Z][a-z]))
      | (?P<letter>\(?[a-z]\)|[a-h]\.)\s++
    )""",
    re.VERBOSE,
)
_PLUS_SIGN = re.compile(r"\s*+\+\s*[^\W\d_]")
_TIGHT_SIGNS = re.compile(r"\s*+-[^\W\d_][^+]{0,80}[ ,]\+[^\W\d_]")  # "-fever +cough"
_LABEL = re.compile(r"\s*+[^\W\d_][\w/&'-]*+(?: [\w/&'-]++){0,4} ?:(?:\s|$)")
DOSE = re.compile(r"[0-9] ?(?i:mg|mcg|g|ml|units?|iu|meq|puffs?)\b")
_ENDS_SENTENCE = re.compile(r"[^\W\d_][.!?][\"')]*(?:\s|$)")
_STOPS = ".!?。।۔"

# The range of widths that text is wrapped to.
_MIN_WIDTH = 20
_MAX_WIDTH = 132
_PROSE_WIDTH = 50  # a line of a list is seldom longer
_MAX_LOOKAHEAD = 12  # lines in which a wrapped sentence must end


class Layout(NamedTuple):
    """How a line starts."""

    indent: int = 0
    marker: str = ""  # the kind of list marker: its symbol, "number" or "letter"
    after_blank: bool = False


class JoinedLines(NamedTuple):
    start: int  # after any list marker
    end: int
    layout: Layout
    number: int  # of a numbered item; otherwise 0


class LineGrouper:
    def __init__(self, lexicon: Lexicon) -> None:
        self._unfinished = lexicon.word_set("unfinished")
        self._starters = frozenset(word.title() for word in lexicon.words("sentence_starters"))
        self._answers = lexicon.word_set("answers")
        self._prose_words = lexicon.word_set("prose_words")
        self._titles = frozenset(f"{word}." for word in lexicon.words("leading_abbreviations"))

    def passages(self, text: str) -> Iterator[JoinedLines]:
        matches = [match for match in _LINE.finditer(text) if not match[0].isspace()]
        lines = [match[0].rstrip() for match in matches]
        adjacent = [text[a.end() : b.start()] in _SINGLE_BREAKS for a, b in pairwise(matches)]
        width = self._wrap_width(lines) if any(adjacent) else 0
        signed = _lines_with_signs(lines, adjacent) if "+" in text else ()
        first = 0
        for index, match in enumerate(matches):
            if index < len(adjacent) and adjacent[index] and self._wraps(lines, index, width):
                continue
            line = lines[first]
            indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
            after_blank = first > 0 and not adjacent[first - 1]
            bullet = None if first in signed else _BULLET.match(line)
            marker, number = _marker_of(bullet)
            start = matches[first].start() + (bullet.end() if bullet else 0)
            yield JoinedLines(start, match.end(), Layout(indent, marker, after_blank), number)
            first = index + 1

    def _wrap_width(self, lines: list[str]) -> int:
        """The width that the text was wrapped to, or 0.

        Some line is always the longest, so this takes a full line that stops within running prose.
        """
        width = max((len(line) for line in lines if len(line) <= _MAX_WIDTH), default=0)
        for index, (line, following) in enumerate(pairwise(lines)):
            if line[-1] in _STOPS + ":" or not _is_full(line, following, width):
                continue
            if _BULLET.match(following) or _LABEL.match(following) or self._is_answered(line):
                continue
            if self._last_word(line) in self._unfinished:
                return width
            same_case = _starts_lower(following) or (line.isupper() and following.isupper())
            is_long = len(line) > _PROSE_WIDTH
            is_prose = self._is_prose(line)
            if same_case and _sentence_ends_soon(lines, index + 1):
                if is_long or is_prose or _ENDS_SENTENCE.search(line):
                    return width
            elif is_long and is_prose and (same_case or _ENDS_SENTENCE.search(following)):
                return width
        return 0

    def _wraps(self, lines: list[str], index: int, width: int) -> bool:
        """Whether the break after this line is only a wrap."""
        line, following = lines[index], lines[index + 1]
        if _BULLET.match(following) or _PLUS_SIGN.match(following):
            return self._number_ends_sentence(line, following, width)
        if line.endswith(":") or line.lstrip()[0] == "#" or not any(map(str.isalnum, following)):
            return False
        full = _is_full(line, following, width)
        by_ending = self._wraps_by_ending(line, following, full)
        if by_ending is not None:
            return by_ending
        if self._starts_afresh(line, following, full):
            return False
        if full:
            return not self._are_drug_entries(line, following)
        return self._was_broken_early(lines, index)

    def _number_ends_sentence(self, line: str, following: str, width: int) -> bool:
        """Whether a seeming list marker is a sentence's last word: "a score of / 7. He is well"."""
        last_word, first = self._last_word(line), following.lstrip()[0]
        if last_word not in self._unfinished or not first.isdigit():
            return False
        if _is_full(line, following, width):
            return True
        may_end_item = last_word in ("and", "or") or last_word in self._answers
        return self._is_prose(line) and not may_end_item and first != "1"

    def _wraps_by_ending(self, line: str, following: str, full: bool) -> bool | None:
        """What a final title, answer, unfinished word or comma says. None if it leaves it open."""
        last_word = self._last_word(line)
        if last_word.istitle() and last_word.lower() in self._titles:
            return True
        # "Fever: no" and "fever no" end there, but "she has no" goes on.
        if last_word.lower() in self._answers:
            if self._is_answered(line):
                return full and _starts_lower(following) and not self._is_checklist(following)
            if not self._is_prose(line) and (not full or self._is_checklist(following)):
                return False
        if last_word in self._unfinished:
            return full or _starts_lower(following) or not _LABEL.match(following)
        if line.endswith(","):
            return full or (_starts_lower(following) and not _LABEL.match(following))
        return None

    def _starts_afresh(self, line: str, following: str, full: bool) -> bool:
        """Whether the following line starts with a label, a heading or a new sentence."""
        if _LABEL.match(following) and not (
            full and _starts_lower(following) and self._is_prose(line)
        ):
            return True
        is_set_like_heading = following.isupper() and len(following.split()) < 6
        if is_set_like_heading and not line.isupper() and not following.endswith("."):
            return True
        next_word = following.split(None, 1)[0]
        return next_word in self._starters and len(next_word) > 1 and line[-1] not in _STOPS

    def _was_broken_early(self, lines: list[str], index: int) -> bool:
        """Whether a sentence goes on after a short line: by hand, or in a proportional font."""
        line = lines[index]
        if line[-1] in _STOPS or not _starts_lower(lines[index + 1]) or line.isupper():
            return False
        return self._is_prose(line) and _sentence_ends_soon(lines, index + 1)

    def _last_word(self, line: str) -> str:
        word = line.rsplit(None, 1)[-1]
        return word.lower() if line.isupper() and len(line) > _PROSE_WIDTH else word

    def _is_answered(self, line: str) -> bool:
        """Whether the line ends like "Fever: no"."""
        words = line.replace(":", ": ").rsplit(None, 2)
        return len(words) > 1 and words[-1].lower() in self._answers and words[-2][-1] in ":-–?="

    def _is_prose(self, line: str) -> bool:
        return not self._prose_words.isdisjoint(line.lower().split())

    def _is_checklist(self, line: str) -> bool:
        return bool(_LABEL.match(line)) or line.split()[-1].lower() in self._answers

    def _are_drug_entries(self, line: str, following: str) -> bool:
        if not (DOSE.search(line) and DOSE.search(following[:30])):
            return False
        return not (self._is_prose(line) or "," in line or _ENDS_SENTENCE.search(line))


def _starts_lower(line: str) -> bool:
    return line.lstrip()[0].islower()


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next word would not have fitted on the line, or hardly."""
    needed = len(line) + 1 + len(following.split(None, 1)[0])
    return width >= _MIN_WIDTH and len(line) <= width and needed > 0.9 * width


def _sentence_ends_soon(lines: list[str], first: int) -> bool:
    """Whether the lines from `first` reach a full stop before a new item starts."""
    for line in lines[first : first + _MAX_LOOKAHEAD]:
        if _BULLET.match(line) or _LABEL.match(line):
            return False
        if _ENDS_SENTENCE.search(line):
            return True
    return False


def _lines_with_signs(lines: list[str], adjacent: list[bool]) -> set[int]:
    """The lines of each list that has "+" items. There a dash is a minus sign, not a bullet."""
    signed: set[int] = set()
    run: list[int] = []
    for index, line in enumerate(lines):
        is_item = line.lstrip()[0] in "+-–−"
        if is_item:
            run.append(index)
            signed |= {index} if _TIGHT_SIGNS.match(line) else set()
        if not (is_item and index < len(adjacent) and adjacent[index]):
            # Markdown nests "+" bullets under "-" ones, so the items must be aligned.
            indents = {len(lines[item]) - len(lines[item].lstrip()) for item in run}
            if len(indents) == 1 and any(_PLUS_SIGN.match(lines[item]) for item in run):
                signed.update(run)
            run = []
    return signed


def _marker_of(bullet: re.Match[str] | None) -> tuple[str, int]:
    """The kind of a list marker, and its number if it has one."""
    if bullet is None:
        return "", 0
    if bullet["number"]:
        return "number", int(bullet["number"].strip("#()."))
    return bullet["symbol"] or bullet["tight"] or "letter", 0
