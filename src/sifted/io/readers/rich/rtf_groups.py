"""Reduce RTF to the runs that are shown, for striprtf to decode.

striprtf ignores character formatting, and skips headers, footnotes, text boxes and form fields.
"""

import codecs
import re
from dataclasses import dataclass, field, replace

from striprtf.striprtf import charset_map, destinations, rtf_to_text, specialchars

from sifted.io.readers.rich.fields import field_text
from sifted.io.readers.rich.formatting import (
    EQUATION_PARTS,
    SUBSCRIPT,
    SUPERSCRIPT,
    WITHDRAWN,
    plain_text,
    struck,
)
from sifted.io.readers.rich.rtf_tables import TABLE_WORDS, RtfTable
from sifted.io.readers.rich.symbols import EMPTY_BOX, TICKED_BOX, in_font, list_mark, symbol_font

_TOKEN = re.compile(
    r"(?P<run>(?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\u-?\d{1,5} ?|\\[\\{}~_-])++)"
    r"|(?P<open>\{(?P<is_optional>[\r\n]*+\\\*[\r\n ]*+)?)|(?P<close>\})"
    r"|\\(?P<word>[a-zA-Z]++|[\r\n])(?:(?<![\r\n])(?P<number>-?\d{1,10})? ?)?|\\.?"
)
_BREAKS = dict.fromkeys(("par", "line", "nestrow", "column", "\r", "\n"), "\n")
_BREAKS |= {"sect": "\n", "page": "\n", "tab": "\t", "nestcell": "\t"}
_HIDING = {"v", "deleted", "mvf"}  # the last is text that was moved elsewhere
_STRIKING = {"strike", "striked"}
_SCRIPTS = {"super": SUPERSCRIPT, "up": SUPERSCRIPT, "sub": SUBSCRIPT, "dn": SUBSCRIPT}
_MIN_SCRIPT_SHIFT = 4  # half-points
_CODE_PAGES = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}

# Groups that are read apart from the paragraph that holds them, and where their text goes.
_STORIES = {x + pages: x for x in ("header", "footer") for pages in ("", "l", "r", "f")}
_STORIES |= {"footnote": "footnote", "shptxt": "box", "dptxbxtext": "box"}
_EQUATIONS = {"mmath", "moMath", "moMathPara", "mr", "me", "mf", "mfunc", "mfName", "msSup"}
_EQUATIONS |= {"msSub", "msSubSup", "meqArr", "mbox", *(f"m{part}" for part in EQUATION_PARTS)}
_LIST_MARKS = {"listtext", "pntext"}
_SHOWN = {*_STORIES, *_EQUATIONS, "ud", "result", *_LIST_MARKS, "fldrslt"}
# Groups whose own text is not shown, though a group within them may be.
_CONTAINERS = {"shp", "shpinst", "shpgrp", "do", "object", "upr", "nesttableprops", "formfield"}
_DATA = {"fonttbl", "fldinst", "ffl"}
_OPTIONAL_FORMATTING = {"cs", "ds", "ts"}  # written after `\*`, but their text is shown
_USE_DEFAULT = 25  # as the result of a form field


@dataclass
class _Field:
    instruction: str = ""
    entries: list[str] = field(default_factory=list)
    settings: dict[str, int] = field(default_factory=dict)
    font: str = ""
    withdrawals: frozenset[str] = frozenset()
    is_drawn: bool = False

    def text(self) -> str | None:
        value = self.settings.get("ffres", _USE_DEFAULT)
        if value == _USE_DEFAULT:
            value = self.settings.get("ffdefres", 0)
        if "FORMCHECKBOX" in self.instruction:
            return TICKED_BOX if value else EMPTY_BOX
        if "FORMDROPDOWN" in self.instruction and 0 <= value < len(self.entries):
            return self.entries[value]
        return field_text(self.instruction, self.font)


@dataclass
class _RtfGroup:
    """The state that a group inherits, and that ends with it."""

    field: _Field
    destination: str = ""  # the control word that says what its text is
    story: str = "body"
    font: int | None = None
    fallback_length: int = 1
    withdrawals: frozenset[str] = frozenset()
    script: tuple[str, str] = ("", "")
    closing: str = ""  # written when the group ends
    is_skipped: bool = False


