"""Parse HTML into a tree, and write into it what a browser draws without text of its own."""

import html
import re
from xml.etree.ElementTree import Element, TreeBuilder

from lxml import etree

from sifted.io.readers.rich.formatting import EQUATION_PARTS
from sifted.io.readers.rich.symbols import EMPTY_BOX, TICKED_BOX

_XHTML = re.compile(r"<\?xml\s|xmlns=.http://www.w3.org/1999/xhtml")
_STYLE_OR_CDATA = re.compile(
    r"(<style\b.*?(?:</style|\Z))|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL | re.IGNORECASE
)
_CDATA_MARK = re.compile(r"<!\[CDATA\[|\]\]>")
_SELF_CLOSED_STRIKE = re.compile(r"<(s|strike|del)\s*/>", re.IGNORECASE)
_CLOSING_BREAK = re.compile(r"</br\s*>", re.IGNORECASE)
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_UNSHOWN_INPUTS = {"hidden", "password", "button", "submit", "reset", "image", "file"}
_MATHML_PARTS = {"mfrac": ("num", "den"), "msup": ("", "sup"), "msub": ("", "sub")}
_MAX_REPEATED_CELLS = 8  # in one row
_MAX_LABEL_CHARACTERS = 100


def parsed(markup: str, *, is_xhtml: bool = False) -> Element:
    if not (is_xhtml or _XHTML.search(markup, 0, 2000)):
        markup = _SELF_CLOSED_STRIKE.sub(r"<\1>", markup)  # a browser ignores the slash
    markup = _CLOSING_BREAK.sub("<br>", markup)  # as a browser reads it
    if "<![CDATA[" in markup:
        markup = _STYLE_OR_CDATA.sub(_without_cdata, markup)
    builder = _Builder()
    parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True)
    parser.feed(_PAGE_END.sub("", markup).encode(errors="replace") or b" ")
    root: Element = parser.close()
    for error in parser.error_log.filter_from_fatals():
        raise ValueError(error.message)
    for element in root.iter():
        _fill_in(element)
    return root


class _Builder:
    """lxml's own trees are limited in depth, and refuse names such as Word's `o:p`."""

    def __init__(self) -> None:
        self._tree = TreeBuilder()
        self._tree.start("document", {})
        self.end, self.data = self._tree.end, self._tree.data

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._tree.start(tag, dict(attributes))

    def close(self) -> Element:
        self._tree.end("document")
        return self._tree.close()


def _without_cdata(match: re.Match[str]) -> str:
    return _CDATA_MARK.sub("", match[1]) if match[1] else html.escape(match[2])


def _fill_in(element: Element) -> None:
    if element.tag == "input":
        element.text = _input_text(element)
    elif element.tag == "select":
        _keep_choices(element)
    elif element.tag in _MATHML_PARTS:
        for child, part in zip(element, _MATHML_PARTS[element.tag], strict=False):
            opening, closing = EQUATION_PARTS.get(part, ("", ""))
            child.text, child.tail = opening + (child.text or "").strip(), closing


def _input_text(element: Element) -> str:
    kind = element.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return TICKED_BOX if "checked" in element.attrib else EMPTY_BOX
    return "" if kind in _UNSHOWN_INPUTS else element.get("value", "")


def _keep_choices(select: Element) -> None:
    options = list(select.iter("option"))
    chosen = [option for option in options if "selected" in option.attrib]
    if "multiple" not in select.attrib and select.get("size", "1") in ("0", "1"):
        chosen = chosen[-1:] or [x for x in options if "disabled" not in x.attrib][:1]
    select.text, select[:] = None, chosen


def repeat_spanning_cells(root: Element) -> None:
    """Put a label that spans rows, such as "Denies", into each of them."""
    for body in [x for x in root.iter() if x.tag in ("table", "thead", "tbody", "tfoot")]:
        spanning: list[tuple[int, int, Element]] = []  # first column, rows left, cell
        for row in body.iterfind("tr"):
            cells, spanning = _with_spanning(list(row), spanning)
            row[:] = cells


def _with_spanning(
    own: list[Element], above: list[tuple[int, int, Element]]
) -> tuple[list[Element], list[tuple[int, int, Element]]]:
    cells: list[Element] = []
    spanning: list[tuple[int, int, Element]] = []
    column = 0
    own.reverse()
    while own or above:
        if above and (above[0][0] <= column or not own):
            _, rows, cell = above.pop(0)
            label = cell
        else:
            cell = own.pop()
            rows = integer(cell, "rowspan", 1)
            label = cell if rows > 1 and _is_label(cell) else Element("td")
        if rows > 1 and len(spanning) < _MAX_REPEATED_CELLS:
            spanning.append((column, rows - 1, label))
        cells.append(cell)
        column += integer(cell, "colspan", 1)
    return cells, spanning


def _is_label(cell: Element) -> bool:
    size = 0
    for element in cell.iter():
        size += 1 + len((element.text or "").strip()) + len((element.tail or "").strip())
        if size > _MAX_LABEL_CHARACTERS or element.tag == "table":
            return False
    return True


def integer(element: Element, attribute: str, default: int) -> int:
    try:
        return int(element.get(attribute, ""))
    except ValueError:
        return default
