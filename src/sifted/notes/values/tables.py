"""Find the newest value in the row of a table whose columns are dates."""

import re
from functools import lru_cache
from itertools import pairwise

from sifted.io.dates import DateFormat
from sifted.notes.values.quantities import Quantity, quantity_at
from sifted.notes.values.units import NO_UNIT

_DATE = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{2}(?:\d\d)?\b|\d\d?[- ][A-Za-z]{3}[- ]\d{2}(?:\d\d)?\b"
    r"|(?P<without_year>(?<![\d./])[0-3]?\d/[0-3]?\d\b)"
)
_BETWEEN_DATES = re.compile(r"(?: +\d\d:?\d\d(?: ?[AP]M)?)?[ \t|]+")  # with any time of day
# After a value, there may be a flag for high or low, and empty cells.
_BETWEEN_CELLS = re.compile(r"(?: ?\(?[hl*]\)?)*[ \t|]+(?:-+[ \t|]+)*(?=[<>.\d])")
_HEADER_REACH = 2000  # characters before a row
_LEAP_YEAR = "2024"  # any day and month are a date in it


def newest_in_row(text: str, start: int, folded: str, first: Quantity) -> Quantity:
    """The value to report of a row that begins with `first`.

    `folded` is the row's sentence, which has the offset `start` in the note's `text`.
    """
    cells = [first]
    while (gap := _BETWEEN_CELLS.match(folded, cells[-1].end)) and (
        cell := quantity_at(folded, gap.end())
    ):
        if cell.high is not None:  # the reference range
            break
        cells.append(cell)
    if len(cells) == 1:
        return first
    lines_above = text[max(start - _HEADER_REACH, 0) : start + first.start].splitlines()[:-1]
    dates = next(filter(None, map(_column_dates, reversed(lines_above))), ())
    if not _dates_rise(dates):
        return first
    last = cells[: len(dates)][-1]
    return last._replace(unit=first.unit) if last.unit == NO_UNIT else last


def _column_dates(line: str) -> tuple[str, ...]:
    found = list(_DATE.finditer(line))
    are_columns = all(
        _BETWEEN_DATES.fullmatch(line, a.end(), b.start()) for a, b in pairwise(found)
    )
    if len(found) < 2 or not are_columns:
        return ()
    return tuple(f"{x[0]}/{_LEAP_YEAR}" if x["without_year"] else x[0] for x in found)


@lru_cache(maxsize=64)
def _dates_rise(dates: tuple[str, ...]) -> bool:
    """The day is first if that brings the dates closer. One step may cross into a new year."""
    readings = (list(filter(None, map(DateFormat(order).read, dates))) for order in ("mdy", "dmy"))
    whole = (moments for moments in readings if len(moments) == len(dates))
    moments = min(filter(None, whole), key=lambda own: max(own) - min(own), default=[])
    return sum((a < b) - (a > b) for a, b in pairwise(moments)) > 0
