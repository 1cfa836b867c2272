"""Read a text as units of meaning: whole concepts, and the other words in a standard spelling."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sifted.notes.assertions import ParsedNote, status_of
from sifted.notes.comparison.canonical import Canonicaliser
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.lexicon import Lexicon
from sifted.notes.mentions import MentionReader
from sifted.notes.names.matching import Mention
from sifted.notes.reader import reader_of
from sifted.notes.statuses import ABSENT, ENDED, PRESENT
from sifted.notes.unasserted import UnassertedWordFinder
from sifted.notes.values.quantities import Quantity
from sifted.notes.vocabulary.concept import ABBREVIATION, REPORTED_KINDS


class MeaningUnit(NamedTuple):
    text: str  # a concept's preferred name, or a canonical word
    written: str
    status: str = PRESENT  # or `ENDED`. A word is `ABSENT` wherever it is not asserted.
    concept: int | None = None
    is_cue: bool = False  # whether it gives a concept its status


class UnitReader:
    def __init__(self, mentions: MentionReader, lexicon: Lexicon, rules: MergeRules) -> None:
        self.vocabulary = mentions.vocabulary
        self._mentions = mentions
        self._reader = reader_of(lexicon)
        self._unasserted = UnassertedWordFinder(self._reader)
        self._words = Canonicaliser(rules).words

    def units(self, text: str) -> list[MeaningUnit]:
        """In order. Shorthand that names no concept, such as "PO", is read as its long form."""
        note = ParsedNote(text, self._reader)
        sentences = range(len(note.spans))
        unasserted = {x for index in sentences for x in self._unasserted.words(note, index)}
        pieces: list[str | MeaningUnit] = []
        cues: set[str] = set()
        end = 0
        for mention, quantity in self._mentions.mentions(note):
            concept = self.vocabulary.concept(mention.target)
            before, written = text[end : mention.start], text[mention.start : mention.end]
            if concept.kind == ABBREVIATION and mention.start >= end:
                pieces.append(before + concept.name)
            elif concept.kind in REPORTED_KINDS and not self._is_part(mention, end, quantity):
                kind = self._mentions.cue_kind(mention.target)
                own = note.cues(mention.core_start, mention.core_end, kind)
                cues.update(x for span in own.values() for x in self._words(text[slice(*span)]))
                status = next((x for x in (ABSENT, ENDED) if x in own), status_of(own))
                pieces += [before, MeaningUnit(concept.name, written, status, mention.target)]
                pieces.append(self._between(mention, text, concept.name))
            else:
                continue
            end = max(end, mention.end)
        return list(self._joined([*pieces, text[end:]], unasserted, cues))

    def _is_part(self, mention: Mention, end: int, quantity: Quantity | None) -> bool:
        """As the systolic pressure is of a blood pressure."""
        return quantity is not None and mention.end <= end

    def _between(self, mention: Mention, text: str, name: str) -> str:
        """The other words within a scattered name: the side in "pain in the left knee"."""
        if (mention.core_start, mention.core_end) == (mention.start, mention.end):
            return ""
        words = text[mention.start : mention.end].split()[1:-1]
        return " ".join(word for word in words if word.lower() not in name.lower().split()) + " "

    def _joined(
        self, pieces: list[str | MeaningUnit], unasserted: set[str], cues: set[str]
    ) -> Iterator[MeaningUnit]:
        run = ""
        for piece in [*pieces, None]:
            if isinstance(piece, str):
                run += piece
                continue
            words = (word for word in self._words(run) if any(map(str.isalnum, word)))
            for previous, word in pairwise(["", *words]):
                status = ABSENT if word.lower() in unasserted or previous == "not" else PRESENT
                yield MeaningUnit(word, word, status, is_cue=word in cues)
            run = ""
            if piece:
                yield piece
