"""Find the heading that each sentence of a note stands under."""

import re
from typing import NamedTuple

from sifted.notes.cues import CueScanner
from sifted.notes.headings import Headings, heading_key
from sifted.notes.lexicon import Lexicon
from sifted.notes.lines import Layout
from sifted.notes.names.kinds import kind_of
from sifted.notes.pronouns import Pronouns
from sifted.notes.sentences import Span
from sifted.notes.statuses import ABSENT, ALLERGY, PAST, SOMEONE_ELSE
from sifted.notes.vocabulary.concept import CONDITION, DRUG, MEASUREMENT, PROCEDURE

_LABEL = re.compile(r"[*_\[]*+([^\W\d_][^:.!?;\n]{0,59}?)[*_\]]*+\s*:(?!\d|//)[*_]*+\s*+")
# A known heading needs no colon: "PMH - asthma", "SH lives alone", "Family history None".
_LABEL_WITHOUT_COLON = re.compile(
    r"([^\W\d_][\w /]{1,39}?)(?: ?[-–—](?: |$)| (?=(?:[Nn]one|[Nn]il|we|I)\b))"
    r"|([A-Z]{1,3}H[xX]?|O/E) (?!of\b|is\b)"
)
_MAY_HAVE_LABEL = re.compile(r"[-–—:]|H[xX]? |O/E |[Nn](?:one|il)| (?:we|I) ")
_MARKUP = re.compile(r"[:#•*]|\.,")  # the last is a line break that became a comma
_IN_CAPITALS = re.compile(r"[A-Z /&-]*[A-Z]{6}[A-Z /&-]*")  # short words are more often diagnoses
_MAX_HEADING_WORDS = 6
_MIN_SECTION_WORD = 4  # letters
_MAX_HEADING_LENGTH = 60
_MAX_LINE_LENGTH = 200
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_BEFORE_ENTRY = ":*_,-• \t\r\n"


class Heading(NamedTuple):
    name: str
    start: int
    end: int
    is_inline: bool  # whether text follows it on its line
    is_upper: bool


NO_HEADING = Heading("", 0, 0, True, False)


def may_have_structure(text: str) -> bool:
    """If not, the text is one line of prose, which has no heading and no list."""
    is_line_of_prose = len(text) > _MAX_HEADING_LENGTH and text.isprintable()
    return not is_line_of_prose or bool(_MARKUP.search(text) or _LABEL_WITHOUT_COLON.match(text))


