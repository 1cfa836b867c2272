"""Join the glyphs of a PDF page into words and lines, in the order in which they are drawn."""

import math
from collections.abc import Iterator
from ctypes import create_string_buffer
from dataclasses import dataclass
from typing import Any

from pypdfium2 import raw

from sifted.io.readers.rich.formatting import SUBSCRIPT, SUPERSCRIPT, plain_text
from sifted.io.readers.rich.pdf_drawings import Drawings
from sifted.io.readers.rich.pdf_layout import Line, PlacedWord
from sifted.io.readers.rich.symbols import PRIVATE_USE, in_font, symbol_font

_HYPHEN_AT_LINE_END = "\x02"  # as PDFium marks it
_MAX_SCRIPT_HEIGHT = 0.9  # as a share of the height of its base
_MAX_LETTER_GAP = 0.1  # as a share of the height of a glyph
_FONT_NAME_BYTES = 128


@dataclass
class _Glyph(PlacedWord):
    starts_word: bool


def drawn_lines(text_page: Any, drawings: Drawings, struck: list[PlacedWord]) -> Iterator[Line]:
    for glyphs in _glyph_lines(text_page):
        spans = drawings.strike_lines(list(glyphs))
        spans += [(area.left, area.right) for area in struck if _is_over(area, glyphs[0])]
        if words := _words(glyphs, spans):
            yield words


def _is_over(area: PlacedWord, glyph: PlacedWord) -> bool:
    return area.bottom < (glyph.bottom + glyph.top) / 2 < area.top


def _glyph_lines(text_page: Any) -> Iterator[list[_Glyph]]:
    line: list[_Glyph] = []
    base: _Glyph | None = None  # the first glyph of the last word
    starts_word = follows_line_end = True
    font = create_string_buffer(_FONT_NAME_BYTES)
    for index in range(text_page.count_chars()):
        character = chr(raw.FPDFText_GetUnicode(text_page, index))
        if character.isspace():
            # PDFium adds a line end of its own after a superscript.
            starts_word |= character not in "\r\n"
            follows_line_end = True
            continue
        raw.FPDFText_GetFontInfo(text_page, index, font, _FONT_NAME_BYTES, None)
        text = _shown(character, font.value.decode("latin-1"))
        left, bottom, right, top = text_page.get_charbox(index, True)
        if follows_line_end and line:
            starts_word |= abs(left - line[-1].right) > _MAX_LETTER_GAP * (top - bottom)
        glyph = _Glyph(text, left, bottom, right, top, starts_word)
        if base and _starts_line(text_page, index, glyph, base):
            yield line
            line = []
        base = glyph if starts_word or not line else base
        line.append(glyph)
        starts_word = follows_line_end = False
    if line:
        yield line


def _shown(character: str, font: str) -> str:
    """Where a PDF does not say what a symbol means, PDFium gives its code in the font."""
    if character == _HYPHEN_AT_LINE_END:
        return "-"
    is_decoded = symbol_font(font) == "symbol" and character in "×÷°±¬®©"
    if is_decoded or 0xFF < ord(character) < PRIVATE_USE:
        return "☐" if character in "❏❐❑❒" else character
    return in_font(character, font)


def _starts_line(text_page: Any, index: int, glyph: PlacedWord, before: PlacedWord) -> bool:
    runs_vertically = abs(math.cos(raw.FPDFText_GetCharAngle(text_page, index))) < 0.5
    if runs_vertically:
        return chr(raw.FPDFText_GetUnicode(text_page, index - 1)) == "\n"
    return not glyph.is_level_with(before)


def _words(glyphs: list[_Glyph], struck_spans: list[tuple[float, float]]) -> Line:
    words: Line = []
    is_parted = True
    for glyph in glyphs:
        is_parted |= glyph.starts_word
        middle = (glyph.left + glyph.right) / 2
        if any(start <= middle <= end for start, end in struck_spans):
            if words and glyph.left - words[-1].right < glyph.height:
                words[-1].right = glyph.right  # or its place would be a gap between cells
            continue
        if not is_parted and glyph.left - words[-1].right < glyph.height:
            _extend(words[-1], glyph)
        else:
            words.append(PlacedWord(glyph.text, glyph.left, glyph.bottom, glyph.right, glyph.top))
        is_parted = False
    for word in words:
        word.text = plain_text(word.text) or word.text
    return words


def _extend(word: PlacedWord, glyph: PlacedWord) -> None:
    text = glyph.text
    if glyph.height < _MAX_SCRIPT_HEIGHT * word.height:
        if glyph.bottom > word.bottom + word.height / 4:
            text = text.join(SUPERSCRIPT)
        elif glyph.bottom < word.bottom:
            text = text.join(SUBSCRIPT)
    word.text += text
    word.right = max(word.right, glyph.right)
