"""The output rows of `dedupe` for texts that were read from files."""

from collections.abc import Iterator
from functools import partial
from itertools import compress
from typing import Any

from sifted.duplicates.result import Duplicates, rounded_cosines
from sifted.io.corpus import IdentifiedTexts, Records
from sifted.io.readers.table import BATCH_ROWS
from sifted.io.rows import Columns, ColumnType, TableStream
from sifted.kernel.arrays import Int64s


def result_rows(
    result: Duplicates, records: Records, reference: Records, *, keep_only: bool
) -> TableStream:
    """A row for each text. Without a reference, pass `records` as `reference` too."""
    columns: list[tuple[str, ColumnType]] = [
        ("id", records.types["id"]),
        ("group", "int64"),
        ("text", "string"),
        ("changed_from", reference.types["id"]),
        ("difference", "string"),
        ("duplicate_of", reference.types["id"]),
        ("similarity", "float64"),
        ("keep", "bool"),
        *(() if result.overlap is None else [("overlap", "float64")]),
        *((name, records.types[name]) for name in records.places),
        *((name, "string") for name in records.others),
    ]

    def ids_at(positions: Int64s) -> list[Any]:
        return [
            None if position < 0 else reference.ids[position] for position in positions.tolist()
        ]

    def batches() -> Iterator[Columns]:
        for start in range(0, len(records.texts), BATCH_ROWS):
            rows = slice(start, start + BATCH_ROWS)
            keep = (result.duplicate_of[rows] < 0).tolist()
            batch = [
                list(records.ids[rows]),
                result.group[rows].tolist(),
                records.texts[rows],
                ids_at(result.changed_from[rows]),
                result.difference[rows],
                ids_at(result.duplicate_of[rows]),
                rounded_cosines(result.similarity[rows]),
                keep,
                *(() if result.overlap is None else [rounded_cosines(result.overlap[rows])]),
                *(values[rows] for values in records.places.values()),
                *(values[rows] for values in records.others.values()),
            ]
            yield [list(compress(values, keep)) for values in batch] if keep_only else batch

    return TableStream(columns, batches())


def kept_input_rows(result: Duplicates, source: IdentifiedTexts) -> TableStream:
    """The input's rows, with their original columns, without the duplicates.

    All the input's files must have the same columns.
    """
    first = source.tables[0]
    columns = [(name, partial(first.arrow_type, i)) for i, name in enumerate(first.columns)]

    def batches() -> Iterator[Columns]:
        keep = result.keep
        start = 0
        for table in source.tables:
            for batch in table.batches(range(len(table.columns)), "Writing"):
                end = start + len(batch[0])
                yield [list(compress(values, keep[start:end])) for values in batch]
                start = end

    return TableStream(columns, batches())


def totals(result: Duplicates) -> dict[str, int]:
    texts = len(result.group)
    kept = int(result.keep.sum())
    changed = int((result.changed_from >= 0).sum())
    return {"texts": texts, "kept": kept, "duplicates": texts - kept, "changed": changed}
