"""What a PDF page draws that changes its text: lines through words, and check boxes."""

from collections.abc import Iterator
from ctypes import c_float, c_int, c_uint
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from pypdfium2 import raw

from sifted.io.readers.rich.checklists import TICKS
from sifted.io.readers.rich.pdf_layout import Line, PlacedWord
from sifted.io.readers.rich.symbols import EMPTY_BOX, TICKED_BOX

# Lengths are in points.
_MAX_LINE_WIDTH = 3.0
_MIN_BOX_SIDE, _MAX_BOX_SIDE = 6.0, 20.0
_MIN_BOX_SHARE = 0.45  # of the height of its text; a smaller ring is a bullet
_MAX_SHAPES = 2000  # more are a chart or a tracing
# Where a line strikes a glyph, as shares of the glyph's height. An underline is lower.
_STRIKE_BAND = (0.33, 0.66)
_LIGHT = 200  # of 255


class _Shape(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float
    has_diagonal: bool
    is_dark: bool
    is_solid: bool

    @property
    def side(self) -> float:
        return max(self.right - self.left, self.top - self.bottom)

    def holds(self, other: "_Shape | PlacedWord") -> bool:
        x, y = (other.left + other.right) / 2, (other.bottom + other.top) / 2
        return self.left < x < self.right and self.bottom < y < self.top


class Drawings:
    def __init__(self, page: Any) -> None:
        rules = []
        self._shapes: list[_Shape] = []
        for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
            left, bottom, right, top = _bounds(path)
            width, height = right - left, top - bottom
            if height <= _MAX_LINE_WIDTH and width > height and any(_inks(path)):
                rules.append((left, right, (bottom + top) / 2))
            elif min(width, height) > 2 and max(width, height) <= _MAX_BOX_SIDE:
                is_stroked, is_filled = _inks(path)
                kinds = (_has_diagonal(path), is_stroked or is_filled, is_filled)
                self._shapes.append(_Shape(left, bottom, right, top, *kinds))
        self._rules = np.array(rules).reshape(-1, 3)

    def strike_lines(self, line: Line) -> list[tuple[float, float]]:
        """Where each rule that strikes part of this line of glyphs starts and ends."""
        heights = self._rules[:, 2]
        level = self._rules[(line[0].bottom < heights) & (heights < line[0].top)]
        return [(start, end) for start, end, y in level.tolist() if _strikes(line, start, end, y)]

    def check_boxes(self, lines: list[Line]) -> Iterator[PlacedWord]:
        """Each box that is level with text. A tick that is typed into it is taken from its line."""
        shapes = self._shapes if len(self._shapes) <= _MAX_SHAPES else []
        boxes: list[_Shape] = []
        for shape in sorted(shapes, key=lambda x: -x.side):
            if _is_square(shape) and not any(box.holds(shape) for box in boxes):
                boxes.append(shape)
        for box in boxes:
            word = PlacedWord(EMPTY_BOX, *box[:4])
            level = [line for line in lines if line and line[0].is_level_with(word)]
            typed = [(line, x) for line in level for x in line if box.holds(x)]
            inner = [x for x in shapes if box.holds(x) and _is_tick(x, box)]
            is_solid = any(x.is_solid and box.holds(x) for x in shapes if x.side > 0.8 * box.side)
            is_beside_text = any(box.side > _MIN_BOX_SHARE * line[0].height for line in level)
            if not is_beside_text or any(x.text.lower() not in TICKS for _, x in typed):
                continue
            for line, tick in typed:
                line.remove(tick)
            if inner or typed:
                word.text = TICKED_BOX
            if inner or typed or not is_solid:  # a solid square is a bullet or a legend
                yield word


def _strikes(line: Line, start: float, end: float, y: float) -> bool:
    """A rule that runs well past the text is a border, a blank, or the line behind a heading."""
    glyphs = [x for x in line if start <= (x.left + x.right) / 2 <= end]
    if not glyphs:
        return False
    tallest = max(glyphs, key=lambda glyph: glyph.height)
    low, high = (tallest.bottom + share * tallest.height for share in _STRIKE_BAND)
    return low < y < high and max(glyphs[0].left - start, end - glyphs[-1].right) < tallest.height


def _is_square(shape: _Shape) -> bool:
    shorter = min(shape.right - shape.left, shape.top - shape.bottom)
    is_outline = shape.is_dark and not shape.has_diagonal
    return is_outline and shorter >= max(_MIN_BOX_SIDE, 0.85 * shape.side)


def _is_tick(shape: _Shape, box: _Shape) -> bool:
    return shape.has_diagonal or shape.side < 0.7 * box.side


def _bounds(path: Any) -> tuple[float, float, float, float]:
    bounds: tuple[float, float, float, float] = path.get_bounds()
    while path := path.container:  # a form XObject has coordinates of its own
        bounds = path.get_matrix().on_rect(*bounds)
    return bounds


def _inks(path: Any) -> tuple[bool, bool]:
    """Whether the path is stroked, and whether it is filled, in a colour that shows on white."""
    fill_mode, is_stroked = c_int(), c_int()
    raw.FPDFPath_GetDrawMode(path, fill_mode, is_stroked)
    return (
        bool(is_stroked) and _is_dark(raw.FPDFPageObj_GetStrokeColor, path),
        bool(fill_mode) and _is_dark(raw.FPDFPageObj_GetFillColor, path),
    )


def _is_dark(get_colour: Any, path: Any) -> bool:
    red, green, blue, alpha = (c_uint() for _ in range(4))
    get_colour(path, red, green, blue, alpha)
    return alpha.value > 0 and min(red.value, green.value, blue.value) < _LIGHT


def _has_diagonal(path: Any) -> bool:
    """A tick or a cross has a slanting straight line, which a square or a circle lacks."""
    points = []
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment, x, y = raw.FPDFPath_GetPathSegment(path, index), c_float(), c_float()
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        points.append((x.value, y.value, raw.FPDFPathSegment_GetType(segment)))
    steps = (
        (abs(x - x0), abs(y - y0))
        for (x0, y0, _), (x, y, kind) in pairwise(points)
        if kind == raw.FPDF_SEGMENT_LINETO
    )
    return any(min(step) > max(step) / 4 for step in steps)
