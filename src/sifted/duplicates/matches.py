"""Collect each text's match with an earlier one, and turn them into the result of `dedupe`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sifted.duplicates.grouping import UNDESCRIBED, Match
from sifted.embedder import Embedder
from sifted.kernel.arrays import Float32s, Int64s, Mask, row_dots

_PAIRS_PER_BATCH = 8192


class MatchArrays(NamedTuple):
    """An item for each text of the input. `Duplicates` describes them."""

    duplicate_of: Int64s
    changed_from: Int64s
    similarity: Float32s
    conflict: list[str]
    difference: list[str]
    group: Int64s
    overlap: Float32s

    @property
    def keep(self) -> Mask:
        return self.duplicate_of < 0


class Matches:
    """Rows are numbered through the reference set first, and then the input.

    Attributes:
        texts: The text of each row.
        reference_count: The size of the reference set, or None if there is none.
    """

    def __init__(self, texts: Sequence[str], reference_count: int | None) -> None:
        self.texts = texts
        self.reference_count = reference_count
        self._matches: dict[int, Match] = {}

    def __contains__(self, row: int) -> bool:
        return row in self._matches

    def __getitem__(self, row: int) -> Match:
        return self._matches[row]

    def undescribed_rows(self) -> list[int]:
        return [row for row, match in self._matches.items() if match.conflict == UNDESCRIBED]

    def add(self, match: Match) -> None:
        self._matches[match.row] = match

    def is_duplicate(self, row: int) -> bool:
        return row in self._matches and not self._matches[row].conflict

    def add_copies(self, copies: Iterable[tuple[int, int]]) -> None:
        """Each row joins its original if that is a representative, or else shares its result."""
        for row, original in copies:
            is_repeat = self.texts[row] == self.texts[original]
            joins = original < (self.reference_count or 0) or (
                self.reference_count is None and not self.is_duplicate(original)
            )
            if joins:
                self.add(Match(row, original, 1.0 if is_repeat else None))
            elif original in self._matches:
                shared = self._matches[original]._replace(row=row)
                self.add(shared if is_repeat else shared._replace(similarity=None))

    def arrays(self, model: Embedder) -> MatchArrays:
        first = self.reference_count or 0
        count = len(self.texts) - first
        duplicate_of, changed_from = np.full((2, count), -1, np.int64)
        similarity, overlap = np.full((2, count), np.nan, np.float32)
        conflict, difference = [""] * count, [""] * count
        # Label each text by its group's first row. An overlap may lie in another duplicate.
        labels = list(range(len(self.texts)))
        for match in sorted(self._with_cosines(model)):
            position = match.row - first
            similarity[position], overlap[position] = match.similarity, match.overlap
            conflict[position], difference[position] = match.conflict, match.difference
            if match.conflict:
                changed_from[position] = match.representative
            else:
                duplicate_of[position] = match.representative
                labels[match.row] = labels[match.representative]
        _, first_rows, label_indices = np.unique(
            labels[first:], return_index=True, return_inverse=True
        )
        order_of_appearance = np.argsort(np.argsort(first_rows))
        group = 1 + order_of_appearance[label_indices]
        return MatchArrays(
            duplicate_of, changed_from, similarity, conflict, difference, group, overlap
        )

    def _with_cosines(self, model: Embedder) -> list[Match]:
        """All the matches. Those that were found by hashing have no cosine yet."""
        matches = [match for match in self._matches.values() if match.similarity is not None]
        hashed = [match for match in self._matches.values() if match.similarity is None]
        for start in range(0, len(hashed), _PAIRS_PER_BATCH):
            batch = hashed[start : start + _PAIRS_PER_BATCH]
            new = model.encode([self.texts[match.row] for match in batch])
            old = model.encode([self.texts[match.representative] for match in batch])
            cosines = row_dots(old, new).clip(max=1).tolist()
            matches += (x._replace(similarity=y) for x, y in zip(batch, cosines, strict=True))
        return matches
