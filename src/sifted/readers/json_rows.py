"""JSON Lines, or one JSON array. A row is an object, a list of cells, or a string: a text."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sifted.common.limits import DEEPEST_JSON, check_length
from sifted.common.tables import distinct_names
from sifted.errors import SiftedError
from sifted.files.streams import Source
from sifted.readers.names import known_names, plain
from sifted.readers.table import InputTable

if TYPE_CHECKING:
    import pyarrow

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")


class JsonRows(InputTable):
    def __init__(self, source: Source, header: bool | None, named: Iterable[str]) -> None:
        """`header` and `named` tell whether a first list is the columns' names."""
        super().__init__(source.name)
        self.source = source
        self._header, self._names = header, known_names(named)
        self._is_array = _starts_array(source)
        # Any row may bring a new key or type, so all are seen before the first is used.
        kinds: dict[str, set[str]] = defaultdict(set)
        for record in self._records("Checking"):
            for key, value in record.items():
                kinds[key].add(_kind(value))
                if isinstance(value, dict | list) and _is_too_deep(value):
                    raise self._too_deep()
        self.columns = list(kinds) or ["text"]
        self._kinds = [kinds[key] - {"null"} for key in self.columns]

    def rows(self, doing: str | None = None) -> Iterator[Sequence[Any]]:
        return (list(map(record.get, self.columns)) for record in self._records(doing))

    def arrow_type(self, column: int) -> pyarrow.DataType:
        """A column of mixed or nested values is text: each is written as its JSON."""
        import pyarrow

        kinds = self._kinds[column]
        kind = "float64" if kinds == {"int64", "float64"} else "".join(kinds)
        return pyarrow.type_for_alias(kind if kind in ("bool", "int64", "float64") else "string")

    def _records(self, doing: str | None) -> Iterator[dict[str, Any]]:
        names: dict[int, str] = {}
        try:
            for number, row in enumerate(
                self._items(doing) if self._is_array else self._lines(doing)
            ):
                if isinstance(row, list):
                    if number == 0 and self._is_header(row):
                        names = dict(enumerate(distinct_names(list(map(str, row))), 1))
                        continue
                    row = {names.get(at, str(at)): cell for at, cell in enumerate(row, 1)}
                yield row if isinstance(row, dict) else {"text": row}
        except RecursionError:
            raise self._too_deep() from None

    def _is_header(self, row: list[Any]) -> bool:
        if self._header is not None:
            return self._header
        return all(isinstance(x, str) for x in row) and any(plain(x) in self._names for x in row)

    def _lines(self, doing: str | None) -> Iterator[object]:
        for number, line in enumerate(self.source.lines(doing), 1):
            if not line.strip():
                continue
            try:
                if not isinstance(row := _DECODER.decode(line), dict | str):
                    raise ValueError("it is not an object")
            except ValueError as error:
                raise SiftedError(
                    f"{self.name}, line {number} is not JSON Lines ({getattr(error, 'msg', error)})"
                    '. Write one whole object on each line, like {"id": 1, "text": "..."}, or '
                    "an array of them."
                ) from None
            yield row

    def _items(self, doing: str | None) -> Iterator[object]:
        """An item counts once the comma or bracket after it is seen: a number might go on."""
        blocks = self.source.blocks(doing)
        held, number = "", 1
        while not held:
            held = next(blocks).lstrip()
        at = 1
        while True:
            try:
                start = _skip_space(held, at)
                if held.startswith("]", start):
                    break
                item, end = _DECODER.raw_decode(held, start)
                if not held.startswith((",", "]"), end := _skip_space(held, end)):
                    raise ValueError("no comma or bracket follows it")
            except ValueError as error:
                check_length(len(held) - at, f"{self.name}, item {number}, if it is whole,")
                if not (more := _at_least(len(held) - at + 1, blocks)):
                    raise SiftedError(
                        f"{self.name}, item {number} is not JSON ({getattr(error, 'msg', error)}). "
                        "Check that the array is whole."
                    ) from None
                held, at = held[at:] + more, 0
                continue
            yield item
            at, number = end + (held[end] == ","), number + 1
        if held[start + 1 :].strip() or any(map(str.strip, blocks)):
            raise SiftedError(
                f"{self.name} goes on after its array. Write one array, or an object on each line."
            )

    def _too_deep(self) -> SiftedError:
        return SiftedError(
            f"{self.name} nests deeper than the limit of {DEEPEST_JSON} levels. Flatten it."
        )


def _starts_array(source: Source) -> bool:
    return next(filter(None, map(str.lstrip, source.blocks())), "").startswith("[")


def looks_like_json(start: str) -> bool:
    """By a file's first characters. "[1] A note" and "[sic]" are plain text."""
    start = start.lstrip()
    try:
        value, end = _DECODER.raw_decode(start) if start[:1] in "[{" else (None, 0)
    except (ValueError, RecursionError):  # it may only be longer than these characters
        return bool(re.match(r'\[\s*(\{\s*"[^"]*"\s*:|\[\s*["\d]|"[^"\n]*"\s*,\s*")', start))
    if isinstance(value, list):
        return not start[end:].strip() and any(isinstance(x, dict | list | str) for x in value)
    return (
        isinstance(value, dict)
        and "\n" not in start[:end]
        and not start[end:].partition("\n")[0].strip()
    )


def _skip_space(text: str, start: int) -> int:
    found = _SPACE.match(text, start)
    return found.end() if found else start


def _at_least(size: int, blocks: Iterator[str]) -> str:
    taken = []
    while size > 0 and (block := next(blocks, None)) is not None:
        taken.append(block)
        size -= len(block)
    return "".join(taken)


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(DEEPEST_JSON):
        nested = (
            x.values() if isinstance(x, dict) else x for x in level if isinstance(x, dict | list)
        )
        if not (level := [item for items in nested for item in items]):
            return False
    return True


def _kind(value: object) -> str:
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int):
        return "int64" if -(2**63) <= value < 2**63 else "string"
    return "null" if value is None else "float64" if isinstance(value, float) else "string"
