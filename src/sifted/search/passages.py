"""Read a candidate: where it matches the query, and what it says of the query's findings."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sifted.io.index.entries import Entry
from sifted.kernel.arrays import Float32s
from sifted.notes.assertions import ParsedNote, status_of
from sifted.notes.headings import is_part_of
from sifted.notes.names.matching import Mention
from sifted.notes.statuses import ABSENT, STRONGEST_FIRST
from sifted.search.keywords.analyser import Word, extra_terms_of, parts_of, pieces_in, run_together
from sifted.search.keywords.queries import is_stop_word
from sifted.search.query import Query
from sifted.search.snapshot import Snapshot

_FRACTION = re.compile(r"(?<=\.)(?<!\w\.)\d")  # the 5 of ".5"
_MAX_CONTEXT = 300  # characters of a very long sentence, on each side of the match
_MAX_PASSAGE_WORDS = 200  # that are compared with the query


class JudgedMention(NamedTuple):
    finding: int  # its index in the query
    status: str
    negated: bool
    start: int
    end: int


@dataclass(frozen=True)
class Passage:
    """The sentence of an entry that matches best. `highlights` are offsets into `text`."""

    text: str = ""
    section: str = ""
    status: str = ""
    highlights: tuple[tuple[int, int], ...] = ()


class PassageFinder:
    """Reads entries for one query, each within its whole document.

    Args:
        snapshot: The index.
        query: The query.
        vector: Its vector.
        sections: If not empty, only sentences in one of these sections count.
        statuses: If not empty, only a mention with one of these statuses is a passage.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        query: Query,
        vector: Float32s,
        sections: tuple[str, ...],
        statuses: tuple[str, ...],
    ) -> None:
        self.query = query
        self.vector = vector
        self.model = snapshot.vectors.model
        self.sections = sections
        self.statuses = statuses
        words = [word for _, _, word in pieces_in(query.text)]
        content = [word for word in words if word.acronym or not is_stop_word(word)] or words
        self.terms = {term for word in content for term in (*word.parts, *word.joined)}
        self.highlighted_terms = {term for word in content for term in _terms_of(word)}
        self.spellings = [
            _spelling_of(word for _, _, word in pieces_in(x.text)) for x in query.findings
        ]
        self._snapshot = snapshot
        self._notes: dict[str, ParsedNote] = {}

    def read(self, entry: Entry) -> "Reading":
        reader = self._snapshot.reader
        if entry.document is None:
            return Reading(self, ParsedNote(entry.text, reader), entry)
        if entry.document not in self._notes:
            text = self._snapshot.database.whole_text(entry.document)
            self._notes[entry.document] = ParsedNote(text, reader)
        return Reading(self, self._notes[entry.document], entry)


