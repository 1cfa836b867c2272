"""`cohort`, and its result."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.documents import documents_in_columns, documents_in_files
from sifted.cohorts.findings import Findings, synonyms_of
from sifted.cohorts.scanning import scan
from sifted.cohorts.selection import CohortRow, PatientRow, Selection
from sifted.errors import SiftedError, checked_int
from sifted.io.index.table import DocumentsOfIndex, texts_of
from sifted.io.rows import Tabular, arrow_array, inferred_array
from sifted.kernel import available_threads
from sifted.kernel.batches import Texts
from sifted.notes.lexicon import Rules
from sifted.search.index import Index, folder_of

if TYPE_CHECKING:
    import pyarrow

_ARROW_TYPES = {str: "string", int: "int64"}


class Cohort(list[Any], Tabular):
    """A list of rows. `summary` has each finding's number of mentions by status."""

    summary: dict[str, dict[str, int]]
    by_patient = False

    def to_arrow(self) -> pyarrow.Table:
        """The rows as an Arrow table."""
        import pyarrow

        columns = {}
        for name, kind in column_types(PatientRow if self.by_patient else CohortRow).items():
            values = [getattr(row, name) for row in self]
            columns[name] = (
                arrow_array(values, pyarrow.type_for_alias(kind))
                if kind
                else inferred_array(values)
            )
        return pyarrow.table(columns)


def column_types(row_type: type) -> dict[str, str]:
    """Each field's Arrow type, or "" where it has that of the user's ids or patients."""
    types: dict[Any, str] = dict(_ARROW_TYPES)
    return {field.name: types.get(field.type, "") for field in fields(row_type)}


def cohort(
    texts: Texts,
    findings: Findings,
    *,
    ids: Iterable[Any] | None = None,
    status: str | Iterable[str] | None = None,
    section: str | Iterable[str] | None = None,
    without: Findings = (),
    by: Iterable[Any] | None = None,
    order: Iterable[Any] | None = None,
    rules: Rules | None = None,
    workers: int | None = None,
) -> Cohort:
    """Find every text that has one of the findings. Review the result before any clinical use.

    Args:
        texts: The notes: any iterable of str, or a column. They are read once, as a stream. An
            `Index` gives its documents with their ids and rules, and `by` and `order` then name
            its metadata.
        findings: Findings in plain words; or a dict from each to its synonyms; or the `Path` of a
            file of them.
        ids: An id for each text. By default, its position from 0.
        status: The statuses that count, or "all". By default "present", "past" and "possible".
        section: Count only the mentions in these sections.
        without: Leave out a text, or with `by` a patient, that has one of these findings.
        by: The patient of each text, to get a row for each patient and finding.
        order: With `by`, a date or number for each text. By default, the texts are in order.
        rules: A TOML file or a dict that extends or replaces the word lists.
        workers: The most processes to use. By default, one for each processor.

    Returns:
        A list with a row for each text and finding: `id`, `finding`, `status`, the `evidence`
        sentence with its `section`, `start` and `end`, the `mention`, its `cue`, and the number of
        `mentions`. docs/cohorts.md has the rows by patient. The list's `summary` counts each
        finding's mentions by status.

    >>> import sifted
    >>> notes = ["No effusion.", "Small pleural and pericardial effusions."]
    >>> [(row.id, row.status) for row in sifted.cohort(notes, ["pleural effusion"])]
    [(1, 'present')]
    """
    if order is not None and by is None:
        raise SiftedError("order sorts each patient's texts. Give by too, or leave it out.")
    if isinstance(texts, Index):
        if ids is not None or not (isinstance(by, str | None) and isinstance(order, str | None)):
            raise SiftedError("An index has its own ids. Give by and order as names of metadata.")
        source = texts_of([DocumentsOfIndex(folder_of(texts))], rules)
        documents, rules = documents_in_files(source, by, order), source.rules
    else:
        documents = documents_in_columns(texts, ids, by, order)
    criteria = Criteria(synonyms_of(findings), synonyms_of(without), status, section, rules)
    scanned = scan(documents, criteria.phrases, criteria.lexicon, checked_workers(workers))
    selection = Selection(criteria)
    rows = Cohort(selection.by_document(scanned) if by is None else selection.by_patient(scanned))
    rows.summary = selection.mentions
    rows.by_patient = by is not None
    return rows


def checked_workers(workers: int | None) -> int:
    processors = available_threads()
    return processors if workers is None else min(checked_int("workers", workers), processors)
