"""Detect a delimited file's delimiter, title rows and header from its first lines."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sifted.common.limits import MAX_TEXT_CHARACTERS
from sifted.common.tables import is_number
from sifted.readers.names import MAX_NAME_CHARACTERS, is_prose, known_names, normalise_name

DELIMITERS = ",\t;|"

_MAX_CELLS_SEARCHED_FOR_NAMES = 20_000  # a huge line of prose has far more commas
_MAX_CELLS_TESTED_FOR_PROSE = 100
_MAX_ROWS_SEARCHED_FOR_HEADER = 20
_MAX_TITLES_ABOVE_ONE_COLUMN = 3
_MIN_REGULAR_SHARE = 0.6
_MIN_SENTENCE_WORDS = 5


@dataclass(frozen=True)
class Layout:
    """The result of parsing a file's first lines with one delimiter. Empty rows are left out."""

    delimiter: str
    width: int  # the usual number of cells in a row
    regular_share: float  # the share of rows that have `width` cells
    known_name_count: int  # how many cells of `first_row` are known column names
    title_rows: int  # how many rows precede `first_row`
    first_row: list[str]  # the header, if there is one
    later_rows: list[list[str]]

    @property
    def has_header(self) -> bool:
        if self.known_name_count:
            return True
        later_cells = (cell for row in self.later_rows for cell in row)
        return not any(map(_is_data, self.first_row)) and any(map(_is_data, later_cells))

    @property
    def header_is_certain(self) -> bool:
        """Whether `has_header`, true or false, is more than a guess."""
        if self.has_header:
            return self.known_name_count > 0
        return (
            any(map(is_number, self.first_row))
            or any(map(_is_sentence, self.first_row))
            or not count_filled(self.first_row)
        )

    @property
    def is_one_line_of_prose(self) -> bool:
        """Whether the file is one line of prose, which may hold a known name between two commas."""
        if self.later_rows:
            return False
        prose_cells = sum(map(is_prose, self.first_row[:_MAX_CELLS_TESTED_FOR_PROSE]))
        return 2 * prose_cells >= min(self.width, _MAX_CELLS_TESTED_FOR_PROSE)


def csv_reader(lines: Iterable[str], delimiter: str, *, quoted: bool, **options: Any) -> Any:
    """A `csv.reader` whose cells may be as long as the longest text that sifted accepts."""
    csv.field_size_limit(MAX_TEXT_CHARACTERS)
    options["quoting"] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, **options)


def count_filled(row: Sequence[str]) -> int:
    """The number of cells that are not blank."""
    return sum(bool(cell.strip()) for cell in row)


def find_layout(
    lines: list[str],
    delimiters: Iterable[str],
    user_names: Iterable[str],
    quotings: Sequence[bool] = (True, False),
) -> Layout:
    """Try each delimiter, with and without quoting, and return the best layout.

    The best has the most known column names. After that, regular layouts beat irregular ones; among
    the regular, tabs win, and then the most regular. Ties go to the first.
    """
    names = known_names(user_names)
    layouts = (
        _parse_layout(lines, delimiter, quoted, names)
        for delimiter in delimiters
        for quoted in quotings
    )
    return max(layouts, key=_layout_score)


def _layout_score(layout: Layout) -> tuple[float, ...]:
    is_regular = layout.width > 1 and layout.regular_share >= _MIN_REGULAR_SHARE
    # Commas also occur in prose, so regular tabs win over commas, however regular those are.
    is_tsv = is_regular and layout.delimiter == "\t"
    return layout.known_name_count, is_regular, is_tsv, layout.regular_share if is_regular else 0


def _parse_layout(lines: list[str], delimiter: str, quoted: bool, names: set[str]) -> Layout:
    rows = [row for row in csv_reader(lines, delimiter, quoted=quoted) if count_filled(row)]
    if not rows:
        rows = [[""]]
    width_counts = Counter(map(len, rows))
    width = max(width_counts, key=lambda cells: (width_counts[cells], cells))
    start = max(_header_candidates(rows, width), key=lambda i: _count_known_names(rows[i], names))
    known_name_count = _count_known_names(rows[start], names)
    if known_name_count:
        width = len(rows[start])
    table_rows = rows[start:]
    return Layout(
        delimiter=delimiter,
        width=width,
        regular_share=sum(len(row) == width for row in table_rows) / len(table_rows),
        known_name_count=known_name_count,
        title_rows=start,
        first_row=table_rows[0],
        later_rows=table_rows[1:],
    )


def _header_candidates(rows: list[list[str]], width: int) -> list[int]:
    """The indices of the rows that could start the table, in file order.

    A title has fewer filled cells than a header, so a header has more than every row above it.
    """
    max_filled = 0
    candidates = []
    for i, row in enumerate(rows[:_MAX_ROWS_SEARCHED_FOR_HEADER]):
        is_wider_header = count_filled(row) > max_filled and not any(map(_is_data, row))
        names_only_column = (
            width == 1 and i <= _MAX_TITLES_ABOVE_ONE_COLUMN and row[0].strip().lower() == "text"
        )
        if i == 0 or is_wider_header or names_only_column:
            candidates.append(i)
        max_filled = max(max_filled, count_filled(row))
    # A single cell above a wider header is a title, even if it is a known name such as "Notes".
    if len(candidates) > 1 and count_filled(rows[0]) == 1 and width > 1 and rows[0][0].strip():
        candidates.pop(0)
    return candidates


def _is_data(cell: str) -> bool:
    return is_number(cell) or is_prose(cell)


def _is_sentence(cell: str) -> bool:
    return len(cell.split()) >= _MIN_SENTENCE_WORDS or cell.endswith((".", "!", "?", "。"))


def _count_known_names(row: list[str], names: set[str]) -> int:
    cells = row[:_MAX_CELLS_SEARCHED_FOR_NAMES]
    count = sum(normalise_name(cell) in names for cell in cells if len(cell) <= MAX_NAME_CHARACTERS)
    if count == 1 and any(map(is_number, row)):
        return 0  # a single known name beside a number is more likely data
    return count
