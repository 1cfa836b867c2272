"""The one rule for dates: read a column of them, as people and databases write them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Any, TypeAlias

from sifted.errors import SiftedError, suggest_choices
from sifted.io.values import is_missing, is_number, patient_of, quoted

DATE_ORDERS = ("dmy", "mdy", "ymd")

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[-+][\d:]+)?)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
# Only with a year of four digits in front is the order of such numbers certain.
_THREE_NUMBERS = re.compile(r"(?<![\d:./-])(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d\d|\d{4})(?![\d:])")
_COMPACT_YEAR_FIRST = re.compile(r"(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d(?:\d{4}|\d{6})?")
_COMPACT_YEAR_LAST = re.compile(r"([0-3]?\d)([0-3]\d)((?:19|20)\d\d)")
_SIX_DIGITS = re.compile(r"(\d\d?)(\d\d)(\d\d)")
_MONTH_AND_YEAR = re.compile(r"^(0?[1-9]|1[0-2])\.((?:19|20)\d\d)$")  # 12.2024
_NAMED_MONTH_BETWEEN = re.compile(r"\d\d[-/. ]?[A-Za-z]{3,}[-/. ]?\d\d(?![\d:])")
# Spellings that dateutil refuses or misreads, each with one that it reads.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\b(?:GMT|UTC) ?([-+]\d[\d:]*)(?: \(.*\))?", r"\1"),  # it would invert the sign
        (r"^(\d\d?[A-Za-z]{3}\d{2,4}):", r"\1 "),  # SAS: 31DEC2024:10:00:00
        (r"^(\d{14})\.\d+", r"\1"),  # HL7, with fractions of a second
        # Oracle and Db2: 05-JAN-25 10.30.00 AM, 2025-01-05-10.30.00
        (r"^(\S+[-/.]\w+[-/.]\d+)[- ](\d\d?)\.(\d\d)\.(\d\d)\b", r"\1 \2:\3:\4"),
        (r"(:\d\d:\d\d):(\d{3})", r"\1.\2"),  # SQL Server: 10:30:00:000AM
        (r"(?<=\d\d )(\d\d?)\.(\d\d)(?=$| ?[AaPp][Mm]$)", r"\1:\2"),  # 2025-01-05 09.30
        (r"^([1-9]\d{0,2}),(\d{3})$", r"\1\2"),  # a number: 1,000
    ]
]
# Hours from UTC of the zones of North America, Europe and Australasia.
_ZONES = {
    name: hours
    for hours, names in {
        -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT",
        -4: "AST EDT", -3: "ADT", 0: "WET", 1: "CET BST WEST", 2: "EET CEST", 3: "EEST", 8: "AWST",
        9.5: "ACST", 10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip
# These fill in what a date leaves out. Their year shows that it had none.
_START, _END = datetime(4, 1, 1), datetime.max.replace(year=4)
_MONTHS, _DAYS = 12, 31


@dataclass(frozen=True)
class DateFormat:
    """How a column writes its dates. One value may show that for all the others.

    Attributes:
        order: One of `DATE_ORDERS`, or None if no value needs one.
        digits: Splits a date that is only digits, such as 31122024, into its three numbers.
        are_numbers: The values are plain numbers, such as those of visits, and no dates.
    """

    order: str | None = None
    digits: re.Pattern[str] | None = None
    are_numbers: bool = False

    @classmethod
    def of(cls, values: Iterable[Any], date_order: "DateOrder") -> "DateFormat":
        """`date_order` is needed only if no value shows whether the day or the month is first."""
        if isinstance(date_order, DateFormat):
            return date_order
        check_date_order(date_order)
        texts = [_as_text(value) for value in values if not is_missing(value)]
        digits = None
        if all(map(_COMPACT_YEAR_FIRST.fullmatch, texts)):
            return cls(date_order)
        if all(map(_COMPACT_YEAR_LAST.fullmatch, texts)):
            digits = _COMPACT_YEAR_LAST
        elif _are_six_digit_dates(texts, date_order):
            digits = _SIX_DIGITS
        elif all(map(_is_plain_number, texts)) and not all(map(_MONTH_AND_YEAR.match, texts)):
            return cls(date_order, are_numbers=True)
        texts = [_split(text, digits) for text in texts if not _ISO.fullmatch(text)]
        return cls(date_order or _only_possible_order(texts), digits)

    def read(self, value: object, *, last: bool = False) -> datetime | None:
        """The first moment of the day, month or year that is written, or else its `last`."""
        text = _MONTH_AND_YEAR.sub(r"\2-\1", _split(_as_text(value), self.digits))
        try:
            if _ISO.fullmatch(text) and not (last and ":" in text):  # far faster than dateutil
                moment = datetime.fromisoformat(text)
                return datetime.combine(moment, _END.time()) if last else moment
            return _parse(text, self.order, _END if last else _START)
        except (ValueError, OverflowError):
            return None


# Spark reads the whole column first, and gives each of its tasks the format.
DateOrder: TypeAlias = str | DateFormat | None


def check_date_order(date_order: DateOrder) -> None:
    if not isinstance(date_order, DateFormat | None) and date_order not in DATE_ORDERS:
        remedy = suggest_choices(date_order, DATE_ORDERS)
        raise SiftedError(f"The date order cannot be {date_order!r}. {remedy}")


def sortable_dates(values: Sequence[Any], ids: Sequence[Any], date_order: DateOrder) -> list[Any]:
    """Numbers if all the values are numbers, and otherwise dates and times in UTC."""
    first_ids = dict(zip(reversed(values), reversed(ids), strict=True))
    for value, id in first_ids.items():
        check_has_date(value, id)
    written = DateFormat.of(reversed(first_ids), date_order)
    if written.are_numbers:
        return [float(_as_text(value).replace(",", ".")) for value in values]
    moments = {}
    for value, id in reversed(first_ids.items()):
        moment = written.read(value)
        if moment is None:
            order = f", in the order {written.order}" if written.order else ""
            raise SiftedError(
                f"Cannot read {quoted(value)}, the date of the note {quoted(id)}{order}. "
                "Write it with its year, such as 2025-09-01 or 1 Sep 2025."
            )
        moments[value] = moment
    has_one_zone = _has_one_named_zone(moments.values())
    sortable = {
        x: y.replace(tzinfo=None) if has_one_zone else in_utc(y) for x, y in moments.items()
    }
    return [sortable[value] for value in values]


def check_has_date(value: object, id: object) -> None:
    if is_missing(value):
        raise SiftedError(f"The note {quoted(id)} has no date to order it by. Give it one.")


def is_iso(value: object) -> bool:
    return bool(_ISO.fullmatch(value)) if isinstance(value, str) else isinstance(value, date)


def in_utc(moment: datetime) -> timedelta:
    """The time since the year 1, as converting 9999-12-31 to UTC could overflow."""
    return moment.replace(tzinfo=None) - datetime.min - (moment.utcoffset() or timedelta())


def _has_one_named_zone(moments: Iterable[datetime]) -> bool:
    """If so, it is the local time of every date. Otherwise each zone's offset must be known."""
    zones = {str(moment.tzname()) for moment in moments if moment.tzinfo}
    unknown = [zone for zone in zones - _ZONES.keys() if not zone.startswith("UTC")]
    if unknown and len(zones) > 1:
        raise SiftedError(
            f"The dates are in the time zones {', '.join(sorted(zones))}, and {min(unknown)} has "
            "no certain offset. Write each with its offset, such as 2025-09-01 10:00+05:30."
        )
    return len(zones) == 1 and not min(zones).startswith("UTC")


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is not None or name in ("UTC", "GMT", "Z"):
        return timezone(timedelta(seconds=offset)) if offset else UTC
    return timezone(timedelta(hours=_ZONES.get(name, 0)), name) if name else None


