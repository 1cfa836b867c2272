"""Find and judge the mentions of findings in a stream of documents, on all cores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from sifted.cohorts.queries import FindingQuery, Target, query_for
from sifted.embedding.adaptation.senses import mention_reader, score_senses
from sifted.io.records import Record
from sifted.notes.assertions import ParsedNote
from sifted.notes.cues import UNKNOWN_KIND
from sifted.notes.lexicon import Lexicon
from sifted.notes.mentions import Evidence, evidence_of
from sifted.notes.names.finder import without_repeats
from sifted.notes.names.findings import PhraseFinder
from sifted.notes.names.kinds import kind_of
from sifted.notes.names.matching import Mention
from sifted.notes.reader import reader_of
from sifted.notes.statuses import ABSENT
from sifted.notes.values.quantities import Quantity
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.runtime.memo import Memo
from sifted.runtime.processes import map_texts

# Each finding's name, followed by its synonyms.
Phrases: TypeAlias = tuple[tuple[str, ...], ...]


_WANTED, _EXCLUDED, _ALLERGEN = range(3)  # the roles of a finding's targets


class ScanPlan(NamedTuple):
    """All that a worker needs to make a `Scanner`."""

    phrases: Phrases
    lexicon: Lexicon
    vocabulary: Vocabulary
    exact: bool = False


class FindingMention(NamedTuple):
    finding: int  # its index
    evidence: Evidence
    is_subtype: bool = False  # whether it names something below the finding
    passes: bool = True  # whether its value passes the finding's comparison, if there is one


Scanned: TypeAlias = tuple[Record, list[FindingMention]]


class _Source(NamedTuple):
    """The concept behind a finding's mention."""

    concept: int | None = None
    quantity: Quantity | None = None


