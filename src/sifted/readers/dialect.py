"""Finds a delimited file's layout from its first lines: the delimiter, titles and the header."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sifted.common.limits import LONGEST_TEXT
from sifted.common.tables import is_number
from sifted.readers.names import LONGEST_NAME, is_prose, known_names, plain

DELIMITERS = ",\t;|"
# Names are looked for in this many cells: a huge line of prose has far more commas.
_MOST_COLUMNS = 20_000


@dataclass(frozen=True)
class Layout:
    delimiter: str
    width: int  # the usual number of cells in a row
    agreement: float  # the share of rows that have it
    known: int  # familiar column names in `first`
    titles: int  # filled rows above `first`
    first: list[str]  # the header, if there is one
    below: list[list[str]]

    @property
    def has_header(self) -> bool:
        if self.known:
            return True
        below = (cell for row in self.below for cell in row)
        return not any(map(_is_data, self.first)) and any(map(_is_data, below))

    @property
    def is_one_line_of_prose(self) -> bool:
        """A long one can hold familiar names between its commas by chance."""
        return not self.below and 2 * sum(map(is_prose, self.first[:100])) >= min(self.width, 100)

    @property
    def is_evident(self) -> bool:
        """Whether `has_header` rests on more than a guess."""
        if self.has_header:
            return self.known > 0
        sentences = (len(cell.split()) > 4 or cell.endswith(tuple(".!?。")) for cell in self.first)
        return any(map(is_number, self.first)) or any(sentences) or not filled(self.first)


def records(lines: Iterable[str], delimiter: str, *, quoted: bool, **options: Any) -> Any:
    """A `csv.reader` that takes cells up to the longest text."""
    csv.field_size_limit(LONGEST_TEXT)
    options["quoting"] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, **options)


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_layout(
    lines: list[str],
    delimiters: Iterable[str],
    named: Iterable[str],
    quotings: Sequence[bool] = (True, False),
) -> Layout:
    """The reading with the most familiar names, then the most regular. Ties go to the first."""
    names = known_names(named)
    layouts = (
        _layout(lines, delimiter, quoted, names) for delimiter in delimiters for quoted in quotings
    )
    return max(layouts, key=_merit)


def _merit(layout: Layout) -> tuple[float, ...]:
    regular = layout.width > 1 and layout.agreement >= 0.6
    # Commas occur in prose, so a file in which each row has a tab is a TSV however they fall.
    tabbed = regular and layout.delimiter == "\t"
    return layout.known, regular, tabbed, layout.agreement if regular else 0


def _layout(lines: list[str], delimiter: str, quoted: bool, names: set[str]) -> Layout:
    rows = [row for row in records(lines, delimiter, quoted=quoted) if filled(row)] or [[""]]
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda size: (widths[size], size))
    titles = max(_header_places(rows, width), key=lambda place: _known(rows[place], names))
    first, below = rows[titles], rows[titles + 1 :]
    if known := _known(first, names):
        width = len(first)
    agreement = sum(len(row) == width for row in rows[titles:]) / (1 + len(below))
    return Layout(delimiter, width, agreement, known, titles, first, below)


def _header_places(rows: list[list[str]], width: int) -> list[int]:
    """Rows that could start the table, likeliest first. A title has fewer cells than a header."""
    fullest = 0
    places = []
    for place, row in enumerate(rows[:20]):
        wider = filled(row) > fullest and not any(map(_is_data, row))
        only_column = width == 1 and place < 4 and row[0].strip().lower() == "text"
        if place == 0 or wider or only_column:
            places.append(place)
        fullest = max(fullest, filled(row))
    # A lone cell above a wider header is a title, even if it reads "Notes".
    if len(places) > 1 and filled(rows[0]) == 1 and width > 1 and rows[0][0].strip():
        places.pop(0)
    return places


def _is_data(cell: str) -> bool:
    return is_number(cell) or is_prose(cell)


def _known(row: list[str], names: set[str]) -> int:
    """How many cells are known names. One alone, beside a number, is more likely data."""
    known = sum(plain(cell) in names for cell in row[:_MOST_COLUMNS] if len(cell) <= LONGEST_NAME)
    return 0 if known == 1 and any(map(is_number, row)) else known
