"""`MentionReader`: every concept that a note names, with its status and its value."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from sifted.notes.assertions import ParsedNote, status_of
from sifted.notes.cues import CONDITION_KINDS, HABIT
from sifted.notes.lexicon import Lexicon
from sifted.notes.names.concepts import ConceptFinder
from sifted.notes.names.finder import without_repeats
from sifted.notes.names.kinds import kind_of
from sifted.notes.names.matching import Mention
from sifted.notes.names.senses import SenseScorer
from sifted.notes.names.text_filter import TextFilter
from sifted.notes.reader import reader_of
from sifted.notes.statuses import ABSENT, ALLERGY, ENDED, PAST, POSSIBLE
from sifted.notes.values.quantities import Quantity
from sifted.notes.values.reading import ValueSentence
from sifted.notes.vocabulary.concept import CONDITION, DRUG, MEASUREMENT, REPORTED_KINDS
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.runtime.memo import Memo

_HEADING_END = re.compile(r"(?: use| history| topics)*:?", re.IGNORECASE)
_MAX_EVIDENCE_CONTEXT = 500  # characters of a very long sentence, on each side of the mention


class Evidence(NamedTuple):
    """A mention with what the note says of it. Offsets are into the note."""

    concept: int | None  # None for a phrase that no vocabulary has
    status: str
    section: str
    start: int  # of the sentence
    end: int
    mention_start: int
    mention_end: int
    cue_start: int  # equal to `cue_end` if there is no cue
    cue_end: int
    quantity: Quantity | None = None
    has_ended: bool = False  # a drug was stopped, or a habit given up
    allergy_status: str = ""  # that of an allergy to it, if the note speaks of one


def evidence_of(
    note: ParsedNote,
    mention: Mention,
    concept: int | None,
    kind: str = "",
    quantity: Quantity | None = None,
) -> Evidence:
    cues = note.cues(mention.core_start, mention.core_end, kind)
    if quantity and kind == MEASUREMENT:  # what has a value was measured: "no fever, temp 37.1"
        cues = {status: cue for status, cue in cues.items() if status not in (ABSENT, POSSIBLE)}
    status = status_of(cues)
    index = note.sentence_at(mention.start)
    start, end, _ = note.spans[index]
    return Evidence(
        concept,
        status,
        note.headings[index].name,
        max(start, mention.start - _MAX_EVIDENCE_CONTEXT),
        min(end, mention.end + _MAX_EVIDENCE_CONTEXT),
        mention.start,
        mention.end,
        *cues.get(status, (0, 0)),
        quantity,
        status == PAST
        and (ENDED in cues or (kind == DRUG and cues[PAST][0] != note.headings[index].start)),
        status_of({x: cue for x, cue in cues.items() if x != ALLERGY}) if ALLERGY in cues else "",
    )


class MentionReader:
    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon, score_senses: SenseScorer) -> None:
        self.vocabulary = vocabulary
        self._reader = reader_of(lexicon)
        self.finder = ConceptFinder(vocabulary, lexicon, score_senses)
        self._condition_kinds = {
            concept: kind
            for kind in CONDITION_KINDS
            for name in lexicon.words(f"{kind}s")
            for concept in self.finder.named(name)
        }
        self.cue_kind = Memo(self._cue_kind).__getitem__
        self._parts = {
            whole: [own[0] for own in named]
            for name, parts in lexicon.groups("paired_measurements").items()
            if all(named := list(map(self.finder.named, parts)))
            for whole in self.finder.named(name)
        }

    def mentions(
        self, note: ParsedNote, only: TextFilter | None = None
    ) -> Iterator[tuple[Mention, Quantity | None]]:
        """In order, each with its value. Masks are among them."""
        found = without_repeats(self.finder.mentions(note, only), note)
        for index, group in groupby(found, lambda mention: note.sentence_at(mention.start)):
            mentions = list(group)
            if len(mentions) == 1 and self._heads_form(mentions[0], index, note):
                continue
            valued = [
                x for x in mentions if self.vocabulary.concept(x.target).kind in (DRUG, MEASUREMENT)
            ]
            sentence = ValueSentence.of(note.text, note.tokens(index)) if valued else None
            values = self.finder.values.values(sentence, valued, self._parts) if sentence else {}
            for mention in mentions:
                quantity = values.get(mention)
                yield mention, quantity
                if quantity and quantity.others and mention.target in self._parts:
                    parts = self._parts[mention.target]
                    yield from self.finder.values.parts(mention, quantity, parts)

    def _heads_form(self, own: Mention, index: int, note: ParsedNote) -> bool:
        """As does the line "Tobacco use" above "Smoking status: never"."""
        start, end, layout = note.spans[index]
        if not layout or own.start != start or not _HEADING_END.fullmatch(note.text, own.end, end):
            return False
        if index + 1 == len(note.spans) or self.cue_kind(own.target) != HABIT:
            return False
        first, last, _ = note.spans[index + 1]
        label, colon, _ = note.text[first:last].partition(":")
        is_below = colon and note.parents[index + 1] == index
        return bool(is_below) and kind_of(label.removesuffix("status")) in (CONDITION, DRUG)

    def read(self, text: str) -> list[Evidence]:
        """Every mention of a condition, drug, procedure or measurement."""
        note, concept = ParsedNote(text, self._reader), self.vocabulary.concept
        found = self.mentions(note)
        return [
            self.evidence(note, *x) for x in found if concept(x[0].target).kind in REPORTED_KINDS
        ]

    def evidence(self, note: ParsedNote, mention: Mention, quantity: Quantity | None) -> Evidence:
        return evidence_of(note, mention, mention.target, self.cue_kind(mention.target), quantity)

    def _cue_kind(self, concept: int) -> str:
        """Which cues apply to it."""
        kind, above = self.vocabulary.concept(concept).kind, self.vocabulary.above(concept)
        narrower = (own for root, own in self._condition_kinds.items() if root in above)
        return next(narrower, kind) if kind == CONDITION else kind
