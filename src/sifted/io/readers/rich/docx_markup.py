"""Rewrite the WordprocessingML that mammoth would drop or misread into plain runs."""

from typing import Any

from lxml import etree

from sifted.io.readers.rich.docx_styles import (
    FONT_SLOTS,
    VALUE,
    WORD,
    Formatting,
    Styles,
    child_value,
    is_on,
)
from sifted.io.readers.rich.fields import field_text
from sifted.io.readers.rich.formatting import (
    EQUATION_PARTS,
    SUBSCRIPT,
    SUPERSCRIPT,
    WITHDRAWN,
    struck,
)
from sifted.io.readers.rich.symbols import (
    EMPTY_BOX,
    PRIVATE_USE,
    TICKED_BOX,
    in_font,
    list_mark,
    symbol_font,
)

_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_COMPATIBILITY = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
_SCRIPTS = {"superscript": SUPERSCRIPT, "subscript": SUBSCRIPT}
_MIN_SCRIPT_SHIFT = 4  # half-points
_RENAMED = {"cr": "br", "br": "br", "ptab": "tab"}  # a page break ends a line too


def _tags(*names: str) -> list[str]:
    return [WORD + name for name in names]


def simplify(root: Any, styles: Styles) -> None:
    """Rewrite one part of a document in place."""
    _accept_changes(root)
    _unwrap_text_boxes(root)
    for element in root.iter(*_tags(*_RENAMED)):
        element.tag = WORD + _RENAMED[element.tag.removeprefix(WORD)]
        element.attrib.clear()
    runs = {run: styles.of_run(run) for run in root.iter(f"{WORD}r")}
    for run, formatting in runs.items():
        _read_symbols(run, formatting)
    _draw_fields(root, runs)
    for run, formatting in runs.items():
        _apply(run, formatting)
    for equation in list(root.iter(f"{_MATH}oMath")):
        equation[:] = [text_run(_linear(equation))]
    for paragraph in root.iter(f"{WORD}p"):
        _add_list_box(paragraph, styles)
    etree.strip_elements(root, *_tags("fldChar", "instrText", "rt", "rubyPr"))
    etree.strip_tags(root, *_tags("fldSimple", "dir", "bdo", "ruby", "rubyBase"))
    etree.strip_tags(root, f"{_MATH}oMath", f"{_MATH}oMathPara")


def text_run(text: str) -> Any:
    run = etree.Element(f"{WORD}r")
    etree.SubElement(run, f"{WORD}t").text = text
    return run


def _accept_changes(root: Any) -> None:
    for change in list(root.iter(*_tags("del", "moveFrom", "cellDel"))):
        parent = change.getparent()
        if change.tag == f"{WORD}cellDel":
            parent.getparent()[1:] = []
        elif not parent.tag.endswith("Pr"):  # mammoth joins deleted paragraphs and drops rows
            change.tag, change[:] = f"{WORD}moveTo", [text_run(WITHDRAWN)]
    etree.strip_tags(root, f"{WORD}moveTo")


def _unwrap_text_boxes(root: Any) -> None:
    """mammoth finds a text box only in some of the shapes of older versions of Word."""
    for alternatives in list(root.iter(f"{_COMPATIBILITY}AlternateContent")):
        with_text = [x for x in alternatives if x.find(f".//{WORD}t") is not None]
        alternatives[:] = (with_text or alternatives)[-1:]
    etree.strip_tags(root, f"{_COMPATIBILITY}*")
    for shape in reversed(list(root.iter(*_tags("drawing", "pict")))):
        boxes = list(shape.iter(f"{WORD}txbxContent"))
        if boxes:
            shape.tag, shape[:] = f"{WORD}pict", boxes


def _read_symbols(run: Any, formatting: Formatting) -> None:
    has_symbol_font = any(symbol_font(formatting.get(slot, "")) for slot in FONT_SLOTS)
    for element in run.iterchildren(*_tags("t", "sym")):
        if element.tag == f"{WORD}sym":
            sign = chr(max(int(element.get(f"{WORD}char", "20"), 16), 0x20))
            font = element.get(f"{WORD}font") or formatting.get("ascii", "")
            element.tag, element.text = f"{WORD}t", in_font(sign, font)
        elif has_symbol_font:
            element.text = "".join(in_font(x, _font(x, formatting)) for x in element.text or "")


