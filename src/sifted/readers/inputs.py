"""Opens an input file with the reader that fits it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sifted.errors import SiftedError, suggest_choices, warn
from sifted.files.streams import PathLike, Source
from sifted.readers.delimited import Delimited
from sifted.readers.dialect import DELIMITERS, Layout, find_layout
from sifted.readers.documents import Documents
from sifted.readers.json_rows import JsonRows, looks_like_json
from sifted.readers.table import InputTable, Lines

FORMATS = ("text", "document", "csv", "tsv", "jsonl", "json", "parquet", "xlsx")
_BY_SUFFIX = {f".{name}": name for name in FORMATS if name != "document"} | {
    ".tab": "tsv",
    ".psv": "csv",
    ".xlsm": "xlsx",
    ".ndjson": "jsonl",
}
# Sets of word similarities are often published as "sun sunlight 50.0".
_WORD_PAIR = re.compile(r"[^\s,;|]+ [^\s,;|]+ -?[\d.]+\s*")


@dataclass(frozen=True)
class ReadOptions:
    """What settles a file's layout. None is found from its name and content."""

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
    whole: bool = False,
    full_names: bool = False,
) -> InputTable:
    """The table in a file, or of a folder's text files.

    `columns` are names that the user gave. With any, or `has_columns`, a file is not plain text.
    With `header_by_name`, a first row without a known name is data, and that is no guess.
    With `whole`, a file of plain text is one text, and not one on each line.
    """
    named = [name for name in columns if name]
    has_columns = has_columns or bool(named)
    if options.format not in (None, *FORMATS):
        raise SiftedError(
            f"Unknown format {options.format!r}. {suggest_choices(options.format, FORMATS)}"
        )
    if Path(path).is_dir():
        return Documents.in_folder(Path(path), options.encoding, full_names=full_names)

    def header(layout: Layout) -> bool | None:
        return layout.known > 0 if header_by_name else options.header

    source = Source(path, options.encoding)
    kind = options.format or _BY_SUFFIX.get(source.suffix)
    if kind == "parquet" or source.head(5) == b"PAR1\x15":
        from sifted.readers.parquet import Parquet

        return Parquet(source)
    if kind == "xlsx" or _is_workbook(source.head()):
        from sifted.readers.excel import sheet_as_csv

        source = sheet_as_csv(source, options.sheet)
        layout = find_layout(_first_lines(source), ",", named, quotings=[True])
        return Delimited(source, layout, header(layout), quoted=True)
    if options.sheet:
        warn(f"{source.name} is not a workbook, so --sheet is not used for it.")
    document = Documents(source.name, [(source.name, source)], options.encoding)
    if kind == "document":
        return document
    if kind == "text":
        return Lines(source)
    if kind in ("json", "jsonl"):
        return JsonRows(source, options.header, named)
    lines = _first_lines(source)
    if kind is None and looks_like_json("".join(lines)):
        return JsonRows(source, options.header, named)
    delimiters = _delimiters(options.delimiter, kind)
    if has_columns and not options.delimiter and all(map(_WORD_PAIR.fullmatch, lines[1:] or [""])):
        delimiters = " "
    layout = find_layout(lines, delimiters, named)
    told = kind or has_columns or options.delimiter or options.header
    # Prose has commas too, so only a header right at the top makes a table of an unnamed file.
    evident = layout.width > 1 and layout.known and layout.agreement > 0.9 and not layout.titles
    evident = evident and not layout.is_one_line_of_prose
    if told or (evident and (layout.known > 1 or layout.delimiter == "\t")):
        return Delimited(source, layout, header(layout))
    return document if whole else Lines(source)


def _delimiters(given: str | None, kind: str | None) -> str:
    if given is None:
        return DELIMITERS if kind == "csv" else "\t" + DELIMITERS.replace("\t", "")
    delimiter = {"tab": "\t", "\\t": "\t"}.get(given, given)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise SiftedError(f"The delimiter cannot be {given!r}. Give one character, or 'tab'.")
    return delimiter


def _is_workbook(head: bytes) -> bool:
    return head.startswith(b"PK\x03\x04") and (b"xl/" in head or b"[Content_Types]" in head)


def _first_lines(source: Source) -> list[str]:
    """Enough to tell the layout by, and fewer if they are long."""
    lines, size = [], 0
    for line in islice(source.lines(), 200):
        lines.append(line)
        if (size := size + len(line)) > 20_000_000:
            break
    return lines
