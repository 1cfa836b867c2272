"""The character formatting of a run in a Word document, through all the styles that apply."""

from functools import cache
from typing import Any

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
VALUE = f"{WORD}val"

Formatting = dict[str, str]

_SWITCHES = ("strike", "dstrike", "vanish")
# Where a paragraph style and a character style both set one of these, they cancel out.
_TOGGLES = ("strike", "vanish")
FONT_SLOTS = ("ascii", "hAnsi", "cs", "eastAsia")


def is_on(switch: Any) -> bool:
    return switch is not None and switch.get(VALUE) not in ("0", "false", "off")


def child_value(element: Any, *path: str) -> str | None:
    child = None if element is None else element.find("/".join(WORD + name for name in path))
    return None if child is None else child.get(VALUE)


def declared(properties: Any) -> Formatting:
    """What one `w:rPr` element sets. A switch that is off is the empty string."""
    formatting = {}
    for element in () if properties is None else properties.iterchildren(f"{WORD}*"):
        name = element.tag.removeprefix(WORD)
        if name in _SWITCHES:
            formatting[name] = "on" if is_on(element) else ""
        elif name in ("vertAlign", "position"):
            formatting[name] = element.get(VALUE, "")
        elif name == "rFonts":
            for slot in FONT_SLOTS:
                if font := element.get(f"{WORD}{slot}Theme") or element.get(WORD + slot):
                    formatting[slot] = font
    return formatting


class Styles:
    """The styles and the lists of a document, from the roots of their parts."""

    def __init__(self, styles: Any, numbering: Any) -> None:
        self._numbering = numbering
        self._by_id = {x.get(f"{WORD}styleId"): x for x in styles.iter(f"{WORD}style")}
        self._defaults = declared(styles.find(f"{WORD}docDefaults/{WORD}rPrDefault/{WORD}rPr"))
        self._default_ids = {
            style.get(f"{WORD}type"): id
            for id, style in self._by_id.items()
            if style.get(f"{WORD}default") in ("1", "true", "on")
        }
        self._formatting = cache(self._style_formatting)
        self._level = cache(self._list_level)

    def of_run(self, run: Any) -> Formatting:
        paragraph = next(run.iterancestors(f"{WORD}p"), None)
        table = next(run.iterancestors(f"{WORD}tbl"), None)
        levels = [
            self._formatting(child_value(table, "tblPr", "tblStyle")),
            self._formatting(self._paragraph_style(paragraph)),
            self._formatting(child_value(run, "rPr", "rStyle")),
        ]
        formatting = self._defaults | levels[0] | levels[1] | levels[2]
        for name in _TOGGLES:
            if sum(bool(level.get(name)) for level in levels) == 2:
                formatting[name] = ""
        return formatting | declared(run.find(f"{WORD}rPr"))

    def bullet(self, paragraph: Any) -> tuple[str, str]:
        """The mark of a list item and its font, or two empty strings."""
        for source in (paragraph, *self._lineage(self._paragraph_style(paragraph))):
            if list_id := child_value(source, "pPr", "numPr", "numId"):
                return self._level(list_id, child_value(source, "pPr", "numPr", "ilvl") or "0")
        return "", ""

    def _list_level(self, list_id: str, depth: str) -> tuple[str, str]:
        for instance in self._having(self._numbering, "num", "numId", list_id):
            shared_id = child_value(instance, "abstractNumId")
            shared = self._having(self._numbering, "abstractNum", "abstractNumId", shared_id)
            for source in (instance, *shared):
                for level in self._having(source, "lvl", "ilvl", depth):
                    font = declared(level.find(f"{WORD}rPr")).get("ascii", "")
                    return child_value(level, "lvlText") or "", font
        return "", ""

    @staticmethod
    def _having(root: Any, tag: str, attribute: str, value: str | None) -> list[Any]:
        return [x for x in root.iter(WORD + tag) if x.get(WORD + attribute) == value]

    def _paragraph_style(self, paragraph: Any) -> str | None:
        return child_value(paragraph, "pPr", "pStyle") or self._default_ids.get("paragraph")

    def _style_formatting(self, id: str | None) -> Formatting:
        formatting: Formatting = {}
        for style in self._lineage(id):
            formatting = declared(style.find(f"{WORD}rPr")) | formatting
        return formatting

    def _lineage(self, id: str | None) -> list[Any]:
        """A style, the one that it is based on, and so on."""
        lineage: dict[str, Any] = {}
        while id and id in self._by_id and id not in lineage:
            lineage[id] = self._by_id[id]
            id = child_value(lineage[id], "basedOn")
        return list(lineage.values())
