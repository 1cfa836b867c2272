"""The lines that are compared between notes: sentences, with their context."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache, partial

from sifted.notes.comparison.conflicts import CONTENT_WORD
from sifted.notes.comparison.difference import Comparer
from sifted.notes.comparison.numbers import is_number
from sifted.notes.comparison.wording import Wording, WordingReader
from sifted.notes.reader import NoteReader

COPIED, CHANGED, RESTORED, NEW, REMOVED = CHANGES = (
    "copied",
    "changed",
    "restored",
    "new",
    "removed",
)

_AFTER_FIELD = re.compile(r":|\.{4}")  # a colon, or a row of dots
_RULE_MARKS = "=-_* \r\n"
_CACHED_SENTENCES, _CACHED_WORDINGS = 20_000, 2000
_COMMON_WORD_WEIGHT = 0.3
_NUMBER_WEIGHT = 0.5


class LineWords:
    """What comparing lines needs to know about words.

    Attributes:
        body, wording: Give a sentence's words. They are cached, as most were in the note before.
    """

    def __init__(self, comparer: Comparer, reader: NoteReader, wordings: WordingReader) -> None:
        rules, lexicon = comparer.rules, reader.lexicon
        self.comparer = comparer
        self.reader = reader
        self.vocabulary = wordings.vocabulary
        self.concepts_named = wordings.mentions.finder.named  # also by an ambiguous name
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
        self.reporting = lexicon.word_set("reporting_words")
        self.state_lists = lexicon.word_set("state_lists")
        self.body = lru_cache(_CACHED_SENTENCES)(partial(Body, self))
        self.wording = lru_cache(_CACHED_WORDINGS)(partial(Wording, wordings))

    def weight(self, word: str) -> float:
        if is_number(word):
            return _NUMBER_WEIGHT
        return _COMMON_WORD_WEIGHT if word in self.common else 1


class Body:
    """The words of a sentence, wherever it stands.

    Attributes:
        words: Its canonical words, without punctuation.
        names: Those that name something, such as a drug. A bare value has none.
        subject: The first of `names`, or "".
        field: What a sentence such as "Left leg: swollen" has before its colon, or "".
    """

    __slots__ = ("field", "fingerprint", "names", "subject", "words")

    def __init__(self, line_words: LineWords, text: str) -> None:
        comparer, never = line_words.comparer, line_words.never_subjects
        self.words = [x.lower() for x in comparer.canonicaliser.words(text) if x[0].isalnum()]
        self.names = [word for word in self.words if word not in never and not is_number(word)]
        self.subject = self.names[0] if self.names else ""
        self.fingerprint = comparer.fingerprint(text)
        name, *value = _AFTER_FIELD.split(text, maxsplit=1)
        self.field = name.lower().strip(_RULE_MARKS) if value else ""


@dataclass(eq=False, slots=True)
class Line:
    """A sentence of a note. The attributes from `change` on are set when it is compared.

    Attributes:
        note: The position of its note in the chart.
        index: Its position in the note.
        start: Its offset in the note.
        text: The sentence.
        body: The sentence without a heading that starts it. It is empty for a heading alone.
        own: The words of `body`.
        section: The name of its section.
        parent: The item or cue that it stands under, other than the section's heading.
        inherited: The statuses that it gets from that section and parent.
        change: One of `CHANGES`.
        before: The line of an earlier note that it copies or replaces.
        source: The note in which its text was written, and its offset there.
        difference: How it differs from `before`, if it replaces that.
        removed_after: The lines of the earlier note that are gone from after this one.
        is_repeated: Whether it is copied, but a condensed note must still have it.
        notes_back: For a copy that is not of the last version of its section, how far back it is.
    """

    line_words: LineWords
    note: int
    index: int
    start: int
    text: str
    body: str
    own: Body
    section: str
    parent: "Line | None" = None
    inherited: frozenset[str] = frozenset()
    change: str = NEW
    before: "Line | None" = None
    source: tuple[int, int] = (0, 0)
    difference: str = ""
    removed_after: "tuple[Line, ...]" = ()
    is_repeated: bool = False
    notes_back: int = 0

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

    @property
    def ancestors(self) -> "tuple[Line, ...]":
        return (self.parent, *self.parent.ancestors) if self.parent else ()

    @property
    def weights(self) -> dict[str, float]:
        weight = self.line_words.weight
        return {word: count * weight(word) for word, count in Counter(self.own.words).items()}

    @property
    def wording(self) -> Wording:
        return self.line_words.wording(self.body)

    def has_subject_of(self, other: "Line") -> bool:
        """Lines that name nothing, such as dates, must have the same words."""
        is_same = self.own.subject == other.own.subject and self.own.field == other.own.field
        return is_same and (bool(self.own.subject) or self.own.words == other.own.words)

    def is_copy_of(self, other: "Line") -> bool:
        return self.line_words.comparer.are_copies(other.body, self.body)

    def is_rewording_of(self, other: "Line") -> bool:
        """Two brands of one drug may be different products."""
        own, earlier = self.wording, other.wording
        has_other_brand = own.brands - earlier.brands and earlier.brands - own.brands
        return not has_other_brand and self.line_words.comparer.are_copies(earlier.text, own.text)

    def difference_from(self, other: "Line") -> str:
        """In the notes' own words, but of the kinds that are left when both use the same names."""
        difference = self.line_words.comparer.difference
        found = difference(other.body, self.body)
        if found.other_kinds or found.kind == CONTENT_WORD:
            texts = other.wording.text, self.wording.text
            if not self.line_words.comparer.are_copies(*texts):
                found = difference(*texts)._replace(words=found.words)
        return str(found)
