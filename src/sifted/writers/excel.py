"""Write Excel workbooks."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from sifted.errors import SiftedError

MOST_ROWS, LONGEST_CELL = 1_048_576, 32_767
# XML has no room for most control codes, so a workbook writes them as _x000D_.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_xlsx(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Cells are text, numbers, truth values or None. Text is marked as such, so it never runs."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("sifted")
    sheet.freeze_panes = "A2"
    try:
        for number, row in enumerate(rows, 1):
            if number > MOST_ROWS or any(len(x) > LONGEST_CELL for x in row if isinstance(x, str)):
                raise SiftedError(
                    f"Row {number:,} does not fit: a sheet has {MOST_ROWS:,} rows, and a cell "
                    f"{LONGEST_CELL:,} characters. Write .csv or .parquet."
                )
            sheet.append([_text_cell(sheet, x) if isinstance(x, str) else x for x in row])
    except BaseException:
        sheet.close()
        raise
    book.save(path)


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet)
    # Not by `value`, which cuts the escaped text short and takes "=" for a formula.
    cell._value = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)  # noqa: SLF001
    cell.data_type = "s"
    return cell