def _font(character: str, formatting: Formatting) -> str:
    """A run has a font for each range of characters."""
    if ord(character) >= PRIVATE_USE:
        return next(filter(symbol_font, (formatting.get(slot, "") for slot in FONT_SLOTS)), "")
    font = formatting.get("ascii", "")
    return font if character.isascii() or symbol_font(font) else formatting.get("hAnsi", "")


def _draw_fields(root: Any, runs: dict[Any, Formatting]) -> None:
    """Write out the fields that have no stored result, and drop those within an instruction."""
    for field in root.iter(f"{WORD}fldSimple"):
        text = field_text(field.get(f"{WORD}instr", ""), "")
        if text is not None and not any(x.text for x in field.iter(f"{WORD}t")):
            field.append(text_run(text))
    # For each open field: where it begins, and its instruction until that ends.
    fields: list[tuple[Any, list[str] | None]] = []
    replaced = []  # the open fields whose stored result is not what they show
    for element in list(root.iter(*_tags("fldChar", "instrText", "t"))):
        kind = element.get(f"{WORD}fldCharType")
        start, instruction = fields[-1] if fields else (None, None)
        if kind == "begin":
            fields.append((element, []))
        elif kind and fields:
            if instruction is not None and _draw(start, "".join(instruction), runs):
                replaced.append(start)
            fields[-1:] = [] if kind == "end" else [(start, None)]
        elif instruction is not None and element.tag == f"{WORD}instrText":
            instruction.append(element.text or "")
        elif start in replaced[-1:] or (len(fields) > 1 and fields[-2][1] is not None):
            element.text = ""


def _draw(start: Any, instruction: str, runs: dict[Any, Formatting]) -> bool:
    run = start.getparent()
    text = _form_value(start) or field_text(instruction, runs.get(run, {}).get("ascii", ""))
    if text:
        start.addnext(text_run(text)[0])
    return bool(text)


def _form_value(start: Any) -> str | None:
    for box in start.iter(f"{WORD}checkBox"):
        states = [*box.iter(f"{WORD}checked"), *box.iter(f"{WORD}default"), None]
        return TICKED_BOX if is_on(states[0]) else EMPTY_BOX
    for drop_down in start.iter(f"{WORD}ddList"):
        entries: list[str] = [entry.get(VALUE) for entry in drop_down.iter(f"{WORD}listEntry")]
        chosen = int(child_value(drop_down, "result") or child_value(drop_down, "default") or 0)
        return entries[chosen] if chosen < len(entries) else None
    return None


def _apply(run: Any, formatting: Formatting) -> None:
    """Put the formatting that changes the meaning into the text, and drop the rest."""
    is_hidden = formatting.get("vanish")
    is_struck = formatting.get("strike") or formatting.get("dstrike")
    script = _SCRIPTS.get(formatting.get("vertAlign", ""), ("", ""))
    position = formatting.get("position", "")
    if position.isdecimal() and int(position) >= _MIN_SCRIPT_SHIFT:
        script = SUPERSCRIPT
    for element in list(run):
        is_text = element.tag == f"{WORD}t"
        if element.tag == f"{WORD}rPr":
            run.remove(element)
        elif is_hidden or (is_struck and element.tag not in _tags("tab", "br", "pict")):
            text = struck(element.text or "") if is_text and not is_hidden else WITHDRAWN
            run.replace(element, text_run(text)[0])
        elif is_text and element.text:
            element.text = element.text.join(script)
    if is_hidden or is_struck:  # or mammoth would draw the box of a content control
        for control in run.xpath("../../*[local-name()='sdtPr']"):
            control.clear()


def _linear(element: Any) -> str:
    """An equation on one line."""
    if element.tag in (f"{_MATH}t", f"{WORD}t"):
        return element.text or ""
    if any(map(is_on, element.iterfind(f"{WORD}rPr/{WORD}strike"))):
        return ""
    text = "".join(map(_linear, element))
    return text and text.join(EQUATION_PARTS.get(element.tag.removeprefix(_MATH), ("", "")))


def _add_list_box(paragraph: Any, styles: Styles) -> None:
    mark = list_mark(*styles.bullet(paragraph))
    if mark != "-" and any(
        (x.text or "").strip(f" {WITHDRAWN}") for x in paragraph.iter(f"{WORD}t")
    ):
        paragraph[:] = [text_run(f"{mark} "), *(x for x in paragraph if x.tag != f"{WORD}pPr")]
