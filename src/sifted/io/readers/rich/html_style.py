"""How a browser shows an HTML element: whether at all, on which line, and in which font."""

import re
from itertools import islice
from typing import NamedTuple
from xml.etree.ElementTree import Element

from sifted.io.readers.rich.checklists import is_value
from sifted.io.readers.rich.formatting import SUBSCRIPT, SUPERSCRIPT, WITHDRAWN, struck
from sifted.io.readers.rich.symbols import in_font

BLOCKS = {
    *("p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "dialog", "menu", "optgroup"),
    *("address", "article", "aside", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li"),
    *("main", "nav", "ol", "section", "summary", "table", "tr", "ul", "text"),
}
_NOT_SHOWN = {
    *("title", "script", "style", "template", "datalist", "rp", "rt", "xml", "desc"),
    *("iframe", "noembed", "noframes", "audio", "video", "annotation", "annotation-xml"),
}
_BOXES = {"button", "select", "option", "textarea", "img"}
_BLOCK_DISPLAYS = {"block", "flex", "grid", "table", "table-row", "list-item", "flow-root"}
_BOX_DISPLAYS = {"inline-block", "inline-flex", "inline-grid", "inline-table"}
_SCRIPTS = {"sup": SUPERSCRIPT, "super": SUPERSCRIPT, "sub": SUBSCRIPT}
_SIDES = ("margin-left", "margin-right", "padding-left", "padding-right")
_MAX_VALUE_ELEMENTS = 8
_ZERO = re.compile(r"[0.]+(?:[a-z]*|%)")
_RELATIVE_SIZE = re.compile(r"[\d.]+(?:em|%)|inherit")
_GAP = re.compile(r"(?:[2-9]|[1-9]\d+)(?:\.\d+)?p[xt]|(?![0.]+[a-z%])[\d.]+(?:r?em|[cm]m|in|ch|%)")


class Style(NamedTuple):
    """What an element's children inherit."""

    keeps_spaces: bool = False
    is_struck: bool = False
    is_invisible: bool = False
    has_no_size: bool = False
    font: str = ""
    script: tuple[str, str] = ("", "")
    between_children: str = ""

    @property
    def is_withdrawn(self) -> bool:
        return self.is_struck or self.is_invisible or self.has_no_size

    def of_child(self, element: Element, css: dict[str, str]) -> "Style":
        tag = element.tag
        decoration = css.get("text-decoration", "line-through" if tag in ("s", "strike") else "")
        spaces = css.get("white-space", "pre" if tag in ("pre", "textarea") else "inherit")
        visibility = css.get("visibility", "inherit")
        size = css.get("font-size", "inherit")
        font = css.get(
            "font-family", element.get("face", "inherit") if tag == "font" else "inherit"
        )
        return Style(
            self.keeps_spaces if spaces == "inherit" else spaces.startswith(("pre", "break")),
            self.is_struck or tag == "del" or "line-through" in decoration,
            self.is_invisible if visibility == "inherit" else visibility in ("hidden", "collapse"),
            _is_zero(size) or (self.has_no_size and bool(_RELATIVE_SIZE.fullmatch(size))),
            self.font if font == "inherit" else font.partition(",")[0],
            _SCRIPTS.get(css.get("vertical-align", tag), _SCRIPTS.get(tag, self.script)),
            _between_children(element, css),
        )

    def shown(self, text: str) -> str:
        if self.has_no_size:
            return WITHDRAWN if text.strip() else text
        if self.is_withdrawn:
            return struck(text)
        return in_font(text, self.font).join(self.script) if text.strip() else text


def is_displayed(element: Element, css: dict[str, str]) -> bool:
    if element.tag == "input" and element.get("type") in ("checkbox", "radio"):
        return True  # a page may hide the real box and draw its own
    is_closed = element.tag == "dialog" and "open" not in element.attrib
    is_hidden = is_closed or element.get("hidden", "until-found") != "until-found"
    is_flat = _is_zero(css.get("height", "")) or _is_zero(css.get("max-height", ""))
    return not (
        element.tag in _NOT_SHOWN
        or css.get("display", "none" if is_hidden else "") == "none"
        or css.get("mso-hide") == "all"
        or css.get("content-visibility") == "hidden"
        or _is_zero(css.get("opacity", ""))
        or (is_flat and css.get("overflow") in ("hidden", "clip"))
    )


def separator(element: Element, css: dict[str, str], parent: Style) -> str:
    """What parts an element's text from that of its neighbours: a line, a tab, a space or none."""
    display = css.get("display", "block" if element.tag in BLOCKS else "inline")
    if element.tag in ("td", "th"):
        return ""
    if element.tag == "input":  # wherever it is placed, it goes with its label
        return " "
    if parent.between_children or display == "table-cell":
        has_lines = any(child.tag in BLOCKS or child.tag == "br" for child in element)
        return "\n" if has_lines else parent.between_children or "\t"
    if css.get("float") in ("left", "right") and display == "inline":
        return "\t"
    if display in _BLOCK_DISPLAYS or css.get("position") in ("absolute", "fixed"):
        return "\n"
    is_box = display in _BOX_DISPLAYS or element.tag in _BOXES or element.tag in BLOCKS
    return " " if is_box or any(_GAP.fullmatch(css.get(side, "")) for side in _SIDES) else ""


def _between_children(element: Element, css: dict[str, str]) -> str:
    """The items of a flex box or a grid stand apart, unless they are a label and its value."""
    if not css.get("display", "").endswith(("flex", "grid")) or not len(element):
        return ""
    own_text = (element.text or "") + "".join(child.tail or "" for child in element)
    if own_text.strip() or any(child.tag == "input" for child in element):
        return " "
    last = "".join(x.text or "" for x in islice(element[-1].iter(), _MAX_VALUE_ELEMENTS))
    return "\t" if is_value(last) else "\n"


def _is_zero(length: str) -> bool:
    return bool(_ZERO.fullmatch(length))
