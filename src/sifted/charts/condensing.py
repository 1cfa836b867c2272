"""Write a note without its copied text, so that a chart read in order gives the true state."""

from collections.abc import Callable, Iterator
from itertools import groupby

from sifted.charts.lines import COPIED, Line

_MAX_QUOTED_DIFFERENCE = 10  # words. A longer change quotes the whole of what it replaces.
_MAX_MARKER_LENGTH = 12


def condensed(
    text: str, lines: list[Line], kept: set[Line], is_template: Callable[[Line], bool]
) -> str:
    """It is never longer than the text. A section that would not be shorter stays whole."""
    if not any(x.change == COPIED or x.removed_after or is_template(x) for x in lines):
        return text
    sections = [list(own) for _, own in groupby(lines, lambda line: line.section)]
    marked = ["\n".join(_section(text, own, kept, is_template)) for own in sections]
    parts = [
        min(_whole(text, own), short, key=len) if not any(map(is_template, own)) else short
        for own, short in zip(sections, marked, strict=True)
    ]
    # A whole section shows what it has lost only to one who compares, so say it if there is room.
    room = len(text) - len("\n".join(parts))
    for index, own in enumerate(sections):
        if parts[index] != marked[index] and any(line.removed_after for line in own):
            markers = "".join(f"\n{x}" for x in _removal_markers(own, is_template))
            named = min(parts[index] + markers, marked[index], key=len)
            if len(named) - len(parts[index]) <= room:
                room -= len(named) - len(parts[index])
                parts[index] = named
    return "\n".join(filter(None, parts)) if room >= 0 else text


def _whole(text: str, lines: list[Line]) -> str:
    return _list_marker(text, lines[0]) + text[lines[0].start : lines[-1].end]


def _removal_markers(lines: list[Line], is_template: Callable[[Line], bool]) -> list[str]:
    return [_removal_marker(x) for line in lines for x in line.removed_after if not is_template(x)]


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
            refers_back = not line.line_words.back_references.isdisjoint(line.own.words[:1])
            if refers_back and line.index and lines[line.index - 1].section == line.section:
                kept.add(lines[line.index - 1])
    return kept


def _section(
    text: str, lines: list[Line], kept: set[Line], is_template: Callable[[Line], bool]
) -> Iterator[str]:
    removed = [x for line in lines for x in line.removed_after if not is_template(x)]
    left_out = [x for x in lines if x.body and x not in kept and not is_template(x)]
    notes_back = max((line.notes_back for line in left_out), default=0)
    source = f" from {notes_back} notes earlier" if notes_back else ""
    is_unchanged = left_out and not removed and kept.isdisjoint(lines)
    pieces: list[str] = []
    previous = None
    for line in lines:
        if line in kept:
            piece = line.text + (_change_marker(line) if left_out else "")
            is_adjacent = previous and previous.index + 1 == line.index and pieces
            if previous and is_adjacent and "\n" not in text[previous.end : line.start]:
                pieces[-1] += text[previous.end : line.start] + piece
            else:
                pieces.append(_list_marker(text, line) + piece)
            previous = line
        elif line.label:  # a heading, alone or before its text
            pieces.append(_list_marker(text, line) + line.label)
            previous = None
        for gone in line.removed_after:
            if not is_template(gone):
                pieces.append(_removal_marker(gone))
                previous = None
    if is_unchanged:
        yield " ".join([*pieces, f"[unchanged{source}]"])
        return
    yield from pieces
    if left_out:
        yield f"[the rest is unchanged{source}]"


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