class Reading:
    """What one entry says. Each part is worked out when it is first asked for."""

    def __init__(self, finder: PassageFinder, note: ParsedNote, entry: Entry) -> None:
        self._finder = finder
        self._note = note
        self._start, self._end = entry.span
        self._sentences = [
            index
            for index in note.sentences_within(self._start, self._end)
            if not finder.sections
            or any(is_part_of(x, note.headings[index].name) for x in finder.sections)
        ]

    @property
    def passes_filters(self) -> bool:
        if self._finder.statuses:
            return any(mention.status in self._finder.statuses for mention in self.mentions)
        return bool(self._sentences) or not self._finder.sections

    @cached_property
    def mentions(self) -> list[JudgedMention]:
        """The mentions that `cohort` finds, or else those that are spelled in another way."""
        query, note = self._finder.query, self._note
        if not (query.findings and self._sentences):
            return []
        by_words = {i for i, finding in enumerate(query.findings) if finding.counts_by_words}
        found = [
            (x, "") for x in (query.finder.find(note) if by_words else ()) if x.target in by_words
        ]
        sentences = set(self._sentences)
        mentions = [
            self._judged(x.target, x.core_start, x.core_end, kind)._replace(
                start=x.start, end=x.end
            )
            for x, kind in (*found, *self._concept_mentions())
            if self._start <= x.core_start < self._end and note.sentence_at(x.start) in sentences
        ]
        for finding in by_words - {x.finding for x in mentions}:
            mentions += self._respelled_mentions(finding)
        return mentions

    def _concept_mentions(self) -> Iterator[tuple[Mention, str]]:
        """Each mention of a finding's concept or a subtype, with the kind of its cues."""
        query = self._finder.query
        reader, only = query.mentions, query.concept_filter
        for mention in reader.finder.mentions(self._note, only, self._sentences) if only else ():
            above = reader.vocabulary.above(mention.target)
            for index, finding in enumerate(query.findings):
                if not above.isdisjoint(finding.concepts):
                    yield mention._replace(target=index), reader.cue_kind(mention.target)

    def closest_word(self) -> tuple[str, str]:
        """The word that is nearest to the query in meaning, and its status.

        Without a mention, this tells "no heart attack" from "heart attack" for "infarction".
        """
        index = self._closest_sentence
        words = [] if index is None else self._words_of(index)[:_MAX_PASSAGE_WORDS]
        spans = [(start, end) for start, end, word in words if not is_stop_word(word)]
        if not spans:
            return "", ""
        vectors = self._finder.model.encode([self._note.text[start:end] for start, end in spans])
        start, end = spans[int(np.argmax(vectors @ self._finder.vector))]
        return self._note.text[start:end], status_of(self._note.cues(start, end))

    def passage(self) -> Passage:
        statuses = self._finder.statuses
        mentions = [x for x in self.mentions if not statuses or x.status in statuses]
        if mentions:
            best = min(mentions, key=self._preference)
            return self._passage(
                self._note.sentence_at(best.start), best.status, [(best.start, best.end)]
            )
        index = self._closest_sentence
        if index is None:
            return Passage()
        return self._passage(index, "", [x[:2] for x in self._matching_words(index)])

    def _preference(self, mention: JudgedMention) -> tuple[bool, int, int]:
        finding = self._finder.query.findings[mention.finding]
        differs = (mention.status, mention.negated) != (finding.status, finding.negated)
        return differs, STRONGEST_FIRST.index(mention.status), mention.finding

    def _judged(self, finding: int, start: int, end: int, kind: str = "") -> JudgedMention:
        cues = self._note.cues(start, end, kind)
        return JudgedMention(finding, status_of(cues), ABSENT in cues, start, end)

    def _span_of(self, index: int) -> tuple[int, int]:
        start, end, _ = self._note.spans[index]
        return max(start, self._start), min(end, self._end)

    def _text_of(self, index: int) -> str:
        start, end = self._span_of(index)
        return self._note.text[start:end]

    def _words_of(self, index: int) -> list[tuple[int, int, Word]]:
        """A sentence's words, with their offsets in the note."""
        offset, _ = self._span_of(index)
        pieces = pieces_in(self._text_of(index))
        return [(offset + start, offset + end, word) for start, end, word in pieces]

    def _count_shared_terms(self, index: int) -> int:
        text = self._text_of(index)
        terms = f"{parts_of(text)} {extra_terms_of(text)}".split()
        return len(self._finder.terms.intersection(terms))

    def _matching_words(self, index: int) -> list[tuple[int, int, Word]]:
        terms = self._finder.highlighted_terms
        return [x for x in self._words_of(index) if not terms.isdisjoint(_terms_of(x[2]))]

    @cached_property
    def _closest_sentence(self) -> int | None:
        """The sentence with the most words of the query, and among those the nearest in meaning."""
        if len(self._sentences) < 2:
            return self._sentences[0] if self._sentences else None
        counts = {index: self._count_shared_terms(index) for index in self._sentences}
        most = max(counts.values())
        tied = [index for index, count in counts.items() if count == most]
        vectors = self._finder.model.encode(list(map(self._text_of, tied)))
        return tied[int(np.argmax(vectors @ self._finder.vector))]

    def _respelled_mentions(self, finding: int) -> Iterator[JudgedMention]:
        """Where the finding stands with other hyphens, dots, accents or spaces: "K922", "B 12"."""
        spelling = self._finder.spellings[finding]
        written = self._finder.query.findings[finding].text
        needs_capitals = written.isupper() and written.isalpha() and written.isascii()
        for index in self._sentences:
            if spelling.replace(" ", "") not in run_together(self._text_of(index)):
                continue
            words = self._words_of(index)
            for first, (start, _, word) in enumerate(words):
                is_fraction = _FRACTION.match(self._note.text, start)
                if is_fraction or not (word.spelling and spelling.startswith(word.spelling)):
                    continue
                for last in range(first, min(first + len(spelling), len(words))):
                    found = _spelling_of(x for _, _, x in words[first : last + 1])
                    end = words[last][1]
                    is_upper = self._note.text[start:end].isupper()
                    if found == spelling and (is_upper or not needs_capitals):
                        yield self._judged(finding, start, end)
                    if len(found) >= len(spelling):
                        break

    def _passage(self, index: int, status: str, matches: list[tuple[int, int]]) -> Passage:
        start, end = self._span_of(index)
        if end - start > 2 * _MAX_CONTEXT:
            first, last = matches[0] if matches else (start, start + _MAX_CONTEXT)
            start, end = max(start, first - _MAX_CONTEXT), min(end, last + _MAX_CONTEXT)
        highlights = tuple(
            (max(first, start) - start, min(last, end) - start)
            for first, last in matches[: bisect_left(matches, (end, end))]
        )
        return Passage(
            self._note.text[start:end], self._note.headings[index].name, status, highlights
        )


def _terms_of(word: Word) -> tuple[str, ...]:
    """A code matches as a whole, and not by its short parts."""
    return (*word.joined, *(x for x in word.parts if len(x) > 2)) if word.joined else word.parts


def _spelling_of(words: Iterator[Word]) -> str:
    """The words run together. Two numbers stay apart, as "1 5" is not "15"."""
    spelling = ""
    for word in words:
        are_numbers = spelling[-1:].isdigit() and word.spelling[:1].isdigit()
        spelling += " " * are_numbers + word.spelling
    return spelling
