"""Detect a delimited file's delimiter, title rows and header from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sifted.io.readers.names import (
    FAMILIAR,
    ID,
    MAX_NAME_CHARACTERS,
    is_prose,
    is_sentence,
    known_names,
    normalise_name,
)
from sifted.io.readers.quoting import Quoting, csv_reader
from sifted.io.values import is_number

DELIMITERS = ",\t;|"

_MAX_CELLS_SEARCHED_FOR_NAMES = 20_000  # a huge line of prose has far more commas
_MAX_CELLS_TESTED_FOR_PROSE = 100
_MAX_ROWS_SEARCHED_FOR_HEADER = 20
_MAX_TITLES_ABOVE_ONE_COLUMN = 3
_MIN_REGULAR_SHARE = 0.6


@dataclass(frozen=True)
class TableLayout:
    """The result of parsing a file's first lines with one delimiter. Empty rows are left out."""

    delimiter: str
    width: int  # the usual number of cells in a row
    regular_share: float  # the share of rows that have `width` cells
    known_name_count: int  # how many cells of `first_row` are known column names
    title_rows: int  # how many rows precede `first_row`
    first_row: list[str]  # the header, if there is one
    later_rows: list[list[str]]
    starts_with_data: bool  # though `first_row` has a familiar name

    @property
    def has_header(self) -> bool:
        if self.starts_with_data:
            return False
        if self.known_name_count:
            return True
        later_cells = (cell for row in self.later_rows for cell in row)
        return not any(map(_is_data, self.first_row)) and any(map(_is_data, later_cells))

    @property
    def header_is_certain(self) -> bool:
        """Whether `has_header`, true or false, is more than a guess."""
        if self.has_header:
            has_sentence = any(is_prose(cell) and cell.endswith(".") for cell in self.first_row)
            return self.known_name_count > has_sentence
        return (
            any(map(is_number, self.first_row))
            or any(map(is_sentence, self.first_row))
            or not count_filled(self.first_row)
        )

    @property
    def is_one_line_of_prose(self) -> bool:
        """Whether the file is one line of prose, which may hold a known name between two commas."""
        if self.later_rows:
            return False
        prose_cells = sum(map(is_prose, self.first_row[:_MAX_CELLS_TESTED_FOR_PROSE]))
        return 2 * prose_cells >= min(self.width, _MAX_CELLS_TESTED_FOR_PROSE)


def count_filled(row: Sequence[str]) -> int:
    """The number of cells that are not blank."""
    return sum(bool(cell.strip()) for cell in row)


def find_layout(
    lines: list[str], delimiters: Iterable[str], user_names: Sequence[str]
) -> TableLayout:
    """Try each delimiter, with and without quoting, and return the best layout.

    The best has the most known column names. After that, regular layouts beat irregular ones; among
    the regular, tabs win, and then the most regular. Ties go to the first.
    """
    # Each reader is finished at once, as its buffer takes four bytes for each character of a cell.
    layouts = (
        layout_of_rows(list(csv_reader(lines, delimiter, quoting)), delimiter, user_names)
        for delimiter in delimiters
        for quoting in (Quoting.DOUBLED, Quoting.NONE)
    )
    return max(layouts, key=_layout_score)


def _layout_score(layout: TableLayout) -> tuple[float, ...]:
    is_regular = layout.width > 1 and layout.regular_share >= _MIN_REGULAR_SHARE
    # Commas also occur in prose, so regular tabs win over commas, however regular those are.
    is_tsv = is_regular and layout.delimiter == "\t"
    return layout.known_name_count, is_regular, is_tsv, layout.regular_share if is_regular else 0