class SectionFinder:
    def __init__(
        self, lexicon: Lexicon, headings: Headings, scanner: CueScanner, pronouns: Pronouns
    ) -> None:
        self._pronouns = pronouns
        self._patient_words = lexicon.word_set("patient_words")
        self._todays_sections = lexicon.word_set("todays_sections")
        self._headings = headings
        self._scanner = scanner
        self._answers = lexicon.word_set("answers")
        self._prose_words = lexicon.word_set("prose_words")

    def headings_of(self, text: str, spans: list[Span]) -> list[Heading]:
        """The heading of each sentence's section."""
        headings: list[Heading] = []
        current = NO_HEADING
        has_colon = ":" in text
        for index, (start, end, layout) in enumerate(spans):
            if layout or (has_colon and ":" in text[start:end]):
                heading = self._labelled(text, spans, index, current)
                if heading:
                    current = heading
                elif (layout and layout.after_blank and self._ends_at_blank_line(current)) or (
                    layout
                    and current.is_inline
                    and self._returns_to_patient(text, spans, index, current)
                ):
                    current = NO_HEADING
            headings.append(current)
        return headings

    def _ends_at_blank_line(self, heading: Heading) -> bool:
        """A line such as "FH: nil" must not give the rest of the note to the family."""
        return heading.is_inline and heading.name in self._headings.statuses

    def _returns_to_patient(
        self, text: str, spans: list[Span], index: int, current: Heading
    ) -> bool:
        """After "Family history: none.", a line that starts "She has" is the patient's again."""
        if SOMEONE_ELSE not in self._headings.statuses.get(current.name, ()):
            return False
        start, end, _ = spans[index]
        words = heading_key(text[start : min(end, start + _MAX_LINE_LENGTH)])
        subject = next(filter(self._is_about_patient, words[:4]), None)
        if not subject or "family" in words or self._names_someone_else(" ".join(words)):
            return False
        earlier = heading_key(text[max(current.end, start - _MAX_LINE_LENGTH) : start])
        return self._pronouns.relative_in(subject, earlier) is None

    def _is_about_patient(self, word: str) -> bool:
        section = self._headings.canonical(word) if len(word) >= _MIN_SECTION_WORD else ""
        return word in self._patient_words or bool(section and section in self._todays_sections)

    def _ends_history(self, text: str, label: str, value: str, current: Heading) -> bool:
        """Whether a label under a history names a test or a part of the body, and so is today's."""
        if current.name not in self._headings.statuses or self._names_someone_else(
            f"{label} {value}"
        ):
            return False
        if ALLERGY in self._headings.statuses[current.name] and not value.strip(","):
            return not (self._headings.is_subheading(label, current.name) or kind_of(label) == DRUG)
        first_label = _LABEL.match(
            text[current.end : current.end + _MAX_LINE_LENGTH].lstrip(_BEFORE_ENTRY)
        )
        if self._is_body_part(label):
            # A history may itself be set out by system, from its first entry on.
            return not (
                first_label
                and (self._is_body_part(first_label[1]) or kind_of(first_label[1]) == CONDITION)
            )
        is_dated = _YEAR.search(value) and SOMEONE_ELSE not in self._headings.statuses[current.name]
        return not is_dated and kind_of(label) in (PROCEDURE, MEASUREMENT)

    def _is_body_part(self, label: str) -> bool:
        return any(
            self._headings.is_subheading(label, x)
            for x in ("review of systems", "physical examination")
        )

    def _labelled(
        self, text: str, spans: list[Span], index: int, current: Heading
    ) -> Heading | None:
        """The section that this sentence starts, if it starts one."""
        start, end, layout = spans[index]
        sentence = text[start:end]
        ends_like_prose = sentence[-1] == "." and sentence[-2:-1].islower()
        if ends_like_prose and not _MAY_HAVE_LABEL.search(sentence):
            return None  # the usual case
        marker = layout.marker if layout else ""
        is_markdown = marker.startswith("#") and not _is_plain_heading(text, current)
        label, value = self._label_and_value(text, spans, index, is_markdown)
        is_new_part = bool(label and not marker) and self._ends_history(text, label, value, current)
        if not label or (self._headings.is_subheading(label, current.name) and not is_new_part):
            return None
        is_inline = bool(value) and not value.startswith(",")  # the comma is a lost line break
        name = self._headings.name_of(label)
        heading = Heading(name, start, start + len(label), is_inline, label.isupper())
        if self._headings.canonical(label):
            in_section_list = bool(marker and current.name) and not is_markdown
            return None if _is_entry(label, value, in_section_list) else heading
        if is_markdown or is_new_part:
            return heading
        if marker or not self._may_be_heading(label, value):
            return None
        return heading if self._is_peer(heading, layout, current, value) else None

    def _label_and_value(
        self, text: str, spans: list[Span], index: int, is_markdown: bool
    ) -> tuple[str, str]:
        """The sentence's label and what follows it. Both are empty if it has no label."""
        start, end, layout = spans[index]
        sentence = text[start:end]
        if ":" in sentence and (match := _LABEL.match(sentence)):
            return match[1], sentence[match.end() :]
        if self._stands_alone(text, spans, index, is_markdown):
            return sentence, ""
        match = _LABEL_WITHOUT_COLON.match(sentence) if layout and not layout.marker else None
        if match and self._is_known(label := match[1] or match[2]):
            return label, sentence[match.end() :]
        return "", ""

    def _is_known(self, label: str) -> bool:
        return bool(self._headings.canonical(label)) and (
            len(label) > 2 or (len(label) == 2 and label.isupper())
        )

    def _stands_alone(self, text: str, spans: list[Span], index: int, is_markdown: bool) -> bool:
        """Whether a sentence without a colon is a heading on a line of its own."""
        start, end, layout = spans[index]
        following = spans[index + 1] if index + 1 < len(spans) else None
        if not layout or end - start > _MAX_HEADING_LENGTH or (following and not following[2]):
            return False
        line = text[start:end]
        if is_markdown or (line.startswith("**") and line.endswith("**")):
            return True
        if line.endswith(".") and not line.isupper():
            return False
        if self._is_known(line):
            return True
        if not following or not _IN_CAPITALS.fullmatch(line):
            return False
        # Among other lines in capitals, or right under a heading, it is an entry of a list.
        previous = text[spans[index - 1][0] : spans[index - 1][1]] if index else ""
        if previous.endswith(":") or self._is_known(previous[:_MAX_HEADING_LENGTH]):
            return False
        next_is_upper = text[following[0] : following[1]].isupper()
        return not index or layout.after_blank or not (next_is_upper or previous.isupper())

    def _may_be_heading(self, label: str, value: str) -> bool:
        """Whether an unknown label is neither prose, a cue such as "Denies:", nor a field."""
        words = heading_key(label)
        if len(words) > _MAX_HEADING_WORDS or not label.lstrip("*_")[:1].isupper():
            return False
        if not label.isupper() and not self._prose_words.isdisjoint(words[1:] or words):
            return False
        for _, end, roles in self._scanner.scan(words):
            if end == len(words) and (roles.forward or (ABSENT in roles.terminates and end == 1)):
                return False
        return label.isupper() or value.lower().strip("., ") not in self._answers

    def _is_peer(
        self, heading: Heading, layout: Layout | None, current: Heading, value: str
    ) -> bool:
        """Whether an unknown heading is set like the current one, and not like a label in it."""
        if layout and layout.indent > 1 and current.name:
            return False
        statuses = self._headings.statuses.get(current.name, ())
        if SOMEONE_ELSE in statuses and self._names_someone_else(value):
            return False  # "Diabetes: mother"
        is_spaced = layout is not None and layout.after_blank
        if heading.is_upper and len(heading.name) > 4:
            return not heading.is_inline or current.is_inline or is_spaced or bool(statuses)
        if layout is None or value[:1].isdigit():
            return False
        if not current.name:
            return True
        if PAST in statuses and not (heading.is_inline or current.is_inline):
            return not (self._is_body_part(heading.name) or kind_of(heading.name))  # "Today:"
        if heading.is_upper != current.is_upper:
            return is_spaced and not current.is_upper
        is_known = self._headings.canonical(
            current.name
        )  # "Left knee:" is no part of "Right knee:"
        return current.is_inline or (not heading.is_inline and (is_spaced or not is_known))

    def _names_someone_else(self, value: str) -> bool:
        markers = self._scanner.scan(heading_key(value[:_MAX_LINE_LENGTH]))
        return any(cue.status == SOMEONE_ELSE for *_, roles in markers for cue in roles.forward)


def _is_plain_heading(text: str, heading: Heading) -> bool:
    """Whether it has its own line and no "#". Under it, "# Sepsis" is an entry of a list."""
    return not heading.is_inline and "#" not in text[max(heading.start - 4, 0) : heading.start]


def _is_entry(label: str, value: str, in_list: bool) -> bool:
    """Whether a known heading's name only labels an entry of a list, or a measurement."""
    # "- Medications: continue" is an entry of a plan, and "2. PE: on heparin" a problem.
    if in_list and (value or len(label) < 4):
        return True
    return len(label) <= 2 and value[:1].isdigit() and len(value) < 20  # "P: 88"
