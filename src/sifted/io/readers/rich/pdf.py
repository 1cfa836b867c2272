"""The text of a PDF document, with the values of its form."""

import re
import zlib
from contextlib import closing, suppress
from typing import Any

import pypdfium2
from pypdfium2 import raw

from sifted.errors import SiftedError, warn
from sifted.io.readers.rich.checklists import BLANKS, TICKS
from sifted.io.readers.rich.pdf_annotations import overlaid_text, struck_areas
from sifted.io.readers.rich.pdf_checklists import with_answers
from sifted.io.readers.rich.pdf_drawings import Drawings
from sifted.io.readers.rich.pdf_flow import flowing_text, page_lines
from sifted.io.readers.rich.pdf_glyphs import drawn_lines
from sifted.io.readers.rich.pdf_layout import Line, in_reading_order
from sifted.runtime.limits import MAX_MARKUP_BYTES, MAX_PDF_PAGES, check_markup

_STREAM_START = re.compile(rb"(?<!end)stream\r?\n")
_PACKED_BLOCK_BYTES = 4096
_MAX_PAGES_IN_MESSAGE = 10
# A scanned page often has some real text: a fax header, a disclaimer or a signature stamp.
_MAX_CHARACTERS_ON_SCAN = 800
_MIN_SCAN_SHARE_OF_PAGE = 0.5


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
                lines = _lines(page, document.formenv)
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


def _lines(page: Any, form: Any) -> list[Line]:
    _drop_invisible_text(page)
    drawings = Drawings(page)
    drawn = list(drawn_lines(page.get_textpage(), drawings, list(struck_areas(page))))
    values = list(overlaid_text(page, form))
    boxes = [box for box in drawings.check_boxes(drawn) if not any(map(box.overlaps, values))]
    # Boxes that are drawn apart from their labels join them as the values of a form do.
    boxes += [word for line in drawn if _is_only_marks(line) for word in line]
    labels = [line for line in drawn if not _is_only_marks(line)]
    return with_answers(in_reading_order(labels, [*values, *boxes]))


def _is_only_marks(line: Line) -> bool:
    return all(word.text.lower() in TICKS | BLANKS for word in line)


def _drop_invisible_text(page: Any) -> None:
    """Over a scan, or as a page's only text, it is the result of OCR and is kept."""
    objects = list(page.get_objects([raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_IMAGE]))
    mode = raw.FPDFTextObj_GetTextRenderMode
    invisible = [x for x in objects if mode(x) == raw.FPDF_TEXTRENDERMODE_INVISIBLE]
    if len(invisible) < len(objects) and all(x.type == raw.FPDF_PAGEOBJ_TEXT for x in objects):
        for text in invisible:
            raw.FPDFPageObj_SetIsActive(text, False)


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
