"""The input and the output tables of `changes`, for notes that are read from files."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from typing import Any

from sifted.charts.api import COLUMN_TYPES
from sifted.charts.charts import ComparedNote
from sifted.errors import SiftedError
from sifted.io.corpus import IdentifiedTexts
from sifted.io.readers.columns import column_named
from sifted.io.readers.table import BATCH_ROWS
from sifted.io.rows import Columns, ColumnType, TableStream


def read_notes(source: IdentifiedTexts, within: str, order: str) -> tuple[list[Any], ...]:
    """The texts, ids, patients and dates. A patient becomes text, as files may differ in type."""
    for table in source.tables:
        column_named(table, within)
        column_named(table, order)
    columns: tuple[list[Any], ...] = ([], [], [], [])
    texts, ids, patients, dates = columns
    for batch in source.documents("Reading", [within, order]):
        texts += batch.texts
        ids += batch.ids
        patients += (None if cell is None else str(cell) for cell in batch.others[within])
        dates += batch.others[order]
    return columns


def change_rows(
    charts: Iterable[tuple[Any, list[ComparedNote]]], id_type: ColumnType
) -> TableStream:
    types = {**COLUMN_TYPES, "id": id_type, "source": id_type, "patient": "string"}
    values_of = attrgetter(*types)

    def batches() -> Iterator[Columns]:
        rows: list[tuple[Any, ...]] = []
        for _, notes in charts:
            rows += (values_of(change) for note in notes for change in note.changes)
            if len(rows) >= BATCH_ROWS:
                yield list(map(list, zip(*rows, strict=True)))
                rows = []
        if rows:
            yield list(map(list, zip(*rows, strict=True)))

    return TableStream(list(types.items()), batches())


def check_same_columns(source: IdentifiedTexts) -> None:
    if len({tuple(table.columns) for table in source.tables}) > 1:
        raise SiftedError("--condensed needs files with the same columns. Give one at a time.")


def condensed_rows(source: IdentifiedTexts, condensed: Mapping[int, str]) -> TableStream:
    """The input's own rows, in the order of `condensed`, which has a new text for each position.

    Of several text columns, the first gets the whole text, and the others are emptied.
    """
    first = source.tables[0]
    _, text_columns = source.corpus.parts[0]
    columns: list[tuple[str, ColumnType]] = [
        (name, "string" if i in text_columns else partial(first.arrow_type, i))
        for i, name in enumerate(first.columns)
    ]
    rows = [list(row) for table in source.tables for row in table.rows()]
    for position, row in enumerate(rows):
        for column in text_columns:
            row[column] = condensed[position] if column == text_columns[0] else ""
    ordered = [rows[position] for position in condensed]
    batches = (ordered[start : start + BATCH_ROWS] for start in range(0, len(rows), BATCH_ROWS))
    return TableStream(columns, (list(map(list, zip(*x, strict=True))) for x in batches))