def layout_of_rows(
    all_rows: Iterable[list[str]], delimiter: str, user_names: Sequence[str]
) -> TableLayout:
    names = known_names(user_names)
    rows = list(filter(count_filled, all_rows))
    if not rows:
        rows = [[""]]
    width_counts = Counter(map(len, rows))
    width = max(width_counts, key=lambda cells: (width_counts[cells], cells))

    def count_names(index: int) -> int:
        if _is_data_with_a_name(rows[index], rows[index + 1 :], user_names):
            return 0
        return _count_known_names(rows[index], names)

    start = max(_header_candidates(rows, width, names), key=count_names)
    known_name_count = count_names(start)
    if known_name_count:
        width = len(rows[start])
    table_rows = rows[start:]
    return TableLayout(
        delimiter=delimiter,
        width=width,
        regular_share=sum(len(row) == width for row in table_rows) / len(table_rows),
        known_name_count=known_name_count,
        title_rows=start,
        first_row=table_rows[0],
        later_rows=table_rows[1:],
        starts_with_data=_is_data_with_a_name(table_rows[0], table_rows[1:], user_names),
    )


def _header_candidates(rows: list[list[str]], width: int, names: set[str]) -> list[int]:
    """The indices of the rows that could start the table, in file order.

    A title has fewer filled cells than a header, so a header has more than every row above it.
    """
    max_filled = 0
    candidates = []
    for i, row in enumerate(rows[:_MAX_ROWS_SEARCHED_FOR_HEADER]):
        is_wider_header = count_filled(row) > max_filled and (
            not any(map(_is_data, row)) or _count_known_names(row, names) > 1
        )
        names_only_column = (
            width == 1 and i <= _MAX_TITLES_ABOVE_ONE_COLUMN and row[0].strip().lower() == "text"
        )
        if i == 0 or is_wider_header or names_only_column:
            candidates.append(i)
        max_filled = max(max_filled, count_filled(row))
    while len(candidates) > 1 and width > 1 and _is_title(rows[candidates[0]], names):
        candidates.pop(0)
    return candidates


def _is_title(row: list[str], names: set[str]) -> bool:
    """Whether a row above a wider one is a title, and not a header with an unnamed column.

    A single cell is a title even if it is a known name, such as "Notes".
    """
    filled = count_filled(row)
    is_at_left = count_filled(row[:filled]) == filled
    return is_at_left and (filled == 1 or not _count_known_names(row, names))


def _is_data_with_a_name(
    row: list[str], later_rows: list[list[str]], user_names: Sequence[str]
) -> bool:
    """Whether a row is data in which one cell happens to be a familiar name, such as "note".

    It is if it has a sentence, or a cell like most of those below it, as "n1" is like "n2".
    """
    cells = row[:_MAX_CELLS_TESTED_FOR_PROSE]
    if len(cells) < 2 or _count_known_names(cells, FAMILIAR) != 1:
        return False
    if _count_known_names(cells, {ID, *map(normalise_name, user_names)} - {""}):
        return False
    name_column = next(i for i, cell in enumerate(cells) if _count_known_names([cell], FAMILIAR))
    others = [other for other in later_rows if len(other) == len(row) and other != row]
    if 2 * sum(is_prose(other[name_column]) for other in others) > len(others):
        return False  # there are notes under "note"
    for column, cell in enumerate(cells):
        alike = sum(_shape(other[column]) == _shape(cell) for other in others)
        is_statement = is_prose(cell) and cell.endswith(".") and is_sentence(cell[:-1])
        if is_statement or (cell.strip() and 2 * alike > len(others)):
            return True
    return False


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell[:MAX_NAME_CHARACTERS])


def _is_data(cell: str) -> bool:
    return is_number(cell) or is_prose(cell)


def _count_known_names(row: list[str], names: set[str]) -> int:
    cells = row[:_MAX_CELLS_SEARCHED_FOR_NAMES]
    count = sum(normalise_name(cell) in names for cell in cells if len(cell) <= MAX_NAME_CHARACTERS)
    if count == 1 and any(map(is_number, row)):
        return 0  # a single known name beside a number is more likely data
    return count
