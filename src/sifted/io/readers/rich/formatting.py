"""Turn character formatting into plain text, by one rule for every format.

A reader wraps each formatted run in markers, which are Unicode noncharacters. `plain_text` resolves
them at the end, when it can see the text on both sides.
"""

import re

from sifted.io.readers.rich.checklists import with_answers

WITHDRAWN = "\ufdd0"
SUPERSCRIPT = ("\ufdd1", "\ufdd2")
SUBSCRIPT = ("\ufdd3", "\ufdd4")
_OPERAND = ("\ufdd5", "\ufdd6")
# What to put around each part of an equation, by its name in Office Math.
EQUATION_PARTS = {
    "num": (f" {_OPERAND[0]}", _OPERAND[1]),
    "den": (f"/{_OPERAND[0]}", _OPERAND[1]),
    "sup": (f"^{_OPERAND[0]}", _OPERAND[1]),
    "sub": SUBSCRIPT,
    "deg": SUPERSCRIPT,
    "rad": (f"√{_OPERAND[0]}", _OPERAND[1]),
    "d": ("(", ")"),
}

_MARKER = re.compile("[\ufdd0-\ufdd6]")
_WITHDRAWN_LINE = re.compile(
    r"^[ \t]*+(?:(?:[-•*]|(?:\d{1,3}|[a-z])[.)])[ \t]++)?\ufdd0[\ufdd0 \t]*+(?:\n|\Z)", re.MULTILINE
)
_WITHDRAWN_SPAN = re.compile(r"(?<! ) *+\ufdd0[\ufdd0 ]*+")
_NEEDS_NO_SPACE = re.compile(r"[.,;:!?)]{0,3}(?:\s|\Z)")
_FRACTION = re.compile(r"(\d?)\ufdd1(\d+)\ufdd2(?:/\ufdd3|\ufdd3/|\u2044\ufdd3?)(?=\d)")
_EXPONENT = re.compile(r"(?:(?<=\S)|(?<=\d ))\ufdd1(?=[-+\u2212\u2013]?\d)")
_SUBSCRIPT_AFTER_DIGIT = re.compile(r"(?<=\d)\ufdd3(?=\d)")
_SIMPLE_OPERAND = re.compile(r"(?:(?<= ) )?\ufdd5([-\u2212]?[\w.]*+)\ufdd6")
_PARENTHESES = dict.fromkeys(range(0xFDD0, 0xFDD5), "") | {0xFDD5: "(", 0xFDD6: ")"}


def struck(text: str) -> str:
    """What stands for struck text. Its spaces still part the words around it."""
    if not text.strip():
        return text
    return f" {WITHDRAWN}" if any(map(str.isspace, text)) else WITHDRAWN


def plain_text(text: str) -> str:
    """Resolve the markers. A line that was withdrawn whole leaves no gap in its list."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    return with_answers(_resolved(text) if _MARKER.search(text) else text).strip()


def _resolved(text: str) -> str:
    text = _WITHDRAWN_SPAN.sub(_gap, _WITHDRAWN_LINE.sub("", text))
    for start, end in (SUPERSCRIPT, SUBSCRIPT):
        text = text.replace(end + start, "")
    text = _FRACTION.sub(lambda match: f"{match[1]} {match[2]}/".lstrip(), text)
    text = _EXPONENT.sub("^", text)  # or 10 to the power of 9 would be 109
    text = _SUBSCRIPT_AFTER_DIGIT.sub("_", text)
    return _SIMPLE_OPERAND.sub(r"\1", text).translate(_PARENTHESES)


def _gap(span: re.Match[str]) -> str:
    starts_line = span.string[span.start() - 1 : span.start()] in "\n\t("
    is_needed = " " in span[0] and not _NEEDS_NO_SPACE.match(span.string, span.end())
    return " " if is_needed and not starts_line else ""
