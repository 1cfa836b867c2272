"""Write Excel workbooks."""

import datetime
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path

import xlsxwriter

from sifted.errors import SiftedError
from sifted.io.arrow import Columns
from sifted.io.files.atomic import temporary_sibling
from sifted.io.files.spool import Spool
from sifted.io.rows import RowStream
from sifted.io.values import FormattedCell, cell_text

# Excel's own limits.
MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767  # in UTF-16, where an emoji counts twice
_MAX_NUMBER = 1e15  # exclusive; Excel keeps only 15 digits
_FIRST_YEAR = 1901  # earlier dates differ between spreadsheets

# A cell's value, and its number format if it needs one.
_Cell = tuple[object, str | None]


def check_row_count(rows: int) -> None:
    if rows >= MAX_ROWS:  # the header takes one
        raise SiftedError(f"The rows do not fit: a sheet has {MAX_ROWS:,}. Write .csv or .parquet.")


def write_xlsx(path: Path, table: RowStream) -> None:
    """A string never becomes a formula. All rows are checked before the slow writing starts."""
    batches = Spool(_checked_rows(table.batches), path.parent)
    # After a kill, XlsxWriter would otherwise leave the texts in the shared temporary folder.
    with temporary_sibling(path) as scratch:
        scratch.mkdir(0o700)
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(path, options)
        format_for = cache(lambda code: code and book.add_format({"num_format": code}))
        sheet = book.add_worksheet("sifted")
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate(chain([map(_cell, table.names)], chain.from_iterable(batches))):
            for column, (value, number_format) in enumerate(cells):
                write = sheet.write_string if isinstance(value, str) else sheet.write
                write(row, column, value, format_for(number_format))
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError


def _checked_rows(batches: Iterable[Columns]) -> Iterator[list[list[_Cell]]]:
    count = 0
    for batch in batches:
        rows = [list(map(_cell, row)) for row in zip(*batch, strict=True)]
        for number, cells in enumerate(rows, count + 2):
            texts = (value for value, _ in cells if isinstance(value, str))
            if any(len(text.encode("utf-16-le")) > 2 * MAX_CELL_CHARACTERS for text in texts):
                raise SiftedError(
                    f"Row {number:,} does not fit: a cell holds {MAX_CELL_CHARACTERS:,} "
                    "characters. Write .csv or .parquet."
                )
        count += len(rows)
        check_row_count(count)
        yield rows


def _cell(value: object) -> _Cell:
    """What Excel would change, such as a long id or a time with its zone, is written as text."""
    if isinstance(value, FormattedCell):
        if not isinstance(value.value, int | float) or abs(value.value) < _MAX_NUMBER:
            return value.value, value.number_format
    elif value is None or (isinstance(value, int | float) and abs(value) < _MAX_NUMBER):
        return value, None
    elif isinstance(value, datetime.date) and value.year >= _FIRST_YEAR:
        if not isinstance(value, datetime.datetime):
            return value, "yyyy-mm-dd"
        if not value.tzinfo and not value.microsecond:
            return value, "yyyy-mm-dd h:mm:ss"
    return cell_text(value).encode(errors="backslashreplace").decode(), None  # lone surrogates