def _as_text(value: object) -> str:
    text = str(value) if isinstance(value, date) else str(patient_of(value))
    if not _ISO.fullmatch(text):
        for pattern, replacement in _RESPELLINGS:
            text = pattern.sub(replacement, text)
    return text


def _split(text: str, digits: re.Pattern[str] | None) -> str:
    match = digits.fullmatch(text) if digits else None
    return "/".join(match.groups()) if match else text


def _are_six_digit_dates(texts: list[str], date_order: str | None) -> bool:
    """As 311224 may be, and 10125, which is 010125 after a spreadsheet took it for a number."""
    if not all(map(_SIX_DIGITS.fullmatch, texts)):
        return False
    if date_order:
        return date_order != "ymd"  # which sorts as a number does
    pairs = [sorted((int(text[:-4]), int(text[-4:-2]))) for text in texts]
    are_dates = all(0 < low <= _MONTHS and high <= _DAYS for low, high in pairs)
    return are_dates and any(len(text) == 6 for text in texts)  # and not Excel's day numbers


def _is_plain_number(text: str) -> bool:
    return is_number(text) and text.count(".") + text.count(",") < 2


def _only_possible_order(texts: list[str]) -> str | None:
    matches = [match for match in map(_THREE_NUMBERS.search, texts) if match]
    day_first = next((x[0] for x in matches if int(x[1]) > _MONTHS), None)
    month_first = next((x[0] for x in matches if int(x[3]) > _MONTHS), None)
    if day_first and month_first:
        raise SiftedError(
            f"The dates {day_first!r} and {month_first!r} do not both have the day first, or both "
            "the month. Write them alike. If the year is first, give --date-order ymd."
        )
    ambiguous = next((x[0] for x in matches if int(x[1]) != int(x[3])), None)
    # In 25-03-04, the first number may be the year.
    may_start_with_year = day_first and all(len(x[4]) == 2 for x in matches)
    if (ambiguous and not (day_first or month_first)) or may_start_with_year:
        raise SiftedError(
            f"The date {ambiguous or day_first!r} is ambiguous. Give --date-order (in Python, "
            "date_order): dmy if the day is first, mdy if the month is, or ymd."
        )
    return "dmy" if day_first else "mdy" if month_first else None


def _parse(text: str, order: str | None, default: datetime) -> datetime | None:
    from dateutil import parser

    numbers = _THREE_NUMBERS.search(text)
    if numbers:
        # dateutil would quietly swap a day and month that do not fit the order.
        if int(numbers[1] if order == "mdy" else numbers[3]) > _MONTHS:
            return None
    elif _is_plain_number(text) and not (
        _COMPACT_YEAR_FIRST.fullmatch(text) or _YEAR.fullmatch(text)
    ):
        return None
    has_short_year = len(numbers[4]) == 2 if numbers else bool(_NAMED_MONTH_BETWEEN.match(text))
    is_year_first = order == "ymd" and has_short_year
    moment = parser.parse(
        f"20{text}" if is_year_first and not numbers else text,  # 24-Dec-31
        default=default,
        dayfirst=bool(numbers) and order == "dmy",
        yearfirst=is_year_first,
        tzinfos=_zone,
    )
    if has_short_year and moment.year > date.today().year + 1:
        moment = moment.replace(year=moment.year - 100)
    return None if moment.year == default.year else moment
