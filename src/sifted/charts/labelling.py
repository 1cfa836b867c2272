"""Follow one patient's notes in order, and label each line by what the earlier notes had."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from sifted.charts.alignment import Alignment, Encode
from sifted.charts.lines import CHANGED, COPIED, RESTORED, Line, LineWords
from sifted.charts.outline import lines_of
from sifted.charts.removals import Content, is_still_stated, replaced_notes
from sifted.charts.wrapping import Wrapping, rewrapped

# Lines that no later note has replaced are kept for comparison, from this many notes.
_MAX_OPEN_NOTES = 6
_NOTES_FOR_WRAPPING = 3  # as a short note may lie between two versions of a long one
_MAX_REMEMBERED = 8  # lines with one fingerprint


class LabelledNote(NamedTuple):
    """The two lists differ only where copied text is wrapped anew, and so is cut differently."""

    lines: list[Line]  # as they were compared
    sentences: list[Line]  # as `Note` gives them, with the labels of those lines


def labelled_notes(
    texts: Iterable[str], line_words: LineWords, encode: Encode
) -> Iterator[LabelledNote]:
    chart = _Chart(encode)
    recent: deque[Wrapping] = deque(maxlen=_NOTES_FOR_WRAPPING)
    for position, text in enumerate(texts):
        recent.append(rewrapped(Wrapping(text), recent))
        lines = lines_of(recent[-1].text, position, line_words)
        for line in lines:
            line.text = text[line.start : line.end]
        chart.add(lines)
        if recent[-1].text == text:
            yield LabelledNote(lines, lines)
        else:
            yield LabelledNote(lines, _relabelled(lines_of(text, position, line_words), lines))


def _relabelled(sentences: list[Line], lines: list[Line]) -> list[Line]:
    """Give each sentence the label of a line that it overlaps, if possible not `COPIED`."""
    starts, ends = [x.start for x in lines], [x.end for x in lines]
    for sentence in sentences:
        overlapping = lines[bisect_right(ends, sentence.start) : bisect_left(starts, sentence.end)]
        nearest = lines[max(bisect_left(starts, sentence.end) - 1, 0)]
        line = next((x for x in overlapping if x.change != COPIED), nearest)
        sentence.section, sentence.change, sentence.source = line.section, line.change, line.source
        sentence.before, sentence.difference = line.before, line.difference
    sentence_starts = [sentence.start for sentence in sentences]
    for line in lines:
        last = sentences[max(bisect_left(sentence_starts, line.end) - 1, 0)]
        last.removed_after += line.removed_after
    return sentences


class _Chart:
    def __init__(self, encode: Encode) -> None:
        self._encode = encode
        self._current: dict[str, list[Line]] = {}  # each section's lines that still stand
        self._last_note: dict[str, int] = {}  # that had each section
        self._first_line: dict[str, Line] = {}  # of each section
        # The lines that were replaced or removed, by section and fingerprint.
        self._former: dict[tuple[str, int], list[Line]] = defaultdict(list)
        self._last_written: dict[str, int] = {}  # the last note that said something of each topic
        self._contents: list[Content] = []  # of each note

    def add(self, lines: list[Line]) -> None:
        content = Content(lines)
        is_unrelated = cache(lambda note: self._contents[note].is_unrelated_to(content))
        self._contents.append(content)
        sections = defaultdict(list)
        for line in lines:
            sections[line.section].append(line)
        for section, own in sections.items():
            self._add_section(section, own, is_unrelated)
        for line in lines:
            if line.removed_after:
                line.removed_after = tuple(
                    x for x in line.removed_after if not is_still_stated(x, lines)
                )
            if line.change != COPIED or line.is_repeated:
                self._last_written.update(dict.fromkeys(_topics(line), line.note))

    def _add_section(
        self, section: str, lines: list[Line], is_unrelated: Callable[[int], bool]
    ) -> None:
        note = lines[0].note
        first = self._first_line.setdefault(section, lines[0])
        for heading in lines:
            if not heading.body and first.note < note:
                heading.change, heading.source = COPIED, first.source
        old, new = self._current.get(section, []), [line for line in lines if line.body]
        unrelated = set(filter(is_unrelated, {line.note for line in old}))
        alignment = Alignment(old, new, unrelated, self._encode)
        refers_back = bool(old) and _only_refers_back(new, to=old)
        if old and not refers_back:
            alignment.run()
        successors = alignment.successors
        replaced = (
            set() if refers_back else replaced_notes(section, old, new, successors, unrelated)
        )
        for line in new:
            source = line.before.note if line.before and line.change == CHANGED else None
            if source not in replaced and (line in alignment.doubtful or source in unrelated):
                alignment.unpair(line)
        for line in new:
            self._label(line, replaced)
        if refers_back:
            return

        is_reordered = _is_reordered(new)
        for line in new:
            # "[unchanged]" would be false of a note that is no new version of the one it quotes.
            if line.before and (is_reordered or line.before.note not in replaced):
                line.is_repeated = True
        self._mark_removals(lines, [x for x in old if x.note in replaced], successors)
        standing = [x for x in old if x.note not in replaced and x not in successors]
        open_notes = sorted({line.note for line in standing})[-_MAX_OPEN_NOTES:]
        is_standing = {line for line in standing if line.note in open_notes}
        for line in old:
            is_copied = line in successors and successors[line].change == COPIED
            if not is_copied and line not in is_standing:
                self._remember(line)
        self._current[section] = [*filter(is_standing.__contains__, old), *new]
        self._last_note[section] = note

    def _label(self, line: Line, replaced: set[int]) -> None:
        """Set the source, and tell restored lines from copied, changed and new ones."""
        before = line.before
        if before and line.change == COPIED:
            line.source = before.source
            if before.note < line.note - 1:  # a note in between may have said otherwise
                written = (self._last_written.get(topic, 0) for topic in _topics(line))
                line.is_repeated = any(note > before.note for note in written)
            if before.note != self._last_note[line.section]:
                if line.section and before.note in replaced:  # a report has come between
                    line.notes_back = line.note - before.note
                else:
                    line.change, line.before = RESTORED, None
            return
        for former in reversed(self._former.get((line.section, line.own.fingerprint), [])):
            if _has_same_context(former, line) and line.is_copy_of(former):
                line.change, line.source = RESTORED, former.source
                return

    def _remember(self, line: Line) -> None:
        former = self._former[line.section, line.own.fingerprint]
        former.append(line)
        del former[:-_MAX_REMEMBERED]

    def _mark_removals(
        self, lines: list[Line], old: list[Line], successors: dict[Line, Line]
    ) -> None:
        """Place each removed line after the successor of the last line before it that has one."""
        removed = defaultdict(list)
        anchor = None if lines[0].body else lines[0]
        for line in old:
            if line in successors:
                anchor = successors[line]
            else:
                removed[anchor or lines[-1]].append(line)
        for line, gone in removed.items():
            line.removed_after = tuple(gone)


def _topics(line: Line) -> list[str]:
    """What a line speaks of. The heading counts too, as in "Code status: full"."""
    line_words = line.line_words
    heading = [word for word in line.section.split() if word not in line_words.never_subjects]
    return line.own.names + heading


def _is_reordered(lines: list[Line]) -> bool:
    """Whether copied lines have changed places. Their order may be all that says what they mean."""
    places = [(x.before.note, x.before.index) for x in lines if x.before and x.change == COPIED]
    return places != sorted(places)


def _only_refers_back(new: list[Line], to: list[Line]) -> bool:
    """As do "Unchanged.", "See above." and an empty section, unless the earlier one did too."""

    def refers_back(lines: list[Line]) -> bool:
        # A bare "No." is an answer.
        return all(
            line.own.words not in ([], ["no"])
            and line.line_words.references.issuperset(line.own.words)
            for line in lines
        )

    return refers_back(new) and not (new and refers_back(to))


def _has_same_context(former: Line, line: Line) -> bool:
    if former.inherited != line.inherited:
        return False
    if former.parent and line.parent:
        return former.parent.has_subject_of(line.parent)
    return former.parent is line.parent
