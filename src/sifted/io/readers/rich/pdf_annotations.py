"""What lies over a PDF page: the values of its form, typed remarks, and marks that strike text."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pypdfium2 import raw

from sifted.io.readers.rich.pdf_layout import PlacedWord
from sifted.io.readers.rich.symbols import EMPTY_BOX, TICKED_BOX

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


def overlaid_text(page: Any, form: Any) -> Iterator[PlacedWord]:
    for annotation in _shown(page):
        if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_FREETEXT:
            text = _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        else:
            text = _field_text(form, annotation) if form else ""
        if text:
            yield _placed(text, annotation)


def struck_areas(page: Any) -> Iterator[PlacedWord]:
    for annotation in _shown(page):
        if raw.FPDFAnnot_GetSubtype(annotation) != raw.FPDF_ANNOT_STRIKEOUT:
            continue
        count = raw.FPDFAnnot_CountAttachmentPoints(annotation)
        if not count:
            yield _placed("", annotation)
        for index in range(count):
            quad = raw.FS_QUADPOINTSF()
            raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            yield PlacedWord("", min(xs), min(ys), max(xs), max(ys))


def _shown(page: Any) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if not raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
            yield annotation
        raw.FPDFPage_CloseAnnot(annotation)


def _placed(text: str, annotation: Any) -> PlacedWord:
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    return PlacedWord(text, box.left, box.bottom, box.right, box.top)


def _field_text(form: Any, field: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return TICKED_BOX if raw.FPDFAnnot_IsChecked(form, field) else EMPTY_BOX
    return _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, field))


def _string(read: Any) -> str:
    """PDFium's getters give the size of a string when they are given no buffer."""
    size = read(None, 0)
    value = (raw.FPDF_WCHAR * size)()
    read(value, size)
    return "\n".join(bytes(value).decode("utf-16-le", "replace").strip("\0 ").splitlines())