class Document:
    """The RTF document that starts at a position in the markup."""

    def __init__(self, markup: str, start: int) -> None:
        self.start, self.end = start, len(markup)
        self.is_whole = False
        self._stories: dict[str, list[str]] = {x: [] for x in ("body", *_STORIES.values())}
        self._tables = {name: RtfTable(story) for name, story in self._stories.items()}
        self._font_names: dict[int | None, str] = {}
        self._charsets: dict[int | None, int] = {}
        self._default_font: int | None = None
        self._encoding = "cp1252"
        self._groups = [_RtfGroup(_Field())]
        is_optional = False
        for token in _TOKEN.finditer(markup, start):
            group = self._groups[-1]
            if token["open"]:
                self._groups.append(replace(group, closing=""))
            elif token["close"]:
                self._close(self._groups.pop())
                if len(self._groups) == 1:
                    self.end, self.is_whole = token.end(), True
                    break
            elif group.is_skipped:
                continue
            elif token["run"]:
                self._read_run(group, token["run"])
            elif token["word"]:
                number = int(token["number"]) if token["number"] else None
                self._read_word(group, token["word"], number, is_optional)
            is_optional = bool(token["is_optional"])

    def text(self) -> str:
        self._stories["body"] += ["\n", *self._stories["box"]]
        stories = (self._stories[x] for x in ("header", "body", "footnote", "footer"))
        texts = (plain_text("".join(story)) for story in stories)
        text = "\n".join(filter(None, texts))
        # RTF writes a character beyond 16 bits as two surrogates.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _read_word(
        self, group: _RtfGroup, word: str, number: int | None, is_optional: bool
    ) -> None:
        if word in _BREAKS:
            self._break(group, word)
        elif word in TABLE_WORDS:
            if group.destination not in _CONTAINERS:
                self._tables[group.story].read_word(word)
        elif word in specialchars:
            self._write(group, specialchars[word])
        elif word in _HIDING | _STRIKING:
            others = group.withdrawals - {word}
            group.withdrawals = others if number == 0 else others | {word}
        elif word in _SCRIPTS or word == "nosupersub":
            is_shifted = word in _SCRIPTS and (number is None or number >= _MIN_SCRIPT_SHIFT)
            group.script = _SCRIPTS[word] if is_shifted else ("", "")
        elif word == "plain":
            group.font, group.withdrawals, group.script = None, frozenset(), ("", "")
        elif word == "field":
            group.field = _Field()
        elif word in _SHOWN or word in destinations or is_optional:
            self._enter(group, word)
        elif word in _CODE_PAGES:
            self._encoding = _CODE_PAGES[word]
        elif number is not None:
            self._set(group, word, number)

    def _set(self, group: _RtfGroup, word: str, number: int) -> None:
        if word == "f":
            group.font = number
        elif word == "uc":
            group.fallback_length = number
        elif word == "deff":
            self._default_font = number
        elif word == "ansicpg":
            self._encoding = _encoding(f"cp{number}", self._encoding)
        elif word == "fcharset":
            self._charsets[group.font] = number
        elif word in ("ffres", "ffdefres"):
            group.field.settings[word] = number

    def _enter(self, group: _RtfGroup, word: str) -> None:
        if word in _OPTIONAL_FORMATTING:
            return
        group.is_skipped = word not in _SHOWN and word not in _CONTAINERS | _DATA
        if word == "fldrslt":
            group.is_skipped = group.field.is_drawn
            return  # it is part of whatever holds its field
        group.destination = word
        if word in _STORIES:
            group.story, group.closing = _STORIES[word], "\n"
        elif word == "ffl":
            group.field.entries.append("")
        elif word in _EQUATIONS and word[1:] in EQUATION_PARTS:
            opening, group.closing = EQUATION_PARTS[word[1:]]
            self._write(group, opening)

    def _close(self, group: _RtfGroup) -> None:
        outer = self._groups[-1]
        if group.closing == "\n":
            story = self._stories[group.story]
            story += ["\n"] if story and story[-1] != "\n" else []
        elif group.closing:
            self._write(group, group.closing)
        elif group.destination == "fldinst" != outer.destination:
            text = group.field.text()
            group.field.is_drawn = text is not None
            self._write(replace(outer, withdrawals=group.field.withdrawals), text or "")

    def _read_run(self, group: _RtfGroup, run: str) -> None:
        if group.destination == "fonttbl":
            self._font_names[group.font] = (self._font_names.get(group.font, "") + run)[:100]
            return
        font = self._font_name(group)
        text = self._decoded(group, run)
        if group.destination == "fldinst":
            group.field.instruction += text
            if text.strip():  # a field that is drawn has the formatting of its instruction
                group.field.font, group.field.withdrawals = font, group.withdrawals
        elif group.destination == "ffl":
            group.field.entries[-1] += text
        elif group.destination in _LIST_MARKS:
            mark = text.strip()
            is_bullet = len(mark) == 1 and (symbol_font(font) or not mark.isalnum())
            self._write(group, list_mark(mark, font) if is_bullet else mark)
        else:
            self._write(group, in_font(text, font))

    def _decoded(self, group: _RtfGroup, run: str) -> str:
        if "\\" not in run:
            return run.replace("\r", "").replace("\n", "")
        charset = self._charsets.get(self._font(group))
        encoding = _encoding(charset_map.get(charset or -1, ""), self._encoding)
        if charset == 0 and self._encoding != "utf-8":
            encoding = "cp1252"
        if symbol_font(self._font_name(group)):
            encoding = "latin-1"
        markup = rf"{{\uc{group.fallback_length} {run}}}"
        text: str = rtf_to_text(markup, encoding, "replace")  # type: ignore[no-untyped-call]
        return text

    def _font(self, group: _RtfGroup) -> int | None:
        return self._default_font if group.font is None else group.font

    def _font_name(self, group: _RtfGroup) -> str:
        return self._font_names.get(self._font(group), "")

    def _write(self, group: _RtfGroup, text: str) -> None:
        if not text or group.destination in _CONTAINERS or group.destination in _DATA:
            return
        if group.withdrawals:
            text = WITHDRAWN if group.withdrawals & _HIDING else struck(text)
        elif text.strip():
            text = text.join(group.script)
        self._stories[group.story].append(text)

    def _break(self, group: _RtfGroup, word: str) -> None:
        is_hidden = group.withdrawals & _HIDING and word in ("par", "line", "tab")
        if is_hidden or (group.destination in _CONTAINERS | _DATA and word != "nestrow"):
            return
        story = self._stories[group.story]
        if word == "nestrow" and story[-1:] == ["\t"]:
            story.pop()
        story.append(" " if group.destination in _LIST_MARKS else _BREAKS[word])
        if group.story == "body" and word == "par":  # a text box follows its paragraph
            story += self._stories["box"]
            self._stories["box"].clear()


def _encoding(name: str, default: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        return default
