"""Read Excel workbooks. A sheet is read as the CSV that it would be saved as."""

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
from sifted.readers.dialect import records

# XML cannot hold most control codes, so a workbook writes them as _x000D_.
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F)_")


def sheet_as_csv(source: Source, sheet: str | None) -> Source:
    """A formula gives the value that was saved with it."""
    with (
        source.open("Reading") as file,
        tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as ragged,
    ):
        try:
            width = _copy_rows(file, source.name, sheet, ragged)
        except (SiftedError, MemoryError):
            raise
        except Exception as error:  # those of zip, XML and the library share no narrower type
            raise SiftedError(
                f"{source.name} is not a whole .xlsx workbook ({error}). Save it as CSV, or again "
                "without a password."
            ) from None
        ragged.seek(0)
        rows = (row + [""] * (width - len(row)) for row in records(ragged, ",", quoted=True))
        return Source(source.name, "utf-8", content=(_line(row).encode() for row in rows))


def _copy_rows(file: IO[bytes], name: str, wanted: str | None, out: IO[str]) -> int:
    """Gives the width. Empty rows at the end are only formatting, and are left out."""
    members = zipfile.ZipFile(file).infolist()
    check_unpacked(name, sum(x.file_size for x in members), file.seek(0, io.SEEK_END))
    width = empty = unsaved = 0
    with (
        warnings.catch_warnings(),
        closing(_opened(file, values=True)) as book,
        closing(_opened(file, values=False)) as formulas,
    ):
        sheet = _sheet(book, name, wanted)
        typed, seen = formulas[sheet.title].iter_rows(), 0
        for number, row in enumerate(sheet.iter_rows(), 1):
            # The second reading goes only as far as it must to tell a blank from a formula.
            if blanks := [at for at, x in enumerate(row) if x.value is None and _may_be_formula(x)]:
                cells, seen = next(islice(typed, number - seen - 1, None)), number
                unsaved += sum(cells[at].data_type == "f" for at in blanks)
            texts = list(map(_shown, row))
            while texts and not texts[-1]:
                texts.pop()
            if texts:
                out.write("\n" * empty + _line(texts))
            width, empty = max(width, len(texts)), 0 if texts else empty + 1
    if unsaved:
        warn(
            f"{name} has {pluralise(unsaved, 'formula')} without a saved value, read as empty. "
            "Open it in a spreadsheet and save it."
        )
    return width


def _opened(file: IO[bytes], *, values: bool) -> Any:
    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions that it drops
    book = openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs declare too few rows
    return book


def _may_be_formula(cell: Any) -> bool:
    return hasattr(cell, "row") and cell.data_type != "str"


def _sheet(book: Any, name: str, wanted: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if wanted is not None:
        if wanted not in sheets:
            raise SiftedError(f"{name} has no sheet {wanted!r}. {suggest_choices(wanted, sheets)}")
        return sheets[wanted]
    filled = [x for x in sheets.values() if any(map(any, x.iter_rows(values_only=True)))]
    first, *others = sorted(filled or sheets.values(), key=lambda x: x.sheet_state != "visible")
    if filled[1:]:
        rest = ", ".join(repr(sheet.title) for sheet in others[:10])
        warn(f"{name}: read the sheet {first.title!r}, and not {rest}. Choose with --sheet.")
    return first


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value):
        # An id such as 007 is often the number 7 in the format 000.
        zeros = cell.number_format if re.fullmatch("0+", cell.number_format) else ""
        return str(int(value)).zfill(len(zeros))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _line(cells: list[str]) -> str:
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()
