"""Read a sheet of an Excel workbook."""

import datetime
import io
import re
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.worksheet._reader import FORMULA_TAG, INLINE_STRING, WorkSheetParser
from openpyxl.xml.constants import ARC_ROOT_RELS, ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import fromstring, iterparse

from sifted.errors import SiftedError, pluralise, suggest_choices, warn
from sifted.io.files.spool import Spool
from sifted.io.files.streams import BLOCK_BYTES, Source
from sifted.io.readers.delimited import DelimitedTable
from sifted.io.readers.dialect import TableLayout, layout_of_rows
from sifted.io.readers.names import normalise_name
from sifted.io.readers.quoting import Quoting
from sifted.io.readers.rich.formatting import SUPERSCRIPT, plain_text
from sifted.io.readers.rich.symbols import in_font, symbol_font
from sifted.io.values import FormattedCell
from sifted.runtime.limits import check_unpacked

# XML cannot hold most control codes, so a workbook escapes them, as in _x000D_.
_ESCAPED_CHARACTER = re.compile("_x(00[01][0-9A-F]|005F)_")
# A number format for ids has only digits and fixed text, as 000 and 000-00-0000 do.
_ID_FORMAT_PART = re.compile(r'(0)|\\(.)|"([^"]*)"|([- ()])')
_STRICT_NAMESPACE = re.compile(rb"""((?:xmlns[:\w]*|Type)=["']http://)purl.oclc.org/ooxml/(\w+)/""")
_TRANSITIONAL_NAMESPACE = rb"\1schemas.openxmlformats.org/\2/2006/"
_RUN_TAG = f"{{{SHEET_MAIN_NS}}}r"
_ROWS_PER_BATCH = 256
_SAMPLE_ROWS = 50  # of each sheet, by which one is chosen
_MAX_SHEETS_IN_MESSAGE = 10


class Sheet:
    """A sheet's rows as texts, kept on disk, as a workbook is slow to parse."""

    def __init__(self, rows: Iterator[list[str]], choice: str) -> None:
        """`choice` is a sentence that says which other sheets have data, if any do."""
        self.choice = choice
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
        if sheet.choice:
            self.column_hint = f" sifted {sheet.choice}"

    def _find_quoting(self) -> Quoting:
        return Quoting.NONE

    def _numbered_rows(self, activity: str | None) -> Iterator[tuple[int, list[str]]]:
        rows = enumerate(self._sheet.rows(), 1)
        self._skip_header(row for _, row in rows)
        return rows


def read_sheet(source: Source, sheet_name: str | None, user_names: Sequence[str]) -> Sheet:
    """A formula is read as its saved value, and struck text is left out."""
    with source.open("Reading") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions it drops
        try:
            with _as_transitional(file, source.name) as transitional:
                book = _Workbook(transitional, source.name)
                title, choice = _choose_sheet(book, sheet_name, user_names)
                return Sheet(book.text_rows(title), choice)
        except (SiftedError, MemoryError):
            raise
        except Exception as error:  # the errors of zip, XML and openpyxl share no narrower type
            raise SiftedError(
                f"{source.name} is not a whole .xlsx workbook ({error}). Save it as CSV, or again "
                "without a password."
            ) from None


