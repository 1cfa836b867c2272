"""Read JSON Lines, or one JSON array. A row is an object, a list of cells, or a single text."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sifted.errors import SiftedError
from sifted.io.files.streams import Source
from sifted.io.readers.json_cursor import DECODER, JsonCursor
from sifted.io.readers.names import known_names, normalise_name
from sifted.io.readers.table import InputTable
from sifted.io.values import distinct_names
from sifted.runtime.limits import MAX_JSON_DEPTH

if TYPE_CHECKING:
    import pyarrow

# The start of an array of objects, of lists, or of strings.
_ARRAY_START = re.compile(r'\[\s*(\{\s*"[^"]*"\s*:|\[\s*["\d]|"[^"\n]*"\s*,\s*")')


class JsonTable(InputTable):
    def __init__(self, source: Source, header: bool | None, user_names: Iterable[str]) -> None:
        """`header` and `user_names` decide whether a first row that is a list is a header."""
        super().__init__(source.name)
        self.source = source
        self._header = header
        self._known_names = known_names(user_names)
        self._is_array = JsonCursor(source.blocks(), source.name).peek() == "["
        # Any row may add a key or a type, so the whole file is scanned before a row is used.
        types: dict[str, set[str]] = defaultdict(set)
        for record in self._records("Checking"):
            for key, value in record.items():
                types[key].add(_type_name(value))
                if isinstance(value, dict | list) and _is_too_deep(value):
                    raise self._too_deep_error()
        self.columns = list(types) or ["text"]
        self._column_types = [types[key] - {"null"} for key in self.columns]

    def rows(self, activity: str | None = None) -> Iterator[Sequence[Any]]:
        return (list(map(record.get, self.columns)) for record in self._records(activity))

    def arrow_type(self, column: int) -> pyarrow.DataType:
        """A column of mixed or nested values has the type string, and is written as JSON."""
        import pyarrow

        types = self._column_types[column]
        if types == {"bool"}:
            return pyarrow.bool_()
        if types == {"int64"}:
            return pyarrow.int64()
        if types in ({"float64"}, {"int64", "float64"}):
            return pyarrow.float64()
        return pyarrow.string()

    def _records(self, activity: str | None) -> Iterator[dict[str, Any]]:
        """Each row as a dict. Without a header, a list's cells are keyed by their number from 1."""
        names: dict[int, str] = {}
        rows = self._array_items(activity) if self._is_array else self._line_items(activity)
        try:
            for index, row in enumerate(rows):
                if isinstance(row, list):
                    if index == 0 and self._is_header(row):
                        names = dict(enumerate(distinct_names(list(map(str, row))), 1))
                        continue
                    row = {names.get(i, str(i)): cell for i, cell in enumerate(row, 1)}
                yield row if isinstance(row, dict) else {"text": row}
        except RecursionError:
            raise self._too_deep_error() from None

    def _is_header(self, row: list[Any]) -> bool:
        if self._header is not None:
            return self._header
        if not all(isinstance(cell, str) for cell in row):
            return False
        return any(normalise_name(cell) in self._known_names for cell in row)

    def _line_items(self, activity: str | None) -> Iterator[object]:
        for number, line in enumerate(self.source.lines(activity), 1):
            if not line.strip():
                continue
            try:
                item = DECODER.decode(line)
                if not isinstance(item, dict | str):
                    raise ValueError("it is not an object")
            except ValueError as error:
                raise SiftedError(
                    f"{self.name}, line {number} is not JSON Lines ({_cause(error)}). Write one "
                    'whole object on each line, like {"id": 1, "text": "..."}, or an array of them.'
                ) from None
            yield item

    def _array_items(self, activity: str | None) -> Iterator[object]:
        cursor = JsonCursor(self.source.blocks(activity), self.name)
        number = 1
        try:
            for _ in cursor.items():
                yield cursor.value()
                number += 1
        except SiftedError:
            raise
        except ValueError as error:
            raise SiftedError(
                f"{self.name}, item {number} is not JSON ({_cause(error)}). "
                "Check that the array is whole."
            ) from None
        if cursor.peek():
            raise SiftedError(
                f"{self.name} goes on after its array. Write one array, or an object on each line."
            )

    def _too_deep_error(self) -> SiftedError:
        return SiftedError(
            f"{self.name} nests deeper than the limit of {MAX_JSON_DEPTH} levels. Flatten it."
        )


def looks_like_json(head: str) -> bool:
    """Whether a file that starts with `head` is JSON. "[1] A note" and "[sic]" are plain text."""
    head = head.lstrip()
    if not head.startswith(("[", "{")):
        return False
    try:
        value, end = DECODER.raw_decode(head)
    except (ValueError, RecursionError):  # the value may just be longer than `head`
        return bool(_ARRAY_START.match(head))
    if isinstance(value, list):
        has_rows = any(isinstance(item, dict | list | str) for item in value)
        return has_rows and not head[end:].strip()
    # An object must fill exactly one line, as in JSON Lines.
    rest_of_line = head[end:].partition("\n")[0]
    return "\n" not in head[:end] and not rest_of_line.strip()


def _cause(error: ValueError) -> object:
    """A parser's message without its position, which is not a position in the file."""
    return getattr(error, "msg", error)


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        children: list[object] = []
        for item in level:
            if isinstance(item, dict):
                children += item.values()
            elif isinstance(item, list):
                children += item
        if not children:
            return False
        level = children
    return True


def _type_name(value: object) -> str:
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int):
        return "int64" if -(2**63) <= value < 2**63 else "string"
    if value is None:
        return "null"
    return "float64" if isinstance(value, float) else "string"
