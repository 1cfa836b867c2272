"""Conditions on an index's metadata. Users' names and values reach SQL only as parameters."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sifted.errors import SiftedError, suggest_choices, warn

OPERATORS = ("=", "!=", "<", "<=", ">", ">=")
_LOCAL_FORM = re.compile(r"-?\d[\d.]*,[\d.,]+|\d\d?[-./]\d\d?[-./]\d{2,4}")


class Condition(NamedTuple):
    sql: str  # about the column `key`
    values: list[Any]


def field_values(metadata: Mapping[str, Any]) -> Iterator[tuple[str, str, float | None]]:
    """Each name with each of its values as text, and as a number if it is one."""
    for name, values in metadata.items():
        for value in values if isinstance(values, list) else [values]:
            if value is not None and value == value and value != "":
                yield storable(name), _text(value), _number(value)


def condition_of(where: Mapping[str, Any], known: Sequence[str]) -> Condition:
    """Each name takes a value, a list of them (any), or a dict from operators to those (all)."""
    if not isinstance(where, Mapping):
        raise SiftedError("where must be a dict, such as {'ward': 'B', 'year': {'>=': 2024}}.")
    parts, values = [], list[Any]()
    for name, wanted in where.items():
        if name not in known:
            remedy = suggest_choices(name, known) if known else "It was built without any."
            raise SiftedError(f"The index has no metadata {name!r}. {remedy}")
        for operator, operand in (wanted if isinstance(wanted, Mapping) else {"=": wanted}).items():
            if operator not in OPERATORS:
                raise SiftedError(
                    f"Unknown operator {operator!r}. {suggest_choices(operator, OPERATORS)}"
                )
            test, operands = _test(operator, operand)
            within = "NOT IN" if operator == "!=" else "IN"
            parts.append(f"key {within} (SELECT key FROM fields WHERE name = ? AND {test})")
            values += [name, *operands]
    return Condition(" AND ".join(parts) or "1", values)


def _test(operator: str, operand: Any) -> tuple[str, list[Any]]:
    if operator in ("=", "!="):
        many = operand if isinstance(operand, list | tuple | set) else [operand]
        return "value IN (SELECT value FROM json_each(?))", [json.dumps(list(map(_text, many)))]
    if _number(operand) is None:
        if _LOCAL_FORM.fullmatch(_text(operand)):
            warn(f"{operand!r} is compared as text. Write a number as 150.5, a date as 2025-09-01.")
        return f"value {operator} ?", [_text(operand)]
    # A date is no number, but "2024-03-01" is still after 2024.
    date = f"value GLOB '[0-9][0-9][0-9][0-9]-*' AND value {operator} ?"
    return f"(number {operator} ? OR {date})", [_number(operand), _text(operand)]


def parse_filters(filters: Iterable[str]) -> dict[str, dict[str, Any]]:
    """From "ward=B" and "year>=2024". Several with = for one name mean any of them."""
    where: dict[str, dict[str, Any]] = {}
    for text in filters:
        if not (found := re.fullmatch(r"(.+?)(!=|<=|>=|=|<|>)(.*)", text, re.DOTALL)):
            raise SiftedError(
                f"Cannot read the filter {text!r}. Write it like ward=B or 'year>=2024'."
            )
        name, operator, value = map(str.strip, found.groups())
        tests = where.setdefault(name, {})
        tests[operator] = [*tests.get(operator, []), value] if operator in ("=", "!=") else value
    return where


def storable(text: str) -> str:
    """SQLite holds no lone surrogate, so one is written out."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).lower() if isinstance(value, bool) else storable(str(value)).strip()


def _number(value: object) -> float | None:
    try:
        number = float(_text(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
