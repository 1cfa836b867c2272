"""Split delimited lines into cells, under each convention for double quotes."""

import _csv
import importlib.util
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any

from sifted.runtime.limits import MAX_TEXT_CHARACTERS

# The limit on a cell's length is a setting of the whole module, so sifted has a copy of its own.
_own_csv: Any = importlib.util.module_from_spec(_csv.__spec__)
_own_csv.__spec__.loader.exec_module(_own_csv)
_own_csv.field_size_limit(MAX_TEXT_CHARACTERS)
CsvError = _own_csv.Error

_QUOTE_OR_ESCAPE = re.compile(r'"|\\["\\]')


class Quoting(Enum):
    NONE = auto()  # quotes are ordinary text
    DOUBLED = auto()  # quotes enclose cells, and a quote in a cell is written twice
    BACKSLASH = auto()  # the same, but it is written after a backslash, as Spark does


def csv_reader(lines: Iterable[str], delimiter: str, quoting: Quoting, **options: Any) -> Any:
    if quoting is Quoting.BACKSLASH:
        lines = _with_doubled_quotes(lines)
    options["quoting"] = _csv.QUOTE_NONE if quoting is Quoting.NONE else _csv.QUOTE_MINIMAL
    return _own_csv.reader(lines, delimiter=delimiter, **options)


def _with_doubled_quotes(lines: Iterable[str]) -> Iterator[str]:
    """The csv module's `escapechar` would also drop a backslash that is outside of quotes."""
    is_in_quotes = False

    def replacement(match: re.Match[str]) -> str:
        nonlocal is_in_quotes
        if match[0] == '"':
            is_in_quotes = not is_in_quotes
        elif is_in_quotes:
            return '""' if match[0].endswith('"') else "\\"
        return match[0]

    return (_QUOTE_OR_ESCAPE.sub(replacement, line) for line in lines)
