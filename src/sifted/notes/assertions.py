"""`ParsedNote`: a note's structure, and the status that its cues give to a span."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from sifted.notes.lists import NO_PARENT
from sifted.notes.reader import NoteReader
from sifted.notes.scopes import Context
from sifted.notes.signs import with_signs
from sifted.notes.statuses import (
    ABSENT,
    HYPOTHETICAL,
    PAST,
    POSSIBLE,
    PRESENT,
    SOMEONE_ELSE,
    STATUSES,
)
from sifted.notes.tokens import END, START, Tokens, fold, tokenize

# For each status that holds, the start and end of its cue in the note.
Cues: TypeAlias = dict[str, tuple[int, int]]

# In a very long sentence, cues count within this many characters of the span.
_REACH_BEFORE = 1000
_REACH_AFTER = 300
_MAX_ANCESTORS = 4
_MAX_BARE_CUE_LENGTH = 25  # characters


@dataclass(frozen=True)
class Assertion:
    """What a note says about a span. Several of the five flags can be true at once.

    Attributes:
        status: The first that holds of "someone else", "absent", "hypothetical", "possible" and
            "past", or else "present".
        negated: The note denies it.
        uncertain: It is possible or suspected.
        historical: It is past.
        hypothetical: It may happen, or is to be prevented or screened for.
        other_person: It is someone else's.
        cue: The words or heading that decided `status`, or "" for "present".
        cue_start: The cue's offset in the note, or None.
        cue_end: The offset after the cue, or None.

    >>> import sifted
    >>> found = sifted.Note("No family history of asthma.").assertion(21, 27)
    >>> found.status, found.negated, found.cue
    ('someone else', True, 'family history')
    """

    status: str = PRESENT
    negated: bool = False
    uncertain: bool = False
    historical: bool = False
    hypothetical: bool = False
    other_person: bool = False
    cue: str = ""
    cue_start: int | None = None
    cue_end: int | None = None


class _Around(NamedTuple):
    before: Tokens
    after: Tokens
    context: Context


class ParsedNote:
    """Each list has an entry for each sentence."""

    def __init__(self, text: str, reader: NoteReader) -> None:
        self.text = text
        self.spans = reader.splitter.split(text)
        self.headings = reader.sections.headings_of(text, self.spans)
        self._parents: list[int] | None = None
        self._starts = [span[0] for span in self.spans]
        self._tokens: dict[int, Tokens] = {}
        self.reader = reader
        # A cue introduces a list only from before a colon, or from a line of its own.
        self._may_have_list_cues = ":" in text or not text.isprintable()

    @property
    def parents(self) -> list[int]:
        if self._parents is None:
            self._parents = self.reader.parents.parents_of(self.text, self.spans, self.headings)
        return self._parents

    def tokens(self, index: int) -> Tokens:
        """A sentence is tokenized once, when it is first needed."""
        if index not in self._tokens:
            self._tokens[index] = self._tokenized(index, *self.spans[index][:2])
        return self._tokens[index]

    def _tokenized(self, index: int, start: int, end: int) -> Tokens:
        is_review = self.headings[index].name == "review of systems"
        signed = with_signs(fold(self.text[start:end]), is_review_of_systems=is_review)
        if "\t" in signed:  # in a table, an answer's cell is read as if it followed a colon
            signed = self.reader.tab_before_answer.sub(":", signed)
        return tokenize(signed, start)

    def sentence_at(self, position: int) -> int:
        """The index of the sentence that holds the position, or else of the one before it."""
        return bisect_right(self._starts, position, 1) - 1

    def sentences_within(self, start: int, end: int) -> range:
        """The indices of the sentences that overlap a span."""
        if not self.spans:
            return range(0)
        return range(self.sentence_at(start), self.sentence_at(max(end - 1, start)) + 1)

    def inherited_statuses(self, index: int) -> frozenset[str]:
        """The statuses that a sentence gets from its section and the lines that introduce it."""
        statuses = frozenset(self.reader.headings.statuses.get(self.headings[index].name, ()))
        if not self._may_have_list_cues or self.parents[index] == NO_PARENT:
            return statuses
        return statuses.union(self._cues_of_ancestors(index, Context([START], [], [END])))

    def inherits_one_of(self, statuses: frozenset[str], index: int) -> bool:
        return not statuses.isdisjoint(self.inherited_statuses(index))

    def assertion(self, start: int, end: int) -> Assertion:
        cues = self.cues(start, end)
        status = status_of(cues)
        if status == PRESENT:
            return Assertion()
        cue_start, cue_end = cues[status]
        return Assertion(
            status,
            negated=ABSENT in cues,
            uncertain=POSSIBLE in cues,
            historical=PAST in cues,
            hypothetical=HYPOTHETICAL in cues,
            other_person=SOMEONE_ELSE in cues,
            cue=self.text[cue_start:cue_end],
            cue_start=cue_start,
            cue_end=cue_end,
        )

    def cues(self, start: int, end: int, kind: str = "") -> Cues:
        """The cues that reach a span, which names a concept of this kind. Its words are no cues."""
        if not self.spans:
            return {}
        index, start, around = self._tokens_around(start, end)
        heading, context = self.headings[index], around.context
        before, after = context.before, context.after

        # Nearer cues come later, and replace those of the same status.
        cues: Cues = {}
        scopes = self.reader.scopes
        for status in self.reader.headings.statuses.get(heading.name, ()):
            if start >= heading.end and not scopes.overrides_section(status, before):
                cues[status] = (heading.start, heading.end)
        if self._may_have_list_cues and self.parents[index] != NO_PARENT:
            cues |= self._cues_of_ancestors(index, context)
        for status, tokens in scopes.cues_before(context).items():
            cues[status] = _offsets(around.before, tokens)
        for status, tokens in scopes.cues_after(context).items():
            cues[status] = _offsets(around.after, tokens)
        if around.after.starts[0] == end and after[0] in scopes.negating_suffixes:
            cues[ABSENT] = (end, end + len(after[0]))
        if heading.name == "social history" and ":" in after[:3] and before == [START]:
            cues |= self._answer_to_label(around.after)
        if cues.pop(PRESENT, None):  # "Cough: yes" overrules a denial before it
            cues.pop(ABSENT, None)
        return cues

    def _tokens_around(self, start: int, end: int) -> tuple[int, int, _Around]:
        """The index of a span's sentence, its start within that, and the tokens around it."""
        index = self.sentence_at(start)
        first, last, _ = self.spans[index]
        if first <= start and end <= last:
            tokens = self.tokens(index)
        else:
            index, start, first, last = self._across_sentences(start, end)
            first, last = max(first, start - _REACH_BEFORE), min(last, end + _REACH_AFTER)
            tokens = self._tokenized(index, first, last)
        before = tokens.within(max(first, start - _REACH_BEFORE), start).after_mark(START, start)
        after = tokens.within(end, min(last, end + _REACH_AFTER)).before_mark(END, end)
        span = tokens.within(start, end).texts[:2]
        return index, start, _Around(before, after, Context(before.texts, span, after.texts))

    def _across_sentences(self, start: int, end: int) -> tuple[int, int, int, int]:
        """For a span that no sentence holds: its first sentence, its start, and its context."""
        index, final = self.sentence_at(start), self.sentence_at(end - 1)
        if start >= self.spans[index][1] and final > index:  # it starts between two sentences
            index += 1
        start = min(max(start, self.spans[index][0]), end)
        return index, start, min(start, self.spans[index][0]), max(end, self.spans[final][1])

    def _answer_to_label(self, after: Tokens) -> Cues:
        """In a social history, "Smoking: denies any tobacco" denies its own label."""
        value_start = after.texts.index(":") + 1
        for start, end, roles in self.reader.scopes.scanner.scan(after.texts[value_start:])[:1]:
            if start == 0 and roles.forward:
                offsets = _offsets(after, (value_start, value_start + end))
                return {status: offsets for status, _ in roles.forward}
        return {}

    def _cues_of_ancestors(self, index: int, context: Context) -> Cues:
        """A line such as "Denies:" is read as if it stood before each entry of its list."""
        cues: Cues = {}
        for _ in range(_MAX_ANCESTORS):
            index = self.parents[index]
            if index == NO_PARENT:
                break
            start, end, _layout = self.spans[index]
            heading = self.headings[index]
            if heading.start == start and self.reader.headings.canonical(self.text[start:end]):
                break  # its section has given what it has to give
            has_colon = self.text[end - 1] == ":"
            if not has_colon and end - start > _MAX_BARE_CUE_LENGTH:
                continue
            line = self.tokens(index).within(max(start, end - _REACH_BEFORE), end)
            line = line.after_mark(START, start)
            own = line.texts
            joined = [*own, *([] if has_colon else [":"]), *context.before[1:]]
            for status, tokens in self.reader.scopes.cues_before(
                context._replace(before=joined)
            ).items():
                if tokens[1] == len(own) or (has_colon and tokens[1] < len(own)):
                    cues.setdefault(status, _offsets(line, tokens))
        return cues


def status_of(cues: Cues) -> str:
    if not cues:
        return PRESENT
    return min(cues, key=STATUSES.index)


def _offsets(tokens: Tokens, cue: tuple[int, int]) -> tuple[int, int]:
    """Where a range of tokens lies, without any punctuation that only anchors its pattern."""
    first, last = cue
    if last - first > 1 and tokens.texts[first] in (START, ":", ","):
        first += 1
    if last - first > 1 and tokens.texts[last - 1] in (END, ".", ",", ";"):
        last -= 1
    return tokens.starts[first], tokens.ends[last - 1]
