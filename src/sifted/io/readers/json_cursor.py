"""Walk through JSON that may be larger than the memory, one value at a time.

Streaming parsers such as ijson refuse NaN, raw line breaks or lone surrogates, which exports hold.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sifted.runtime.limits import check_length

DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"\S")
_AFTER_VALUE = re.compile(r"\s*[,:\]}]")


class JsonCursor:
    """Its methods raise `json.JSONDecodeError` for what is not JSON."""

    def __init__(self, blocks: Iterator[str], name: str) -> None:
        self._blocks = blocks
        self._name = name
        self._buffer = ""
        self._position = 0
        self._dropped_lines = 0

    @property
    def line(self) -> int:
        return self._dropped_lines + self._buffer.count("\n", 0, self._position) + 1

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            match = _NOT_SPACE.search(self._buffer, self._position)
            if match:
                self._position = match.start()
                return match[0]
            self._position = len(self._buffer)
            if not self._read_more():
                return ""

    def value(self) -> Any:
        """Parse the next value of an array or object, reading more until it is whole.

        It is whole only once punctuation follows it, as a number might go on in the next block.
        """
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._position)
                if not _AFTER_VALUE.match(self._buffer, end):
                    raise self._error("no comma or bracket follows it")
            except json.JSONDecodeError:
                place = f"{self._name}, the value on line {self.line}, if it is whole,"
                check_length(len(self._buffer) - self._position, place)
                if not self._read_more():
                    raise
            else:
                self._position = end
                return value

    def short_object(self) -> dict[str, Any] | None:
        """Parse the next object if it has been read in full already, which is far faster."""
        if self.peek() == "{":
            with suppress(json.JSONDecodeError):
                value, self._position = DECODER.raw_decode(self._buffer, self._position)
                return dict(value)
        return None

    def items(self) -> Iterator[None]:
        """Stop before each item of an array, for the caller to consume."""
        return self._sequence("[", "]")

    def keys(self) -> Iterator[Any]:
        """Yield each key of an object, and stop before its value, for the caller to consume."""
        for _ in self._sequence("{", "}"):
            if self.peek() != '"':
                raise self._error("a key is missing")
            key = self.value()
            self._take(":")
            yield key

    def _sequence(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._position += 1

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self._error(f"{character!r} is missing")
        self._position += 1

    def _read_more(self) -> bool:
        """Double the unparsed text, which keeps the retries for a long value in linear time."""
        unparsed = self._buffer[self._position :]
        parts = []
        wanted = len(unparsed) + 1
        for block in self._blocks:
            parts.append(block)
            wanted -= len(block)
            if wanted <= 0:
                break
        self._dropped_lines = self.line - 1
        self._buffer = "".join([unparsed, *parts])
        self._position = 0
        return any(parts)

    def _error(self, cause: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(cause, "", 0)
