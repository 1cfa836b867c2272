"""Write Excel workbooks."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from sifted.errors import SiftedError

# Excel's own limits.
MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
# XML cannot hold most control codes, so a workbook escapes them, as in _x000D_. Text that already
# looks like such an escape has its first underscore escaped.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_xlsx(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write rows of strings, numbers, booleans or None. A string never becomes a formula."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("sifted")
    sheet.freeze_panes = "A2"
    try:
        for number, row in enumerate(rows, 1):
            texts = (cell for cell in row if isinstance(cell, str))
            if number > MAX_ROWS or any(len(text) > MAX_CELL_CHARACTERS for text in texts):
                raise SiftedError(
                    f"Row {number:,} does not fit: a sheet has {MAX_ROWS:,} rows, and a cell "
                    f"{MAX_CELL_CHARACTERS:,} characters. Write .csv or .parquet."
                )
            cells = [_text_cell(sheet, cell) if isinstance(cell, str) else cell for cell in row]
            sheet.append(cells)
    except BaseException:
        sheet.close()
        raise
    book.save(path)


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet)
    # Setting `value` would truncate the escaped text, and treat a leading "=" as a formula.
    cell._value = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)  # noqa: SLF001
    cell.data_type = "s"
    return cell
