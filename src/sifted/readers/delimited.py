"""CSV, TSV and their relatives. No row is dropped or shifted without a word."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from sifted.errors import SiftedError, pluralise, warn
from sifted.files.streams import Source
from sifted.readers.dialect import Layout, filled, records
from sifted.readers.table import InputTable

# The STS Benchmark's own files have no header, and two more cells in some rows.
_STS_BENCHMARK = "genre file year number score sentence1 sentence2 source1 source2"


class Delimited(InputTable):
    def __init__(
        self, source: Source, layout: Layout, header: bool | None, *, quoted: bool = False
    ) -> None:
        super().__init__(source.name)
        self.source = source
        self._delimiter = layout.delimiter
        self._fewest = layout.width  # cells that a row has, unless it was cut
        self._warned = False
        if header is None:
            header = layout.has_header
            if not layout.is_evident:
                taken, option = ("names", "--no-header") if header else ("data", "--header")
                first = layout.delimiter.join(layout.first)[:60]
                warn(
                    f"{self.name}: took the row {first!r} for {taken}. If it is not, give {option}."
                )
        self._skipped = layout.titles + 1 if header else 0
        # "id, text" is how people type it; the spaces are then no part of the cells.
        spaced = [cell.startswith(" ") for cell in layout.first[1:]]
        self._spaced = bool(spaced) and all(spaced)
        if header:
            self.columns = [cell.strip() or str(at) for at, cell in enumerate(layout.first, 1)]
            self._fewest = len(self.columns)
            if layout.titles:
                warn(
                    f"{self.name}: skipped {pluralise(layout.titles, 'row')} above the header. "
                    "If they are data, give --no-header."
                )
        elif layout.first[0].startswith("main-") and layout.width in (7, 9):
            self.columns, self._fewest = _STS_BENCHMARK.split(), 7
        else:
            self.columns = [str(at) for at in range(1, layout.width + 1)]
        quoted = quoted or (self._delimiter in ",;" and len(self.columns) > 1)
        self._quoted = quoted or self._uses_quotes()

    def rows(self, doing: str | None = None) -> Iterator[Sequence[Any]]:
        width, empty, short = len(self.columns), 0, []
        for line, row in self._numbered(doing):
            if width == 1 and row:
                # Here an empty line is a missing text, unless it only trails the file.
                yield from [[""]] * empty
                empty = 0
                yield [self._delimiter.join(row)]
            elif not "".join(row).strip():
                empty += 1
            elif len(row) == width:
                yield row
            elif len(row) < width:
                if len(row) < self._fewest:
                    short.append(line)
                yield row + [""] * (width - len(row))
            elif not filled(row[width:]):
                yield row[:width]
            else:
                raise SiftedError(
                    f"{self.name}, line {line}: {len(row)} cells where there are {width} columns. "
                    f"Put double quotes around a text that holds {self._delimiter!r}, give "
                    "--delimiter, or give --format text for one text a line."
                )
        self._report_rows(empty, short)

    def _numbered(self, doing: str | None) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header, each with the line that it starts on."""
        reader, line = self._records(self._quoted, doing), 1
        try:
            self._skip_header(reader)
            line = reader.line_num + 1
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise SiftedError(
                f"{self.name}, line {line}: a double quote is unclosed or out of place ({error}). "
                'Write a quote within a quoted text as "".'
            ) from None

    def _records(self, quoted: bool, doing: str | None = None) -> Any:
        lines = self.source.lines(doing)
        options = {"strict": True, "skipinitialspace": self._spaced}
        return records(lines, self._delimiter, quoted=quoted, **options)

    def _skip_header(self, reader: Iterator[list[str]]) -> None:
        for _ in islice(filter(filled, reader), self._skipped):
            pass

    def _uses_quotes(self) -> bool:
        """Whether quotes enclose cells, as spreadsheets write TSV, or are only text.

        Taking a stray quote for an opening one would join rows, so the whole file decides.
        """
        if not any('"' in block for block in self.source.blocks("Checking")):
            return False
        try:
            quoted_rows, quoted_faults = self._regularity(True)
        except csv.Error:
            return False
        rows, faults = self._regularity(False)
        if quoted_faults != faults:
            return quoted_faults < faults
        if quoted_rows != rows and len(self.columns) == 1:
            warn(
                f"{self.name}: quotes join its {rows:,} lines into "
                f"{pluralise(quoted_rows, 'row')}. If each line is a text, give --format text."
            )
        return quoted_rows == rows or len(self.columns) == 1

    def _regularity(self, quoted: bool) -> tuple[int, int]:
        """How many rows the file has in this reading, and how many are of a wrong width."""
        reader, rows, faults = self._records(quoted, "Checking"), 0, 0
        self._skip_header(reader)
        for row in filter(None, reader):
            rows += 1
            faults += not self._fewest <= len(row) <= len(self.columns)
        return rows, faults

    def _report_rows(self, empty: int, short: list[int]) -> None:
        if self._warned:
            return
        self._warned = True
        if empty:
            warn(f"{self.name}: skipped {pluralise(empty, 'empty row')}.")
        if short:
            warn(
                f"{self.name}: {pluralise(len(short), 'row')} with too few cells, the first on "
                f"line {short[0]}; the rest were read as empty. Put double quotes around a text "
                "that holds a line break."
            )
