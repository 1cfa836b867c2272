"""Turn documents and their evidence into a cohort's rows."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.scanning import Evidence, Scanned
from sifted.errors import suggest_choices, warn
from sifted.io.records import Date, Id, Patient, Record
from sifted.io.values import patient_of
from sifted.notes.headings import is_part_of
from sifted.notes.statuses import STRONGEST_FIRST

_MAX_SECTION_NAMES = 10_000


@dataclass(frozen=True)
class CohortRow:
    """A document that has a finding, with its strongest mention."""

    id: Id
    finding: str
    status: str
    evidence: str
    section: str
    start: int
    end: int
    mention: str
    cue: str
    mentions: int
    patient: Patient = None
    date: Date = None


class Selection:
    """Applies the criteria to one stream of documents, and counts what it sees.

    Attributes:
        mentions: For each wanted finding, the number of its mentions by status.
        members: For each wanted finding, the number of its rows.
        excluded_groups: The patients who have a finding that excludes them.
    """

    def __init__(self, criteria: Criteria) -> None:
        self.criteria = criteria
        wanted = criteria.names[: criteria.wanted]
        self.documents = 0
        self.mentions = {name: dict.fromkeys(STRONGEST_FIRST, 0) for name in wanted}
        self.members = dict.fromkeys(wanted, 0)
        self.excluded_groups: set[Hashable] = set()
        self._sections_seen: set[str] = set()

    def document_rows(self, scanned: Iterable[Scanned]) -> Iterator[CohortRow]:
        for _, row in self.matches(scanned):
            self.members[row.finding] += 1
            yield row

    def matches(self, scanned: Iterable[Scanned]) -> Iterator[tuple[Record, CohortRow]]:
        """Each document with each finding that it has, unless it is excluded itself."""
        criteria = self.criteria
        for document, mentions in scanned:
            self.documents += 1
            if not mentions:
                continue
            admitted: dict[int, list[Evidence]] = {}
            for evidence in mentions:
                self._count(evidence)
                if criteria.admits(evidence):
                    admitted.setdefault(evidence.finding, []).append(evidence)
            if any(map(criteria.excludes, mentions)):
                if document.group is not None:
                    self.excluded_groups.add(document.group)
                continue
            for finding, own in sorted(admitted.items()):
                yield document, _row_of(document, criteria.names[finding], own)
        self._warn_of_unused_sections()

    def _count(self, evidence: Evidence) -> None:
        if self.criteria.is_wanted(evidence):
            if len(self._sections_seen) < _MAX_SECTION_NAMES:
                self._sections_seen.add(evidence.section)
            if self.criteria.is_in_sections(evidence):
                self.mentions[self.criteria.names[evidence.finding]][evidence.status] += 1

    def _warn_of_unused_sections(self) -> None:
        seen = sorted(self._sections_seen - {""})
        for section in self.criteria.sections:
            if self._sections_seen and not any(is_part_of(section, name) for name in seen):
                remedy = suggest_choices(section, seen) if seen else "None is under a heading."
                warn(f"No mention is in a section named {section!r}. {remedy}")


def _row_of(document: Record, finding: str, mentions: list[Evidence]) -> CohortRow:
    best = min(mentions, key=lambda evidence: STRONGEST_FIRST.index(evidence.status))
    text = document.text
    return CohortRow(
        id=document.id,
        finding=finding,
        status=best.status,
        evidence=text[best.start : best.end],
        section=best.section,
        start=best.start,
        end=best.end,
        mention=text[best.mention_start : best.mention_end],
        cue=text[best.cue_start : best.cue_end],
        mentions=len(mentions),
        patient=patient_of(document.patient),
        date=document.date,
    )