@contextmanager
def _as_transitional(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """The file or, if it is in Strict Open XML, a copy with the namespaces that openpyxl knows."""
    archive = zipfile.ZipFile(file)
    check_unpacked(name, sum(x.file_size for x in archive.infolist()), file.seek(0, io.SEEK_END))
    members = archive.namelist()
    if ARC_ROOT_RELS not in members or not _STRICT_NAMESPACE.search(archive.read(ARC_ROOT_RELS)):
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        with zipfile.ZipFile(copy, "w") as converted:
            for member in members:
                with (
                    archive.open(member) as old,
                    converted.open(member, "w", force_zip64=True) as new,
                ):
                    new.write(_STRICT_NAMESPACE.sub(_TRANSITIONAL_NAMESPACE, old.read(BLOCK_BYTES)))
                    shutil.copyfileobj(old, new)
        yield copy


class _RichText(str):
    """A text of several runs. A run without a font has the cell's."""

    runs: list[tuple[str, Any]]


def _string_of(element: Element) -> str:
    string = Text.from_tree(element)
    if not string.formatted:
        return str(string.content)
    text = _RichText(string.content)
    text.runs = [(string.plain or "", None), *((x.text or "", x.font) for x in string.formatted)]
    return text


def _shown_text(text: str, cell_font: Any) -> str:
    """Without struck runs, and with symbols and exponents in plain text."""
    runs = text.runs if isinstance(text, _RichText) else [(text, None)]
    parts = []
    for run, font in ((run, font or cell_font) for run, font in runs):
        if font is not None:
            name = getattr(font, "rFont", None) or getattr(font, "name", None)
            run = "" if font.strike else in_font(run, name or "")
            run = run.join(SUPERSCRIPT) if font.vertAlign == "superscript" and run else run
        parts.append(run)
    shown = "".join(parts)
    return plain_text(shown) if SUPERSCRIPT[0] in shown else shown


class _Workbook(ExcelReader):  # type: ignore[misc]
    def __init__(self, file: IO[bytes], name: str) -> None:
        super().__init__(file, read_only=True, keep_links=False)
        self.name = name
        self.read()
        self.sheets = {sheet.title: sheet for sheet in self.wb.worksheets}
        self._parts = {sheet.name: link.target for sheet, link in self.parser.find_sheets()}
        self.styles = Stylesheet()
        if ARC_STYLE in self.valid_files:
            self.styles = Stylesheet.from_tree(fromstring(self.archive.read(ARC_STYLE)))

    def read_strings(self) -> None:
        """openpyxl undoes some escapes, so that a typed _x000D_ would look like a line break."""
        part = self.package.find(SHARED_STRINGS)
        if part is None:
            return
        with self.archive.open(part.PartName.lstrip("/")) as strings:
            for _, node in iterparse(strings):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    self.shared_strings.append(_string_of(node))
                    node.clear()

    def text_rows(self, title: str, *, quiet: bool = False) -> Iterator[list[str]]:
        """Empty rows and cells at the end hold only formatting, and are left out."""
        previous = 0
        with self.archive.open(self._parts[title]) as xml:
            parser = _SheetParser(xml, self, title)
            for number, cells in parser.parse():
                texts = {column: text for column, text in cells if text}
                if texts:
                    yield from ([] for _ in range(previous + 1, number))
                    yield [texts.get(column, "") for column in range(1, max(texts) + 1)]
                    previous = number
        if parser.unsaved_formulas and not quiet:
            warn(
                f"{self.name} has {pluralise(parser.unsaved_formulas, 'formula')} without a saved "
                "value, read as empty. Open it in a spreadsheet and save it."
            )


class _SheetParser(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's streamed sheets hide a cell's runs, and give either its value or its formula."""

    def __init__(self, xml: IO[bytes], book: _Workbook, title: str) -> None:
        styles = book.styles
        formats = styles.date_formats, styles.timedelta_formats
        super().__init__(xml, book.shared_strings, True, book.wb.epoch, *formats)
        self.unsaved_formulas = 0
        self._place = f"{book.name}, sheet {title!r}"
        self._sheet = book.sheets[title]
        fonts = {i: x for i, x in enumerate(styles.fonts) if x.strike or symbol_font(x.name or "")}
        # The fonts that change a text, by the styles that have them.
        self._fonts = {i: fonts.get(style.fontId) for i, style in enumerate(styles.cell_styles)}

    def parse_cell(self, element: Element) -> tuple[int, str]:
        """The cell's column, from 1, and the text that it shows."""
        try:
            cell = super().parse_cell(element)
        except (ValueError, IndexError):  # their messages quote the cell
            raise SiftedError(
                f"{self._place}, row {self.row_counter}, column {self.col_counter}: the value does "
                "not fit the cell's type. Save the sheet as CSV."
            ) from None
        value = cell["value"]
        if value is None:
            is_formula = element.find(FORMULA_TAG) is not None
            self.unsaved_formulas += is_formula and cell["data_type"] != "str"
            return cell["column"], ""
        inline = element.find(INLINE_STRING)
        if inline is not None and inline.find(_RUN_TAG) is not None:
            value = _string_of(inline)
        font = self._fonts.get(cell["style_id"])
        if isinstance(value, _RichText) or (font and isinstance(value, str)):
            value = _shown_text(value, font)
        elif font and font.strike:
            value = ""
        if isinstance(value, str):
            return cell["column"], _ESCAPED_CHARACTER.sub(lambda x: chr(int(x[1], 16)), str(value))
        number_format = ReadOnlyCell(self._sheet, **cell).number_format
        text = FormattedCell(_displayed_text(value, number_format))
        text.value, text.number_format = value, number_format
        return cell["column"], text


class _Candidate(NamedTuple):
    """What a sheet's first rows say about it."""

    title: str
    fit: tuple[bool, int]  # whether it is visible, and how many of the user's columns it has
    structure: int  # a point for having several columns, and one for a known column name
    characters: int


def _choose_sheet(
    book: _Workbook, sheet_name: str | None, user_names: Sequence[str]
) -> tuple[str, str]:
    """The named sheet, or else the first that fits best and is no cover. Also `Sheet.choice`."""
    if sheet_name is not None:
        if sheet_name not in book.sheets:
            choices = suggest_choices(sheet_name, book.sheets)
            raise SiftedError(f"{book.name} has no sheet {sheet_name!r}. {choices}")
        return sheet_name, ""
    candidates = [_candidate(book, title, user_names) for title in book.sheets]
    with_data = [x for x in candidates if x.characters]
    chosen, *others = sorted(with_data or candidates[:1], key=lambda x: x.fit, reverse=True)
    for other in others:
        is_cover = chosen.structure < other.structure and chosen.characters < other.characters
        if is_cover and other.fit == chosen.fit:
            chosen = other
    if not others:
        return chosen.title, ""
    skipped = [repr(x.title) for x in with_data if x is not chosen][:_MAX_SHEETS_IN_MESSAGE]
    choice = f"read the sheet {chosen.title!r}, and not {', '.join(skipped)}. Choose with --sheet."
    warn(f"{book.name}: {choice}")
    return chosen.title, choice


def _candidate(book: _Workbook, title: str, user_names: Sequence[str]) -> _Candidate:
    rows = list(islice(filter(None, book.text_rows(title, quiet=True)), _SAMPLE_ROWS))
    layout = layout_of_rows(rows, ",", user_names)
    wanted = {normalise_name(name) for name in user_names if not name.isdecimal()}
    found = wanted.intersection(map(normalise_name, layout.first_row))
    return _Candidate(
        title,
        fit=(book.sheets[title].sheet_state == "visible", len(found)),
        structure=(layout.width > 1) + (layout.known_name_count > 0),
        characters=sum(map(len, chain.from_iterable(rows))),
    )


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
