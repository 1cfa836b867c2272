"""Find the entries that may be among a search's best, and score them by keyword and by meaning."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import tantivy

from sifted.io.index.filters import Filter, condition_of
from sifted.kernel.arrays import Float32s, Floats, Int64s, Mask, row_dots
from sifted.notes.statuses import UNASSERTED
from sifted.search.keywords import queries
from sifted.search.keywords.concepts import with_all_words, with_other_name
from sifted.search.query import Query
from sifted.search.slots import SlotSet
from sifted.search.snapshot import Snapshot

# In the mode "both", each kind of search contributes at least this many candidates.
_MIN_MEANING_CANDIDATES = 100
_MIN_KEYWORD_CANDIDATES = 300
# Tantivy is given the allowed slots if they are this few. Otherwise its best matches are filtered:
# as many as are needed, and up to `_SPARE_MATCHES` for candidates that are only good to have.
_MAX_LISTED_SLOTS = 2000
_SPARE_MATCHES = 3000
_NO_SLOTS = np.zeros(0, np.int64)


@dataclass
class Candidates:
    """Arrays with an item for each candidate, in slot order.

    Attributes:
        slots: Its slot.
        cosines: Its cosine with the query.
        bm25: Its keyword score, or 0 if it is not among the best matches.
        may_agree: The share of the query's findings that it may mention with the wanted status.
        denies: Whether the index shows that it does not assert a finding that the query does.
        are_all: Whether a deeper search would find no more.
    """

    slots: Int64s
    cosines: Floats
    bm25: Floats
    may_agree: Floats
    denies: Mask
    are_all: bool


class CandidateFinder:
    def __init__(self, snapshot: Snapshot, query: Query, vector: Float32s) -> None:
        self._snapshot = snapshot
        self._query = query
        self._vector = vector
        self._allowed = snapshot.live
        self._are_all = True  # until a search within `find` is cut short

    def restrict(
        self,
        filters: tuple[Filter, ...],
        date_order: str | None,
        sections: tuple[str, ...],
        statuses: tuple[str, ...],
    ) -> None:
        """Allow only entries that pass the filters, as far as the index can tell unread."""
        snapshot, query = self._snapshot, self._query

        def passing() -> SlotSet:
            allowed = snapshot.live
            if filters:
                condition = condition_of(filters, snapshot.database, date_order)
                allowed = allowed.only(snapshot.database.slots_where(condition))
            if sections:
                in_sections = queries.any_of(map(queries.in_section, sections))
                allowed = allowed.only(snapshot.keywords().all_matches(in_sections))
            return allowed

        allowed = snapshot.filtered((filters, date_order, sections), passing)
        required = list(map(queries.with_phrase, query.required))
        if statuses:
            required.append(self._may_have_status(statuses))
        if required:
            allowed = allowed.only(snapshot.keywords().all_matches(queries.all_of(required)))
        if query.excluded:
            excluded = queries.any_of(map(queries.with_phrase, query.excluded))
            allowed = allowed.without(snapshot.keywords().all_matches(excluded))
        self._allowed = allowed

    def find(self, mode: str, depth: int) -> Candidates:
        """At least the best `depth` of each kind of search that the mode uses."""
        is_fused = mode == "both"
        wanted = max(depth, _MIN_KEYWORD_CANDIDATES) if is_fused else depth
        self._are_all = True
        nearest = _NO_SLOTS
        matches = []
        agreeing = []
        if mode != "keyword":
            count = max(depth, _MIN_MEANING_CANDIDATES) if is_fused else depth
            nearest = self._nearest(count, may_approximate=is_fused)
        if mode != "meaning":
            matches = [self._best(query, depth, wanted) for query in self._keyword_queries]
        if is_fused:
            agreeing = [self._best(self._scored(x), depth, wanted) for x in self._may_agree]

        slots = np.unique(np.concatenate([nearest, *(x for x, _ in (*matches, *agreeing))]))
        bm25 = np.zeros(len(slots))
        may_agree = np.zeros(len(slots))
        for found, scores in (*matches, *agreeing):
            np.maximum.at(bm25, np.searchsorted(slots, found), scores)
        for found, _ in agreeing:
            may_agree[np.searchsorted(slots, found)] += 1 / len(agreeing)
        cosines = np.minimum(row_dots(self._snapshot.vectors.rows[slots], self._vector), 1)
        are_all = self._are_all
        denying = self._denying(wanted) if is_fused else _NO_SLOTS
        denies = np.isin(slots, denying) & (may_agree == 0)
        return Candidates(slots, cosines, bm25, may_agree, denies, are_all)

    def _nearest(self, count: int, *, may_approximate: bool) -> Int64s:
        if not self._vector.any():
            return _NO_SLOTS
        vectors, allowed = self._snapshot.vectors, self._allowed
        self._are_all &= count >= len(allowed)
        if may_approximate or allowed is self._snapshot.live:
            return vectors.nearest(self._vector, count, allowed)
        return vectors.nearest_among(self._vector, count, allowed.slots)

    def _best(self, query: tantivy.Query, needed: int, wanted: int) -> tuple[Int64s, Floats]:
        """The best allowed matches: `wanted` of them, or just `needed` if most are filtered out."""
        keywords, allowed, live = self._snapshot.keywords(), self._allowed, self._snapshot.live
        depth = wanted
        if len(allowed) <= _MAX_LISTED_SLOTS and allowed is not live:
            query = queries.among_slots(query, allowed.slots.tolist())
        elif allowed is not live:
            matches_for_one = 1.5 * len(live) / len(allowed)
            depth = min(math.ceil(wanted * matches_for_one), _SPARE_MATCHES)
            depth = max(math.ceil(needed * matches_for_one), depth)
        while True:
            slots, scores = keywords.best(query, depth)
            kept = np.flatnonzero(allowed.mask[slots])
            is_exhausted = len(slots) < depth
            if len(kept) >= needed or is_exhausted:
                self._are_all &= is_exhausted and len(kept) <= wanted
                return slots[kept[:wanted]], scores[kept[:wanted]]
            depth *= 4

    @cached_property
    def _keyword_queries(self) -> list[tantivy.Query]:
        """Tantivy skips most of its lists for a union of terms, but not with a phrase in it.

        So the texts that have a phrase are found apart. A text's score is the larger of the two.
        """
        terms, phrases = self._scoring
        return [
            queries.any_of(terms),
            *([self._scored(queries.any_of(phrases))] if phrases else []),
        ]

    def _scored(self, condition: tantivy.Query) -> tantivy.Query:
        return queries.scored_among(condition, [*self._scoring.terms, *self._scoring.phrases])

    @cached_property
    def _scoring(self) -> queries.Scoring:
        """A name scores by its synonyms too. A finding's name scores only as a whole."""
        query, keywords = self._query, self._snapshot.keywords()
        whole = {finding.text for finding in query.findings if finding.concepts}
        rest, clauses = query.text, []
        for start, end, concepts in reversed(query.names):
            typed = query.text[start:end]
            names = [name for concept in concepts for name in self._snapshot.names_of(concept)]
            clauses.append(with_other_name(typed, names, keywords))
            if typed in whole and " " in typed:
                clauses.append(with_all_words(typed))
                rest = f"{rest[:start]},{rest[end:]}"
        scoring = queries.scoring_of(rest)
        return queries.Scoring(scoring.terms, [*scoring.phrases, *clauses])

    def _ways(self, finding: int, *, compounds: bool = False) -> list[queries.Way]:
        patterns = self._query.finder.patterns(finding)
        own = self._query.findings[finding]
        names = (name for concept in own.concepts for name in self._snapshot.names_of(concept))
        return [
            *queries.may_mention(own.text, patterns, compounds=compounds),
            *(x.way for x in names),
        ]

    @cached_property
    def _all_ways(self) -> list[list[queries.Way]]:
        return list(map(self._ways, range(len(self._query.findings))))

    @cached_property
    def _may_agree(self) -> list[tantivy.Query]:
        """For each finding, the texts that may give it the status that the query does."""
        return [
            queries.any_of(
                queries.all_of(way) if finding.status in UNASSERTED else queries.but_not(*way)
                for way in ways
            )
            for finding, ways in zip(self._query.findings, self._all_ways, strict=True)
        ]

    def _may_have_status(self, statuses: tuple[str, ...]) -> tantivy.Query:
        findings = range(len(self._query.findings))
        ways = [way for finding in findings for way in self._ways(finding, compounds=True)]
        if UNASSERTED.isdisjoint(statuses):
            return queries.any_of(queries.but_not(*way) for way in ways)
        return queries.any_of(way.has_words for way in ways)

    def _denying(self, count: int) -> Int64s:
        """The best matches that never assert the head of a finding that the query asserts."""
        never_asserts = [
            way.never_asserts
            for finding, ways in zip(self._query.findings, self._all_ways, strict=True)
            if finding.status not in UNASSERTED
            for way in ways
        ]
        if not never_asserts:
            return _NO_SLOTS
        return self._best(self._scored(queries.any_of(never_asserts)), 1, count)[0]
