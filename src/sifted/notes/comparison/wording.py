"""Rewrite a sentence in standard words, so that one fact in two wordings is seen to be the same."""

import re
from typing import NamedTuple

from sifted.notes.assertions import ParsedNote
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.lexicon import Lexicon
from sifted.notes.mentions import Evidence, MentionReader
from sifted.notes.names.spellings import words_of
from sifted.notes.reader import reader_of
from sifted.notes.vocabulary.concept import ABBREVIATION, DRUG, REPORTED_KINDS, Concept


class Wording(NamedTuple):
    text: str  # with each concept's preferred name, and shorthand in full
    brands: frozenset[str]  # the other names that it had for drugs
    mentions: list[Evidence]  # with offsets into the original


class WordingReader:
    def __init__(self, mentions: MentionReader, lexicon: Lexicon, rules: MergeRules) -> None:
        self.vocabulary = mentions.vocabulary
        self.mentions = mentions
        self._reader = reader_of(lexicon)
        self._qualifiers = lexicon.word_set("formulations").union(rules.sides, rules.negations)
        self._standard = lexicon.heads("same_wordings")
        phrases = "|".join(map(re.escape, sorted(self._standard, key=len, reverse=True)))
        self._other_wording = re.compile(rf"\b(?:{phrases})\b", re.IGNORECASE)

    def read(self, sentence: str) -> Wording:
        note = ParsedNote(sentence, self._reader)
        pieces, brands, found, end = [], set(), [], 0
        for mention, quantity in self.mentions.mentions(note):
            concept = self.vocabulary.concept(mention.target)
            written = sentence[mention.start : mention.end]
            if concept.kind in REPORTED_KINDS:
                found.append(self.mentions.evidence(note, mention, quantity))
            is_whole = (mention.start, mention.end) == (mention.core_start, mention.core_end)
            if is_whole and mention.start >= end and self._is_only_name(written, concept):
                pieces += [sentence[end : mention.start], concept.name]
                end = mention.end
                if concept.kind == DRUG and written.lower() != concept.name.lower():
                    brands.add(written.lower())
        text = " ".join("".join([*pieces, sentence[end:]]).split())
        text = self._other_wording.sub(lambda match: self._standard[match[0].lower()], text)
        text = text.replace(" out of ", "/")
        return Wording(text, frozenset(brands), found)

    def _is_only_name(self, written: str, concept: Concept) -> bool:
        """A name may also give a side, a number or a formulation: "Humulin N", "Cardizem CD"."""
        if concept.kind == ABBREVIATION:
            return True
        others = set(words_of(written)).difference(words_of(concept.name)) if " " in written else ()
        adds_fact = any(x in self._qualifiers or len(x) == 1 or x.isdigit() for x in others)
        return concept.kind in REPORTED_KINDS and not adds_fact
