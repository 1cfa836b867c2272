"""Write rows of results as CSV, TSV, JSON Lines, Parquet, Excel, or a table on a terminal."""

from __future__ import annotations

import csv
import json
import math
import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from sifted.errors import SiftedError
from sifted.io.files.atomic import atomic_write, check_output
from sifted.io.files.privacy import private_as
from sifted.io.files.streams import PathLike
from sifted.io.values import cell_text, is_number
from sifted.runtime.terminal import print_table

if TYPE_CHECKING:
    from sifted.io.rows import RowStream

SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
_FORMULA = re.compile(r"\s*[-=+@]")


@dataclass(frozen=True)
class Output:
    """Where rows go: to a file in the format of its suffix or, without a path, to standard output.

    Standard output gets JSON Lines with `as_json`; otherwise aligned columns on a terminal, and TSV
    in a pipe. `raw` turns off the escaping of spreadsheet formulas in CSV and TSV.
    """

    path: Path | None = None
    raw: bool = False
    as_json: bool = False

    @staticmethod
    def of(output: PathLike | Output) -> Output:
        return output if isinstance(output, Output) else Output(Path(output).expanduser())

    def check(self, inputs: Iterable[PathLike | None], rows: int = 0) -> None:
        """Refuse, before the work is done, an unknown format, an input, or too many rows."""
        if self.path is None:
            return
        if self.path.suffix.lower() not in SUFFIXES:
            raise SiftedError(
                f"{self.path} is in no format that is written. End it in {', '.join(SUFFIXES)}."
            )
        check_output(self.path, inputs)
        if rows and self.path.suffix.lower() == ".xlsx":
            from sifted.io.writers.excel import check_row_count

            check_row_count(rows)

    def write(self, table: RowStream, inputs: Sequence[PathLike]) -> None:
        self.check(inputs)
        if self.path:
            with private_as(inputs), atomic_write(self.path) as draft:
                _write_file(draft, self.path.suffix.lower(), table, self.raw)
        elif self.as_json:
            _write_json(sys.stdout, table)
        elif sys.stdout.isatty():
            for batch in table.batches:
                print_table(table.names, zip(*batch, strict=True))
        else:
            _write_delimited(sys.stdout, table, "\t", self.raw)


class DrainedOutput(Output):
    """Produces all the rows even if their pipe is closed, because a file depends on them too."""

    def write(self, table: RowStream, inputs: Sequence[PathLike]) -> None:
        try:
            super().write(table, inputs)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            deque(table.batches, maxlen=0)


def _write_file(path: Path, suffix: str, table: RowStream, raw: bool) -> None:
    if suffix == ".parquet":
        _write_parquet(path, table)
        return
    if suffix == ".xlsx":
        from sifted.io.writers.excel import write_xlsx

        write_xlsx(path, table)
        return
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        if suffix == ".jsonl":
            _write_json(file, table)
        else:
            delimiter = "," if suffix == ".csv" else "\t"
            _write_delimited(file, table, delimiter, raw)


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


def _write_delimited(file: IO[str], table: RowStream, delimiter: str, raw: bool) -> None:
    # The csv module quotes a lone CR only if that is part of its line ending.
    writer = csv.writer(_LineFeedFile(file), delimiter=delimiter, lineterminator="\r\n")
    writer.writerow(_delimited_cells(table.names, raw))
    for batch in table.batches:
        columns = [_delimited_cells(values, raw) for values in batch]
        writer.writerows(zip(*columns, strict=True))


class _LineFeedFile:
    """Wrap a file for `csv.writer`, replacing each row's final CRLF with LF."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, row: str) -> None:
        self._file.write(row[:-2] + "\n")


def _write_json(file: IO[str], table: RowStream) -> None:
    for row in table.rows():
        file.write(json_line(dict(zip(table.names, row, strict=True))) + "\n")


def _write_parquet(path: Path, table: RowStream) -> None:
    import pyarrow.parquet

    batches = table.record_batches()
    first = next(batches)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)
