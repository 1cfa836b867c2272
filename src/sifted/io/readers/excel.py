"""Read a sheet of an Excel workbook."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from sifted.errors import SiftedError, pluralise, suggest_choices, warn
from sifted.io.files.spool import Spool
from sifted.io.files.streams import Source
from sifted.io.readers.delimited import DelimitedTable
from sifted.io.readers.dialect import TableLayout
from sifted.io.readers.quoting import Quoting
from sifted.io.values import FormattedCell
from sifted.runtime.limits import check_unpacked

# XML cannot hold most control codes, so a workbook escapes them, as in _x000D_.
_ESCAPED_CHARACTER = re.compile("_x(00[01][0-9A-F]|005F)_")
# A number format for ids has only digits and fixed text, as 000 and 000-00-0000 do.
_ID_FORMAT_PART = re.compile(r'(0)|\\(.)|"([^"]*)"|([- ()])')
_ROWS_PER_BATCH = 256
_MAX_SHEETS_IN_MESSAGE = 10


class Sheet:
    """A sheet's rows as texts, kept on disk, as a workbook is slow to parse."""

    def __init__(self, rows: Iterator[list[str]]) -> None:
        self._spool = Spool(iter(lambda: list(islice(rows, _ROWS_PER_BATCH)), []))
        self._width = max(map(len, chain.from_iterable(self._spool)), default=0)

    def rows(self) -> Iterator[list[str]]:
        """The rows, all as wide as the widest."""
        return (row + [""] * (self._width - len(row)) for row in chain.from_iterable(self._spool))


class SheetTable(DelimitedTable):
    """A sheet has titles, a header and empty rows as a CSV file does, but needs no parsing."""

    def __init__(
        self, source: Source, sheet: Sheet, layout: TableLayout, header: bool | None
    ) -> None:
        self._sheet = sheet
        super().__init__(source, layout, header)

    def _find_quoting(self) -> Quoting:
        return Quoting.NONE

    def _numbered_rows(self, activity: str | None) -> Iterator[tuple[int, list[str]]]:
        rows = enumerate(self._sheet.rows(), 1)
        self._skip_header(row for _, row in rows)
        return rows


def read_sheet(source: Source, sheet_name: str | None) -> Sheet:
    """A formula is read as its saved value."""
    with source.open("Reading") as file:
        try:
            return Sheet(_text_rows(file, source.name, sheet_name))
        except (SiftedError, MemoryError):
            raise
        except Exception as error:  # the errors of zip, XML and openpyxl share no narrower type
            raise SiftedError(
                f"{source.name} is not a whole .xlsx workbook ({error}). Save it as CSV, or again "
                "without a password."
            ) from None


def _text_rows(file: IO[bytes], name: str, sheet_name: str | None) -> Iterator[list[str]]:
    """Empty rows and cells at the end hold only formatting, and are left out."""
    unpacked_size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
    check_unpacked(name, unpacked_size, file.seek(0, io.SEEK_END))
    pending_empty_rows = 0
    with (
        warnings.catch_warnings(),
        closing(_open_workbook(file, values=True)) as value_book,
        closing(_open_workbook(file, values=False)) as formula_book,
    ):
        sheet = _choose_sheet(value_book, name, sheet_name)
        unsaved = _UnsavedFormulaCounter(formula_book[sheet.title])
        for number, row in enumerate(sheet.iter_rows(), 1):
            unsaved.check_row(number, row)
            texts = list(map(_cell_text, row))
            while texts and not texts[-1]:
                texts.pop()
            if texts:
                yield from ([] for _ in range(pending_empty_rows))
                yield texts
                pending_empty_rows = 0
            else:
                pending_empty_rows += 1
    if unsaved.count:
        warn(
            f"{name} has {pluralise(unsaved.count, 'formula')} without a saved value, read as "
            "empty. Open it in a spreadsheet and save it."
        )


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


class _WorkbookReader(ExcelReader):  # type: ignore[misc]
    def read_strings(self) -> None:
        """openpyxl undoes some escapes, so that a typed _x000D_ would look like a line break."""
        part = self.package.find(SHARED_STRINGS)
        if part is None:
            return
        with self.archive.open(part.PartName.lstrip("/")) as strings:
            for _, node in iterparse(strings):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    self.shared_strings.append(Text.from_tree(node).content)
                    node.clear()


def _open_workbook(file: IO[bytes], *, values: bool) -> Any:
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions it drops
    reader = _WorkbookReader(file, read_only=True, data_only=values, keep_links=False)
    reader.read()
    book = reader.wb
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


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, str):
        return _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), cell.value)
    text = FormattedCell(_displayed_text(cell.value, cell.number_format))
    text.value = cell.value
    text.number_format = cell.number_format
    return text


def _displayed_text(value: object, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value):
        return _displayed_id(int(value), number_format)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _displayed_id(number: int, number_format: str) -> str:
    """An id such as 007 is often the number 7 in the format 000."""
    parts = _ID_FORMAT_PART.findall(number_format)
    zeros = sum(bool(zero) for zero, *_ in parts)
    if zeros < 2 or _ID_FORMAT_PART.sub("", number_format):
        return str(number)
    digits = str(number).zfill(zeros)
    surplus = len(digits) - zeros  # these digits all go where the first zero is
    groups = iter([digits[: surplus + 1], *digits[surplus + 1 :]])
    return "".join(next(groups) if zero else "".join(fixed) for zero, *fixed in parts)
