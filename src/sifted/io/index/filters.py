"""Metadata filters as SQL conditions. Users' names and values reach SQL only as parameters."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from sifted.errors import SiftedError, suggest_choices, warn
from sifted.io.index.date_filters import date_condition, is_among
from sifted.io.index.entries import field_number, field_text
from sifted.io.index.fields import ColumnFields, FilterFields, SqlCondition
from sifted.io.readers.memory import values_of
from sifted.io.readers.names import PATIENT, normalise_name
from sifted.io.values import MISSING_TEXTS, Groups, is_missing, patient_of, plain

OPERATORS = ("=", "!=", "<", "<=", ">", ">=")
_EQUALITY_OPERATORS = ("=", "!=")
_FILTER = re.compile(r"(.+?)(!?[=<>]+)(.*)", re.DOTALL)
_OTHER_SPELLINGS = {"==": "=", "<>": "!="}
_DECIMAL_COMMA = re.compile(r"-?\d[\d.]*,[\d.,]+")
_MAX_PADDING = 24  # zeros around a number that are looked up


class Filter(NamedTuple):
    """One comparison. Only = and != can have several operands, which are alternatives."""

    name: str
    operator: str
    operands: tuple[str, ...]


def filters_of(where: Mapping[str, Any], field_names: Sequence[str]) -> Iterator[Filter]:
    """Read the `where` of `Index.search`.

    Each name maps to a value, to a list of alternatives, or to a dict from operators to either.
    After <, <=, > or >=, a list has bounds that must all hold.
    """
    for name, wanted in checked_where(where).items():
        check_field(name, field_names)
        for written, given in (wanted if isinstance(wanted, Mapping) else {"=": wanted}).items():
            operator = _OTHER_SPELLINGS.get(written, written)
            if operator not in OPERATORS:
                raise SiftedError(
                    f"The filter on {name!r} has the unknown operator {operator}. Use one of "
                    f"{' '.join(OPERATORS)}, with a space before a value that starts with such a "
                    "sign."
                )
            is_one = isinstance(given, str) or not isinstance(given, Iterable)
            values = [given] if is_one else values_of(given)
            operands = tuple(field_text(plain(x)) for x in values if not is_missing(x))
            if operator in _EQUALITY_OPERATORS:
                yield Filter(name, operator, operands)
            elif len(operands) < len(values):
                raise SiftedError(f"Nothing is {operator} a missing value. Give {name} a bound.")
            else:
                yield from (Filter(name, operator, (bound,)) for bound in operands)


def check_field(name: str, field_names: Sequence[str]) -> None:
    if name not in field_names:
        remedy = suggest_choices(name, field_names) if field_names else "It was built without any."
        raise SiftedError(f"The index has no metadata {name!r}. {remedy}")


def condition_of(
    filters: Iterable[Filter], fields: FilterFields, date_order: str | None
) -> SqlCondition:
    """The condition on the table `texts` that a text passes every filter."""
    clauses = []
    parameters: list[Any] = []
    for name, operator, operands in filters:
        sign = "=" if operator == "!=" else operator
        dated = (date_condition(fields, name, sign, x, date_order) for x in operands)
        tests = [] if sign == "=" and normalise_name(name) in PATIENT else list(filter(None, dated))
        if sign == "=":
            tests.append(_equality(fields, name, operands))
        elif not tests:
            tests.append(_ordering(sign, operands[0]))
        membership = "NOT IN" if operator == "!=" else "IN"
        keys = " UNION ALL ".join(
            f"SELECT key FROM fields WHERE name = ? AND {x.sql}" for x in tests
        )
        clauses.append(f"key {membership} ({keys})")
        parameters += (value for test in tests for value in (name, *test.parameters))
    return SqlCondition(" AND ".join(clauses) or "1", tuple(parameters))


def passing_values(
    where: Mapping[str, Any], name: str, values: Sequence[object], date_order: str | None
) -> list[int]:
    """The positions of those of a column's distinct values that pass its filters."""
    filters = list(filters_of({name: where[name]}, [name]))
    with closing(ColumnFields(name, map(plain, values))) as fields:
        return fields.keys_where(condition_of(filters, fields, date_order))


def checked_where(where: object) -> Mapping[str, Any]:
    if not isinstance(where, Mapping):
        raise SiftedError("where must be a dict, such as {'ward': 'B', 'year': {'>=': 2024}}.")
    return where


def _equality(fields: FilterFields, name: str, operands: Sequence[str]) -> SqlCondition:
    """Values are equal as patients are: 8.0 is 8, and a warning names one that is only alike."""
    keys = set(map(patient_of, operands))
    zeros = ["0" * count for count in range(1, _MAX_PADDING)]
    numbers = [key for key in keys if key.lstrip("-").isdecimal()]
    spellings = [
        *keys,
        *(x for key in numbers for z in zeros if patient_of(x := f"{key}.{z}") == key),
    ]
    if normalise_name(name) in PATIENT:
        alike = [x for key in keys for x in (key.lower(), key.upper(), key.title())]
        alike += [z + key.lstrip("0") for key in numbers for z in ("", *zeros)]
        groups = Groups()
        for value in (*keys, *fields.values_of(name, is_among(alike))):
            groups.key_of(value)
        groups.warn_of_spellings()
    return is_among(spellings)


def _ordering(operator: str, operand: str) -> SqlCondition:
    number = field_number(operand)
    if number is not None:
        return SqlCondition(f"number {operator} ?", (number,))
    if _DECIMAL_COMMA.fullmatch(operand):
        warn(f"{operand!r} is compared as text. Write a number as 150.5.")
    missing = is_among(MISSING_TEXTS)
    return SqlCondition(f"value {operator} ? AND NOT {missing.sql}", (operand, *missing.parameters))


def parse_filters(filters: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Parse filters such as "ward=B" and "year>=2024" into a `where` dict.

    Several = filters on one name are alternatives.
    """
    where: dict[str, dict[str, Any]] = {}
    for text in filters:
        match = _FILTER.fullmatch(text)
        if not match:
            raise SiftedError(
                f"Cannot read the filter {text!r}. Write it like ward=B or 'year>=2024'."
            )
        name, operator, value = map(str.strip, match.groups())
        operator = _OTHER_SPELLINGS.get(operator, operator)
        where.setdefault(name, {}).setdefault(operator, []).append(value)
    return where
