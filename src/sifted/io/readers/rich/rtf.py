"""The text of an RTF document."""

import re

from striprtf.striprtf import rtf_to_text

from sifted.errors import warn
from sifted.io.files.decoding import decode
from sifted.runtime.limits import check_markup

_CONTROL_WORD_OR_BRACE = re.compile(r"\\(?:([a-z]+)(-?\d+)? ?|.)|[{}]", re.DOTALL)
# striprtf would put "|" after a cell, and nothing between columns.
_REPLACED_WORDS = {"cell": r"\tab ", "nestcell": r"\tab ", "column": r"\par "}
_MARGINS = {margin + pages for margin in ("header", "footer") for pages in ("", "l", "r", "f")}
_EXPONENT = re.compile(r"(\\super\b ?(?:\\[a-z]+-?\d* ?|[\r\n])*+)(?=[-+]?\d)")
_WITHDRAWN_WORDS = {"deleted", "strike", "striked", "v"}
_UNREAD_WORDS = {"footnote", "shptxt", "formfield"}


def extract(data: bytes, name: str, encoding: str | None) -> str:
    check_markup(len(data), name)
    markup = decode(data, name, encoding)
    if not markup.rstrip("\0\r\n\t ").endswith("}"):
        raise ValueError("it is cut short")
    words = {match[1] for match in _CONTROL_WORD_OR_BRACE.finditer(markup) if match[2] != "0"}
    if words & _WITHDRAWN_WORDS:
        warn(f"{name} has deleted, hidden or struck text, which was read. Save it as .docx.")
    if words & _UNREAD_WORDS:
        warn(
            f"{name} has footnotes, text boxes or form fields, which were not read. "
            "Save it as .docx."
        )
    markup = _with_line_ends(markup)
    text: str = rtf_to_text(_EXPONENT.sub(r"\1^", markup), errors="replace")  # type: ignore[no-untyped-call]
    # RTF writes a character beyond 16 bits as two surrogates.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\t\n", "\n").strip()


def _with_line_ends(markup: str) -> str:
    """Make headers and footers ordinary groups, and end a line after each and each nested row."""
    ends_line = [False]  # for each open group

    def replacement(match: re.Match[str]) -> str:
        if match[0] == "{":
            ends_line.append(False)
        elif match[0] == "}" and len(ends_line) > 1:
            return r"}\par " if ends_line.pop() else "}"
        elif match[1] in _MARGINS or match[1] == "nestrow":
            ends_line[-1] = True
            return r"\par "
        return _REPLACED_WORDS.get(match[1], match[0])

    return _CONTROL_WORD_OR_BRACE.sub(replacement, markup)
