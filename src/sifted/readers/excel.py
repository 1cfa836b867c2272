"""Read Excel workbooks, by converting a sheet to CSV."""

import csv
import datetime
import io
import re
import tempfile
import warnings
import zipfile
from contextlib import closing
from itertools import islice
from typing import IO, Any

import openpyxl

from sifted.common.limits import check_unpacked
from sifted.errors import SiftedError, pluralise, suggest_choices, warn
from sifted.files.streams import Source
from sifted.readers.dialect import csv_reader

# XML cannot hold most control codes, so a workbook escapes them, as in _x000D_.
_ESCAPED_CHARACTER = re.compile("_x(00[01][0-9A-F]|005F)_")
_MAX_SHEETS_IN_MESSAGE = 10


def sheet_as_csv(source: Source, sheet_name: str | None) -> Source:
    """Convert a sheet to CSV with rows of equal width. A formula is read as its saved value."""
    with (
        source.open("Reading") as file,
        tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as unpadded,
    ):
        try:
            width = _copy_rows(file, source.name, sheet_name, unpadded)
        except (SiftedError, MemoryError):
            raise
        except Exception as error:  # the errors of zip, XML and openpyxl share no narrower type
            raise SiftedError(
                f"{source.name} is not a whole .xlsx workbook ({error}). Save it as CSV, or again "
                "without a password."
            ) from None
        unpadded.seek(0)
        rows = (row + [""] * (width - len(row)) for row in csv_reader(unpadded, ",", quoted=True))
        return Source(source.name, "utf-8", content=(_csv_line(row).encode() for row in rows))


def _copy_rows(file: IO[bytes], name: str, sheet_name: str | None, output: IO[str]) -> int:
    """Write a sheet's rows as CSV, and return the width of the widest.

    Empty rows at the end hold only formatting, and are left out.
    """
    unpacked_size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
    check_unpacked(name, unpacked_size, file.seek(0, io.SEEK_END))
    width = pending_empty_rows = 0
    with (
        warnings.catch_warnings(),
        closing(_open_workbook(file, values=True)) as value_book,
        closing(_open_workbook(file, values=False)) as formula_book,
    ):
        sheet = _choose_sheet(value_book, name, sheet_name)
        unsaved = _UnsavedFormulaCounter(formula_book[sheet.title])
        for number, row in enumerate(sheet.iter_rows(), 1):
            unsaved.check_row(number, row)
            texts = list(map(_displayed_text, row))
            while texts and not texts[-1]:
                texts.pop()
            if texts:
                output.write("\n" * pending_empty_rows + _csv_line(texts))
                width = max(width, len(texts))
                pending_empty_rows = 0
            else:
                pending_empty_rows += 1
    if unsaved.count:
        warn(
            f"{name} has {pluralise(unsaved.count, 'formula')} without a saved value, read as "
            "empty. Open it in a spreadsheet and save it."
        )
    return width


class _UnsavedFormulaCounter:
    """Count the formulas without a saved value, which look like blank cells among the values.

    Telling them apart takes a second pass over the sheet, which advances only as far as it must.
    """

    def __init__(self, formula_sheet: Any) -> None:
        self.count = 0
        self._formula_rows = formula_sheet.iter_rows()
        self._rows_read = 0

    def check_row(self, number: int, row: Any) -> None:
        blanks = [i for i, cell in enumerate(row) if cell.value is None and _may_be_formula(cell)]
        if blanks:
            rows_to_skip = number - self._rows_read - 1
            formula_row = next(islice(self._formula_rows, rows_to_skip, None))
            self._rows_read = number
            self.count += sum(formula_row[i].data_type == "f" for i in blanks)


def _open_workbook(file: IO[bytes], *, values: bool) -> Any:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions it drops
    book = openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs declare too few rows
    return book


def _may_be_formula(cell: Any) -> bool:
    return hasattr(cell, "row") and cell.data_type != "str"


def _choose_sheet(book: Any, name: str, sheet_name: str | None) -> Any:
    """The named sheet, or else the first that has data. Visible sheets come before hidden ones."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if sheet_name is not None:
        if sheet_name not in sheets:
            raise SiftedError(
                f"{name} has no sheet {sheet_name!r}. {suggest_choices(sheet_name, sheets)}"
            )
        return sheets[sheet_name]
    with_data = [sheet for sheet in sheets.values() if _has_data(sheet)]
    candidates = with_data or list(sheets.values())
    chosen, *others = sorted(candidates, key=lambda sheet: sheet.sheet_state != "visible")
    if len(with_data) > 1:
        skipped = ", ".join(repr(sheet.title) for sheet in others[:_MAX_SHEETS_IN_MESSAGE])
        warn(f"{name}: read the sheet {chosen.title!r}, and not {skipped}. Choose with --sheet.")
    return chosen


def _has_data(sheet: Any) -> bool:
    return any(any(row) for row in sheet.iter_rows(values_only=True))


def _displayed_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value):
        # An id such as 007 is often the number 7 in the format 000.
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(value)).zfill(digits)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _csv_line(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()
