"""The course of each fact in a chart: when it was first stated, changed, denied or stopped."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from sifted.embedding.adaptation.senses import mention_reader
from sifted.io.records import Date, Id, Patient, Record
from sifted.io.values import patient_of
from sifted.notes.cues import HABIT
from sifted.notes.lexicon import Lexicon
from sifted.notes.mentions import Evidence, MentionReader
from sifted.notes.names.spellings import words_of
from sifted.notes.statuses import ABSENT, PAST, PRESENT
from sifted.notes.values.quantities import Quantity
from sifted.notes.vocabulary.concept import CONDITION, DRUG, MEASUREMENT
from sifted.notes.vocabulary.graph import Vocabulary

ASSERTED, DENIED = "asserted", "denied"
STARTED, DOSE_CHANGED, STOPPED = "started", "dose changed", "stopped"
MEASURED = "measured"

# A note's values of one concept, as they are written out, each with its last mention.
_Values: TypeAlias = dict[str, Evidence]


@dataclass(slots=True)
class Fact:
    """An event in a patient's chart. docs/changes.md has each field."""

    id: Id
    event: str
    kind: str
    name: str
    code: str
    value: float | None
    unit: str
    before: str
    evidence: str
    start: int
    end: int
    patient: Patient
    date: Date = None


class Event(NamedTuple):
    name: str
    concept: int
    evidence: Evidence
    before: str = ""


class _Course:
    def __init__(self, reader: MentionReader, lexicon: Lexicon) -> None:
        self._reader, self._lexicon, self._vocabulary = reader, lexicon, reader.vocabulary
        self._holds: dict[int, bool] = {}  # for each condition and drug that has had an event
        self._values: dict[int, _Values] = {}  # from the last note that gave any
        self._text = ""  # of the current note

    def events(self, text: str) -> list[Event]:
        """Those of the next note, in its order."""
        self._text = text
        by_concept: dict[int, list[Evidence]] = defaultdict(list)
        for mention in self._reader.read(text):
            if mention.concept is not None and mention.status in (PRESENT, PAST, ABSENT):
                by_concept[mention.concept].append(mention)
        above = self._vocabulary.above
        follow = {CONDITION: self._condition, DRUG: self._drug, MEASUREMENT: self._measurement}
        events: list[Event] = []
        for concept in sorted(by_concept, key=lambda x: -len(above(x))):  # subtypes first
            if of_kind := follow.get(self._vocabulary.concept(concept).kind):
                events += of_kind(concept, by_concept[concept])
        return sorted(events, key=lambda event: event.evidence.mention_start)

    def _follows(self, word_list: str, mention: Evidence) -> bool:
        """Whether its sentence has a word of that list before it."""
        before = words_of(self._text[mention.start : mention.mention_start])
        return not self._lexicon.word_set(word_list).isdisjoint(before)

    def _is_implied(self, concept: int) -> bool:
        """After a breast cancer, "her cancer" is no news."""
        above = self._vocabulary.above
        return any(
            holds and x != concept and concept in above(x) for x, holds in self._holds.items()
        )

    def _condition(self, concept: int, mentions: list[Evidence]) -> Iterator[Event]:
        """A note that asserts it anywhere does not deny it, and a history of it is no return."""
        held = self._holds.get(concept)
        statuses = (PRESENT,) if held is False else (PRESENT, PAST)
        is_habit = self._reader.cue_kind(concept) == HABIT
        ended = [x for x in mentions if is_habit and x.has_ended]
        asserting = [x for x in mentions if x.status in statuses and x not in ended]
        if asserting and not (held or self._is_implied(concept)):
            self._holds[concept] = True
            yield Event(ASSERTED, concept, asserting[0])
        elif held and not any(x.status == PRESENT for x in mentions):
            denials = (x for x in mentions if x.status == ABSENT)
            if against := ended or [x for x in denials if not self._follows("partial_denials", x)]:
                self._holds[concept] = False
                yield Event(STOPPED if ended else DENIED, concept, against[0])

    def _drug(self, concept: int, mentions: list[Evidence]) -> Iterator[Event]:
        """The note's last word decides. A drug that is only declined has never started."""
        held = self._holds.get(concept)
        words = [
            x
            for x in mentions
            if x.status == PRESENT or x.has_ended or (held and x.status == ABSENT)
        ]
        if not held:
            lists = ("proposals", "narration") if held is False else ("proposals",)
            words = [x for x in words if x.has_ended or not any(self._follows(y, x) for y in lists)]
        if not words:
            return
        taken = [x for x in words if x.status == PRESENT]
        if words[-1].status != PRESENT:
            if held or (held is None and words[-1].has_ended):
                self._holds[concept] = False
                yield Event(STOPPED, concept, words[-1])
        elif held:
            yield from self._new_values(DOSE_CHANGED, concept, taken, needs_earlier=True)
        elif held is False or not self._is_implied(concept):
            self._holds[concept] = True
            self._values[concept] = _values_of(taken)
            yield Event(STARTED, concept, next(iter(self._values[concept].values()), taken[0]))

    def _measurement(self, concept: int, mentions: list[Evidence]) -> Iterator[Event]:
        """A blood pressure counts by its two parts."""
        single = [x for x in mentions if x.quantity and not x.quantity.others]
        return self._new_values(MEASURED, concept, single, needs_earlier=False)

    def _new_values(
        self, event: str, concept: int, mentions: list[Evidence], *, needs_earlier: bool
    ) -> Iterator[Event]:
        earlier, values = self._values.get(concept, {}), _values_of(mentions)
        if values:
            self._values[concept] = values
        gone = [x for x in earlier if x not in values] or list(earlier)
        for value, mention in values.items() if earlier or not needs_earlier else ():
            if value not in earlier:
                yield Event(event, concept, mention, gone[-1] if gone else "")


def _values_of(mentions: list[Evidence]) -> _Values:
    return {value_text(x.quantity): x for x in mentions if x.quantity}


def value_text(quantity: Quantity) -> str:
    numbers = "/".join(f"{x:.10g}" for x in (quantity.value, *quantity.others))
    high = "" if quantity.high is None else f"-{quantity.high:.10g}"
    return f"{quantity.comparator}{numbers}{high} {quantity.unit.text}".strip()


def events_of_charts(
    charts: list[list[str]], vocabulary: Vocabulary, lexicon: Lexicon
) -> list[list[list[Event]]]:
    """For each chart, the events of each note. This runs in worker processes."""
    reader = mention_reader(vocabulary, lexicon)
    return [list(map(_Course(reader, lexicon).events, texts)) for texts in charts]


def fact_of(event: Event, note: Record, vocabulary: Vocabulary) -> Fact:
    concept, evidence = vocabulary.concept(event.concept), event.evidence
    quantity = evidence.quantity
    return Fact(
        id=note.id,
        event=event.name,
        kind=concept.kind,
        name=concept.name,
        code=concept.code,
        value=quantity.value if quantity else None,
        unit=quantity.unit.text if quantity else "",
        before=event.before,
        evidence=note.text[evidence.start : evidence.end],
        start=evidence.start,
        end=evidence.end,
        patient=patient_of(note.patient),
        date=note.date,
    )
