"""The course of each fact in a chart: when it was first stated, changed, denied or stopped."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sifted.embedding.adaptation.senses import mention_reader
from sifted.io.records import Date, Id, Patient, Record
from sifted.io.values import patient_of
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.comparison.wording import Wording, WordingReader
from sifted.notes.cues import HABIT
from sifted.notes.lexicon import Lexicon
from sifted.notes.mentions import Evidence
from sifted.notes.names.spellings import words_of
from sifted.notes.statuses import ABSENT, PAST, PRESENT
from sifted.notes.values.quantities import Quantity
from sifted.notes.vocabulary.concept import CONDITION, DRUG, MEASUREMENT
from sifted.notes.vocabulary.graph import Vocabulary

ASSERTED, DENIED = "asserted", "denied"
STARTED, DOSE_CHANGED, STOPPED = "started", "dose changed", "stopped"
MEASURED = "measured"

_MILLIGRAMS = {"g": 1000, "mg": 1, "mcg": 0.001, "ug": 0.001}
_DOSE_REACH = 60  # characters after a drug's name, in which its frequency stands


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
    frequency: str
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
    frequency: str = ""


class _Value(NamedTuple):
    """A dose or a measurement."""

    amount: str  # equal for equal values, whatever their units
    frequency: str
    mention: Evidence

    def is_same_as(self, other: "_Value") -> bool:
        """A frequency that is left out is no other one."""
        frequencies = {self.frequency, other.frequency} - {""}
        return self.amount == other.amount and len(frequencies) < 2

    def __str__(self) -> str:
        return f"{value_text(self.mention.quantity)} {self.frequency}".strip()


class _Course:
    def __init__(self, wordings: WordingReader, lexicon: Lexicon) -> None:
        self._wordings, self._lexicon = wordings, lexicon
        self._reader, self._vocabulary = wordings.mentions, wordings.vocabulary
        phrases = "|".join(map(re.escape, lexicon.words("frequencies")))
        self._frequency = re.compile(rf"\b(?:{phrases}|every \d+ (?:hours|days|weeks|months))\b")
        self._holds: dict[int, bool] = {}  # for each condition and drug that has had an event
        self._values: dict[int, list[_Value]] = {}  # from the last note that gave any
        # For each stopped drug, the sentences that still listed it in the note that stopped it.
        self._outdated: dict[int, set[str]] = {}
        self._text = ""  # of the current note
        self._drug_starts: list[int] = []  # there
        self._implied: set[int] = set()  # the concepts above those that held before it

    def events(self, text: str) -> list[Event]:
        """Those of the next note, in its order."""
        self._text = text
        by_concept: dict[int, list[Evidence]] = defaultdict(list)
        for mention in self._reader.read(text):
            if mention.concept is not None and mention.status in (PRESENT, PAST, ABSENT):
                by_concept[mention.concept].append(mention)
        above = self._vocabulary.above
        self._implied = {x for own, holds in self._holds.items() if holds for x in above(own)}
        drugs = [x for x in by_concept if self._vocabulary.concept(x).kind == DRUG]
        self._drug_starts = sorted(x.mention_start for drug in drugs for x in by_concept[drug])
        # Once a note has left a stopped drug out, its old line is news again.
        self._outdated = {x: own for x, own in self._outdated.items() if x in by_concept}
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

    def _subtypes(self, concept: int) -> list[int]:
        """Those that hold."""
        above = self._vocabulary.above
        return [
            x for x, holds in self._holds.items() if holds and x != concept and concept in above(x)
        ]

    def _is_implied(self, concept: int) -> bool:
        """After a breast cancer, "her cancer" is no news. Nor is "the pain" beside a back pain."""
        own, *others = (
            self._vocabulary.concept(x).name for x in (concept, *self._subtypes(concept))
        )
        return concept in self._implied or any(own in name for name in others)

    def _is_class_of_known_drug(self, concept: int) -> bool:
        above = self._vocabulary.above
        return any(x != concept and concept in above(x) for x in self._holds)

    def _condition(self, concept: int, mentions: list[Evidence]) -> Iterator[Event]:
        """A note that asserts it anywhere does not deny it, and a history of it is no return."""
        held = self._holds.get(concept)
        statuses = (PRESENT,) if held is False else (PRESENT, PAST)
        is_habit = self._reader.cue_kind(concept) == HABIT
        ended = [x for x in mentions if is_habit and x.has_ended]
        asserting = [x for x in mentions if x.status in statuses and x not in ended]
        if asserting and not held:
            self._holds[concept] = True
            if not self._is_implied(concept):
                yield Event(ASSERTED, concept, asserting[0])
        elif held and not any(x.status == PRESENT for x in mentions):
            if (
                self._subtypes(concept) and not ended
            ):  # "no masses" in the neck leaves a breast mass
                return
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
            words = self._without_outdated(concept, words)
        if not words:
            return
        taken = [x for x in words if x.status == PRESENT]
        if words[-1].status != PRESENT:
            if held or (held is None and words[-1].has_ended):
                self._holds[concept] = False
                cue = words_of(self._text[words[-1].cue_start : words[-1].cue_end])
                is_final = self._lexicon.word_set("pauses").isdisjoint(cue)
                self._outdated[concept] = set(map(self._sentence_of, taken if is_final else ()))
                yield Event(STOPPED, concept, words[-1])
        elif held:
            yield from self._new_values(DOSE_CHANGED, concept, taken, needs_earlier=True)
        elif not self._is_class_of_known_drug(concept):
            self._holds[concept] = True
            first = next((x for x in taken if x.quantity), taken[0])
            self._values[concept] = self._values_of([x for x in taken if x.start == first.start])
            yield Event(STARTED, concept, first, frequency=self._frequency_of(first))
            later = [x for x in taken if x.start > first.start]
            yield from self._new_values(DOSE_CHANGED, concept, later, needs_earlier=True)

    def _without_outdated(self, concept: int, mentions: list[Evidence]) -> list[Evidence]:
        """A line that is copied forward from before a stop does not start the drug again."""
        outdated = self._outdated.get(concept, set())
        return [x for x in mentions if self._sentence_of(x) not in outdated]

    def _sentence_of(self, mention: Evidence) -> str:
        return " ".join(self._text[mention.start : mention.end].split())

    def _measurement(self, concept: int, mentions: list[Evidence]) -> Iterator[Event]:
        """A blood pressure counts by its two parts."""
        single = [x for x in mentions if x.quantity and not x.quantity.others]
        return self._new_values(MEASURED, concept, single, needs_earlier=False)

    def _new_values(
        self, event: str, concept: int, mentions: list[Evidence], *, needs_earlier: bool
    ) -> Iterator[Event]:
        earlier, values = self._values.get(concept, []), self._values_of(mentions)
        gone = [x for x in earlier if not any(map(x.is_same_as, values))] or earlier
        for index, value in enumerate(values):
            known = next(filter(value.is_same_as, [*earlier, *values[:index]]), None)
            if known:
                values[index] = value._replace(frequency=value.frequency or known.frequency)
            elif earlier or not needs_earlier:
                yield Event(
                    event, concept, value.mention, str(gone[-1]) if gone else "", value.frequency
                )
        if values:
            self._values[concept] = values

    def _values_of(self, mentions: list[Evidence]) -> list[_Value]:
        return [
            _Value(_amount_of(x.quantity), self._frequency_of(x), x) for x in mentions if x.quantity
        ]

    def _frequency_of(self, mention: Evidence) -> str:
        """That of a drug, from the words between it and the next one."""
        starts = self._drug_starts
        at = bisect_right(starts, mention.mention_start)
        if not at or starts[at - 1] != mention.mention_start:
            return ""
        end = min(mention.end, mention.mention_end + _DOSE_REACH, *starts[at : at + 1])
        words = Wording(self._wordings, self._text[mention.mention_end : end]).text
        found = self._frequency.search(words.lower())
        return found[0] if found else ""


def _amount_of(quantity: Quantity) -> str:
    factor = _MILLIGRAMS.get(quantity.unit.text)
    if factor and quantity.high is None and not (quantity.others or quantity.comparator):
        return f"{quantity.value * factor:.10g} mg"
    return value_text(quantity)


def value_text(quantity: Quantity | None) -> str:
    if quantity is None:
        return ""
    numbers = "/".join(f"{x:.10g}" for x in (quantity.value, *quantity.others))
    high = "" if quantity.high is None else f"-{quantity.high:.10g}"
    return f"{quantity.comparator}{numbers}{high} {quantity.unit.text}".strip()


def events_of_charts(
    charts: list[list[str]], vocabulary: Vocabulary, lexicon: Lexicon
) -> list[list[list[Event]]]:
    """For each chart, the events of each note. This runs in worker processes."""
    wordings = WordingReader(
        mention_reader(vocabulary, lexicon), lexicon, MergeRules(lexicon.rules, {})
    )
    return [list(map(_Course(wordings, lexicon).events, texts)) for texts in charts]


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
        frequency=event.frequency,
        before=event.before,
        evidence=note.text[evidence.start : evidence.end],
        start=evidence.start,
        end=evidence.end,
        patient=patient_of(note.patient),
        date=note.date,
    )
