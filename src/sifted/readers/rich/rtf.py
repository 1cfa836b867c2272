"""The text of an RTF document."""

import re

from striprtf.striprtf import rtf_to_text

from sifted.common.limits import check_markup
from sifted.errors import warn
from sifted.files.decoding import decode

_CONTROL_WORD = re.compile(r"\\(?:([a-z]+)(-?\d+)? ?|.)", re.DOTALL)
# striprtf would put "|" after a cell, and leave out the groups of headers and footers.
_REPLACED_WORDS = {"cell": r"\tab ", "nestcell": r"\tab "} | {
    margin + pages: "" for margin in ("header", "footer") for pages in ("", "l", "r", "f")
}
_EXPONENT = re.compile(r"(\\super\b ?(?:\\[a-z]+-?\d* ?|[\r\n])*+)(?=[-+]?\d)")
_WITHDRAWN_WORDS = {"deleted", "strike", "striked"}
_UNREAD_WORDS = {"footnote", "shptxt"}


def extract(data: bytes, name: str, encoding: str | None) -> str:
    check_markup(len(data), name)
    markup = decode(data, name, encoding)
    if not markup.rstrip("\0\r\n\t ").endswith("}"):
        raise ValueError("it is cut short")
    words = {match[1] for match in _CONTROL_WORD.finditer(markup) if match[2] != "0"}
    if words & _WITHDRAWN_WORDS:
        warn(f"{name} has deleted or struck text, which was read as text. Save it as .docx.")
    if words & _UNREAD_WORDS:
        warn(f"{name} has footnotes or text boxes, which were not read. Save it as .docx.")
    markup = _CONTROL_WORD.sub(lambda match: _REPLACED_WORDS.get(match[1], match[0]), markup)
    text: str = rtf_to_text(_EXPONENT.sub(r"\1^", markup), errors="replace")  # type: ignore[no-untyped-call]
    # RTF writes a character beyond 16 bits as two surrogates.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\t\n", "\n").strip()
