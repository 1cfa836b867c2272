"""Remove the Markdown that would hide a cue or a heading.

A full renderer would also rewrite plain notes: it takes "5*3*2" and the de-identification mark
"[**Name**]" for emphasis, joins lines and renumbers lists. Only unmistakable markup is read here.
"""

import re

from sifted.io.readers.rich.checklists import with_answers
from sifted.io.readers.rich.formatting import plain_text, struck

_LINE_END = r"\n(?![ \t]*+\r?\n)"  # within a paragraph
_DEIDENTIFIED = r"\[\*\*[^*\n]{0,100}+\*\*\]"
# De-ID's tags, such as "**NAME[AAA]" and "**ID-NUM", are never closed.
_DE_ID_TAG = re.compile(r"\*\*(?:name|date|age)\[", re.IGNORECASE)
_OPENING = r"""(?=[^\W_]|[(\[<>≤≥"“'+*_~#]\S|[-.]\d)"""
_ENDING = r"""(?<=[^\s*_/\[(-])"""
# Each pattern starts with its delimiter and then looks behind, which lets `re` skip ahead.
_STRUCK = re.compile(rf"~~(?<!~~~)(?=[^\s~])((?:[^~\n]|~(?!~)|{_LINE_END})++)(?<=\S)~~(?!~)")
_BOLD = re.compile(
    rf"\*\*(?<![^\W_]\*\*)(?<!\*\*\*)(\*?+){_OPENING}(?<!\[\*\*)"
    rf"(?P<text>(?:{_DEIDENTIFIED}|[^*\n]|\*(?<!\w\*)\w[^*\n]*+\*|\*(?!\*)|{_LINE_END}){{1,2000}}+)"
    r"(?:(?<=[^\s/\[(])|(?<=: ))\*\*\1(?!\*)(?:(?<=\W\*\*)|(?![^\W_]))"
)
_ITALIC = re.compile(rf"\*(?<![\w*/\\]\*)(?=[^\W\d_])(?P<text>[^*\n]++){_ENDING}\*(?![^\W_]|\*)")
# Not "_x_", which is a ticked blank on a form.
_UNDERSCORED = re.compile(
    rf"_(?<![\w/\\]_)(_?+)(?=[^\W_])(?![xX]_)(?P<text>[^_\n]++){_ENDING}_\1(?!\w)"
)
_LINK = re.compile(r"!?\[(?P<text>[^\[\]\n]*+)\]\((?:https?://|mailto:|www\.)[^\s()\[]++\)")
_TABLE_RULE = re.compile(r"\|?(?: *+:?-++:? *+\|)++(?: *+:?-++:?)?")
_RULE_CELL = re.compile(r"\|(?: *+:?-|(?<=-\|))")


def markdown_text(text: str) -> str:
    """The text that a string shows, which is equal to it if it has no Markdown."""
    for sign, pattern in (("](", _LINK), ("**", _BOLD), ("*", _ITALIC), ("_", _UNDERSCORED)):
        if sign in text and not (pattern is _BOLD and _DE_ID_TAG.search(text)):
            text = pattern.sub(r"\g<text>", text)
    if "~~" in text and _STRUCK.search(text):
        text = plain_text(_STRUCK.sub(lambda match: struck(match[1]), text))
    return _with_tabs(text) if "|" in text and _RULE_CELL.search(text) else text


def _with_tabs(text: str) -> str:
    """Put tabs between the cells of each table, which the rule under its headings identifies."""
    lines: list[str] = []
    is_in_table = False
    for line in text.split("\n"):
        if not is_in_table and lines and "|" in lines[-1] and _TABLE_RULE.fullmatch(line.strip()):
            lines[-1], is_in_table = _row(lines[-1]), True
        else:
            is_in_table &= "|" in line
            lines.append(_row(line) if is_in_table else line)
    tabbed = "\n".join(lines)
    return text if tabbed == text else with_answers(tabbed)


def _row(line: str) -> str:
    cells = line.strip().removeprefix("|").removesuffix("|").split("|")
    return "\t".join(map(str.strip, cells))
