"""Write Excel workbooks."""

import datetime
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.worksheet._writer import WorksheetWriter

from sifted.errors import SiftedError
from sifted.io.arrow import Columns
from sifted.io.files.atomic import temporary_sibling
from sifted.io.files.spool import Spool
from sifted.io.rows import RowStream
from sifted.io.values import FormattedCell, cell_text

# Excel's own limits.
MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
_MAX_NUMBER = 1e15  # exclusive; Excel keeps only 15 digits
_FIRST_YEAR = 1901  # earlier dates differ between spreadsheets
# XML cannot hold most control codes, so a workbook escapes them, as in _x000D_. Text that already
# looks like such an escape has its first underscore escaped.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_row_count(rows: int) -> None:
    if rows >= MAX_ROWS:  # the header takes one
        raise SiftedError(f"The rows do not fit: a sheet has {MAX_ROWS:,}. Write .csv or .parquet.")


def write_xlsx(path: Path, table: RowStream) -> None:
    """A string never becomes a formula. All rows are checked before the slow writing starts."""
    batches = Spool(_checked(table.batches), path.parent)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("sifted")
    sheet.freeze_panes = "A2"
    with temporary_sibling(path) as draft:
        sheet._writer = _SheetWriter(sheet, str(draft))  # noqa: SLF001
        sheet._writer.write_top()  # noqa: SLF001
        try:
            sheet.append([_text_cell(sheet, name) for name in table.names])
            for batch in batches:
                for row in zip(*batch, strict=True):
                    sheet.append([_cell(sheet, value) for value in row])
        except BaseException:
            sheet.close()
            raise
        book.save(path)


class _SheetWriter(WorksheetWriter):  # type: ignore[misc]
    """Writes beside the output. After a kill, openpyxl would leave the texts in a shared folder."""

    def cleanup(self) -> None:
        """`temporary_sibling` removes the file."""


def _checked(batches: Iterable[Columns]) -> Iterator[Columns]:
    rows = 0
    for batch in batches:
        columns = list(map(list, batch))
        for values in columns:
            for number, value in enumerate(values, rows + 2):
                if (
                    isinstance(value, str | list | dict)
                    and len(cell_text(value)) > MAX_CELL_CHARACTERS
                ):
                    raise SiftedError(
                        f"Row {number:,} does not fit: a cell holds {MAX_CELL_CHARACTERS:,} "
                        "characters. Write .csv or .parquet."
                    )
        rows += len(columns[0])
        check_row_count(rows)
        yield columns


def _cell(sheet: Any, value: object) -> object:
    """What Excel would change, such as a long id or a time with its zone, is written as text."""
    if isinstance(value, FormattedCell):
        if not isinstance(value.value, int | float) or abs(value.value) < _MAX_NUMBER:
            cell = WriteOnlyCell(sheet, value.value)
            cell.number_format = value.number_format
            return cell
    elif value is None or (isinstance(value, int | float) and abs(value) < _MAX_NUMBER):
        return value
    elif isinstance(value, datetime.date) and value.year >= _FIRST_YEAR:
        is_exact = not getattr(value, "tzinfo", None) and not getattr(value, "microsecond", 0)
        if is_exact:
            return value
    return _text_cell(sheet, cell_text(value))


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet)
    # Setting `value` would truncate the escaped text, and treat a leading "=" as a formula.
    cell._value = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)  # noqa: SLF001
    cell.data_type = "s"
    return cell
