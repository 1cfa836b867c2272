"""Compare a metadata field with a date, reading its values as every job reads dates."""

import json
import re
from collections.abc import Iterable
from datetime import datetime, time
from typing import Any

from sifted.errors import SiftedError, pluralise, warn
from sifted.io.dates import DATE_ORDERS, DateFormat, in_utc
from sifted.io.index.entries import field_number
from sifted.io.index.fields import FilterFields, SqlCondition
from sifted.io.values import is_missing, quoted

# SQL can compare such a value with whole days by itself, which spares parsing each one.
_IS_ISO = "value GLOB '[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*'"
_ISO_EXAMPLE = "2000-01-01"
_THREE_PARTS = re.compile(r"\d{4}-\d\d?-\d\d?|\d\d?/\d\d?/\d{4}")
_USUAL_YEARS = range(1900, 2100)  # 1001-01 is a code, and no month
_SAMPLE_VALUES = 100


def is_among(values: Iterable[str]) -> SqlCondition:
    return SqlCondition("value IN (SELECT value FROM json_each(?))", (json.dumps(list(values)),))


def date_condition(
    fields: FilterFields, name: str, operator: str, operand: str, date_order: str | None
) -> SqlCondition | None:
    """The condition on the table `fields`, or None if this is no comparison of dates.

    The operand stands for all of its day, month or year, so `<= 2025-03-15` includes that day.
    """
    number = field_number(operand)
    if not _may_be_date(operand, date_order):
        if operator != "=" and _THREE_PARTS.fullmatch(operand):
            raise SiftedError(f"There is no date {operand}. Correct it, as in 2025-09-01.")
        return None
    values = fields.values_of(name, SqlCondition(f"NOT {_IS_ISO}", ()))
    values = [value for value in values if not is_missing(value)]
    has_iso = fields.has_value(name, SqlCondition(_IS_ISO, ()))
    examples = [x for x in values if re.search(r"\d", x)] + [_ISO_EXAMPLE] * has_iso
    try:
        written = DateFormat.of(examples, date_order)
        first, last = _period(operand, written.order)
    except SiftedError:
        # It is spelled as the field is, or the field has codes that only look like dates.
        if operator == "=" and (operand in values or not _are_dates(examples, date_order)):
            return None
        raise
    if number is not None and written.are_numbers:
        return None
    if operator == "=" and not (first.year in _USUAL_YEARS and _are_dates(examples, written.order)):
        return None

    are_whole_days = not first.tzinfo and (first.time(), last.time()) == (time.min, time.max)
    if not are_whole_days:
        values += fields.values_of(name, SqlCondition(_IS_ISO, ()))
    passing, unread = [], []
    for value in values:
        moment = written.read(value)
        if moment is None:
            unread.append(value)
        elif _holds(operator, *_comparable(moment, first, last)):
            passing.append(value)
    if number is not None:  # the field may mix years with other numbers
        numbers = ((x, field_number(x)) for x in unread)
        passing += (
            x for x, own in numbers if own is not None and _holds(operator, own, number, number)
        )
    elif unread and operator != "=":
        warn(
            f"{name} has {pluralise(len(unread), 'value')} that cannot be read as a date, such as "
            f"{quoted(unread[0])}. Those texts do not pass the filter."
        )
    among = is_among(passing)
    if not are_whole_days:
        return among
    start, end = first.date().isoformat(), f"{last.date()}~"  # "~" sorts after any time of day
    low = "0" if "<" in operator else start if "=" in operator else end
    high = "9" if ">" in operator else end if "=" in operator else start
    sql = f"(value >= ? AND value < ? AND {_IS_ISO} OR {among.sql})"
    return SqlCondition(sql, (low, high, *among.parameters))


def _may_be_date(operand: str, date_order: str | None) -> bool:
    formats = (
        DateFormat.of([operand], order) for order in ([date_order] if date_order else DATE_ORDERS)
    )
    is_short_number = operand.isdecimal() and len(operand) in (5, 6) and not date_order
    return not is_short_number and any(written.read(operand) for written in formats)


def _are_dates(values: list[str], date_order: str | None) -> bool:
    """Whether most are, as a column of dates may have a few slips."""
    sample = values[:_SAMPLE_VALUES]
    return 2 * sum(_may_be_date(x, date_order) for x in sample) > len(sample)


def _period(operand: str, order: str | None) -> tuple[datetime, datetime]:
    """Its first and last moment. Day and month are in the field's order, if that has one."""
    written = DateFormat.of([operand], order)
    first, last = written.read(operand), written.read(operand, last=True)
    if first is None or last is None:
        raise SiftedError(f"Cannot read {operand!r} in the order {order}. Write it as 2025-09-01.")
    return first, last


def _comparable(*moments: datetime) -> Iterable[object]:
    """A bound without a time zone is compared with the local time of each value."""
    return map(in_utc, moments) if moments[-1].tzinfo else (x.replace(tzinfo=None) for x in moments)


def _holds(operator: str, value: Any, first: Any, last: Any) -> bool:
    """Each operator is named by the relations that satisfy it."""
    return ("<" if value < first else ">" if value > last else "=") in operator
