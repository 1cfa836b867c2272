"""Phrases: runs of tokens that spell a known name, and are replaced by the row of its concept.

A phrase neither starts nor ends within a word. The leftmost wins, and then the longest.

kernel/native/phrases.hpp follows the same rules.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from sifted.kernel.arrays import Array, Int64s, TokenIds

# The bits of `Phrases.joins`. Two tokens are of one word if each joins the other.
JOINS_LEFT, JOINS_RIGHT = 1, 2


@dataclass(frozen=True, eq=False)
class Phrases:
    """Sequence `i` is `ids[offsets[i]:offsets[i + 1]]`. They are distinct.

    Attributes:
        rows: The id that replaces each sequence.
        joins: For each token of the table, on which sides it continues a word.
        names: The names that the sequences were made from, as lines of UTF-8.
        name_rows: The id of each name.
    """

    ids: TokenIds
    offsets: Int64s
    rows: TokenIds
    joins: Array
    names: Array
    name_rows: TokenIds

    def check(self, size: int) -> None:
        """Raise a `ValueError` unless the arrays fit each other and a table of this size."""
        ids = (self.ids, self.rows, self.name_rows)
        types = [np.uint32, np.int64, np.uint32, np.uint8, np.uint8, np.uint32]
        if not (
            [(x.dtype, x.ndim) for x in vars(self).values()] == [(x, 1) for x in types]
            and (len(self.offsets), len(self.joins)) == (len(self.rows) + 1, size)
            and (self.offsets[0], self.offsets[-1]) == (0, len(self.ids))
            and (np.diff(self.offsets) > 0).all()
            and all(x.max(initial=0) < size for x in ids)
        ):
            raise ValueError("its names do not match its table")

    def rows_by_name(self) -> dict[str, int]:
        lines = self.names.tobytes().decode(errors="replace").split("\n")
        return dict(zip(lines, self.name_rows.tolist(), strict=False))


class PhraseReplacer:
    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases

    @cached_property
    def _rows(self) -> dict[tuple[int, ...], int | None]:
        """The row of each sequence, and None for what only starts one."""
        ids, rows = self._phrases.ids.tolist(), self._phrases.rows.tolist()
        sequences = [tuple(ids[a:b]) for a, b in pairwise(self._phrases.offsets.tolist())]
        prefixes = dict.fromkeys(x[:length] for x in sequences for length in range(1, len(x)))
        return prefixes | dict(zip(sequences, rows, strict=True))

    def replaced(self, ids: list[int]) -> list[int]:
        kept: list[int] = []
        start = 0
        while start < len(ids):
            is_inside = bool(kept) and self._are_joined(kept[-1], ids[start])
            row, start = (ids[start], start + 1) if is_inside else self._longest(ids, start)
            kept.append(row)
        return kept

    def _longest(self, ids: list[int], start: int) -> tuple[int, int]:
        """The row and the end of the longest phrase from `start`, or else of its first token."""
        best = ids[start], start + 1
        for end in range(start + 1, len(ids) + 1):
            if (sequence := tuple(ids[start:end])) not in self._rows:
                break
            row = self._rows[sequence]
            if row is not None and (
                end == len(ids) or not self._are_joined(*ids[end - 1 : end + 1])
            ):
                best = row, end
        return best

    def _are_joined(self, left: int, right: int) -> bool:
        joins = self._phrases.joins
        return bool(joins[left] & JOINS_RIGHT and joins[right] & JOINS_LEFT)
