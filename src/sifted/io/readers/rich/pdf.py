"""The text of a PDF document, with the values of its form."""

import math
import re
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import pypdfium2
from pypdfium2 import raw

from sifted.errors import SiftedError, warn
from sifted.io.readers.rich.pdf_flow import flowing_text, page_lines
from sifted.io.readers.rich.pdf_layout import Line, PlacedWord, in_reading_order
from sifted.runtime.limits import MAX_MARKUP_BYTES, MAX_PDF_PAGES, check_markup

_STREAM_START = re.compile(rb"(?<!end)stream\r?\n")
_PACKED_BLOCK_BYTES = 4096
_MAX_PAGES_IN_MESSAGE = 10
# A scanned page often has some real text: a fax header, a disclaimer or a signature stamp.
_MAX_CHARACTERS_ON_SCAN = 800
_MIN_SCAN_SHARE_OF_PAGE = 0.5
_HYPHEN_AT_LINE_END = "\x02"  # as PDFium marks it
_MAX_EXPONENT_HEIGHT = 0.9  # as a share of the height of its base


def extract(data: bytes, name: str, encoding: str | None) -> str:
    _check_streams(data, name)
    pages = []
    scans = []
    with closing(pypdfium2.PdfDocument(data)) as document:
        if len(document) > MAX_PDF_PAGES:
            raise SiftedError(f"{name} has over {MAX_PDF_PAGES:,} pages, the limit. Split it.")
        document.init_forms()
        for index in range(len(document)):
            with closing(document[index]) as page:
                values = _form_values(page, document.formenv) if document.formenv else ()
                lines = in_reading_order(_drawn_lines(page.get_textpage()), values)
                pages.append(page_lines(lines, page.get_height()))
                if _is_scan(page, "".join(line.text for line in pages[-1])):
                    scans.append(str(index + 1))
    text = flowing_text(pages)
    if not text:
        warn(f"{name} has no text. If it is a scan, run OCR on it first.")
    elif scans:
        listed = ", ".join(scans[:_MAX_PAGES_IN_MESSAGE])
        warn(f"{name} has scanned pages or large images ({listed}). To read them, run OCR first.")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _drawn_lines(text_page: Any) -> Iterator[Line]:
    line: Line = []
    is_in_word = False
    for index in range(text_page.count_chars()):
        character = chr(raw.FPDFText_GetUnicode(text_page, index))
        if character.isspace():
            is_in_word = False
            continue
        glyph = PlacedWord(
            character.replace(_HYPHEN_AT_LINE_END, "-"), *text_page.get_charbox(index, True)
        )
        if line and _starts_line(text_page, index, glyph, line[-1]):
            yield line
            line = []
        if line and is_in_word and glyph.left - line[-1].right < glyph.height:
            _extend(line[-1], glyph)
        else:
            line.append(glyph)
        is_in_word = True
    if line:
        yield line


def _starts_line(text_page: Any, index: int, glyph: PlacedWord, before: PlacedWord) -> bool:
    runs_vertically = abs(math.cos(raw.FPDFText_GetCharAngle(text_page, index))) < 0.5
    if runs_vertically:
        return chr(raw.FPDFText_GetUnicode(text_page, index - 1)) == "\n"
    return not glyph.is_level_with(before)


def _extend(word: PlacedWord, glyph: PlacedWord) -> None:
    is_raised = glyph.bottom > word.bottom + word.height / 4
    is_small = glyph.height < _MAX_EXPONENT_HEIGHT * word.height
    if is_raised and is_small and "^" not in word.text and glyph.text in "0123456789-":
        word.text += "^"  # or 10 to the power of 9 would be 109, and a footnote part of its word
    word.text += glyph.text
    word.right = max(word.right, glyph.right)


def _form_values(page: Any, form: Any) -> Iterator[PlacedWord]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        field = raw.FPDFPage_GetAnnot(page, index)
        box = raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(field, box)
        text = _field_text(form, field)
        raw.FPDFPage_CloseAnnot(field)
        if text:
            yield PlacedWord(text, box.left, box.bottom, box.right, box.top)


def _field_text(form: Any, field: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "[x]" if raw.FPDFAnnot_IsChecked(form, field) else "[ ]"
    size = raw.FPDFAnnot_GetFormFieldValue(form, field, None, 0)
    value = (raw.FPDF_WCHAR * size)()
    raw.FPDFAnnot_GetFormFieldValue(form, field, value, size)
    return "\n".join(bytes(value).decode("utf-16-le", "replace").strip("\0 ").splitlines())


def _is_scan(page: Any, text: str) -> bool:
    if len(text) > _MAX_CHARACTERS_ON_SCAN:
        return False
    min_area = _MIN_SCAN_SHARE_OF_PAGE * page.get_width() * page.get_height() if text else 0
    bounds = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    return any((right - left) * (top - bottom) >= min_area for left, bottom, right, top in bounds)


def _check_streams(data: bytes, name: str) -> None:
    """Refuse a stream that inflates beyond the limit, as PDFium would hold all of it."""
    for match in _STREAM_START.finditer(data):
        if b"/Image" in data[max(match.start() - 500, 0) : match.start()].rpartition(b" obj")[2]:
            continue  # images are never inflated
        inflater = zlib.decompressobj()
        size = 0
        position = match.end()
        with suppress(zlib.error):
            while position < len(data) and not inflater.eof and size <= MAX_MARKUP_BYTES:
                size += len(inflater.decompress(data[position : position + _PACKED_BLOCK_BYTES]))
                position += _PACKED_BLOCK_BYTES
        check_markup(size, name)
