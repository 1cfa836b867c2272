"""Detect an input file's format, and open it with the right reader."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sifted.errors import SiftedError, suggest_choices, warn
from sifted.files.streams import ZIP_MAGIC, PathLike, Source
from sifted.readers.delimited import DelimitedTable
from sifted.readers.dialect import DELIMITERS, Layout, find_layout
from sifted.readers.documents import DocumentTable
from sifted.readers.json_rows import JsonTable, looks_like_json
from sifted.readers.table import InputTable, LineTable

FORMATS = ("text", "document", "csv", "tsv", "jsonl", "json", "parquet", "xlsx")
_FORMAT_BY_SUFFIX = {f".{name}": name for name in FORMATS if name != "document"} | {
    ".tab": "tsv",
    ".psv": "csv",
    ".xlsm": "xlsx",
    ".ndjson": "jsonl",
}
_PARQUET_START = b"PAR1\x15"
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


def open_table(
    path: PathLike,
    options: ReadOptions,
    columns: Iterable[str | None] = (),
    *,
    has_columns: bool = False,
    header_by_name: bool = False,
    as_document: bool = False,
    full_paths: bool = False,
) -> InputTable:
    """Open a file, or a folder of text files, as a table.

    Args:
        path: The file or folder, or `-` for standard input.
        options: What the user said about the format.
        columns: The column names that the user gave. Any name implies `has_columns`.
        has_columns: The file is known to have columns, so it is not detected as plain text.
        header_by_name: The first row is a header only if it holds a known column name.
        as_document: Read a plain text file as one text, instead of one text on each line.
        full_paths: The ids of a folder's files include the folder's path.
    """
    user_names = [name for name in columns if name]
    has_columns = has_columns or bool(user_names)
    if options.format not in (None, *FORMATS):
        raise SiftedError(
            f"Unknown format {options.format!r}. {suggest_choices(options.format, FORMATS)}"
        )
    if Path(path).is_dir():
        return DocumentTable.from_folder(Path(path), options.encoding, full_paths=full_paths)

    def has_header(layout: Layout) -> bool | None:
        return layout.known_name_count > 0 if header_by_name else options.header

    source = Source(path, options.encoding)
    file_format = options.format or _FORMAT_BY_SUFFIX.get(source.suffix)
    if file_format == "parquet" or source.head(len(_PARQUET_START)) == _PARQUET_START:
        from sifted.readers.parquet import ParquetTable

        return ParquetTable(source)
    if file_format == "xlsx" or _is_workbook(source.head()):
        from sifted.readers.excel import sheet_as_csv

        source = sheet_as_csv(source, options.sheet)
        layout = find_layout(_sample_lines(source), ",", user_names, quotings=[True])
        return DelimitedTable(source, layout, has_header(layout), quoted=True)
    if options.sheet:
        warn(f"{source.name} is not a workbook, so --sheet is not used for it.")

    document = DocumentTable(source.name, [(source.name, source)], options.encoding)
    if file_format == "document":
        return document
    if file_format == "text":
        return LineTable(source)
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
    return document if as_document else LineTable(source)


def _is_clearly_a_table(layout: Layout) -> bool:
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


def _is_workbook(head: bytes) -> bool:
    return head.startswith(ZIP_MAGIC) and (b"xl/" in head or b"[Content_Types]" in head)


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
