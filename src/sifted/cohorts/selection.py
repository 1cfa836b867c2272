"""Turn documents and their evidence into a cohort's rows, by document or by patient."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.scanning import Document, Evidence, Scanned
from sifted.errors import SiftedError, pluralise, suggest_choices, warn
from sifted.notes.headings import is_part_of
from sifted.notes.statuses import STRONGEST_FIRST

_STRENGTH = {status: rank for rank, status in enumerate(STRONGEST_FIRST)}
_MAX_SECTION_NAMES = 10_000


@dataclass(frozen=True)
class CohortRow:
    """A document that has a finding, with its strongest mention."""

    id: Any
    finding: str
    status: str
    evidence: str
    section: str
    start: int
    end: int
    mention: str
    cue: str
    mentions: int


@dataclass
class PatientRow:
    """A patient who has a finding, with the first and the last document's evidence."""

    patient: Any
    finding: str
    status: str
    documents: int
    mentions: int
    first_id: Any
    first_evidence: str
    last_id: Any
    last_evidence: str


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
        self.excluded_groups: set[Any] = set()
        self._sections_seen: set[str] = set()

    def by_document(self, scanned: Iterable[Scanned]) -> Iterator[CohortRow]:
        for _, row in self._rows(scanned):
            self.members[row.finding] += 1
            yield row

    def by_patient(self, scanned: Iterable[Scanned]) -> Iterator[PatientRow]:
        """The rows come at the end, as any document may add to a patient or exclude one."""
        patients: dict[tuple[Any, str], _Patient] = {}
        without_patient = 0
        for document, row in self._rows(scanned):
            without_patient += document.group is None
            key = (document.group, row.finding)
            if key in patients:
                patients[key].add(document, row)
            else:
                patients[key] = _Patient(document, row)
        if without_patient:
            warn(
                f"{pluralise(without_patient, 'row')} of the cohort had no patient. Such rows "
                "count as one patient with an empty name."
            )
        for patient in patients.values():
            if patient.row.patient not in self.excluded_groups:
                self.members[patient.row.finding] += 1
                yield patient.row

    def _rows(self, scanned: Iterable[Scanned]) -> Iterator[tuple[Document, CohortRow]]:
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


class _Patient:
    def __init__(self, document: Document, row: CohortRow) -> None:
        evidence = (row.id, row.evidence)
        self.row = PatientRow(
            document.group, row.finding, row.status, 1, row.mentions, *evidence, *evidence
        )
        self._first = self._last = document.order

    def add(self, document: Document, row: CohortRow) -> None:
        own = self.row
        own.status = min(own.status, row.status, key=_STRENGTH.__getitem__)
        own.documents += 1
        own.mentions += row.mentions
        try:
            is_first = document.order is not None and document.order < self._first
            is_last = document.order is None or document.order >= self._last
        except TypeError:
            raise SiftedError(
                f"Cannot order {document.order!r} and {self._last!r}. Give dates or numbers of "
                "one kind."
            ) from None
        if is_first:
            own.first_id, own.first_evidence, self._first = row.id, row.evidence, document.order
        if is_last:
            own.last_id, own.last_evidence, self._last = row.id, row.evidence, document.order


def _row_of(document: Document, finding: str, mentions: list[Evidence]) -> CohortRow:
    best = min(mentions, key=lambda evidence: _STRENGTH[evidence.status])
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
    )
