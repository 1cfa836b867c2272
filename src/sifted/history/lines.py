"""A note as the lines that are compared with other notes: its sentences, in their context."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sifted.comparison.difference import Comparer
from sifted.comparison.numbers import is_number
from sifted.notes.assertions import ParsedNote
from sifted.notes.lists import NO_PARENT
from sifted.notes.reader import NoteReader

COPIED, CHANGED, RESTORED, NEW, REMOVED = CHANGES = (
    "copied",
    "changed",
    "restored",
    "new",
    "removed",
)

_HEADING_END = " \t:*_]-–—,."
_CACHED_SENTENCES = 20_000
_COMMON_WORD_WEIGHT = 0.3
_NUMBER_WEIGHT = 0.5


class Vocabulary:
    """What comparing lines needs to know about words."""

    def __init__(self, comparer: Comparer, reader: NoteReader) -> None:
        rules, lexicon = comparer.rules, reader.lexicon
        self.comparer = comparer
        self.reader = reader
        self.common = rules.stop_words | rules.units | lexicon.word_set("common_words")
        self.never_subjects = self.common.union(rules.polar, rules.negations, rules.sides)
        self.references = rules.stop_words | lexicon.word_set("reference_words")
        self.back_references = lexicon.word_set("back_references")
        # Most sentences were in the note before.
        self.fingerprint = lru_cache(_CACHED_SENTENCES)(comparer.fingerprint)
        self.words = lru_cache(_CACHED_SENTENCES)(self._words)

    def _words(self, text: str) -> list[str]:
        return [x.lower() for x in self.comparer.canonicaliser.words(text) if x[0].isalnum()]

    def weight(self, word: str) -> float:
        if is_number(word):
            return _NUMBER_WEIGHT
        return _COMMON_WORD_WEIGHT if word in self.common else 1


@dataclass(eq=False)
class Line:
    """A sentence of a note. The attributes from `change` on are set when it is compared.

    Attributes:
        note: The position of its note in the chart.
        index: Its position in the note.
        start: Its offset in the note.
        text: The sentence.
        body: The sentence without a heading that starts it. It is empty for a heading alone.
        section: The name of its section.
        parent: The item or cue that it stands under, other than the section's heading.
        inherited: The statuses that it gets from that section and parent.
        change: One of `CHANGES`.
        before: The line of an earlier note that it copies or replaces.
        source: The note in which its text was written, and its offset there.
        difference: How it differs from `before`, if it replaces that.
        removed_after: The lines of the earlier note that are gone from after this one.
        is_contested: Whether it is copied, but a note in between has spoken of its subject.
    """

    vocabulary: Vocabulary
    note: int
    index: int
    start: int
    text: str
    body: str
    section: str
    parent: "Line | None" = None
    inherited: frozenset[str] = frozenset()
    change: str = NEW
    before: "Line | None" = None
    source: tuple[int, int] = (0, 0)
    difference: str = ""
    removed_after: "tuple[Line, ...]" = ()
    is_contested: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def label(self) -> str:
        """The heading that it is, or starts with."""
        return self.text[: len(self.text) - len(self.body)].rstrip()

    @property
    def depth(self) -> int:
        return len(self.ancestors)

    @cached_property
    def ancestors(self) -> "tuple[Line, ...]":
        return (self.parent, *self.parent.ancestors) if self.parent else ()

    @property
    def fingerprint(self) -> int:
        return self.vocabulary.fingerprint(self.body)

    @property
    def words(self) -> list[str]:
        """Its canonical words, without punctuation."""
        return self.vocabulary.words(self.body)

    @cached_property
    def weights(self) -> dict[str, float]:
        weight = self.vocabulary.weight
        return {word: count * weight(word) for word, count in Counter(self.words).items()}

    @property
    def subject(self) -> str:
        """Its first word that names something, such as the drug, or ""."""
        never = self.vocabulary.never_subjects
        return next((x for x in self.words if x not in never and not is_number(x)), "")

    def is_copy_of(self, other: "Line") -> bool:
        return self.vocabulary.comparer.are_copies(other.body, self.body)


def lines_of(text: str, note: int, vocabulary: Vocabulary) -> list[Line]:
    parsed = ParsedNote(text, vocabulary.reader)
    lines: list[Line] = []
    for index, (start, end, _) in enumerate(parsed.spans):
        heading, parent = parsed.headings[index], parsed.parents[index]
        sentence = text[start:end]
        line = Line(vocabulary, note, index, start, sentence, sentence, heading.name)
        line.source = note, start
        if heading.name and heading.start == start:
            line.body = _after_heading(sentence, heading.end - start)
        if parent != NO_PARENT and lines[parent].body:
            line.parent = lines[parent]
        line.inherited = parsed.inherited_statuses(index)
        lines.append(line)
    return lines


def _after_heading(sentence: str, label_length: int) -> str:
    """A minus after the colon stays: "ROS: - fever"."""
    markup = len(sentence) - len(sentence.lstrip("*_[")) if label_length < len(sentence) else 0
    rest = sentence[markup + label_length :]
    before_colon, colon, value = rest.partition(":")
    if colon and not before_colon.strip(_HEADING_END):
        return value.lstrip(" \t\r\n*_,")
    return rest.lstrip(_HEADING_END)
