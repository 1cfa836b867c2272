"""Read a column of dates, as people write them, into values that sort."""

import datetime
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from sifted.errors import SiftedError, suggest_choices
from sifted.io.rows import is_missing, is_number

DATE_ORDERS = ("dmy", "mdy", "ymd")

# Only with a year of four digits in front is the order of such numbers certain.
_THREE_NUMBERS = re.compile(r"(?<![\d:./-])(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d\d|\d{4})(?![\d:])")
_COMPACT_YEAR_FIRST = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?")
_COMPACT_YEAR_LAST = re.compile(r"([0-3]?\d)([0-3]\d)((?:19|20)\d\d)")
_SIX_DIGITS = re.compile(r"(\d\d?)(\d\d)(\d\d)")
_NAMED_MONTH_BETWEEN = re.compile(r"\d\d[-/. ]?[A-Za-z]{3,}[-/. ]?\d\d(?![\d:])")
# Spellings that dateutil refuses or misreads, each with one that it reads.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\b(?:GMT|UTC) ?([-+]\d[\d:]*)(?: \(.*\))?", r"\1"),  # it would invert the sign
        (r"^(\d\d?[A-Za-z]{3}\d{2,4}):", r"\1 "),  # SAS: 31DEC2024:10:00:00
        (r"^(\d{14})\.\d+", r"\1"),  # HL7, with fractions of a second
        (r"(?<=\d\d )(\d\d?)\.(\d\d)(?=$| ?[AaPp][Mm]$)", r"\1:\2"),  # 2025-01-05 09.30
        (r"^(0?[1-9]|1[0-2])\.((?:19|20)\d\d)$", r"\2-\1-1"),  # a month: 12.2024
        (r"^([1-9]\d{0,2}),(\d{3})$", r"\1\2"),  # a number: 1,000
    ]
]
_NO_YEAR = datetime.datetime(4, 1, 1)
_MONTHS, _DAYS = 12, 31


def sortable_dates(values: Sequence[Any], ids: Sequence[Any], date_order: str | None) -> list[Any]:
    """Numbers if all the values are numbers, and otherwise dates and times.

    A time with an offset is converted to UTC. `date_order` is needed only if no value of the column
    shows whether the day or the month comes first.
    """
    check_date_order(date_order)
    for value, id in zip(values, ids, strict=True):
        if is_missing(value) or not str(value).strip():
            raise SiftedError(f"The note {id!r} has no date to order it by. Give it one.")
    written = {value: _as_text(value) for value in values}
    texts = list(written.values())
    if all(map(_COMPACT_YEAR_LAST.fullmatch, texts)) and not all(map(_is_compact_iso, texts)):
        written = {x: _COMPACT_YEAR_LAST.sub(r"\1/\2/\3", text) for x, text in written.items()}
    elif _are_six_digit_dates(texts, date_order):
        written = {x: _SIX_DIGITS.sub(r"\1/\2/\3", text) for x, text in written.items()}
    elif all(map(_is_plain_number, texts)) and not all(map(_is_compact_iso, texts)):
        return [float(written[value].replace(",", ".")) for value in values]
    is_year_first = date_order == "ymd"
    date_order = date_order or _only_possible_order(list(written.values()))
    parsed = {value: _parse(text, date_order, is_year_first) for value, text in written.items()}
    for value, id in zip(values, ids, strict=True):
        if parsed[value] is None:
            raise SiftedError(
                f"Cannot read {value!r}, the date of the note {id!r}, in the order {date_order}. "
                "Write it with its year, such as 2025-09-01 or 1 Sep 2025."
            )
    return [parsed[value] for value in values]


def check_date_order(date_order: str | None) -> None:
    if date_order not in (None, *DATE_ORDERS):
        remedy = suggest_choices(str(date_order), DATE_ORDERS)
        raise SiftedError(f"The date order cannot be {date_order!r}. {remedy}")


def _as_text(value: object) -> str:
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    text = f"{value:.0f}" if is_whole else str(value).strip()
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def _are_six_digit_dates(texts: list[str], date_order: str | None) -> bool:
    """As 311224 may be, and 10125, which is 010125 after a spreadsheet took it for a number."""
    matches = [match for match in map(_SIX_DIGITS.fullmatch, texts) if match]
    if len(matches) < len(texts):
        return False
    if date_order:
        return date_order != "ymd"  # which sorts as a number does
    pairs = [sorted((int(match[1]), int(match[2]))) for match in matches]
    are_dates = all(0 < low <= _MONTHS and high <= _DAYS for low, high in pairs)
    return are_dates and any(len(text) == 6 for text in texts)  # and not Excel's day numbers


def _is_compact_iso(text: str) -> bool:
    return _COMPACT_YEAR_FIRST.fullmatch(text) is not None and int(text[4:6]) <= _MONTHS


def _is_plain_number(text: str) -> bool:
    return is_number(text) and text.count(".") + text.count(",") < 2


def _only_possible_order(texts: list[str]) -> str:
    matches = [match for match in map(_THREE_NUMBERS.search, texts) if match]
    day_first = next((x.string for x in matches if int(x[1]) > _MONTHS), None)
    month_first = next((x.string for x in matches if int(x[3]) > _MONTHS), None)
    if day_first and month_first:
        raise SiftedError(
            f"The dates {day_first!r} and {month_first!r} do not both have the day first, or both "
            "the month. Write them alike. If the year is first, give --date-order ymd."
        )
    ambiguous = next((x.string for x in matches if int(x[1]) != int(x[3])), None)
    # In 25-03-04, the first number may be the year.
    may_start_with_year = day_first and all(len(x[4]) == 2 for x in matches)
    if (ambiguous and not (day_first or month_first)) or may_start_with_year:
        raise SiftedError(
            f"The date {ambiguous or day_first!r} is ambiguous. Give --date-order (in Python, "
            "date_order): dmy if the day is first, mdy if the month is, or ymd."
        )
    return "dmy" if day_first else "mdy" if month_first else "ymd"


def _parse(text: str, date_order: str, is_year_first: bool) -> datetime.datetime | None:
    from dateutil import parser

    numbers = _THREE_NUMBERS.search(text)
    if numbers:
        # dateutil would quietly swap a day and month that do not fit the order.
        month = numbers[1] if date_order == "mdy" else numbers[3]
        if int(month) > _MONTHS:
            return None
    elif _is_plain_number(text) and not _is_compact_iso(text):
        return None
    has_short_year = len(numbers[4]) == 2 if numbers else bool(_NAMED_MONTH_BETWEEN.match(text))
    if is_year_first and has_short_year and not numbers:
        text = f"20{text}"  # 24-Dec-31
    try:
        moment = parser.parse(
            text,
            default=_NO_YEAR,
            dayfirst=bool(numbers) and date_order == "dmy",
            yearfirst=is_year_first and has_short_year,
            tzinfos=lambda _, offset: offset,  # a zone's name, such as "EST", is ignored
        )
        if moment.tzinfo:
            moment = moment.astimezone(datetime.UTC).replace(tzinfo=None)
        if has_short_year and moment.year > datetime.date.today().year + 1:
            moment = moment.replace(year=moment.year - 100)
    except (ValueError, OverflowError):
        return None
    return None if moment.year == _NO_YEAR.year else moment
