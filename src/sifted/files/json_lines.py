"""JSON Lines: an object on each line. A line that is one string is a text."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sifted.errors import SiftedError
from sifted.files.streams import Source
from sifted.files.table import InputTable

if TYPE_CHECKING:
    import pyarrow


class JsonLines(InputTable):
    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        self.source = source
        # Any line may bring a new key or type, so all are seen before the first is used.
        kinds: dict[str, set[str]] = defaultdict(set)
        for record in self._records("Checking"):
            for key, value in record.items():
                kinds[key].add(_kind(value))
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
        for number, line in enumerate(self.source.lines(doing), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line, strict=False)
                if not isinstance(record, dict | str):
                    raise ValueError("it is not an object")
            except (ValueError, RecursionError) as error:
                raise SiftedError(
                    f"{self.name}, line {number} is not JSON Lines ({getattr(error, 'msg', error)})"
                    '. Write one whole object on each line, like {"id": 1, "text": "..."}.'
                ) from None
            yield {"text": record} if isinstance(record, str) else record


def _kind(value: object) -> str:
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int):
        return "int64" if -(2**63) <= value < 2**63 else "string"
    return "null" if value is None else "float64" if isinstance(value, float) else "string"
