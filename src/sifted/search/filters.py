"""Metadata filters as SQL conditions. Users' names and values reach SQL only as parameters."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sifted.errors import SiftedError, suggest_choices, warn
from sifted.io.rows import is_missing

OPERATORS = ("=", "!=", "<", "<=", ">", ">=")
_EQUALITY_OPERATORS = ("=", "!=")
_FILTER = re.compile(r"(.+?)(!?[=<>]+)(.*)", re.DOTALL)
_OTHER_SPELLINGS = {"==": "=", "<>": "!="}
# Such as 150,5 or 01/09/2025, which do not sort correctly as text.
_LOCALISED_NUMBER_OR_DATE = re.compile(r"-?\d[\d.]*,[\d.,]+|\d\d?[-./]\d\d?[-./]\d{2,4}")


class SqlCondition(NamedTuple):
    """An SQL condition on the column `key` of the table `texts`."""

    sql: str
    parameters: tuple[Any, ...]


def field_values(metadata: Mapping[str, Any]) -> Iterator[tuple[str, str, float | None]]:
    """Yield (name, value as text, value as a number or None). A list yields one for each item."""
    for name, value in metadata.items():
        items = value if isinstance(value, list) else [value]
        for item in items:
            is_nan = item != item
            if item is not None and not is_nan and item != "":
                yield storable(name), _as_text(item), _as_number(item)


def condition_of(where: Mapping[str, Any], field_names: Sequence[str]) -> SqlCondition:
    """Translate the `where` of `Index.search` to SQL.

    Each name maps to a value, to a list of alternatives, or to a dict from operators to either.
    A text must pass every comparison. After <, <=, > or >=, a list has bounds that must all hold.
    """
    if not isinstance(where, Mapping):
        raise SiftedError("where must be a dict, such as {'ward': 'B', 'year': {'>=': 2024}}.")
    clauses = []
    parameters: list[Any] = []
    for name, wanted in where.items():
        if name not in field_names:
            remedy = (
                suggest_choices(name, field_names) if field_names else "It was built without any."
            )
            raise SiftedError(f"The index has no metadata {name!r}. {remedy}")
        comparisons = wanted if isinstance(wanted, Mapping) else {"=": wanted}
        for operator, operand in _single_comparisons(comparisons):
            comparison, operands = _comparison(operator, operand)
            membership = "NOT IN" if operator == "!=" else "IN"
            clauses.append(
                f"key {membership} (SELECT key FROM fields WHERE name = ? AND {comparison})"
            )
            parameters += [name, *operands]
    return SqlCondition(" AND ".join(clauses) or "1", tuple(parameters))


def _single_comparisons(comparisons: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for written, operand in comparisons.items():
        operator = _OTHER_SPELLINGS.get(written, written)
        if operator not in OPERATORS:
            raise SiftedError(
                f"Unknown operator {operator!r}. {suggest_choices(operator, OPERATORS)}"
            )
        has_bounds = operator not in _EQUALITY_OPERATORS and isinstance(operand, list | tuple | set)
        for bound in operand if has_bounds else [operand]:
            yield operator, bound


def _comparison(operator: str, operand: Any) -> tuple[str, list[Any]]:
    """SQL on the table `fields`, and its parameters. For != the caller negates it."""
    if operator in _EQUALITY_OPERATORS:
        alternatives = operand if isinstance(operand, list | tuple | set) else [operand]
        as_json = json.dumps([_as_text(alternative) for alternative in alternatives])
        return "value IN (SELECT value FROM json_each(?))", [as_json]
    if is_missing(operand):
        raise SiftedError(f"Nothing is {operator} {operand!r}, a missing value. Give a bound.")
    text = _as_text(operand)
    number = _as_number(operand)
    if number is None:
        if _LOCALISED_NUMBER_OR_DATE.fullmatch(text):
            warn(f"{operand!r} is compared as text. Write a number as 150.5, a date as 2025-09-01.")
        # An index of format 1 may hold a missing date as the text NaT.
        return f"value {operator} ? AND value NOT IN ('NaT', '<NA>')", [text]
    # ISO dates are compared as text, so that "2024-03-01" counts as after 2024.
    date_comparison = f"value GLOB '[0-9][0-9][0-9][0-9]-*' AND value {operator} ?"
    return f"(number {operator} ? OR {date_comparison})", [number, text]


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
        if operator not in OPERATORS:
            raise SiftedError(
                f"The filter {text!r} has the unknown operator {operator}. Use one of "
                f"{' '.join(OPERATORS)}, with a space before a value that starts with such a sign."
            )
        where.setdefault(name, {}).setdefault(operator, []).append(value)
    return where


def storable(text: str) -> str:
    """The text with lone surrogates escaped, because SQLite cannot store them."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return storable(str(value)).strip()


def _as_number(value: object) -> float | None:
    try:
        number = float(_as_text(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
