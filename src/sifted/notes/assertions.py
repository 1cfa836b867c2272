"""`ParsedNote`: a note's structure, and the status that its cues give to a span."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import TypeAlias

from sifted.notes.cues import HABIT, LINKED, SUBJECT, UNKNOWN_KIND
from sifted.notes.lists import MAX_CUE_LENGTH, NO_PARENT
from sifted.notes.reader import NoteReader
from sifted.notes.scopes.brackets import (
    bracket_groups,
    has_brackets,
    readings_after,
    without_groups,
)
from sifted.notes.scopes.context import Context
from sifted.notes.scopes.switches import dates_its_reason, end_of_course, is_conditional
from sifted.notes.signs import with_signs
from sifted.notes.statuses import (
    ABSENT,
    ALLERGY,
    ENDED,
    HYPOTHETICAL,
    PAST,
    POSSIBLE,
    PRESENT,
    SOMEONE_ELSE,
    STATUSES,
)
from sifted.notes.tokens import END, START, Tokens, fold, tokenize
from sifted.notes.vocabulary.concept import DRUG, PROCEDURE

# For each status that holds, the start and end of its cue in the note.
Cues: TypeAlias = dict[str, tuple[int, int]]

# In a very long sentence, cues count within this many characters of the span.
_REACH_BEFORE = 1000
_REACH_AFTER = 300
_TAB_BETWEEN_CELLS = re.compile(r"(?<=[\w)])\t")
_PERFECT = frozenset(("has", "have"))
_MAX_ANCESTORS = 4


@dataclass(frozen=True)
class Assertion:
    """What a note says about a span. Several of the five flags can be true at once.

    Attributes:
        status: The first that holds of "someone else", "absent", "hypothetical", "allergy",
            "possible" and "past", or else "present".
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


