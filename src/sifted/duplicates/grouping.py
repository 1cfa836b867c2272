"""Turn close pairs into groups. Each text joins an earlier representative or becomes one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sifted.duplicates.conflicts import CONTENT_WORD, FUNCTION_WORD, ConflictDetector
from sifted.duplicates.difference import describe_difference
from sifted.duplicates.neighbours import NEAREST_COUNT, NeighbourSearch

MERGE_MODES = ("safe", "meaning", "cosine")
# Reported for two texts that the rules would merge, but whose cosine is too low.
BELOW_THRESHOLD = "below threshold"


class Match(NamedTuple):
    """A text is a duplicate of its representative or, with a `conflict`, changed from it."""

    row: int
    representative: int
    similarity: float
    conflict: str = ""
    differing_words: str = ""


class MergePolicy:
    """Decides whether the rules allow two close texts to merge."""

    def __init__(self, texts: Sequence[str], detector: ConflictDetector, merge: str) -> None:
        self._texts = texts
        self._detector = detector
        self._merge = merge
        self._fingerprints: list[int | None] = [None] * len(texts)

    def allows(self, row: int, candidate: int, rank: int) -> bool:
        """`rank` counts the candidates before this one. Only the first few may be paraphrases."""
        if self._merge == "cosine":
            return True
        if self._merge == "meaning" and rank < NEAREST_COUNT:
            return self._conflict(candidate, row) in (None, CONTENT_WORD, FUNCTION_WORD)
        if self._fingerprint(candidate) != self._fingerprint(row):
            return False
        return self._conflict(candidate, row) is None

    def _fingerprint(self, row: int) -> int:
        fingerprint = self._fingerprints[row]
        if fingerprint is None:
            fingerprint = self._detector.fingerprint(self._texts[row])
            self._fingerprints[row] = fingerprint
        return fingerprint

    def _conflict(self, old_row: int, new_row: int) -> str | None:
        old = self._detector.canonical_words(self._texts[old_row])
        new = self._detector.canonical_words(self._texts[new_row])
        return self._detector.conflict(old, new)


class Grouping:
    """Assigns the distinct texts of a neighbour search to groups, in order."""

    def __init__(self, search: NeighbourSearch, detector: ConflictDetector, merge: str) -> None:
        self._search = search
        self._detector = detector
        self._texts = search.texts
        self._threshold = search.threshold
        self._policy = MergePolicy(search.texts, detector, merge)
        self._representative_of: dict[int, int] = {}  # only for texts that joined one

    def run(self, on_match: Callable[[Match], None], on_progress: Callable[[int], None]) -> None:
        """Report each duplicate or changed text, and the size of each finished batch."""
        for batch, pairs in self._search.batches():
            neighbours = pairs.neighbours.tolist()
            cosines = pairs.cosines.tolist()
            # The pairs of one row are consecutive.
            starts = np.flatnonzero(np.diff(pairs.rows, prepend=-1))
            rows = pairs.rows[starts].tolist()
            bounds = [*starts.tolist(), len(neighbours)]
            for row, start, end in zip(rows, bounds, bounds[1:], strict=False):
                match = self._assign(row, neighbours[start:end], cosines[start:end])
                if match:
                    on_match(match)
            on_progress(len(batch))

    def _assign(self, row: int, neighbours: list[int], cosines: list[float]) -> Match | None:
        """Join the closest representative that is allowed, or else describe the difference."""
        candidates = self._close_representatives(row, neighbours, cosines)
        if not candidates:
            return None
        for rank, (cosine, candidate) in enumerate(candidates):
            if cosine < self._threshold:
                break
            if self._policy.allows(row, candidate, rank):
                self._representative_of[row] = candidate
                return Match(row, candidate, cosine)
        cosine, closest = candidates[0]
        texts = self._texts
        conflict, differing_words = describe_difference(self._detector, texts[closest], texts[row])
        return Match(row, closest, cosine, conflict or BELOW_THRESHOLD, differing_words)

    def _close_representatives(
        self, row: int, neighbours: list[int], cosines: list[float]
    ) -> list[tuple[float, int]]:
        """(cosine, representative) for each one that is close to the row, closest first."""
        representative_of = self._representative_of
        candidates = [
            (cosine, neighbour)
            for cosine, neighbour in zip(cosines, neighbours, strict=True)
            if neighbour not in representative_of
        ]
        # A large group can crowd its own representative out of the neighbours.
        representative = representative_of.get(neighbours[0])
        if representative is not None and representative not in neighbours:
            model = self._search.model
            cosine = float(model.compare(self._texts[row], self._texts[representative]))
            if cosine >= self._search.changed_threshold:
                candidates.append((cosine, representative))
                candidates.sort(key=lambda candidate: -candidate[0])
        return candidates
