"""Read CSV, TSV and similar files. Skipped or padded rows are always reported in a warning."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from sifted.errors import SiftedError, pluralise, warn
from sifted.io.files.streams import Source
from sifted.io.readers.dialect import TableLayout, count_filled
from sifted.io.readers.quoting import CsvError, Quoting, csv_reader
from sifted.io.readers.table import InputTable

# The STS Benchmark's original files have no header, and only some rows have the last two cells.
_STS_COLUMNS = "genre file year number score sentence1 sentence2 source1 source2"
_STS_WIDTHS = (7, 9)
_STS_ROW = re.compile(r"main-(captions|news|forums?)\t[^\t]*\t20\d\d\w*\t\d+\t[\d.]+\t")


class DelimitedTable(InputTable):
    def __init__(self, source: Source, layout: TableLayout, header: bool | None) -> None:
        """With `header=None` the layout decides."""
        super().__init__(source.name)
        self.source = source
        self._delimiter = layout.delimiter
        self._warned = False
        if header is None:
            header = self._guess_header(layout)
        self._rows_to_skip = layout.title_rows + 1 if header else 0
        # In a file typed as "id, text", the spaces are not part of the cells.
        later_cells = layout.first_row[1:]
        self._skip_spaces = bool(later_cells) and all(cell.startswith(" ") for cell in later_cells)
        self.columns, self._min_cells = _names_and_min_cells(layout, header)
        if header and layout.title_rows:
            warn(
                f"{self.name}: skipped {pluralise(layout.title_rows, 'row')} above the header. "
                "If they are data, give --no-header."
            )
        self._quoting = self._find_quoting()

    def rows(self, activity: str | None = None) -> Iterator[Sequence[Any]]:
        width = len(self.columns)
        empty_rows = 0
        short_lines = []
        for line, row in self._numbered_rows(activity):
            if len(row) == width > 1 and row[0].strip():  # the usual case comes first, for speed
                yield row
            elif width == 1 and row:
                # With one column, an empty line is a missing text, unless it is at the file's end.
                yield from [[""]] * empty_rows
                empty_rows = 0
                yield [self._delimiter.join(row)]
            elif not "".join(row).strip():
                empty_rows += 1
            elif len(row) == width:
                yield row
            elif len(row) < width:
                if len(row) < self._min_cells:
                    short_lines.append(line)
                yield row + [""] * (width - len(row))
            elif not count_filled(row[width:]):
                yield row[:width]
            else:
                raise SiftedError(
                    f"{self.name}, line {line}: {len(row)} cells where there are {width} columns. "
                    f"Put double quotes around a text that holds {self._delimiter!r}, give "
                    "--delimiter, or give --format text for one text a line."
                )
        self._warn_once(empty_rows, short_lines)

    def _guess_header(self, layout: TableLayout) -> bool:
        has_header = layout.has_header
        if not layout.header_is_certain:
            role = "names" if has_header else "data"
            option = "--no-header" if has_header else "--header"
            warn(
                f"{self.name}: took the table's first row for {role}. If it is not, give {option}."
            )
        return has_header

    def _numbered_rows(self, activity: str | None) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header, each with the number of the line that it starts on."""
        reader = self._reader(self._quoting, activity)
        line = 1
        try:
            self._skip_header(reader)
            line = reader.line_num + 1
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except CsvError as error:
            raise SiftedError(
                f"{self.name}, line {line}: a double quote is unclosed or out of place ({error}). "
                'Write a quote within a quoted text as "".'
            ) from None

    def _reader(self, quoting: Quoting, activity: str | None) -> Any:
        return csv_reader(
            self.source.lines(activity),
            self._delimiter,
            quoting,
            strict=True,
            skipinitialspace=self._skip_spaces,
        )

    def _skip_header(self, reader: Iterator[list[str]]) -> None:
        for _ in islice(filter(count_filled, reader), self._rows_to_skip):
            pass

    def _find_quoting(self) -> Quoting:
        if self._escapes_quotes():
            return Quoting.BACKSLASH
        is_csv = self._delimiter in ",;" and len(self.columns) > 1
        return Quoting.DOUBLED if is_csv or self._uses_quotes() else Quoting.NONE

    def _escapes_quotes(self) -> bool:
        """Whether the file parses with backslashes as escapes, and better than without."""
        only_if_doubled = re.compile(rf'\\""[^\r\n{re.escape(self._delimiter)}]')
        may_be_escaped = False
        for block in self.source.line_blocks("Checking"):
            if "\\" in block and '\\"' in block:
                if only_if_doubled.search(block):
                    return False
                may_be_escaped = True
        if not may_be_escaped:
            return False
        irregular = self._count_irregular(Quoting.DOUBLED)
        return irregular > 0 and self._count_irregular(Quoting.BACKSLASH) < irregular

    def _count_irregular(self, quoting: Quoting) -> float:
        try:
            return self._count_rows(quoting)[1]
        except CsvError:
            return math.inf

    def _uses_quotes(self) -> bool:
        """Whether quotes enclose cells, as in a TSV from a spreadsheet, or are ordinary text.

        Mistaking a stray quote for an opening one would join rows, so the whole file is parsed
        both ways and the results are compared.
        """
        if not any('"' in block for block in self.source.blocks("Checking")):
            return False
        try:
            quoted_rows, quoted_irregular = self._count_rows(Quoting.DOUBLED)
        except CsvError:
            return False
        unquoted_rows, unquoted_irregular = self._count_rows(Quoting.NONE)
        if quoted_irregular != unquoted_irregular:
            return quoted_irregular < unquoted_irregular
        if quoted_rows != unquoted_rows and len(self.columns) == 1:
            warn(
                f"{self.name}: quotes join its {unquoted_rows:,} lines into "
                f"{pluralise(quoted_rows, 'row')}. If each line is a text, give --format text."
            )
        elif quoted_rows != unquoted_rows:
            warn(
                f"{self.name}: read each of its {unquoted_rows:,} lines as a row, though its "
                f"quotes could join them into {quoted_rows:,}. If they should, save it as CSV."
            )
        return quoted_rows == unquoted_rows or len(self.columns) == 1

    def _count_rows(self, quoting: Quoting) -> tuple[int, int]:
        """The number of rows, and the number of them with too few or too many cells."""
        reader = self._reader(quoting, "Checking")
        self._skip_header(reader)
        rows = irregular = 0
        for row in filter(None, reader):
            rows += 1
            if not self._min_cells <= len(row) <= len(self.columns):
                irregular += 1
        return rows, irregular

    def _warn_once(self, empty_rows: int, short_lines: list[int]) -> None:
        if self._warned:
            return
        self._warned = True
        if empty_rows:
            warn(f"{self.name}: skipped {pluralise(empty_rows, 'empty row')}.")
        if short_lines:
            warn(
                f"{self.name}: {pluralise(len(short_lines), 'row')} with too few cells, the first "
                f"on line {short_lines[0]}; the rest were read as empty. Put double quotes around "
                "a text that holds a line break."
            )


def _names_and_min_cells(layout: TableLayout, header: bool) -> tuple[list[str], int]:
    """The column names, and the fewest cells that a complete row has."""
    if header:
        names = [cell.strip() or str(number) for number, cell in enumerate(layout.first_row, 1)]
        return names, len(names)
    if _STS_ROW.match("\t".join(layout.first_row)) and layout.width in _STS_WIDTHS:
        return _STS_COLUMNS.split(), min(_STS_WIDTHS)
    return [str(number) for number in range(1, layout.width + 1)], layout.width