class ParsedNote:
    """Each list has an entry for each sentence."""

    def __init__(self, text: str, reader: NoteReader) -> None:
        self.text = text
        self.spans = reader.splitter.split(text)
        self.headings = reader.sections.headings_of(text, self.spans)
        self._parents: list[int] | None = None
        self._starts = [span[0] for span in self.spans]
        self._tokens: dict[int, Tokens] = {}
        self._inherited: dict[tuple[str, int], frozenset[str]] = {}  # by section and parent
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
            signed = _TAB_BETWEEN_CELLS.sub("|", self.reader.tab_before_answer.sub(":", signed))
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
        parent = self.parents[index] if self._may_have_list_cues else NO_PARENT
        key = self.headings[index].name, parent
        if key not in self._inherited:
            # An allergy depends on the kind of concept.
            statuses = frozenset(self.reader.headings.statuses.get(key[0], ())) - {ALLERGY}
            if parent != NO_PARENT:
                statuses = statuses.union(
                    self._cues_of_ancestors(index, Context([START], [], [END]))
                )
            self._inherited[key] = statuses
        return self._inherited[key]

    def inherits_one_of(self, statuses: frozenset[str], index: int) -> bool:
        return not statuses.isdisjoint(self.inherited_statuses(index))

    def assertion(self, start: int, end: int, kind: str = "") -> Assertion:
        cues = self.cues(start, end, kind)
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
        index, start, before, span, after = self._tokens_around(start, end)
        heading, scopes = self.headings[index], self.reader.scopes_for(kind)
        if has_brackets(before):
            before = without_groups(before, bracket_groups(before))
        readings = readings_after(after, 2 if kind == DRUG else 1)  # a brand comes first
        outer = without_groups(after, bracket_groups(after)) if len(readings) > 1 else after
        context = Context(
            before.texts, span, outer.texts, heading.name in self.reader.problem_sections
        )

        # Nearer cues come later, and replace those of the same status.
        cues = self._inherited_cues(index, start, context, kind)
        is_taken = False
        if own := scopes.forward.cues(context):
            if own.pop(PRESENT, None):  # "takes warfarin" overrules its section
                is_taken = True
                cues = {x: cue for x, cue in cues.items() if x in (SOMEONE_ELSE, HYPOTHETICAL)}
            cues |= {status: _offsets(before, tokens) for status, tokens in own.items()}
        for reading in reversed(readings):
            own_context = context if reading is outer else context._replace(after=reading.texts)
            for status, tokens in scopes.backward.cues(own_context).items():
                between = reading.texts[: tokens[0]]
                if not (is_taken and status == PAST and dates_its_reason(context.before, between)):
                    cues[status] = _offsets(reading, tokens)
        if kind in (DRUG, PROCEDURE) and not cues:
            condition = self.reader.switches.condition_of_start(before.texts, outer.texts)
            if condition is not None:
                cues[HYPOTHETICAL] = outer.starts[condition], outer.ends[condition]
        if kind == DRUG:
            self._settle_ending(cues, before, outer)
        if kind in (DRUG, HABIT) and ENDED in cues and self.reader.switches.is_resumed(outer.texts):
            del cues[ENDED]
            cues.pop(PAST, None)  # the date of the stop
        if kind == HABIT and self.reader.past_habits.intersection(span[:1]):
            is_perfect = not _PERFECT.isdisjoint(before.texts[-2:])  # "has smoked since"
            cues |= {} if is_perfect else {PAST: cues.get(PAST, (start, end))}
        if after.starts[0] == end and after.texts[0] in self.reader.negating_suffixes:
            cues[ABSENT] = (end, after.ends[0])
        if before.ends[-1] == start and before.texts[-1] + "".join(span) in self.reader.privatives:
            cues[ABSENT] = (before.starts[-1], start)
        if heading.name == "social history" and ":" in after.texts[:3] and len(before.texts) == 1:
            cues |= self._answer_to_label(after)
        return _reconciled(cues, end) if cues else cues

    def _settle_ending(self, cues: Cues, before: Tokens, after: Tokens) -> None:
        """A switch ends a drug. One that is denied, or a stop that is conditional, leaves it."""
        verb = self.reader.switches.verb(before.texts, after.texts)
        if verb is not None and not (
            cues.pop(ABSENT, None) or cues.keys() & {HYPOTHETICAL, POSSIBLE}
        ):
            tokens = before if verb < 0 else after
            cues[ENDED] = tokens.starts[verb], tokens.ends[verb]
        if not cues and (until := end_of_course(before.texts, after.texts)) is not None:
            cues[ENDED] = after.starts[until], after.ends[until]
        if not cues and (at := self.reader.switches.exception(before.texts, after.texts)):
            cues[ENDED] = before.starts[at], before.ends[at]
        if ENDED in cues and is_conditional(before.texts, after.texts):
            del cues[ENDED]

    def _tokens_around(self, start: int, end: int) -> tuple[int, int, Tokens, list[str], Tokens]:
        """A span's sentence and its start there; and the tokens before it, in it and after it."""
        index = self.sentence_at(start)
        first, last, _ = self.spans[index]
        if first <= start and end <= last:
            tokens = self.tokens(index)
        else:
            index, start, first, last = self._across_sentences(start, end)
            first, last = max(first, start - _REACH_BEFORE), min(last, end + _REACH_AFTER)
            tokens = self._tokenized(index, first, last)
        reach = max(first, start - _REACH_BEFORE), min(last, end + _REACH_AFTER)
        return index, start, *tokens.around(start, end, *reach)

    def _inherited_cues(self, index: int, start: int, context: Context, kind: str) -> Cues:
        """From the section, from the lines that introduce the sentence, and from its pronoun."""
        heading, cues = self.headings[index], {}
        for status in self.reader.headings.statuses.get(heading.name, ()):
            applies = status != ALLERGY or kind in (DRUG, UNKNOWN_KIND)
            if (
                applies
                and start >= heading.end
                and not self.reader.scopes.forward.overrides_section(status, context.before)
            ):
                cues[status] = (heading.start, heading.end)
        if self._may_have_list_cues and self.parents[index] != NO_PARENT:
            cues |= self._cues_of_ancestors(index, context, kind)
            if cues.pop(PRESENT, None):  # which must not overrule the entry's own denial
                cues.pop(ABSENT, None)
        if index and (pronoun := self.reader.pronouns.opening(context.before[1:2])):
            cues |= self._antecedent(index, pronoun, context)
        return cues

    def _antecedent(self, index: int, pronoun: str, context: Context) -> Cues:
        """In "Her father died. He had cancer.", the second sentence is about the father."""
        pronouns, heading = self.reader.pronouns, self.headings[index]
        if any(pronouns.opening([word]) not in (None, pronoun) for word in context.before):
            return {}  # "He noticed her tremor."
        for earlier in reversed(range(max(index - _MAX_ANCESTORS, 0), index)):
            if self.headings[earlier] is not heading:
                break
            tokens = self.tokens(earlier)
            if (relative := pronouns.other_person_in(pronoun, tokens.texts)) is not None:
                markers = self.reader.scopes.scanner.scan([START, *tokens.texts[: relative + 3]])
                if any(
                    start <= relative + 1 < end and SOMEONE_ELSE in x.terminates
                    for start, end, x in markers
                ):
                    break  # an informant
                return {SOMEONE_ELSE: (tokens.starts[relative], tokens.ends[relative])}
            if pronouns.opening(tokens.texts) != pronoun:
                break
        return {}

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
                return {
                    cue.status: offsets
                    for cue in roles.forward
                    if not cue.conditions & {LINKED, SUBJECT}
                }
        return {}

    def _cues_of_ancestors(self, index: int, context: Context, kind: str = "") -> Cues:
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
            if not has_colon and end - start > MAX_CUE_LENGTH:
                continue
            line = self.tokens(index).within(max(start, end - _REACH_BEFORE), end)
            line = line.after_mark(START, start)
            own = line.texts
            joined = [*own, *([] if has_colon else [":"]), *context.before[1:]]
            for status, tokens in (
                self.reader.scopes_for(kind).forward.cues(context._replace(before=joined)).items()
            ):
                if (
                    tokens[1] <= len(own)
                    if has_colon
                    else tokens[0] < len(own) <= tokens[1] <= len(own) + 1
                ):
                    cues.setdefault(status, _offsets(line, (tokens[0], min(tokens[1], len(own)))))
        return cues


