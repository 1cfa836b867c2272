"""Put a PDF page's words in reading order.

Word processors draw text in reading order, which keeps columns and wrapped cells together. Forms
and report generators may draw all labels first and then all values, so those rejoin their rows.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import TypeAlias

_ANSWER = re.compile(
    r"yes|no|y|n|none|nil|never|denie[sd]|neg(ative)?|pos(itive)?|absent|present|former|resolved"
    r"|[-+](ve)?",
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"\d+[.)]")
_MIN_CELL_GAP = 1.0  # times the height of the text


@dataclass
class PlacedWord:
    text: str
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def is_level_with(self, other: "PlacedWord") -> bool:
        overlap = min(self.top, other.top) - max(self.bottom, other.bottom)
        return 2 * overlap >= min(self.height, other.height)

    def overlaps(self, other: "PlacedWord") -> bool:
        return self.is_level_with(other) and self.left < other.right and other.left < self.right


Line: TypeAlias = list[PlacedWord]


def in_reading_order(drawn_lines: Iterable[Line], form_values: Iterable[PlacedWord]) -> list[Line]:
    lines: list[Line] = []
    for run in _downward_runs(drawn_lines):
        rows = [_row_at_left(lines, line) for line in run]
        if all(row and _is_value(line, row) for line, row in zip(run, rows, strict=True)):
            for line, row in zip(run, rows, strict=True):
                _insert(row, line)
        else:
            lines += run
    for value in form_values:
        level = [line for line in lines if line[0].is_level_with(value)]
        if level:
            _insert(min(level, key=lambda line: _distance(line, value)), [value])
        else:
            above = (i for i, line in enumerate(lines, 1) if line[0].top > value.top)
            lines.insert(max(above, default=0), [value])
    return lines


def _downward_runs(lines: Iterable[Line]) -> list[list[Line]]:
    """Split the lines wherever the drawing goes back up the page."""
    runs: list[list[Line]] = []
    for line in lines:
        if not runs or line[0].bottom > runs[-1][-1][0].top - line[0].height / 2:
            runs.append([])
        runs[-1].append(line)
    return runs


def _row_at_left(lines: list[Line], line: Line) -> Line:
    """The nearest line that is level with this one and starts at its left, or an empty one."""
    rows = (x for x in lines if x[0].is_level_with(line[0]) and x[0].right <= line[0].left)
    return max(rows, key=lambda row: row[0].left, default=[])


def _is_value(line: Line, row: Line) -> bool:
    """Whether a line belongs to the row at its left, and is not the text of another column."""
    if line[-1].text.endswith(":"):
        return False
    label = [word for word in row if word.right <= line[0].left][-1]
    if _LIST_NUMBER.fullmatch(line[0].text) and len(line) > 1:
        return False
    is_answer = len(line) == 1 and bool(_ANSWER.fullmatch(line[0].text))
    return is_answer or line[0].text[0] in "0123456789<>" or label.text.endswith((":", "?"))


def _insert(row: Line, words: Line) -> None:
    row += words
    row.sort(key=attrgetter("left"))


def _distance(line: Line, word: PlacedWord) -> float:
    return max(line[0].left - word.right, word.left - line[-1].right, 0)


def line_text(line: Line) -> str:
    parts = [line[0].text]
    for before, word in pairwise(line):
        starts_cell = word.left - before.right > _MIN_CELL_GAP * max(word.height, before.height)
        is_marked = before.text.endswith(":") or not any(map(str.isalnum, before.text))
        parts += ["\t" if starts_cell and not is_marked else " ", word.text]
    return "".join(parts)
