"""Find and judge the mentions of findings in a stream of documents, on all cores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from sifted.cohorts.queries import FindingQuery, query_for
from sifted.embedding.adaptation.senses import mention_reader, score_senses
from sifted.io.records import Record
from sifted.notes.assertions import ParsedNote
from sifted.notes.lexicon import Lexicon
from sifted.notes.mentions import Evidence, evidence_of
from sifted.notes.names.finder import without_repeats
from sifted.notes.names.findings import PhraseFinder
from sifted.notes.names.matching import Mention
from sifted.notes.reader import reader_of
from sifted.notes.statuses import ABSENT
from sifted.notes.values.quantities import Quantity
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.runtime.memo import Memo
from sifted.runtime.processes import map_texts

# Each finding's name, followed by its synonyms.
Phrases: TypeAlias = tuple[tuple[str, ...], ...]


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
    """Targets are numbered: first what each finding wants, and then what each excludes."""

    def __init__(self, plan: ScanPlan) -> None:
        self._reader = reader_of(plan.lexicon)
        self._vocabulary = plan.vocabulary
        self.concepts = mention_reader(plan.vocabulary, plan.lexicon)
        self.queries = [query_for(x, self.concepts, exact=plan.exact) for x in plan.phrases]
        targets = [x.wanted for x in self.queries] + [x.excluded for x in self.queries]
        self._asked_for: dict[int, list[int]] = defaultdict(list)
        for number, target in enumerate(targets):
            for concept in target.concepts:
                self._asked_for[concept].append(number)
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
                own = mention._replace(target=target)
                if sources.get(own, _Source()).concept is None:
                    sources[own] = _Source(mention.target, quantity)
        judged = (self._judged(note, x, sources[x]) for x in self._counting(list(sources), note))
        return list(filter(None, judged))

    def _targets_above(self, concept: int) -> list[int]:
        above = self._vocabulary.above(concept)
        return sorted({target for x in above for target in self._asked_for.get(x, ())})

    def _counting(self, mentions: list[Mention], note: ParsedNote) -> list[Mention]:
        count = len(self.queries)
        excluded = [x for x in mentions if x.target >= count]
        if excluded:
            mentions = [
                x
                for x in mentions
                if x.target < count
                and not any(y.target == x.target + count and _is_within(x, y) for y in excluded)
            ]
        return without_repeats(mentions, note) if len(mentions) > 1 else mentions

    def _judged(self, note: ParsedNote, mention: Mention, source: _Source) -> FindingMention | None:
        query: FindingQuery = self.queries[mention.target]
        passes = query.comparison.holds_for(source.quantity) if query.comparison else True
        if passes is None:
            return None
        if source.concept is None:
            kinds = (self._vocabulary.concept(x).kind for x in query.wanted.concepts)
            return FindingMention(mention.target, evidence_of(note, mention, None, next(kinds, "")))
        evidence = self.concepts.evidence(
            note, mention._replace(target=source.concept), source.quantity
        )
        above = self._vocabulary.above
        is_subtype = not any(
            source.concept in above(x) and x in above(source.concept) for x in query.wanted.concepts
        )
        if is_subtype and evidence.status == ABSENT:  # "no melanoma" does not deny cancer
            return None
        return FindingMention(mention.target, evidence, is_subtype, passes)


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
