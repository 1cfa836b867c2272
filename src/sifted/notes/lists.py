"""Find the heading or item that each entry of a list belongs to."""

import re
from dataclasses import dataclass

from sifted.notes.cues import CueScanner
from sifted.notes.headings import heading_key
from sifted.notes.lexicon import Lexicon
from sifted.notes.lines import DOSE, Layout
from sifted.notes.sections import Heading
from sifted.notes.sentences import Span

NO_PARENT = -1
MAX_CUE_LENGTH = 40  # characters
_MAX_DEPTH = 20


@dataclass
class _OpenLine:
    """A line that later lines may belong to."""

    index: int  # of its first sentence
    layout: Layout
    introduces: bool  # whether it ends in a colon, or is a heading on a line of its own
    first_child: Layout | None = None

    def contains(self, line: Layout, line_introduces: bool) -> bool:
        own, child = self.layout, self.first_child
        is_set_alike = (line.indent, line.marker) == (own.indent, own.marker)
        if child:
            if line.after_blank and not line.marker:
                return False
            if line_introduces and is_set_alike:
                return False
            return line.marker == child.marker and abs(line.indent - child.indent) <= 1
        if line.indent < own.indent:
            return False
        if self.introduces:
            return not (own.marker and is_set_alike)
        if line.after_blank:
            return False
        # Bullets belong to the line above them, but a numbered list does not belong to a bullet.
        is_sublist = line.marker not in ("", own.marker)
        is_sublist = is_sublist and not (line.marker == "number" and own.marker)
        return is_sublist or line.indent > own.indent + 1


class ParentFinder:
    def __init__(self, lexicon: Lexicon, scanner: CueScanner) -> None:
        self._scanner = scanner
        self._bare_answers = lexicon.word_set("answers") - lexicon.word_set("prose_words")
        self._list_verbs = lexicon.word_set("drug_list_verbs")
        self._list_words = lexicon.word_set("drug_list_words")
        verbs = "|".join(map(re.escape, lexicon.words("instructions"))) or "(?!)"
        self._instruction = re.compile(rf"(?:{verbs})\b", re.IGNORECASE)

    def parents_of(self, text: str, spans: list[Span], headings: list[Heading]) -> list[int]:
        """For each sentence, the index of the one that introduces it, or NO_PARENT."""
        if not _may_have_lists(text, spans):
            return [NO_PARENT] * len(spans)
        parents: list[int] = []
        open_lines: list[_OpenLine] = []
        for index, (start, end, layout) in enumerate(spans):
            heading = headings[index]
            is_prose = (
                index and not layout and text[end - 1] != ":" and heading is headings[index - 1]
            )
            if is_prose and not self._instruction.match(text, start, end):  # the usual case
                parents.append(_parent_within(open_lines[-1], parents))
                continue
            starts_section = not index or heading is not headings[index - 1]
            if starts_section:
                open_lines.clear()
            is_heading = bool(heading.name) and heading.start == start
            introduces = text[end - 1] == ":" or (is_heading and not heading.is_inline)
            if layout or starts_section:
                if not introduces and end - start <= MAX_CUE_LENGTH:
                    introduces = self._is_bare_cue(text[start:end])
                parent = _open(open_lines, _OpenLine(index, layout or Layout(), introduces))
            else:
                line = open_lines[-1]
                parent = _parent_within(line, parents)
                if introduces:  # "She is well. She denies:"
                    open_lines[-1] = _OpenLine(index, line.layout, True)
            if not starts_section and self._instruction.match(text, start, end):
                parent = self._drug_before(text, spans, parents, heading, parent)
            parents.append(parent)
        return parents

    def _drug_before(
        self, text: str, spans: list[Span], parents: list[int], heading: Heading, parent: int
    ) -> int:
        """The drug that the next sentence, an instruction, belongs to. Otherwise `parent`."""
        previous = len(parents) - 1
        start, end, previous_layout = spans[previous]
        layout = spans[previous + 1][2]
        if layout and layout.marker and previous_layout and previous_layout.marker == layout.marker:
            return parent  # the next item of the same list
        if self._instruction.match(text, start, end):
            return parents[previous]
        is_drug = DOSE.search(text, start, end) or heading.name.endswith("medications")
        return previous if is_drug else parent

    def _is_bare_cue(self, line: str) -> bool:
        """Whether the line is only a cue, such as "Denies", which then introduces a list."""
        if line.endswith(".") or line.lower() in self._bare_answers:
            return False
        words = heading_key(line)
        if (
            len(words) > 1
            and words[0] in self._list_verbs
            and self._list_words.issuperset(words[1:])
        ):
            return True  # "STOP taking these medications"
        markers = self._scanner.scan(words)
        return (
            len(markers) == 1 and markers[0][:2] == (0, len(words)) and bool(markers[0][2].forward)
        )


def _may_have_lists(text: str, spans: list[Span]) -> bool:
    layouts = [layout for _, _, layout in spans if layout]
    has_lists = ":" in text or len(layouts) > 1 or any(layout.marker for layout in layouts)
    return has_lists or bool(DOSE.search(text))


def _open(open_lines: list[_OpenLine], line: _OpenLine) -> int:
    """Add a line, close those that it does not belong to, and return its parent."""
    _close_to_sibling(open_lines, line.layout)
    while open_lines and not open_lines[-1].contains(line.layout, line.introduces):
        open_lines.pop()
    parent = NO_PARENT
    if open_lines:
        parent = open_lines[-1].index
        open_lines[-1].first_child = open_lines[-1].first_child or line.layout
    open_lines.append(line)
    del open_lines[:-_MAX_DEPTH]
    return parent


def _close_to_sibling(open_lines: list[_OpenLine], layout: Layout) -> None:
    """An item ends the sublists of an earlier item that is set like it: "# CHF", "- x", "# AKI"."""
    if layout.marker:
        for depth, line in enumerate(open_lines):
            if (line.layout.indent, line.layout.marker) == (layout.indent, layout.marker):
                del open_lines[depth + 1 :]
                return


def _parent_within(line: _OpenLine, parents: list[int]) -> int:
    """The parent of a line's later sentences: its first sentence if it is a list item."""
    return line.index if line.layout.marker else parents[line.index]
