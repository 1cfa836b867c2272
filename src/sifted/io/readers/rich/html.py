"""The text of an HTML page, in the lines that a browser shows."""

import re
from collections.abc import Mapping

from lxml import etree

from sifted.io.files.decoding import decode
from sifted.runtime.limits import check_markup

_BLOCKS = {
    *("p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre"),
    *("address", "article", "aside", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li"),
    *("main", "nav", "ol", "section", "summary", "table", "tr", "ul"),
}
# Text that is struck through was withdrawn by its writer.
_LEFT_OUT = {"title", "script", "style", "template", "s", "strike", "del"}
_STRUCK_STYLE = re.compile(r"text-decoration[^;]*line-through", re.IGNORECASE)
_PREFORMATTED_STYLE = re.compile(r"white-space\s*:\s*pre", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\r\n\f]+")
_EXPONENT = re.compile(r"[-+\u2212]?\d")


def extract(data: bytes, name: str, encoding: str | None) -> str:
    check_markup(len(data), name)
    return html_text(decode(data, name, encoding))


def html_text(markup: str, *, preformatted: bool = False) -> str:
    """With `preformatted`, all spaces are kept, and so are empty paragraphs."""
    writer = _TextWriter(preformatted)
    parser = etree.HTMLParser(target=writer, encoding="utf-8", huge_tree=True)
    parser.feed(markup.encode(errors="replace") or b" ")
    parser.close()
    for error in parser.error_log.filter_from_fatals():
        raise ValueError(error.message)
    return "".join(writer.parts).strip()


class _TextWriter:
    """A target for lxml's parser. A separator waits for more text, so that none is doubled."""

    def __init__(self, preformatted: bool) -> None:
        self.parts: list[str] = []
        self._keeps_empty_paragraphs = preformatted
        # For each open element: whether its text is left out, and whether it keeps its spaces.
        self._styles = [(False, preformatted)]
        self._item_numbers: list[int | None] = []  # for each open list; None if it has bullets
        self._separator = self._last_closed = ""
        self._is_start_of_item = False  # of a cell or a list item, where a block starts no line
        self._is_first_cell = True
        self._is_superscript = False
        self._parts_before_paragraph = self._parts_before_cell = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        style = attributes.get("style", "")
        is_left_out, is_preformatted = self._styles[-1]
        is_left_out |= tag in _LEFT_OUT or bool(_STRUCK_STYLE.search(style))
        is_left_out |= tag == "option" and "selected" not in attributes
        is_preformatted |= tag in ("pre", "textarea") or bool(_PREFORMATTED_STYLE.search(style))
        self._styles.append((is_left_out, is_preformatted))
        self._is_superscript |= tag == "sup"
        if tag == "dd" and self._last_closed == "dt":  # a term and its value, as in a table
            self._separator = "\t"
        elif tag in _BLOCKS and (tag in ("tr", "li") or not self._is_start_of_item):
            self._separator = "\n"
        if tag == "p":
            self._parts_before_paragraph = len(self.parts)
        elif tag == "br":
            self._write_layout("\n")
        elif tag == "tr":
            self._is_first_cell = True
        elif tag in ("td", "th"):
            self._start_cell()
        elif tag in ("ul", "ol"):
            self._item_numbers.append(0 if tag == "ol" else None)
        elif tag == "li" and not is_left_out:
            self._start_item()
        elif tag == "input":
            self.data(_input_text(attributes))

    def end(self, tag: str) -> None:
        self._styles.pop()
        self._last_closed = tag
        self._is_superscript &= tag != "sup"
        if tag in ("ul", "ol"):
            self._item_numbers.pop()
        if tag in ("tr", "li"):
            self._is_start_of_item = False
        if tag in _BLOCKS and not self._is_start_of_item:
            is_empty = tag == "p" and len(self.parts) == self._parts_before_paragraph
            if is_empty and self._keeps_empty_paragraphs:
                self._write_layout("\n")
            self._separator = "\n"

    def data(self, text: str) -> None:
        is_left_out, is_preformatted = self._styles[-1]
        if is_left_out or not text:
            return
        if not is_preformatted:
            text = _SPACES.sub(" ", text)
        words = text if is_preformatted else text.strip(" ")
        if text.startswith(" ") and not is_preformatted:
            self._separate_words()
        if words:
            if self._is_superscript and _EXPONENT.match(words):
                words = f"^{words}"  # or 10 to the power of 9 would be 109
            self._write(words)
            self._is_start_of_item = self._is_superscript = False
        if text.endswith(" ") and not is_preformatted:
            self._separate_words()

    def close(self) -> None:
        """lxml requires it of a target."""

    def _start_cell(self) -> None:
        if not self._is_first_cell:
            if not self._is_start_of_item:
                self._separator = ""
            # After a cell of several lines, this one does not go with only the last of them.
            has_lines = "\n" in "".join(self.parts[self._parts_before_cell :])
            self._write("\n" if has_lines else "\t")
        self._parts_before_cell = len(self.parts) + bool(self._separator)
        self._is_first_cell = False
        self._is_start_of_item = True

    def _start_item(self) -> None:
        number = self._item_numbers[-1] if self._item_numbers else None
        if number is not None:
            self._item_numbers[-1] = number + 1
        indent = "  " * max(len(self._item_numbers) - 1, 0)
        self._write(indent + ("- " if number is None else f"{number + 1}. "))
        self._is_start_of_item = True

    def _separate_words(self) -> None:
        if self.parts and not self.parts[-1][-1].isspace():
            self._separator = self._separator or " "

    def _write_layout(self, text: str) -> None:
        self._separator = self._separator.strip(" ")
        self._write(text)

    def _write(self, text: str) -> None:
        if self._separator and self.parts and not self.parts[-1].endswith("\n"):
            self.parts.append(self._separator)
        self._separator = ""
        self.parts.append(text)


def _input_text(attributes: Mapping[str, str]) -> str:
    kind = attributes.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "[x]" if "checked" in attributes else "[ ]"
    is_shown = kind not in ("hidden", "password", "button", "submit", "reset")
    return attributes.get("value", "") if is_shown else ""
