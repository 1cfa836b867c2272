"""Turns close pairs into groups. Each text joins an earlier representative or becomes one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sifted.duplicates.conflicts import CONTENT_WORD, FUNCTION_WORD, ConflictDetector
from sifted.duplicates.difference import describe_difference
from sifted.duplicates.neighbours import NEAREST, Neighbours

MERGES = ("safe", "meaning", "cosine")
# Why two texts with harmless differences, or any under `merge="cosine"`, were kept apart.
BELOW_THRESHOLD = "below threshold"


class Verdict(NamedTuple):
    """A text is a duplicate of its representative or, with a `conflict`, changed from it."""

    row: int
    representative: int
    similarity: float
    conflict: str = ""
    words: str = ""


class MergePolicy:
    """Says whether one of some texts may join another that is close enough."""

    def __init__(self, texts: Sequence[str], judge: ConflictDetector, merge: str) -> None:
        self._texts, self._judge, self._merge = texts, judge, merge
        self._keys: list[int | None] = [None] * len(texts)

    def allows(self, row: int, other: int, rank: int) -> bool:
        """`rank` counts the candidates before this one. Only the first few may be paraphrases."""
        if self._merge == "cosine":
            return True
        if self._merge == "meaning" and rank < NEAREST:
            return self._conflict(other, row) in (None, CONTENT_WORD, FUNCTION_WORD)
        return self._key(other) == self._key(row) and self._conflict(other, row) is None

    def _key(self, row: int) -> int:
        if (key := self._keys[row]) is None:
            key = self._keys[row] = self._judge.key(self._texts[row])
        return key

    def _conflict(self, old: int, new: int) -> str | None:
        terms = self._judge.terms
        return self._judge.conflict(terms(self._texts[old]), terms(self._texts[new]))


class Grouping:
    """The distinct texts of one comparison, taken in order."""

    def __init__(self, neighbours: Neighbours, judge: ConflictDetector, merge: str) -> None:
        self._neighbours, self._judge = neighbours, judge
        self._texts, self._threshold = neighbours.texts, neighbours.threshold
        self._representative: dict[int, int] = {}  # of each text that joined one
        self._merging = MergePolicy(self._texts, judge, merge)

    def run(self, record: Callable[[Verdict], None], report: Callable[[int], None]) -> None:
        for rows, pairs in self._neighbours.blocks():
            starts = np.flatnonzero(np.diff(pairs.rows, prepend=-1))
            others, cosines = pairs.others.tolist(), pairs.cosines.tolist()
            bounds = [*starts.tolist(), len(others)]
            for row, start, end in zip(
                pairs.rows[starts].tolist(), bounds, bounds[1:], strict=False
            ):
                if verdict := self._decide(row, others[start:end], cosines[start:end]):
                    record(verdict)
            report(len(rows))

    def _decide(self, row: int, others: list[int], cosines: list[float]) -> Verdict | None:
        candidates = self._representatives(row, others, cosines)
        if not candidates:
            return None
        for rank, (cosine, other) in enumerate(candidates):
            if cosine < self._threshold:
                break
            if self._merging.allows(row, other, rank):
                self._representative[row] = other
                return Verdict(row, other, cosine)
        cosine, other = candidates[0]
        conflict, words = describe_difference(self._judge, self._texts[other], self._texts[row])
        return Verdict(row, other, cosine, conflict or BELOW_THRESHOLD, words)

    def _representatives(
        self, row: int, others: list[int], cosines: list[float]
    ) -> list[tuple[float, int]]:
        """The close representatives, closest first, with their cosines."""
        joined = self._representative
        found = [pair for pair in zip(cosines, others, strict=True) if pair[1] not in joined]
        # A large group can crowd its own representative out of the neighbours.
        if others[0] in joined and (hidden := joined[others[0]]) not in others:
            cosine = float(self._neighbours.model.compare(self._texts[row], self._texts[hidden]))
            if cosine >= self._neighbours.floor:
                found = sorted([*found, (cosine, hidden)], key=lambda pair: -pair[0])
        return found
