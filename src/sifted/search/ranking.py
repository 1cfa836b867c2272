"""Run one search: find candidates, read the best of them, and stop when the first `k` are sure."""

import heapq
from collections.abc import Callable, Hashable, Iterator
from itertools import islice, repeat

import numpy as np

from sifted.errors import SiftedError
from sifted.io.index.entries import Entry
from sifted.io.index.filters import check_field, filters_of
from sifted.io.values import Groups, as_list
from sifted.kernel.arrays import unit_rows
from sifted.notes.statuses import checked_statuses
from sifted.search.candidates import CandidateFinder, Candidates
from sifted.search.hits import Hit, Hits
from sifted.search.options import BY_DOCUMENT, SearchOptions
from sifted.search.passages import PassageFinder, Reading
from sifted.search.query import Query
from sifted.search.scores import (
    CLOSE_COSINE,
    CONCEPT_COSINE,
    FusedScores,
    agreement_of,
    contradicts_in_meaning,
)
from sifted.search.snapshot import Snapshot

_DEEPENING = 8


class Search:
    """Use it inside the read transaction of its snapshot."""

    def __init__(self, snapshot: Snapshot, text: str, options: SearchOptions) -> None:
        if not isinstance(text, str):
            raise SiftedError(f"The query is a {type(text).__name__}. Give one str to search for.")
        database, reader = snapshot.database, snapshot.reader
        filters = tuple(filters_of(options.where, database.field_names())) if options.where else ()
        if options.by not in (None, BY_DOCUMENT):
            check_field(options.by, [BY_DOCUMENT, *database.field_names()])
        statuses = checked_statuses(options.status) if options.status else ()
        sections = tuple(map(reader.headings.name_of, as_list(options.section)))
        read_query = Query.with_operators if options.operators else Query
        self._query = read_query(text, reader, snapshot.mentions)
        if statuses and text.strip() and not self._query.findings:
            raise SiftedError(
                f"A status belongs to a finding, and {text[:60]!r} is not the name of one. "
                "Search for a few words, such as 'chest pain', or leave out the status."
            )
        self._snapshot = snapshot
        self._options = options
        wordings = [self._query.text, self._query.with_preferred_names]
        self._vector = unit_rows(snapshot.vectors.model.encode(wordings).sum(axis=0))
        self._finder = CandidateFinder(snapshot, self._query, self._vector)
        self._finder.restrict(filters, options.date_order, sections, statuses)
        self._passages = PassageFinder(snapshot, self._query, self._vector, sections, statuses)
        self._close_cosine = CONCEPT_COSINE if self._query.asks_for_concepts else CLOSE_COSINE
        self._must_read = bool(statuses or sections)
        self._entries: dict[int, Entry] = {}
        self._readings: dict[int, Reading] = {}
        self._has_close_match = False
        self._groups = Groups()

    def ranking(self) -> list[tuple[int, float]]:
        """The slot and score of each hit, best first."""
        k = depth = min(int(self._options.k), max(len(self._snapshot.live), 1))
        while True:
            candidates = self._finder.find(self._options.mode, depth)
            best = list(islice(self._one_for_each_group(self._in_order(candidates)), k))
            lowest = -np.inf if self._options.min_score is None else self._options.min_score
            kept = [(slot, score) for slot, score in best if score >= lowest]
            if len(best) == k or len(kept) < len(best) or candidates.are_all:
                break
            depth = max(depth, len(candidates.slots)) * _DEEPENING
        is_close = candidates.cosines >= self._close_cosine
        if not self._query.asks_for_concepts:
            is_close |= (candidates.bm25 > 0) | (candidates.may_agree > 0)
        self._has_close_match = bool(is_close.any())
        self._groups.warn_of_spellings()
        # Reading can raise a score above what was expected.
        return sorted(kept, key=lambda hit: -hit[1])

    def hits(self) -> Hits:
        hits = Hits(Hit, inputs=[self._snapshot.folder])
        for slot, score in self.ranking():
            entry = self.entry(slot)
            found = self._reading(slot).passage()
            fields = (found.status, found.section, found.text, found.highlights)
            hits.append(Hit(entry.given_id, entry.text, score, entry.metadata, *fields))
        hits.matched = bool(hits) and (self._has_close_match or any(x.status for x in hits))
        return hits

    def entry(self, slot: int) -> Entry:
        if slot not in self._entries:
            self._entries[slot] = self._snapshot.database.entry(slot)
        return self._entries[slot]

    def _reading(self, slot: int) -> Reading:
        if slot not in self._readings:
            self._readings[slot] = self._passages.read(self.entry(slot))
        return self._readings[slot]

    def _in_order(self, candidates: Candidates) -> Iterator[tuple[int, float]]:
        """The candidates that pass the filters, best first.

        A candidate's score is refined in steps, each of which reads more of it. A step is taken
        only when the candidate is the best that is left, so most are never read.
        """
        steps: list[Callable[[int, float], float | None]] = []
        slots, findings = candidates.slots.tolist(), self._query.findings
        expected = candidates.cosines if self._options.mode == "meaning" else candidates.bm25

        def filtered(candidate: int, score: float) -> float | None:
            return score if self._reading(slots[candidate]).passes_filters else None

        def by_mentions(candidate: int, _: float) -> float:
            return fused.final(candidate, agreement_of(self._reading(slots[candidate]), findings))

        def by_meaning(candidate: int, score: float) -> float:
            reading = self._reading(slots[candidate])
            if contradicts_in_meaning(reading, findings):
                return fused.contradicted_in_meaning(candidate)
            # Its words may have the keywords without the concept: "the bone was passed off".
            is_apart = self._query.asks_for_concepts and not reading.mentions
            return fused.without_mention(candidate) if is_apart else score

        if self._must_read:
            steps.append(filtered)
        if self._options.mode == "both":
            fused = FusedScores(
                candidates, self._snapshot.vectors.rows, self._vector, self._close_cosine
            )
            expected = fused.expected
            steps += [by_mentions, by_meaning] if findings else []

        heap = list(zip((-expected).tolist(), range(len(slots)), repeat(0), strict=False))
        heapq.heapify(heap)
        while heap:
            negated_score, candidate, step = heapq.heappop(heap)
            if step == len(steps):
                yield slots[candidate], -negated_score
                continue
            score = steps[step](candidate, -negated_score)
            if score is not None:
                heapq.heappush(heap, (-score, candidate, step + 1))

    def _one_for_each_group(
        self, ranked: Iterator[tuple[int, float]]
    ) -> Iterator[tuple[int, float]]:
        by = self._options.by
        seen: set[Hashable] = set()
        for slot, score in ranked:
            group = slot if by is None else self._group_of(self.entry(slot), by)
            if group not in seen:
                seen.add(group)
                yield slot, score

    def _group_of(self, entry: Entry, by: str) -> Hashable:
        """A text that lacks the field is grouped only with the rest of its own document."""
        key = (
            None
            if by == BY_DOCUMENT and entry.document
            else self._groups.key_of(entry.metadata.get(by))
        )
        return ("document", entry.document or entry.id) if key is None else key
