"""Number the words of many texts, so that slow work is done once for each distinct word."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from sifted.common.arrays import Array, Int64s


def new_numbering() -> dict[str, int]:
    """A dict that gives each new key the next number."""
    return defaultdict(count().__next__)


def numbered_words(texts: Iterable[str], numbers: dict[str, int]) -> tuple[Array, Int64s]:
    """The number of each word between spaces, and the offsets of the texts among these."""
    words: list[str] = []
    offsets = [0]
    for text in texts:
        words += text.split()
        offsets.append(len(words))
    return np.fromiter(map(numbers.__getitem__, words), np.int32, len(words)), np.array(offsets)


def running_sum(values: Array) -> Int64s:
    """From 0, so it has one more item. It wraps around at 64 bits."""
    return np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
