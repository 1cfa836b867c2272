"""Apply the criteria to documents or patients, and count what each criterion leaves."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.labels import NO, YES, Labels
from sifted.cohorts.review import FOUND, LEFT_OUT, NO_MENTION, Review, key_of, name_of
from sifted.cohorts.scanning import FindingMention, Scanned
from sifted.cohorts.statements import (
    CohortRow,
    Statement,
    affirmed_statement,
    standing,
    statements_of,
)
from sifted.errors import suggest_choices, warn
from sifted.io.records import Record
from sifted.kernel.arrays import Mask
from sifted.notes.headings import is_part_of
from sifted.notes.statuses import STRONGEST_FIRST

_MAX_SECTION_NAMES = 10_000


@dataclass(frozen=True)
class FlowStep:
    """A criterion, and how many documents or patients pass it and all those before it."""

    criterion: str
    left: int


class _Tally:
    """Counts documents or, if they are grouped, patients. One with no patient stands alone."""

    def __init__(self) -> None:
        self._groups: set[Hashable] = set()
        self._others = 0

    def add(self, document: Record) -> None:
        if document.group is None:
            self._others += 1
        else:
            self._groups.add(document.group)

    def __len__(self) -> int:
        return len(self._groups) + self._others


class Selection:
    """One run of the criteria over a stream of documents.

    Attributes:
        documents: How many were read.
        mentions: For each wanted finding, the number of its mentions by status.
        members: For each wanted finding, the number of its rows.
        unmentioned: The findings, wanted or excluding, of which there has been no mention.
        labels: A reviewer's decisions, which overrule the rules. Set them before reading.
        overruled: How many findings the labels have added, and removed.
        id_by_date: Dates that show the format of their column, each with a document that has it.
    """

    def __init__(self, criteria: Criteria, review: Review) -> None:
        self.criteria = criteria
        self._review = review
        self.labels: Labels | None = None
        self.overruled = {"added": 0, "removed": 0}
        self.id_by_date: dict[Any, Any] = {}
        # For each labelled case, its findings' labels, and a statement for each yes.
        self._labelled: dict[Hashable, tuple[dict[int, str], dict[int, Statement]]] = {}
        wanted = criteria.names[: criteria.wanted]
        self.documents = 0
        self.mentions = {name: dict.fromkeys(STRONGEST_FIRST, 0) for name in wanted}
        self.members = dict.fromkeys(wanted, 0)
        self.unmentioned = set(range(len(criteria.names)))
        self._sections_seen: set[str] = set()
        self._read = _Tally()
        self._filtered: _Tally | None = None
        findings = range(criteria.wanted)
        # A member has one of each step's findings, or none if they are those that exclude.
        self._steps = [[x] for x in findings] if criteria.logic.needs_all else [list(findings)]
        self._steps += [[x] for x in range(criteria.wanted, len(criteria.names))]
        self._left = [0] * len(self._steps)

    def reading(self, documents: Iterable[Record], passes: Mask | None) -> Iterator[Record]:
        """The documents that pass the filters on their other columns, if there are any."""
        self._filtered = None if passes is None else _Tally()
        for document in documents:
            self._read.add(document)
            self.documents += 1
            if passes is None or passes[self.documents - 1]:
                if self._filtered is not None:
                    self._filtered.add(document)
                yield document

    def statements(self, scanned: Iterable[Scanned]) -> Iterator[tuple[Hashable, list[Statement]]]:
        """Each document's statements, after a key that is its patient's, or else its own."""
        for number, (document, mentions) in enumerate(scanned):
            key = key_of(number, document)
            is_labelled = self._note_labels(key, number, document, mentions)
            if mentions or is_labelled or self._review.has_every_case:
                self._review.add(key, document, mentions)
            if mentions or is_labelled:
                for mention in mentions:
                    self._count(mention)
                yield key, list(statements_of(number, document, mentions, self.criteria))
        self._warn_of_unused_sections()
        if self.labels:
            self.labels.check_ids()

    def _note_labels(
        self, key: Hashable, number: int, document: Record, mentions: list[FindingMention]
    ) -> bool:
        if not (self.labels and name_of(document) in self.labels.by_name):
            return False
        if key not in self._labelled:
            self._labelled[key] = self.labels.of(name_of(document)), {}
        labels, affirmed = self._labelled[key]
        for finding in (finding for finding, label in labels.items() if label == YES):
            if finding not in affirmed or any(x.finding == finding for x in mentions):
                affirmed[finding] = affirmed_statement(
                    number, document, finding, mentions, self.criteria
                )
        return True

    def _overruled(
        self, key: Hashable, held: dict[int, list[Statement]]
    ) -> dict[int, list[Statement]]:
        labels, affirmed = self._labelled.pop(key)
        self.overruled["added"] += len(affirmed.keys() - held.keys())
        self.overruled["removed"] += sum(labels.get(finding) == NO for finding in held)
        held = {finding: [statement] for finding, statement in affirmed.items()} | held
        return {
            finding: [
                x._replace(row=replace(x.row, label=labels.get(finding))) for x in held[finding]
            ]
            for finding in sorted(held)
            if labels.get(finding) != NO
        }

    def document_rows(self, scanned: Iterable[Scanned]) -> Iterator[CohortRow]:
        for key, statements in self.statements(scanned):
            yield from (own[-1].row for own in self.judge(key, statements))

    def judge(self, key: Hashable, statements: Sequence[Statement]) -> list[list[Statement]]:
        """For each finding that makes this a member, the statements that count, in order."""
        criteria = self.criteria
        by_finding: dict[int, list[Statement]] = {}
        for statement in statements:
            by_finding.setdefault(statement.mention.finding, []).append(statement)
        held = {x: own for x in sorted(by_finding) if (own := standing(by_finding[x], criteria))}
        if key in self._labelled:
            held = self._overruled(key, held)
        for index, step in enumerate(self._steps):
            is_wanted = step[0] < criteria.wanted
            if held.keys().isdisjoint(step) == is_wanted:
                reason = f"{'lacks' if is_wanted else 'has'} {criteria.names[step[0]]}"
                self._review.decide(key, held, reason)
                return []
            self._left[index] += 1
        self._review.decide(key, held, "")
        for finding in held:
            self.members[criteria.names[finding]] += 1
        return list(held.values())

    def group_sizes(self, finding: int) -> dict[str, int]:
        sizes = {group: self._review.sizes[finding, group] for group in (FOUND, LEFT_OUT)}
        cases = self._read if self._filtered is None else self._filtered
        return sizes | {NO_MENTION: len(cases) - sum(sizes.values())}

    def flow(self) -> list[FlowStep]:
        steps = [FlowStep("read", len(self._read))]
        if self._filtered is not None:
            steps.append(FlowStep("pass the filters", len(self._filtered)))
        for step, left in zip(self._steps, self._left, strict=True):
            names = " or ".join(self.criteria.names[x] for x in step)
            steps.append(
                FlowStep(f"{'with' if step[0] < self.criteria.wanted else 'without'} {names}", left)
            )
        return steps

    def _count(self, mention: FindingMention) -> None:
        self.unmentioned.discard(mention.finding)
        if self.criteria.is_wanted(mention):
            if len(self._sections_seen) < _MAX_SECTION_NAMES:
                self._sections_seen.add(mention.evidence.section)
            if self.criteria.is_in_sections(mention) and mention.passes:
                self.mentions[self.criteria.names[mention.finding]][mention.evidence.status] += 1

    def _warn_of_unused_sections(self) -> None:
        seen = sorted(self._sections_seen - {""})
        for section in self.criteria.sections:
            if self._sections_seen and not any(is_part_of(section, name) for name in seen):
                remedy = suggest_choices(section, seen) if seen else "None is under a heading."
                warn(f"No mention is in a section named {section!r}. {remedy}")
