"""A cohort's rows as a table that a writer can stream."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from sifted.cohorts.api import column_types
from sifted.cohorts.scanning import Scanned
from sifted.cohorts.selection import CohortRow, PatientRow, Selection
from sifted.io.rows import Columns, ColumnType, TableStream

_BATCH_ROWS = 2048


def cohort_table(
    selection: Selection, scanned: Iterable[Scanned], id_type: ColumnType, by: str | None
) -> TableStream:
    """With `by`, the name of the patients' column, there is a row for each patient."""
    rows: Iterator[Any] = selection.by_patient(scanned) if by else selection.by_document(scanned)
    fields = column_types(PatientRow if by else CohortRow)
    columns = [(name, kind or id_type) for name, kind in fields.items()]
    if by:
        columns[0] = (by, "string")

    def batches() -> Iterator[Columns]:
        while batch := list(islice(rows, _BATCH_ROWS)):
            yield [[getattr(row, name) for row in batch] for name in fields]

    return TableStream(columns, batches())
