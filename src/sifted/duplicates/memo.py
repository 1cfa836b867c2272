"""A bounded cache for functions of one word."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_MOST = 1 << 20


class _Memo(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        if len(self) >= _MOST:
            self.clear()
        self[word] = value = self._function(word)
        return value


def memoised(function: Callable[[str], T]) -> Callable[[str], T]:
    """A hit is one dict look-up. `lru_cache` also reorders a list, which costs more than that."""
    return _Memo(function).__getitem__
