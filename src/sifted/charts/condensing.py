"""Write a note without its copied text, so that a chart read in order gives the true state."""

from collections.abc import Callable, Iterator
from itertools import groupby

from sifted.charts.lines import COPIED, Line

UNCHANGED = "[unchanged]"
REST_UNCHANGED = "[the rest is unchanged]"
_MAX_QUOTED_DIFFERENCE = 10  # words. A longer change quotes the whole of what it replaces.
# A rewritten section of prose says that it is, and does not quote this many characters of removals.
_MAX_QUOTED_REMOVALS = 300
_MIN_PROSE_WORDS = 8  # in a sentence, on average
_MAX_MARKER_LENGTH = 12


def condensed(
    text: str, lines: list[Line], kept: set[Line], is_template: Callable[[Line], bool]
) -> str:
    """A note that has nothing to leave out or to mark stays as it is."""
    if not any(x.change == COPIED or x.before or x.removed_after or is_template(x) for x in lines):
        return text
    sections = (list(own) for _, own in groupby(lines, lambda line: line.section))
    return "\n".join(
        piece for section in sections for piece in _section(text, section, kept, is_template)
    )


def kept_lines(lines: list[Line], is_template: Callable[[Line], bool]) -> set[Line]:
    """The lines that say something new, and the context that they need."""
    kept: set[Line] = set()
    for line in lines:
        # Under another drug, or another problem, the same words are another fact.
        has_new_parent = any(
            x.change != COPIED and not (x.before and x.before.has_subject_of(x))
            for x in line.ancestors
        )
        is_news = line.change != COPIED or line.is_repeated or has_new_parent
        if line.body and is_news and not is_template(line):
            kept.update((line, *line.ancestors))
            refers_back = not line.line_words.back_references.isdisjoint(line.words[:1])
            if refers_back and line.index and lines[line.index - 1].section == line.section:
                kept.add(lines[line.index - 1])
    return kept


def _section(
    text: str, lines: list[Line], kept: set[Line], is_template: Callable[[Line], bool]
) -> Iterator[str]:
    removed = [x for line in lines for x in line.removed_after if not is_template(x)]
    left_out = [x for x in lines if x.body and x not in kept and not is_template(x)]
    is_rewritten = not left_out and _is_long_prose(removed)
    is_unchanged = left_out and not removed and kept.isdisjoint(lines)
    pieces: list[str] = []
    previous = None
    for line in lines:
        if line in kept:
            piece = line.text + _change_marker(line)
            is_adjacent = previous and previous.index + 1 == line.index and pieces
            if previous and is_adjacent and "\n" not in text[previous.end : line.start]:
                pieces[-1] += text[previous.end : line.start] + piece
            else:
                pieces.append(_list_marker(text, line) + piece)
            previous = line
        elif line.label:  # a heading, alone or before its text
            pieces.append(_list_marker(text, line) + line.label)
            previous = None
        for gone in () if is_rewritten else line.removed_after:
            if not is_template(gone):
                pieces.append(_removal_marker(gone))
                previous = None
    if is_unchanged:
        yield " ".join([*pieces, UNCHANGED])
        return
    yield from pieces
    if is_rewritten:
        yield f"[removed: the other {len(removed)} sentences of the earlier version]"
    elif left_out:
        yield REST_UNCHANGED


def _is_long_prose(lines: list[Line]) -> bool:
    """Each item that leaves a list is named, however many do."""
    if len(lines) < 2 or lines[0].section.endswith(("medications", "allergies")):
        return False
    is_long = sum(len(line.body) for line in lines) > _MAX_QUOTED_REMOVALS
    return is_long and sum(len(line.words) for line in lines) >= _MIN_PROSE_WORDS * len(lines)


def _change_marker(line: Line) -> str:
    if not (line.before and line.difference):
        return ""
    kind, _, words = line.difference.partition(": ")
    if kind == "context":
        return f" [moved: {words}]"
    if len(words.split()) > _MAX_QUOTED_DIFFERENCE:
        return f" [replaces: {_one_line(line.before.body)}]"
    return f" [changed: {words}]"


def _removal_marker(line: Line) -> str:
    context = f' under "{_one_line(line.parent.body)}"' if line.parent else ""
    return f"[removed{context}: {_one_line(line.body)}]"


def _list_marker(text: str, line: Line) -> str:
    """The indent and bullet before a line, if it has its own."""
    before = text[max(line.start - _MAX_MARKER_LENGTH, 0) : line.start]
    _, line_break, marker = before.rpartition("\n")
    starts_line = line_break or line.start <= _MAX_MARKER_LENGTH
    return marker if starts_line and sum(map(str.isalpha, marker)) <= 1 else ""


def _one_line(text: str) -> str:
    return " ".join(text.split())
