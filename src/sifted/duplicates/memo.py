"""A bounded cache for functions of one word."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_MAX_ENTRIES = 1 << 20


class _Memo(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        if len(self) >= _MAX_ENTRIES:
            self.clear()
        value = self._function(word)
        self[word] = value
        return value


def memoised(function: Callable[[str], T]) -> Callable[[str], T]:
    """Cache the function. A hit is one dict look-up; `lru_cache` would also reorder a list."""
    return _Memo(function).__getitem__
