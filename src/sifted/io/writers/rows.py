"""Write rows of results as CSV, TSV, JSON Lines, Parquet, Excel, or a table on a terminal."""

from __future__ import annotations

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from sifted.errors import SiftedError
from sifted.io.files.atomic import atomic_write, check_output
from sifted.io.files.streams import PathLike
from sifted.io.rows import Columns, TableStream, cell_text, is_number
from sifted.runtime.terminal import print_table

SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
_FORMULA = re.compile(r"\s*[-=+@]")


def check_row_output(path: Path | None, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output with an unknown suffix, or one that `check_output` refuses."""
    if path is None:
        return
    if path.suffix.lower() not in SUFFIXES:
        raise SiftedError(
            f"{path} is in no format that is written. End it in {', '.join(SUFFIXES)}."
        )
    check_output(path, inputs)


def check_rows_fit(path: Path | None, rows: int) -> None:
    """Refuse, before the work is done, more rows than the output's format can hold."""
    if path and path.suffix.lower() == ".xlsx":
        from sifted.io.writers.excel import check_row_count

        check_row_count(rows)


def write_table(path: Path | None, table: TableStream, *, as_json: bool, raw: bool) -> None:
    """Write to a file in the format of its suffix or, without a path, to standard output.

    Standard output gets JSON Lines with `as_json`; otherwise aligned columns on a terminal, and TSV
    in a pipe. `raw` turns off the escaping of spreadsheet formulas in CSV and TSV.
    """
    if path:
        with atomic_write(path) as draft:
            _write_file(draft, path.suffix.lower(), table, raw)
    elif as_json:
        _write_json(sys.stdout, table.names, table.batches)
    elif sys.stdout.isatty():
        for batch in table.batches:
            print_table(table.names, zip(*batch, strict=True))
    else:
        _write_delimited(sys.stdout, table.names, table.batches, "\t", raw)


def _write_file(path: Path, suffix: str, table: TableStream, raw: bool) -> None:
    if suffix == ".parquet":
        _write_parquet(path, table)
        return
    if suffix == ".xlsx":
        from sifted.io.writers.excel import write_xlsx

        write_xlsx(path, table)
        return
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        if suffix == ".jsonl":
            _write_json(file, table.names, table.batches)
        else:
            delimiter = "," if suffix == ".csv" else "\t"
            _write_delimited(file, table.names, table.batches, delimiter, raw)


def json_line(record: Mapping[str, Any]) -> str:
    """A record as strict JSON, with NaN as null. It is ASCII, so it is safe on a terminal."""
    return json.dumps(_replace_non_finite(record), default=str)


def _replace_non_finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_replace_non_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _delimited_cells(values: Sequence[Any], raw: bool) -> Sequence[Any]:
    """A column's cells for CSV or TSV, with formulas escaped unless `raw` is set.

    A spreadsheet runs a cell that starts with = + - or @. A leading apostrophe prevents that.
    """
    types = set(map(type, values))
    if types <= {int, float, type(None)}:
        return values
    texts = values if types == {str} else list(map(cell_text, values))
    if raw:
        return texts
    return [f"'{text}" if _FORMULA.match(text) and not is_number(text) else text for text in texts]


def _write_delimited(
    file: IO[str], names: list[str], batches: Iterable[Columns], delimiter: str, raw: bool
) -> None:
    # The csv module quotes a lone CR only if that is part of its line ending.
    writer = csv.writer(_LineFeedFile(file), delimiter=delimiter, lineterminator="\r\n")
    writer.writerow(_delimited_cells(names, raw))
    for batch in batches:
        columns = [_delimited_cells(values, raw) for values in batch]
        writer.writerows(zip(*columns, strict=True))


class _LineFeedFile:
    """Wrap a file for `csv.writer`, replacing each row's final CRLF with LF."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, row: str) -> None:
        self._file.write(row[:-2] + "\n")


def _write_json(file: IO[str], names: list[str], batches: Iterable[Columns]) -> None:
    for batch in batches:
        for row in zip(*batch, strict=True):
            file.write(json_line(dict(zip(names, row, strict=True))) + "\n")


def _write_parquet(path: Path, table: TableStream) -> None:
    import pyarrow.parquet

    schema = table.schema()
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for batch in table.record_batches(schema):
            writer.write_batch(batch)
