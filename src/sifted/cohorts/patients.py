"""Gather a cohort's documents into a row for each patient."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from sifted.cohorts.scanning import Scanned
from sifted.cohorts.selection import Selection
from sifted.cohorts.statements import Statement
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
    concept: str
    code: str
    first_date: Date = None
    last_date: Date = None
    label: str | None = None


def patient_rows(
    selection: Selection, scanned: Iterable[Scanned], *, is_ordered: bool, date_order: DateOrder
) -> Iterator[PatientRow]:
    """The rows come at the end, as any document may add to a patient or exclude one."""
    id_by_date = selection.id_by_date

    def noting_dates() -> Iterator[Scanned]:
        for document, mentions in scanned:
            date = document.date
            if mentions or not (date in id_by_date or is_iso(date)):
                check_has_date(date, document.id)
                if mentions or len(id_by_date) < _MAX_OTHER_DATES:
                    id_by_date.setdefault(date, document.id)
            yield document, mentions

    by_patient: dict[Hashable, list[Statement]] = defaultdict(list)
    for key, statements in selection.statements(noting_dates() if is_ordered else scanned):
        by_patient[key] += statements
    dates = sortable_dates(list(id_by_date), list(id_by_date.values()), date_order)
    sortable = dict(zip(id_by_date, dates, strict=True))
    without_patient = 0
    for key, statements in by_patient.items():
        if is_ordered:
            statements.sort(key=lambda statement: sortable[statement.row.date])
        for own in selection.judge(key, statements):
            without_patient += own[0].row.patient is None
            yield _joined(own, by_latest=selection.criteria.logic.by_latest)
    if without_patient:
        warn(
            f"{pluralise(without_patient, 'row')} of the cohort had no patient. Each stands alone, "
            "with an empty name."
        )


def _joined(statements: list[Statement], *, by_latest: bool) -> PatientRow:
    rows = [statement.row for statement in statements]
    first, last = rows[0], rows[-1]
    deciding = last if by_latest else min(rows, key=lambda row: STRONGEST_FIRST.index(row.status))
    mentions = {statement.document: statement.row.mentions for statement in statements}
    return PatientRow(
        patient=first.patient,
        finding=first.finding,
        status=deciding.status,
        documents=len(mentions),
        mentions=sum(mentions.values()),
        first_id=first.id,
        first_evidence=first.evidence,
        last_id=last.id,
        last_evidence=last.evidence,
        concept=deciding.concept,
        code=deciding.code,
        first_date=first.date,
        last_date=last.date,
        label=last.label,
    )
