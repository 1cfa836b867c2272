"""The lines that are compared between notes: sentences, with their context."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sifted.notes.comparison.difference import Comparer
from sifted.notes.comparison.numbers import is_number
from sifted.notes.reader import NoteReader

COPIED, CHANGED, RESTORED, NEW, REMOVED = CHANGES = (
    "copied",
    "changed",
    "restored",
    "new",
    "removed",
)

_CACHED_SENTENCES = 20_000
_COMMON_WORD_WEIGHT = 0.3
_NUMBER_WEIGHT = 0.5


class LineWords:
    """What comparing lines needs to know about words."""

    def __init__(self, comparer: Comparer, reader: NoteReader) -> None:
        rules, lexicon = comparer.rules, reader.lexicon
        self.comparer = comparer
        self.reader = reader
        self.common = rules.stop_words | rules.units | lexicon.word_set("common_words")
        self.never_subjects = self.common.union(rules.polar, rules.negations, rules.sides)
        self.never_subjects |= lexicon.word_set("value_words")
        self.subheading_cues = lexicon.word_set("subheading_cues")
        self.subheading_words = self.never_subjects | self.subheading_cues
        self.subheading_words |= lexicon.word_set("subheading_words")
        self.update_cues = lexicon.word_set("update_cues")
        self.drug_update_cues = self.update_cues | lexicon.word_set("drug_update_cues")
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
        is_repeated: Whether it is copied, but a condensed note must still have it.
    """

    line_words: LineWords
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
    is_repeated: bool = False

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
        return self.line_words.fingerprint(self.body)

    @property
    def words(self) -> list[str]:
        """Its canonical words, without punctuation."""
        return self.line_words.words(self.body)

    @cached_property
    def weights(self) -> dict[str, float]:
        weight = self.line_words.weight
        return {word: count * weight(word) for word, count in Counter(self.words).items()}

    @property
    def names(self) -> list[str]:
        """Its words that name something, such as a drug. A bare value has none."""
        never = self.line_words.never_subjects
        return [word for word in self.words if word not in never and not is_number(word)]

    @cached_property
    def subject(self) -> str:
        """The first of its `names`, or ""."""
        return next(iter(self.names), "")

    @property
    def field(self) -> str:
        """What a sentence such as "Left leg: swollen" has before its colon, or ""."""
        name, colon, _ = self.body.partition(":")
        return name.lower() if colon else ""

    def has_subject_of(self, other: "Line") -> bool:
        """Lines that name nothing, such as dates, must have the same words."""
        is_same = self.subject == other.subject and self.field == other.field
        return is_same and (bool(self.subject) or self.words == other.words)

    def is_copy_of(self, other: "Line") -> bool:
        return self.line_words.comparer.are_copies(other.body, self.body)
