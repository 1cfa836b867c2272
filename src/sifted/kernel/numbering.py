"""Number the words of many texts, so that slow work is done once for each distinct word."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from sifted.kernel.arrays import Array, Int64s, TokenIds
from sifted.kernel.batches import as_text


class WordNumbers:
    """Gives each distinct word between spaces the next number. The kernel has a faster subclass."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)

    def number(self, texts: Iterable[object]) -> tuple[TokenIds, Int64s]:
        """The number of each word, and the offsets of the texts among these."""
        numbers: list[int] = []
        offsets = [0]
        for text in texts:
            numbers += map(self._numbers.__getitem__, as_text(text).split())
            offsets.append(len(numbers))
        return np.array(numbers, np.uint32), np.array(offsets, np.int64)

    def words(self) -> list[str]:
        """The distinct words so far, by number."""
        return list(self._numbers)


def running_sum(values: Array) -> Int64s:
    """From 0, so it has one more item. It wraps around at 64 bits."""
    return np.concatenate([[0], np.cumsum(values, dtype=np.int64)])


def take_lists(items: Array, offsets: Int64s, chosen: Array) -> tuple[Array, Int64s]:
    """Join the chosen ones of the lists that `offsets` marks in `items`. Gives the new offsets."""
    starts = offsets[:-1][chosen]
    counts = offsets[1:][chosen] - starts
    new_offsets = running_sum(counts)
    places = np.repeat(starts - new_offsets[:-1], counts) + np.arange(new_offsets[-1])
    return items[places], new_offsets
