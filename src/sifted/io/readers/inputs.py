"""Detect an input file's format, and open it with the right reader."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from sifted.errors import SiftedError, pluralise, suggest_choices, warn
from sifted.io.files.streams import PathLike, Source
from sifted.io.readers.delimited import DelimitedTable
from sifted.io.readers.dialect import (
    DELIMITERS,
    TableLayout,
    count_filled,
    find_layout,
    layout_of_rows,
)
from sifted.io.readers.documents import document_table
from sifted.io.readers.fhir import FhirFile, FhirTable, fhir_file
from sifted.io.readers.folders import Folder
from sifted.io.readers.json_rows import JsonTable, looks_like_json
from sifted.io.readers.rich import rich_format
from sifted.io.readers.signatures import HEAD_BYTES, check_supported, format_of
from sifted.io.readers.table import InputTable, LineTable
from sifted.io.readers.urls import DatabaseUrl

FORMATS = ("text", "document", "csv", "tsv", "jsonl", "json", "parquet", "xlsx")
_FORMAT_BY_SUFFIX = {f".{name}": name for name in FORMATS if name != "document"} | {
    ".tab": "tsv",
    ".psv": "csv",
    ".xlsm": "xlsx",
    ".ndjson": "jsonl",
}
# Word similarity data sets are often published as lines like "sun sunlight 50.0".
_WORD_PAIR_LINE = re.compile(r"[^\s,;|]+ [^\s,;|]+ -?[\d.]+\s*")

_MAX_SAMPLE_LINES = 200
_MAX_SAMPLE_CHARACTERS = 20_000_000
# A file of unknown format is a table only if more than this share of its rows have one width.
_MIN_TABLE_REGULAR_SHARE = 0.9


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. An option left as None is detected from its name and content."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None
    sql: str | None = None


def open_tables(
    paths: Iterable[PathLike], options: ReadOptions, columns: Iterable[str], **keywords: Any
) -> list[InputTable]:
    """Open files, folders and database queries as tables. `_open_any` has the keywords.

    All the FHIR among them is one table, in the place of its first input, because any file may
    update or withdraw the notes of another. A folder gives a table for each kind of file in it.
    """
    text_names = [name for name in columns if name]
    other_names = [name for name in keywords.pop("other_columns", ()) if name]
    inputs = [
        _open_any(path, options, text_names, other_columns=other_names, **keywords)
        for path in paths
    ]
    with_fhir = [x for x in inputs if _fhir_files(x)]
    fhir = _fhir_table(with_fhir, text_names, other_names) if with_fhir else None
    tables: list[InputTable] = []
    for opened in inputs:
        if fhir and opened is with_fhir[0] and not fhir.is_void:
            tables.append(fhir)
        if isinstance(opened, Folder):
            tables += opened.tables(text_names, other_names, fhir)
        elif isinstance(opened, InputTable):
            tables.append(opened)
    if fhir and not tables:
        raise fhir.void_error()
    if fhir:
        fhir.warn_of_omissions()
    return tables


def open_table(
    path: PathLike, options: ReadOptions, columns: Iterable[str] = (), **keywords: Any
) -> InputTable:
    """`open_tables` for one input that is one table."""
    table, *others = open_tables([path], options, columns, **keywords)
    if others:
        raise SiftedError(
            f"{table.name} mixes FHIR, Parquet or documents, and this needs one table. "
            "Move each kind to a folder of its own."
        )
    return table


def _fhir_files(opened: InputTable | FhirFile | Folder) -> list[FhirFile]:
    if isinstance(opened, Folder):
        return opened.fhir_files
    return [opened] if isinstance(opened, FhirFile) else []


def _fhir_table(
    inputs: Sequence[InputTable | FhirFile | Folder], text_names: list[str], other_names: list[str]
) -> FhirTable:
    files = [file for opened in inputs for file in _fhir_files(opened)]
    name = inputs[0].name if len(inputs) == 1 else f"The input of {pluralise(len(files), 'file')}"
    return FhirTable(name, files, text_names, other_names)


def _open_any(
    path: PathLike,
    options: ReadOptions,
    columns: Iterable[str],
    *,
    other_columns: Iterable[str | None] = (),
    has_columns: bool = False,
    header_by_name: bool = False,
    as_document: bool = False,
    full_paths: bool = False,
) -> InputTable | FhirFile | Folder:
    """Choose the reader for an input.

    Args:
        path: The file, folder or database, or `-` for standard input.
        options: What the user said about the format.
        columns: The text columns that the user named. Any name implies `has_columns`.
        other_columns: The same for the other columns.
        has_columns: The file is known to have columns, so it is not detected as plain text.
        header_by_name: The first row is a header only if it holds a known column name.
        as_document: Read a plain text file as one text, instead of one text on each line.
        full_paths: The ids of a folder's files include the folder's path.
    """
    user_names = [name for name in (*columns, *other_columns) if name]
    has_columns = has_columns or bool(user_names)
    if options.format not in (None, *FORMATS):
        raise SiftedError(
            f"Unknown format {options.format!r}. {suggest_choices(options.format, FORMATS)}"
        )
    if isinstance(path, DatabaseUrl):
        from sifted.io.readers.database import query_table

        return query_table(path, options.sql)
    if options.sql:
        if "@" in os.fspath(path) and not Path(path).exists():  # it may hold a password
            raise SiftedError(
                "An input is neither a file nor a database's URL. Write the URL as "
                "dialect://user@host:port/name."
            )
        warn(f"{path} is not a database's URL, so --sql is not used for it.")
    if Path(path).is_dir():
        return Folder(Path(path), options.encoding, full_paths=full_paths)

    def has_header(layout: TableLayout) -> bool | None:
        return layout.known_name_count > 0 if header_by_name else options.header

    source = Source(path, options.encoding)
    file_format = _format_of(source, options.format)
    if file_format == "parquet":
        from sifted.io.readers.parquet import ParquetTable

        return ParquetTable(source.name, [source])
    if file_format == "xlsx":
        from sifted.io.readers.excel import SheetTable, read_sheet

        sheet = read_sheet(source, options.sheet, user_names)
        layout = layout_of_rows(islice(sheet.rows(), _MAX_SAMPLE_LINES), ",", user_names)
        return SheetTable(source, sheet, layout, has_header(layout))
    if options.sheet:
        warn(f"{source.name} is not a workbook, so --sheet is not used for it.")

    if file_format == "document":
        return document_table(source)
    if file_format == "text":
        return LineTable(source)
    if file_format in (None, "json", "jsonl") and (fhir := fhir_file(source)):
        return fhir
    if file_format in ("json", "jsonl"):
        return JsonTable(source, options.header, user_names)
    lines = _sample_lines(source)
    if file_format is None and looks_like_json("".join(lines)):
        return JsonTable(source, options.header, user_names)

    delimiters = _candidate_delimiters(options.delimiter, file_format)
    if has_columns and not options.delimiter and _holds_word_pairs(lines):
        delimiters = " "
    layout = find_layout(lines, delimiters, user_names)
    is_declared_table = file_format or has_columns or options.delimiter or options.header
    if is_declared_table or _is_clearly_a_table(layout):
        return DelimitedTable(source, layout, has_header(layout))
    if _may_be_tab_separated(layout):
        warn(
            f"{source.name} has {layout.width} columns between tabs, but was read as plain text. "
            "Name the text's with --column, or give --format text."
        )
    return document_table(source) if as_document else LineTable(source)


def _format_of(source: Source, user_format: str | None) -> str | None:
    """One of `FORMATS`, or None if it takes the text to tell."""
    head = source.head(HEAD_BYTES)
    by_content = format_of(head)
    declared = user_format or _FORMAT_BY_SUFFIX.get(source.suffix)
    if by_content in ("docx", "pdf"):
        return "document"
    if user_format == "text" and by_content not in ("xlsx", "parquet"):
        return "text"
    # A table, or a file with a note on each line, may start with a note in RTF or HTML.
    has_note_per_line = by_content and by_content == format_of(head.partition(b"\n")[2])
    if rich_format(head, source.name) and not (declared or has_note_per_line):
        return "document"
    check_supported(head, source.name)
    return by_content if by_content in ("xlsx", "parquet") else declared


def _may_be_tab_separated(layout: TableLayout) -> bool:
    return (
        layout.delimiter == "\t"
        and layout.regular_share > _MIN_TABLE_REGULAR_SHARE
        and bool(layout.later_rows)
        and count_filled(layout.first_row) == layout.width > 1
    )


def _is_clearly_a_table(layout: TableLayout) -> bool:
    """Prose has commas too, so this needs regular rows and known names in the very first row."""
    min_known_names = 1 if layout.delimiter == "\t" else 2
    return (
        layout.width > 1
        and layout.known_name_count >= min_known_names
        and layout.regular_share > _MIN_TABLE_REGULAR_SHARE
        and not layout.title_rows
        and not layout.is_one_line_of_prose
    )


def _holds_word_pairs(lines: list[str]) -> bool:
    later_lines = lines[1:]  # the first may be a header
    return bool(later_lines) and all(map(_WORD_PAIR_LINE.fullmatch, later_lines))


def _candidate_delimiters(user_delimiter: str | None, file_format: str | None) -> str:
    """The delimiters to try, the preferred one first."""
    if user_delimiter is None:
        return DELIMITERS if file_format == "csv" else "\t" + DELIMITERS.replace("\t", "")
    delimiter = "\t" if user_delimiter in ("tab", "\\t") else user_delimiter
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise SiftedError(
            f"The delimiter cannot be {user_delimiter!r}. Give one character, or 'tab'."
        )
    return delimiter


def _sample_lines(source: Source) -> list[str]:
    """The first lines of a file, from which its layout is detected."""
    lines = []
    characters = 0
    for line in islice(source.lines(), _MAX_SAMPLE_LINES):
        lines.append(line)
        characters += len(line)
        if characters > _MAX_SAMPLE_CHARACTERS:
            break
    return lines
