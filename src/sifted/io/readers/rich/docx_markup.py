"""Rewrite the WordprocessingML that mammoth would drop or misread into plain runs."""

from typing import Any

from lxml import etree

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# Whether each box of a symbol font is ticked, by the low byte of its code.
_BOXES = {
    "Wingdings": dict.fromkeys(b"\x6f\x70\x71\x72\xa8", False)
    | dict.fromkeys(b"\x78\xfd\xfe", True),
    "Wingdings 2": dict.fromkeys(b"\x2a\xa3", False) | dict.fromkeys(b"\x51\x52\x53\x54", True),
}


def simplified(markup: bytes) -> Any:
    """The root element of one part of a document."""
    root = etree.fromstring(markup, etree.XMLParser(resolve_entities=False, huge_tree=True))
    etree.strip_elements(root, f"{WORD}moveFrom")
    etree.strip_tags(root, f"{WORD}moveTo", f"{WORD}fldSimple")
    for element in root.iter(f"{WORD}br", f"{WORD}cr"):  # a page break ends a line too
        element.tag = f"{WORD}br"
        element.attrib.clear()
    for element in root.iter(f"{WORD}dstrike", f"{WORD}vanish"):
        if element.get(f"{WORD}val") not in ("0", "false"):
            _empty_run(element.getparent().getparent())
    for element in list(root.iter(f"{WORD}sym")):
        box = _box(element.get(f"{WORD}font"), int(element.get(f"{WORD}char", "0"), 16))
        if box:
            element.tag, element.text = f"{WORD}t", box
    for element in root.iter(f"{WORD}t"):
        fonts = element.getparent().find(f"{WORD}rPr/{WORD}rFonts")
        if fonts is not None and len(element.text or "") == 1:
            element.text = _box(fonts.get(f"{WORD}ascii"), ord(element.text)) or element.text
    for drop_down in root.iter(f"{WORD}ddList"):
        _add_choice(drop_down)
    return root


def _empty_run(run: Any) -> None:
    if run.tag == f"{WORD}r":
        for text in run.iterchildren(f"{WORD}t"):
            text.text = ""


def _box(font: str | None, code: int) -> str | None:
    is_ticked = _BOXES.get(font or "", {}).get(code & 0xFF)
    return None if is_ticked is None else "[x]" if is_ticked else "[ ]"


def _add_choice(drop_down: Any) -> None:
    """A drop-down list keeps its entries, and the number of the chosen one, in the field's data."""
    entries = [entry.get(f"{WORD}val") for entry in drop_down.iter(f"{WORD}listEntry")]
    chosen = [*drop_down.iter(f"{WORD}result"), *drop_down.iter(f"{WORD}default")]
    run = next(drop_down.iterancestors(f"{WORD}r"))
    if entries:
        text = etree.SubElement(run, f"{WORD}t")
        text.text = entries[int(chosen[0].get(f"{WORD}val")) if chosen else 0]
