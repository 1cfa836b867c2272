"""Turn close pairs into groups. Each text joins an earlier representative or becomes one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sifted.duplicates.neighbours import NEAREST_COUNT, NeighbourSearch, Pairs
from sifted.duplicates.options import MergeOptions
from sifted.notes.comparison.conflicts import PARAPHRASE_KINDS
from sifted.notes.comparison.difference import Comparer

# The conflict of a changed text until `describe_changes` has named it.
UNDESCRIBED = "undescribed"


class Match(NamedTuple):
    """A text is a duplicate of its representative or, with a `conflict`, changed from it."""

    row: int
    representative: int
    similarity: float | None  # None until it is computed
    conflict: str = ""
    difference: str = ""
    overlap: float = 1.0


class MergePolicy:
    """Decides whether the rules allow two close texts to merge."""

    def __init__(self, texts: Sequence[str], comparer: Comparer, options: MergeOptions) -> None:
        self._texts = texts
        self._comparer = comparer
        self._options = options
        self._fingerprints: list[int | None] = [None] * len(texts)

    def allows(self, row: int, candidate: int, rank: int) -> bool:
        """`rank` counts the candidates before this one. Only the first few may be paraphrases."""
        old, new, merge = self._texts[candidate], self._texts[row], self._options.merge
        if merge == "cosine":
            return True
        may_be_paraphrase = merge == "meaning" and rank < NEAREST_COUNT
        if may_be_paraphrase and self._comparer.conflict(old, new) in PARAPHRASE_KINDS:
            return True
        if self._options.merges_all_copies:  # they were taken out before the search
            return False
        has_same_fingerprint = self._fingerprint(candidate) == self._fingerprint(row)
        return has_same_fingerprint and self._comparer.are_copies(old, new)

    def _fingerprint(self, row: int) -> int:
        fingerprint = self._fingerprints[row]
        if fingerprint is None:
            fingerprint = self._comparer.fingerprint(self._texts[row])
            self._fingerprints[row] = fingerprint
        return fingerprint


class Grouping:
    """Assigns the distinct texts of a neighbour search to groups, in order."""

    def __init__(self, search: NeighbourSearch, comparer: Comparer, options: MergeOptions) -> None:
        self._search = search
        self._texts = search.texts
        self._threshold = options.threshold
        self._policy = MergePolicy(search.texts, comparer, options)
        self._representative_of: dict[int, int] = {}  # only for texts that joined one

    def matches(
        self, batches: Iterable[tuple[range, Pairs]], on_progress: Callable[[int], None]
    ) -> Iterator[Match]:
        """Yield each duplicate or changed text, and report the size of each finished batch."""
        for batch, pairs in batches:
            neighbours = pairs.neighbours.tolist()
            cosines = pairs.cosines.tolist()
            # The pairs of one row are consecutive.
            starts = np.flatnonzero(np.diff(pairs.rows, prepend=-1))
            rows = pairs.rows[starts].tolist()
            bounds = [*starts.tolist(), len(neighbours)]
            for row, start, end in zip(rows, bounds, bounds[1:], strict=False):
                match = self._assign(row, neighbours[start:end], cosines[start:end])
                if match:
                    yield match
            on_progress(len(batch))

    def _assign(self, row: int, neighbours: list[int], cosines: list[float]) -> Match | None:
        """Join the closest representative that is allowed, or else be changed from the closest."""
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
        return Match(row, closest, cosine, UNDESCRIBED)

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