def status_of(cues: Cues) -> str:
    if not cues:
        return PRESENT
    return next(status for status in STATUSES if status in cues)


def _reconciled(cues: Cues, span_end: int) -> Cues:
    """Settle the cues that change each other's meaning."""
    if cues.pop(PRESENT, None):  # "Cough: yes" overrules a denial before it
        cues.pop(ABSENT, None)
    # A later cue explains a denial: "not on it any more", "cannot have it as she is allergic".
    explains = ENDED in cues and cues[ENDED][0] >= span_end
    if (
        ABSENT in cues
        and cues[ABSENT][0] < span_end
        and (explains or cues.get(ALLERGY, (0, 0))[0] > span_end + 1)
    ):
        del cues[ABSENT]
    if ENDED in cues:
        # Someone who is to stop a drug if something happens is still taking it.
        if HYPOTHETICAL in cues and cues[HYPOTHETICAL] < cues[ENDED]:
            return {x: cue for x, cue in cues.items() if x not in (HYPOTHETICAL, ENDED)}
        cues[PAST] = cues[ENDED]
    return cues


def _offsets(tokens: Tokens, cue: tuple[int, int]) -> tuple[int, int]:
    """Where a range of tokens lies, without any punctuation that only anchors its pattern."""
    first, last = cue
    if last - first > 1 and tokens.texts[first] in (START, ":", ","):
        first += 1
    if last - first > 1 and tokens.texts[last - 1] in (END, ".", ",", ";"):
        last -= 1
    return tokens.starts[first], tokens.ends[last - 1]
