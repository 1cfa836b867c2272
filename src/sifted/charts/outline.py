"""Read a note into lines, each under the line that it depends on.

The note reader's lists give most parents. Comparing needs more, because a sentence such as
"Negative" means nothing alone.
"""

import re
from itertools import groupby

from sifted.charts.lines import Line, LineWords
from sifted.notes.assertions import ParsedNote
from sifted.notes.comparison.numbers import is_number
from sifted.notes.lists import NO_PARENT

_HEADING_END = " \t:*_]-–—,."
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}(?:[ T]\d\d?:\d\d)?")
_MAX_TITLE_WORDS = 5


def lines_of(text: str, note: int, line_words: LineWords) -> list[Line]:
    parsed = ParsedNote(text, line_words.reader)
    lines: list[Line] = []
    for index, (start, end, _) in enumerate(parsed.spans):
        heading, parent = parsed.headings[index], parsed.parents[index]
        sentence = text[start:end]
        starts_with_heading = heading.name and heading.start == start
        body = _after_heading(sentence, heading.end - start) if starts_with_heading else sentence
        own = line_words.body(body)
        line = Line(line_words, note, index, start, sentence, body, own, heading.name)
        line.source = note, start
        if parent != NO_PARENT and lines[parent].body:
            line.parent = lines[parent]
        line.inherited = parsed.inherited_statuses(index)
        lines.append(line)
    row_starts = {line for line, span in zip(lines, parsed.spans, strict=True) if span[2]}
    for _, section in groupby(lines, lambda line: line.section):
        _add_parents([line for line in section if line.body], row_starts)
    return lines


def _after_heading(sentence: str, label_length: int) -> str:
    """A minus after the colon stays: "ROS: - fever"."""
    markup = len(sentence) - len(sentence.lstrip("*_[")) if label_length < len(sentence) else 0
    rest = sentence[markup + label_length :]
    before_colon, colon, value = rest.partition(":")
    if colon and not before_colon.strip(_HEADING_END):
        return value.lstrip(" \t\r\n*_,")
    return rest.lstrip(_HEADING_END)


def _add_parents(section: list[Line], row_starts: set[Line]) -> None:
    """Put a value under its subject, a row under its title, and a list under its subheading."""
    subheadings = _subheadings(section, row_starts)
    subheading = title = subject = None
    for line in section:
        if line in subheadings:
            subheading, title, subject = line, None, None
            continue
        if line in row_starts:
            title = None
        if subject and not line.own.subject and line.parent in (None, *subject.ancestors):
            line.parent = subject  # "HIV", then "Negative"
        elif title and line.parent in (None, *title.ancestors):
            line.parent = title  # "Mother: asthma. Diabetes."
        elif not line.parent:
            line.parent = subheading
        if line.own.subject:
            subject = line
            if line in row_starts and _is_title(line):
                title = line


def _is_title(line: Line) -> bool:
    return 0 < len(line.own.field.split()) <= _MAX_TITLE_WORDS


def _subheadings(section: list[Line], row_starts: set[Line]) -> set[Line]:
    """The rows that head a list without a colon: "STOP taking", "Right eye", or a date."""
    rows = [line for line in section if line in row_starts and _is_short_row(line)]
    candidates = set(filter(_has_subheading_words, rows))
    # In "Warfarin⏎Stopped⏎Aspirin⏎Continue" they are values, and so one ends the section.
    if not section or section[-1] in candidates:
        return set()
    is_list = section[0].section in section[0].line_words.state_lists
    return candidates.union(x for x in rows if is_list and x is not section[-1] and _is_no_item(x))


def _is_short_row(line: Line) -> bool:
    words = line.own.words
    is_short = len(words) <= _MAX_TITLE_WORDS and not line.body.endswith(".")
    return (is_short and not any(map(is_number, words))) or bool(_DATE.fullmatch(line.body))


def _has_subheading_words(line: Line) -> bool:
    line_words, words = line.line_words, line.own.words
    if _DATE.fullmatch(line.body) or (len(words) == 2 and words[0] in ("left", "right")):
        return True
    has_cue = not line_words.subheading_cues.isdisjoint(words)
    return has_cue and line_words.subheading_words.issuperset(words)


def _is_no_item(line: Line) -> bool:
    """Whether a row of a list has only ordinary words, names nothing, and is no instruction."""
    line_words, words = line.line_words, line.own.words
    starts_phrase = not words or (words[0] in line_words.common and words[0] not in ("no", "not"))
    others = [word for word in words if not word.endswith(("ed", "ing"))]  # no drug's name does
    if len(words) == len(others) == 1:
        return False  # a lone noun may be an item that the vocabulary lacks
    is_plain = line.body[0].isupper() and line_words.vocabulary.english_words.issuperset(others)
    if not is_plain or starts_phrase or line.own.field:
        return False
    return not line.wording.concepts and not any(map(line_words.concepts_named, line.own.names))