class Scanner:
    """Targets are numbered: what each finding wants, then what each excludes, then allergens."""

    def __init__(self, plan: ScanPlan) -> None:
        self._reader = reader_of(plan.lexicon)
        self._vocabulary = plan.vocabulary
        self.concepts = mention_reader(plan.vocabulary, plan.lexicon)
        self.queries = [query_for(x, self.concepts, exact=plan.exact) for x in plan.phrases]
        parts = ((x.wanted, x.excluded, x.allergens) for x in self.queries)
        targets = [target for part in zip(*parts, strict=True) for target in part]
        self._kinds = [_kind_of_phrases(target) for target in targets]
        self._asked_for: dict[int, list[int]] = defaultdict(list)
        for number, target in enumerate(targets):
            for concept in target.concepts:
                self._asked_for[concept].append(number)
        self._named = Memo(self.concepts.finder.named).__getitem__
        self._targets_of = Memo(self._targets_above)
        is_wanted = plan.vocabulary.below(self._asked_for)
        self._filter = self.concepts.finder.filter_for(is_wanted) if self._asked_for else None
        phrases, names = [x.phrases for x in targets], [x.names for x in targets]
        self._phrases = PhraseFinder(phrases, plan.lexicon, score_senses, names)

    def scan(self, text: str) -> list[FindingMention]:
        has_concepts = self._filter is not None and self._filter.passes(text)
        has_phrases = len(self._phrases) > 0 and self._phrases.filter.passes(text)
        if not (has_concepts or has_phrases):
            return []
        note = ParsedNote(text, self._reader)
        sources = dict.fromkeys(self._phrases.find(note), _Source()) if has_phrases else {}
        for mention, quantity in self.concepts.mentions(note, self._filter) if has_concepts else ():
            for target in self._targets_of[mention.target]:
                own = Mention(target, *mention[1:])
                if sources.get(own, _Source()).concept is None:
                    sources[own] = _Source(mention.target, quantity)
        counting = self._counting(sources, note) if len(sources) > 1 else list(sources)
        judged = list(filter(None, (self._judged(note, x, sources[x]) for x in counting)))
        return _without_doubled_allergies(judged) if len(judged) > 1 else judged

    def _targets_above(self, concept: int) -> list[int]:
        above = self._vocabulary.above(concept)
        return sorted({target for x in above for target in self._asked_for.get(x, ())})

    def _counting(self, sources: dict[Mention, _Source], note: ParsedNote) -> list[Mention]:
        """The mentions that are neither excluded nor repeats."""
        count, mentions = len(self.queries), self._without_combinations(sources)
        excluded = [x for x in mentions if x.target // count == _EXCLUDED]
        if excluded:
            mentions = [
                x
                for x in mentions
                if x not in excluded
                and not any(
                    y.target % count == x.target % count and _is_within(x, y) for y in excluded
                )
            ]
        return without_repeats(mentions, note)

    def _without_combinations(self, sources: dict[Mention, _Source]) -> list[Mention]:
        """For vomiting, "no nausea or vomiting" is read by its part, which is denied."""
        by_length = sorted(sources, key=lambda x: x.start - x.end)
        parts = {(x.target, edge): x for x in by_length for edge in (x.start, -x.end)}

        def has_part(whole: Mention) -> bool:
            own = sources[whole].concept
            inner = {parts[whole.target, edge] for edge in (whole.start, -whole.end)} - {whole}
            return own is not None and any(
                sources[x].concept in self._vocabulary.above(own) for x in inner
            )

        return [mention for mention in sources if not has_part(mention)]

    def _judged(self, note: ParsedNote, mention: Mention, source: _Source) -> FindingMention | None:
        role, finding = divmod(mention.target, len(self.queries))
        if role == _EXCLUDED:
            return None
        query: FindingQuery = self.queries[finding]
        passes = query.comparison.holds_for(source.quantity) if query.comparison else True
        if passes is None:
            return None
        if source.concept is None:
            evidence = evidence_of(note, mention, None, self._kinds[mention.target])
        else:
            evidence = self.concepts.evidence(
                note, mention._replace(target=source.concept), source.quantity
            )
        if role == _ALLERGEN:
            return _allergy_to(finding, evidence)
        is_subtype = source.concept is not None and self._is_subtype(source.concept, query)
        if is_subtype and evidence.status == ABSENT:
            # "No melanoma" does not deny cancer. "No edema of the ankles" does name the edema.
            head = self._named(note.text[mention.core_start : mention.core_end])
            if set(head).isdisjoint(query.wanted.concepts):
                return None
        return FindingMention(finding, evidence, is_subtype, passes)

    def _is_subtype(self, concept: int, query: FindingQuery) -> bool:
        """Two concepts that are below each other are the same."""
        above = self._vocabulary.above
        return not any(concept in above(x) and x in above(concept) for x in query.wanted.concepts)


def _kind_of_phrases(target: Target) -> str:
    """Which cues apply to a target's own words."""
    return next(filter(None, map(kind_of, (*target.names, *target.phrases))), UNKNOWN_KIND)


def _allergy_to(finding: int, evidence: Evidence) -> FindingMention | None:
    if evidence.allergy_status in ("", ABSENT):  # a denial of one drug does not deny its class
        return None
    return FindingMention(
        finding, evidence._replace(status=evidence.allergy_status), is_subtype=True
    )


def _without_doubled_allergies(mentions: list[FindingMention]) -> list[FindingMention]:
    """In "penicillin allergy", the drug within the name is no second mention."""
    named = [x for x in mentions if not x.evidence.allergy_status]
    if len(named) == len(mentions):
        return mentions

    def is_doubled(own: FindingMention) -> bool:
        start = own.evidence.mention_start
        return any(
            x.finding == own.finding and x.evidence.mention_start <= start < x.evidence.mention_end
            for x in named
        )

    return [x for x in mentions if not (x.evidence.allergy_status and is_doubled(x))]


def _is_within(inner: Mention, outer: Mention) -> bool:
    is_same = (inner.start, inner.end) == (outer.start, outer.end)
    return is_same or outer.core_start <= inner.core_start <= inner.core_end <= outer.core_end


def scan(documents: Iterable[Record], plan: ScanPlan, workers: int) -> Iterator[Scanned]:
    """Each document with its mentions, in order."""
    scan_texts = partial(_scan_texts, plan=plan)
    for batch, mentions in map_texts(scan_texts, documents, attrgetter("text"), workers):
        yield from zip(batch, mentions, strict=True)


scanner_for = lru_cache(maxsize=4)(Scanner)


def _scan_texts(texts: list[str], plan: ScanPlan) -> list[list[FindingMention]]:
    return list(map(scanner_for(plan).scan, texts))
