"""A cache for functions that are called for every word of a corpus."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")

_MAX_CACHE_SIZE = 300_000
_MAX_CACHED_LENGTH = 40


class Memo(dict[Key, Value]):
    """A dict that computes what it lacks. Unlike `lru_cache`, it keeps no long string."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        if len(self) >= _MAX_CACHE_SIZE:
            self.clear()
        value = self._compute(key)
        if not isinstance(key, str) or len(key) <= _MAX_CACHED_LENGTH:
            self[key] = value
        return value
