"""Gather a cohort's documents into a row for each patient."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sifted.cohorts.scanning import Scanned
from sifted.cohorts.selection import CohortRow, Selection
from sifted.errors import pluralise, warn
from sifted.io.dates import DateOrder, check_has_date, is_iso, sortable_dates
from sifted.io.records import Date, Id, Patient
from sifted.notes.statuses import STRONGEST_FIRST

# The dates of notes outside the cohort may show the column's format, unless they are ISO.
# This many are enough.
_MAX_OTHER_DATES = 100_000


@dataclass
class PatientRow:
    """A patient who has a finding, with the first and the last document's evidence."""

    patient: Patient
    finding: str
    status: str
    documents: int
    mentions: int
    first_id: Id
    first_evidence: str
    last_id: Id
    last_evidence: str
    first_date: Date = None
    last_date: Date = None


def patient_rows(
    selection: Selection, scanned: Iterable[Scanned], *, is_ordered: bool, date_order: DateOrder
) -> Iterator[PatientRow]:
    """The rows come at the end, as any document may add to a patient or exclude one."""
    id_by_date: dict[Any, Any] = {}

    def noting_dates() -> Iterator[Scanned]:
        for document, mentions in scanned:
            date = document.date
            if mentions or not (date in id_by_date or is_iso(date)):
                check_has_date(date, document.id)
                if mentions or len(id_by_date) < _MAX_OTHER_DATES:
                    id_by_date.setdefault(date, document.id)
            yield document, mentions

    members: dict[tuple[Hashable, str], list[CohortRow]] = defaultdict(list)
    without_patient = 0
    for document, row in selection.matches(noting_dates() if is_ordered else scanned):
        without_patient += document.group is None
        members[document.group or without_patient, row.finding].append(row)
    if without_patient:
        warn(
            f"{pluralise(without_patient, 'row')} of the cohort had no patient. Each stands alone, "
            "with an empty name."
        )
    dates = sortable_dates(list(id_by_date), list(id_by_date.values()), date_order)
    sortable = dict(zip(id_by_date, dates, strict=True))
    for (group, finding), rows in members.items():
        if group not in selection.excluded_groups:
            selection.members[finding] += 1
            yield _joined(sorted(rows, key=lambda row: sortable[row.date]) if is_ordered else rows)


def _joined(rows: list[CohortRow]) -> PatientRow:
    first, last = rows[0], rows[-1]
    return PatientRow(
        patient=first.patient,
        finding=first.finding,
        status=min((row.status for row in rows), key=STRONGEST_FIRST.index),
        documents=len(rows),
        mentions=sum(row.mentions for row in rows),
        first_id=first.id,
        first_evidence=first.evidence,
        last_id=last.id,
        last_evidence=last.evidence,
        first_date=first.date,
        last_date=last.date,
    )
