"""Rewrite a sentence in standard words, so that one fact in two wordings is seen to be the same."""

import re
from functools import cached_property

from sifted.notes.assertions import ParsedNote
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.lexicon import Lexicon
from sifted.notes.mentions import Evidence, MentionReader
from sifted.notes.names.matching import Mention
from sifted.notes.names.spellings import words_of
from sifted.notes.reader import reader_of
from sifted.notes.tokens import fold, token_texts
from sifted.notes.vocabulary.concept import ABBREVIATION, DRUG, REPORTED_KINDS, Concept


class WordingReader:
    def __init__(self, mentions: MentionReader, lexicon: Lexicon, rules: MergeRules) -> None:
        self.vocabulary = mentions.vocabulary
        self.mentions = mentions
        self.reader = reader_of(lexicon)
        self._qualifiers = lexicon.word_set("formulations").union(rules.sides, rules.negations)
        self._standard = lexicon.heads("same_wordings")
        phrases = "|".join(map(re.escape, sorted(self._standard, key=len, reverse=True)))
        self._other_wording = re.compile(rf"\b(?:{phrases})\b", re.IGNORECASE)
        self._last_words = {phrase.split()[-1] for phrase in self._standard}

    def standard(self, sentence: str, mentions: list[Mention]) -> tuple[str, frozenset[str]]:
        """With each concept's preferred name, and shorthand in full; and the brands that it had."""
        pieces, brands, end = [], set(), 0
        for mention in mentions:
            concept = self.vocabulary.concept(mention.target)
            written = sentence[mention.start : mention.end]
            is_whole = (mention.start, mention.end) == (mention.core_start, mention.core_end)
            if is_whole and mention.start >= end and self._is_only_name(written, concept):
                pieces += [sentence[end : mention.start], concept.name]
                end = mention.end
                if concept.kind == DRUG and written.lower() != concept.name.lower():
                    brands.add(written.lower())
        text = " ".join("".join([*pieces, sentence[end:]]).split())
        if not self._last_words.isdisjoint(token_texts(fold(text))):
            text = self._other_wording.sub(lambda match: self._standard[match[0].lower()], text)
        return text.replace(" out of ", "/"), frozenset(brands)

    def _is_only_name(self, written: str, concept: Concept) -> bool:
        """A name may also give a side, a number or a formulation: "Humulin N", "Cardizem CD"."""
        if concept.kind == ABBREVIATION:
            return True
        others = set(words_of(written)).difference(words_of(concept.name)) if " " in written else ()
        adds_fact = any(x in self._qualifiers or len(x) == 1 or x.isdigit() for x in others)
        return concept.kind in REPORTED_KINDS and not adds_fact


class Wording:
    """A sentence's concepts. Their statuses, and its standard words, are read when needed."""

    def __init__(self, reader: WordingReader, sentence: str) -> None:
        self._reader = reader
        self._note = ParsedNote(sentence, reader.reader)
        self._found = list(reader.mentions.mentions(self._note))
        concept = reader.vocabulary.concept
        self._reported = [x for x in self._found if concept(x[0].target).kind in REPORTED_KINDS]
        self.concepts = [mention.target for mention, _ in self._reported]

    @cached_property
    def mentions(self) -> list[Evidence]:
        return [self._reader.mentions.evidence(self._note, *x) for x in self._reported]

    @cached_property
    def standard(self) -> tuple[str, frozenset[str]]:
        return self._reader.standard(self._note.text, [mention for mention, _ in self._found])

    @property
    def text(self) -> str:
        return self.standard[0]

    @property
    def brands(self) -> frozenset[str]:
        return self.standard[1]
