"""The text of an HTML page, in the lines that a browser shows."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from xml.etree.ElementTree import Element

import webencodings

from sifted.io.files.decoding import decode
from sifted.io.readers.rich.css import Properties, cascade
from sifted.io.readers.rich.formatting import WITHDRAWN, plain_text
from sifted.io.readers.rich.html_style import Style, is_displayed, separator
from sifted.io.readers.rich.html_tree import integer, parsed, repeat_spanning_cells
from sifted.runtime.limits import check_markup

_DECLARED_ENCODING = re.compile(
    rb"<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*[\"']?([\w:.-]+)", re.IGNORECASE
)
_HEAD_BYTES = 8192
_MAX_LIST_DEPTH = 10
_SPACES = re.compile(r"[ \t\r\n\f]+")
_SEPARATORS = ["", " ", "\t", "\n"]  # where two meet, the later one stands


def extract(data: bytes, name: str, encoding: str | None) -> str:
    check_markup(len(data), name)
    markup = decode(data, name, encoding or _declared_encoding(data))
    return html_text(markup, is_xhtml=name.lower().removesuffix(".gz").endswith(".xhtml"))


def _declared_encoding(data: bytes) -> str | None:
    """A page that was converted to UTF-8 often keeps its old declaration, so UTF-8 comes first."""
    declared = _DECLARED_ENCODING.search(data, 0, _HEAD_BYTES)
    encoding = declared and webencodings.lookup(declared[1].decode())
    if not encoding or encoding.name.startswith("utf"):
        return None
    with suppress(UnicodeDecodeError):
        if not data.decode().isascii():
            return "utf-8"
    return str(encoding.codec_info.name)


def html_text(markup: str, *, preformatted: bool = False, is_xhtml: bool = False) -> str:
    """With `preformatted`, all spaces are kept, and so are empty paragraphs."""
    root = parsed(markup, is_xhtml=is_xhtml)
    writer = _TextWriter(cascade(root), preformatted)
    repeat_spanning_cells(root)
    # A stack in place of recursion, as pages with unclosed tags nest thousands deep.
    walks = [writer.walk(root, Style(keeps_spaces=preformatted))]
    while walks:
        child = next(walks[-1], None)
        if child is None:
            walks.pop()
        else:
            walks.append(writer.walk(*child))
    return plain_text("".join(writer.parts))


class _TextWriter:
    """A separator waits for more text, so that none is doubled."""

    def __init__(self, css: dict[Element, Properties], preformatted: bool) -> None:
        self.parts: list[str] = []
        self._css = css
        self._keeps_empty_paragraphs = preformatted
        self._item_numbers: list[Iterator[int] | None] = []  # for each open list
        self._separator = self._last_closed = ""
        self._is_start_of_item = False  # of a cell or a list item, where a block starts no line
        self._is_first_cell = True
        self._lines_in_cell = 0

    def walk(self, element: Element, parent: Style) -> Iterator[tuple[Element, Style]]:
        """Write an element, and yield each child at the point where it is to be written."""
        css = self._css.get(element, {})
        if not is_displayed(element, css):
            return
        style = parent.of_child(element, css)
        around = separator(element, css, parent)
        self._start(element, around)
        parts_before = len(self.parts)
        self._write_text(css.get("::before", "") + (element.text or ""), style)
        for child in element:
            yield child, style
            self._write_text(child.tail or "", style)
        self._write_text(css.get("::after", ""), style)
        self._end(element.tag, around, is_empty=len(self.parts) == parts_before)

    def _start(self, element: Element, around: str) -> None:
        tag = element.tag
        if tag == "dd" and self._last_closed == "dt":  # a term and its value, as in a table
            self._separator = "\t"
        elif tag in ("tr", "li"):
            self._separate("\n")
        elif not self._is_start_of_item:
            self._separate(around)
        if tag == "br" and not self._is_start_of_item:
            self._write_line_break()
        elif tag == "tr":
            self._is_first_cell = True
        elif tag in ("td", "th"):
            self._start_cell()
        elif tag in ("ul", "ol"):
            self._item_numbers.append(_item_numbers(element))
        elif tag == "li":
            self._start_item(element)

    def _end(self, tag: str, around: str, *, is_empty: bool) -> None:
        self._last_closed = tag
        if tag in ("ul", "ol"):
            self._item_numbers.pop()
        if tag in ("tr", "li"):
            if tag == "li" and self._is_start_of_item:
                self._write(WITHDRAWN)  # an item with nothing to show
            self._is_start_of_item = False
        if not self._is_start_of_item:
            if tag == "p" and is_empty and self._keeps_empty_paragraphs:
                self._write_line_break()
            self._separate(around)

    def _write_text(self, text: str, style: Style) -> None:
        if not text:
            return
        text = text if style.keeps_spaces else _SPACES.sub(" ", text)
        words = text if style.keeps_spaces else text.strip(" ")
        if words != text and text.startswith(" "):
            self._separate(" ")
        if words:
            self._write(style.shown(words))
            self._is_start_of_item = False
        if words != text and text.endswith(" "):
            self._separate(" ")

    def _start_cell(self) -> None:
        if not self._is_first_cell:
            if not self._is_start_of_item:
                self._separator = ""
            if self.parts and self.parts[-1] == "\n" and self._lines_in_cell:
                self.parts.pop()  # a break at the end of a cell shows nothing
                self._lines_in_cell -= 1
            # After a cell of several lines, this one does not go with only the last of them.
            self._write("\n" if self._lines_in_cell else "\t")
        else:
            self._write("")
        self._lines_in_cell, self._is_first_cell = 0, False
        self._is_start_of_item = True

    def _start_item(self, item: Element) -> None:
        numbers = self._item_numbers[-1] if self._item_numbers else None
        if numbers and item.get("value"):
            numbers = self._item_numbers[-1] = count(integer(item, "value", 1))
        indent = "  " * min(max(len(self._item_numbers) - 1, 0), _MAX_LIST_DEPTH)
        self._write(indent + (f"{next(numbers)}. " if numbers else "- "))
        self._is_start_of_item = True

    def _separate(self, separator: str) -> None:
        if separator == "\n" or (self.parts and not self.parts[-1][-1].isspace()):
            self._separator = max(self._separator, separator, key=_SEPARATORS.index)

    def _write_line_break(self) -> None:
        self._separator = self._separator.strip("\t")
        self._write("\n")

    def _write(self, text: str) -> None:
        is_spaced = self._separator == " " and text[:1].isspace()
        if self.parts and not self.parts[-1].endswith("\n") and not is_spaced:
            text = self._separator + text
        self._separator = ""
        if text:
            self.parts.append(text)
            self._lines_in_cell += text.count("\n")


def _item_numbers(element: Element) -> Iterator[int] | None:
    if element.tag != "ol":
        return None
    if "reversed" in element.attrib:
        return count(integer(element, "start", len(element)), -1)
    return count(integer(element, "start", 1))
