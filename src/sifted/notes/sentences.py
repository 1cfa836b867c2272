"""Splits a document into sentences, by rules made for notes: lists, headings and wrapped lines."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from sifted.notes.lexicon import Lexicon


def _any_of(name: str, case: Callable[[str], str] = str) -> str:
    return "|".join(re.escape(case(word)) for word in Lexicon().words(name))


_LEADING = re.compile(_any_of("leading_abbreviations"), re.IGNORECASE)
_SHORTENED = re.compile(
    r"[a-z]{1,3}|(?:[a-z]{1,2}\.)+[a-z]|" + _any_of("abbreviations"), re.IGNORECASE
)
_INITIALS = re.compile(r"(?:[A-Z]\.)*[A-Z]|" + _any_of("name_abbreviations", str.title))
_LETTERED = re.compile(f"(?i:{_any_of('lettered')}) [A-Z]$")
_OPENER = re.compile(rf"(?:{_any_of('sentence_starters', str.title)})\b(?!\.)")
_END = re.compile(r"(?<![.!?])[.!?]++[\"')\]”’]*+(?=\s)|[。！？]++[”」）]*+")
_NEXT = re.compile(r"\s*+[\"'(\[“‘]*+(\S{0,20})")
_LINE = re.compile(r"[^\r\n\f\u2028\u2029]+")
_BULLET = re.compile(r"\s*+(?:[-*•·‣–]|#{1,6}|\(?(?:\d{1,2}|[a-z])\)|#?\d{1,2}\.|[a-h]\.)\s++")
_LABEL = re.compile(r"\s*+[A-Z][\w/&'-]*+(?: [\w/&'-]++){0,4}:(?:\s|$)")
_UNFINISHED = re.compile(
    rf"(?:,|\b(?:{_any_of('unfinished')}|(?:{_any_of('titles', str.title)})\.))$"
)
_NARROWEST, _WIDEST = 20, 132  # of text that was wrapped to fit a page


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without its list marker or the space around it."""
    spans = []
    for start, end in _passages(text):
        for stop in [*_sentence_ends(text, start, end), end]:
            piece = text[start:stop]
            if any(map(str.isalnum, piece)):
                spans.append((stop - len(piece.lstrip()), start + len(piece.rstrip())))
            start = stop
    return spans


def sentence_id(document: object, number: int) -> str:
    return f"{document}#{number}"


def _passages(text: str) -> Iterator[tuple[int, int]]:
    """Runs of lines that belong together."""
    lines = [line for line in _LINE.finditer(text) if not line[0].isspace()]
    width, cased = _wrap_width([line[0].rstrip() for line in lines]), not text.islower()
    start = None
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if start is None:
            bullet = _BULLET.match(line[0])
            start = line.start() + (bullet.end() if bullet else 0)
        adjacent = following and text[line.end() : following.start()] in ("\n", "\r\n", "\r")
        if not (following and adjacent and _goes_on(line[0].rstrip(), following[0], width, cased)):
            yield start, line.end()
            start = None


def _wrap_width(lines: list[str]) -> int:
    """The width that the text was wrapped to, or 0. Some line is always the longest, so that takes
    a full line that stops within a sentence."""
    width = max((len(line) for line in lines if len(line) <= _WIDEST), default=0)
    for line, following in pairwise(lines):
        goes_on = following.lstrip()[0].islower() or (line.isupper() and following.isupper())
        within = goes_on or (len(line) > 50 and bool(re.search(r"[a-z]\.(?: |$)", following)))
        if within and line[-1] not in ".!?:" and _is_full(line, following, width):
            return width
    return 0


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next word would not have fitted, or hardly."""
    needed = len(line) + 1 + len(following.split(None, 1)[0])
    return width >= _NARROWEST and len(line) <= width and needed > 0.9 * width


def _goes_on(line: str, following: str, width: int, cased: bool) -> bool:
    """Whether the break between two lines is only a wrap."""
    words, full = following.split(), _is_full(line, following, width)
    unfinished = bool(_UNFINISHED.search(line[-8:]))
    if _BULLET.match(following):  # unless it is the last word of a sentence: "... a score of / 7."
        return unfinished and full and words[0][0].isdigit() and not line.endswith(",")
    if line.endswith(":") or line.lstrip().startswith("#") or not any(map(str.isalnum, following)):
        return False
    if unfinished:
        return True
    if _LABEL.match(following) or (following.isupper() and not line.isupper() and len(words) < 6):
        return False
    if line.isupper() and not full:
        return False
    return full or (words[0][0].islower() and line[-1] not in ".!?" and cased)


def _sentence_ends(text: str, start: int, end: int) -> Iterator[int]:
    for mark in _END.finditer(text, start, end):
        before = text[max(start, mark.start() - 20) : mark.start()]
        word = re.split(r"[\s(\[/\"-]", before)[-1]
        following = _NEXT.match(text, mark.end(), end)
        if _LETTERED.search(before):
            word = ""  # a name such as "vitamin D" is no initial
        if _ends_sentence(word, mark[0], following[1] if following else ""):
            yield mark.end()


def _ends_sentence(word: str, mark: str, following: str) -> bool:
    if mark[0] in "。！？":
        return True
    if mark[0] != "." or mark[1:]:  # `"Why?" he asked`, or an ellipsis
        return not following[:1].islower() or mark in ("!", "?")
    if _LEADING.fullmatch(word) and not (word.isupper() and _OPENER.match(following)):
        return False
    if _INITIALS.fullmatch(word):
        return bool(_OPENER.match(following))
    if _SHORTENED.fullmatch(word):
        dosing = "." in word and following.isupper() and len(following) > 1  # "p.o. BID"
        code = word.lower() == "no" and any(map(str.isdigit, following))
        return following[:1].isupper() and not (dosing or code)
    return True
