"""Pair the lines of a section with those of its earlier version, by text, position and vector."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import TypeAlias

import numpy as np

from sifted.charts.lines import CHANGED, COPIED, Line
from sifted.embedder import Embedder
from sifted.kernel.arrays import Floats
from sifted.notes.comparison.copies import FINGERPRINT_RANGE

# A line replaces another if this share of their weighted words is the same, or their cosine is this
# high. Less is enough between the same unchanged neighbours.
_MIN_SHARED, _MIN_SHARED_IN_PLACE = 0.55, 0.3
_MIN_COSINE, _MIN_COSINE_IN_PLACE = 0.85, 0.65
_IN_PLACE_BONUS = 0.3
_SAME_FIELD_BONUS = 2  # more than any other likeness: "Left leg:" is never paired with "Right leg:"
_MIN_WORDS_OF_MOVED_SWAP = 4
_MAX_ITEM_WORDS = 12  # of a list's item, which its subject alone identifies
_MAX_PAIRS = 1_000_000  # that are scored at once
_MAX_RESPLIT_LINES = 8

# For each old and new line, the index in the new note of the last copy before it.
_Anchors: TypeAlias = dict[Line, int]


class Alignment:
    """Sets `change`, `before` and `difference` of the new lines that have a counterpart."""

    def __init__(self, old: Sequence[Line], new: Sequence[Line], model: Embedder) -> None:
        self._old, self._new, self._model = old, new, model
        self.successors: dict[Line, Line] = {}  # for each old line that has one
        self._previous = {line: previous for previous, line in pairwise(new)}

    def run(self) -> None:
        # An item's children are compared only with those of its counterpart, so it comes first.
        for depth, level in groupby(sorted(self._new, key=lambda x: x.depth), lambda x: x.depth):
            families = list(self._families(list(level)))
            for old, new in families:
                self._pair_copies(old, new)
            if not depth:
                self._pair_resplit_runs()
            anchors = self._anchors()
            for old, new in families:
                self._pair_changes(old, new, anchors)
        self._pair_moved()
        # A line whose list is now read differently may have been edited too.
        old, new = self._unpaired(self._old, self._new)
        self._pair_changes(old, new, self._anchors(), across_parents=True)

    def _families(self, level: list[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
        """The old and the new lines under each pair of parents."""
        old_children, new_children = defaultdict(list), defaultdict(list)
        for line in self._old:
            if line.parent is None or line.parent in self.successors:
                old_children[line.parent and self.successors[line.parent]].append(line)
        for line in level:
            new_children[line.parent].append(line)
        return ((old_children[parent], new) for parent, new in new_children.items())

    def _unpaired(self, old: Sequence[Line], new: Sequence[Line]) -> tuple[list[Line], list[Line]]:
        return [x for x in old if x not in self.successors], [x for x in new if not x.before]

    def _pair(self, old: Line, new: Line, difference: str = "") -> None:
        self.successors[old] = new
        new.before, new.difference = old, difference
        new.change = CHANGED if difference else COPIED

    def _pair_copies(self, old: Sequence[Line], new: Sequence[Line]) -> None:
        for line, candidates in self._copies(old, new):
            # Of equal lines, the one that follows the same neighbour is the counterpart.
            previous = self._previous.get(line)
            neighbour = previous.before if previous else None
            expected = neighbour.index + 1 if neighbour else 0
            original = min(candidates, key=lambda x: (-x.note, abs(x.index - expected)))
            differs = original.inherited != line.inherited
            self._pair(original, line, _moved(original, line) if differs else "")

    def _copies(
        self, old: Sequence[Line], new: Sequence[Line]
    ) -> Iterator[tuple[Line, list[Line]]]:
        """Each unpaired new line, with the old lines that it copies and that are still unpaired."""
        old, new = self._unpaired(old, new)
        by_fingerprint = defaultdict(list)
        for line in old:
            by_fingerprint[line.fingerprint].append(line)
        for line in new:
            same = by_fingerprint.get(line.fingerprint, ())
            candidates = [x for x in same if x not in self.successors and line.is_copy_of(x)]
            if candidates:
                yield line, candidates

    def _pair_resplit_runs(self) -> None:
        """With other line breaks, the same words may be cut into other sentences."""
        old, new = self._unpaired(self._old, self._new)
        if not (old and new):
            return
        old_runs = defaultdict(list)
        for fingerprint, run in _runs(old):
            old_runs[fingerprint].append(run)
        for fingerprint, run in sorted(_runs(new), key=lambda x: len(x[1])):
            for old_run in old_runs.get(fingerprint, ()):
                is_free = self._unpaired(old_run, run) == (old_run, run)
                if is_free and _is_resplit(old_run, run):
                    for line in run:
                        self._pair(old_run[0], line)
                    self.successors.update(dict.fromkeys(old_run, run[0]))

    def _pair_moved(self) -> None:
        """Pair the lines that have the same text under another parent."""
        for line, candidates in self._copies(self._old, self._new):
            for original in candidates:
                if original.inherited != line.inherited or self._both_remain(original, line):
                    self._pair(original, line, _moved(original, line))
                elif not self._are_in_other_items(original, line):
                    self._pair(original, line)
                else:
                    continue  # "Take 1 daily." of a drug that was stopped, and of a new one
                break

    def _are_in_other_items(self, old: Line, new: Line) -> bool:
        """Whether the lines stand under two different items, such as two drugs.

        An item's first sentence is the parent of its others. So when only that sentence is added
        or removed, the parents differ, and yet the item is the same.
        """
        if not (old.parent and new.parent):
            return False
        successor, predecessor = self.successors.get(old.parent), new.parent.before
        if predecessor:
            return predecessor not in old.ancestors and predecessor.parent is not old.parent
        return not successor or (
            successor not in new.ancestors and successor.parent is not new.parent
        )

    def _both_remain(self, old: Line, new: Line) -> bool:
        """Whether the line has moved between two parents that both notes have."""
        return old.parent in self.successors and bool(new.parent and new.parent.before)

    def _pair_changes(
        self, old: list[Line], new: list[Line], anchors: _Anchors, across_parents: bool = False
    ) -> None:
        old, new = self._unpaired(old, new)
        if not (old and new):
            return
        step = max(_MAX_PAIRS // len(old), 1)
        for start in range(0, len(new), step):
            batch = new[start : start + step]
            for _, i, j in sorted(self._scored_pairs(old, batch, anchors)):
                original, line = old[i], batch[j]
                has_other_parent = across_parents and self._are_in_other_items(original, line)
                if not (original in self.successors or line.before or has_other_parent):
                    difference = line.line_words.comparer.difference(original.body, line.body)
                    self._pair(original, line, str(difference))

    def _scored_pairs(
        self, old: list[Line], new: list[Line], anchors: _Anchors
    ) -> Iterator[tuple[float, int, int]]:
        """The negated score and the indices of each pair where one line may replace the other."""
        old_vectors, new_vectors = (self._model.encode([x.body for x in xs]) for xs in (old, new))
        cosines = old_vectors @ new_vectors.T
        shared = _shared_words(old, new)
        in_place = np.equal.outer([anchors[x] for x in old], [anchors[x] for x in new])
        is_close = np.where(
            in_place,
            (shared >= _MIN_SHARED_IN_PLACE) | (cosines >= _MIN_COSINE_IN_PLACE),
            (shared >= _MIN_SHARED) | (cosines >= _MIN_COSINE),
        )
        is_alone = in_place & (in_place.sum(0) == 1) & (in_place.sum(1) == 1)[:, None]
        scores = shared + cosines / 2 + _IN_PLACE_BONUS * in_place
        scores += _SAME_FIELD_BONUS * _have_same_field(old, new)
        # A swapped word or a kept subject shows in the best few pairs of each new line.
        is_best = scores >= np.sort(scores, axis=0)[-min(3, len(old))]
        for i, j in np.argwhere(is_close | is_best).tolist():
            if is_close[i, j] or _is_same_item(old[i], new[j], bool(is_alone[i, j])):
                yield -scores[i, j], i, j

    def _anchors(self) -> _Anchors:
        anchors = {}
        anchor = -1
        for line in self._old:
            anchors[line] = anchor
            if line in self.successors and self.successors[line].change == COPIED:
                anchor = self.successors[line].index
        anchor = -1
        for line in self._new:
            anchors[line] = anchor
            anchor = line.index if line.change == COPIED else anchor
        return anchors


def _have_same_field(old: list[Line], new: list[Line]) -> Floats:
    numbers = {line.field: number for number, line in enumerate(old) if line.field}
    old_fields = [numbers.get(line.field, -1) for line in old]
    new_fields = [numbers.get(line.field, -2) for line in new]
    return np.equal.outer(old_fields, new_fields).astype(float)


def _moved(old: Line, new: Line) -> str:
    old_parent, new_parent = (
        x.parent.body.rstrip(".") if x.parent else "(nothing)" for x in (old, new)
    )
    return f"context: {old_parent} -> {new_parent}"


def _runs(lines: list[Line]) -> Iterator[tuple[int, list[Line]]]:
    """Each short run of consecutive lines, after the sum of their fingerprints."""
    for first in range(len(lines)):
        total = 0
        for last, line in enumerate(lines[first : first + _MAX_RESPLIT_LINES], first):
            if line.index - lines[first].index != last - first:
                break
            total += line.fingerprint
            yield total % FINGERPRINT_RANGE, lines[first : last + 1]


def _is_resplit(old: list[Line], new: list[Line]) -> bool:
    if any(old[end].fingerprint == new[end].fingerprint for end in (0, -1)):
        return False  # that line is cut as it was
    old_text, new_text = ("\n".join(line.body for line in run) for run in (old, new))
    has_same_context = {x.inherited for x in old} == {x.inherited for x in new}
    return has_same_context and new[0].line_words.comparer.are_copies(old_text, new_text)


def _shared_words(old: list[Line], new: list[Line]) -> Floats:
    """For each pair, the Dice coefficient of their weighted words."""
    postings: dict[str, tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
    for i, line in enumerate(old):
        for word, weight in line.weights.items():
            postings[word][0].append(i)
            postings[word][1].append(weight)
    shared = np.zeros((len(old), len(new)))
    for j, line in enumerate(new):
        for word in line.weights.keys() & postings.keys():
            indices, weights = postings[word]
            shared[indices, j] += np.minimum(weights, line.weights[word])
    totals = np.add.outer(*([sum(line.weights.values()) for line in lines] for lines in (old, new)))
    dice: Floats = 2 * shared / np.maximum(totals, 1e-9)
    return dice


def _is_same_item(old: Line, new: Line, is_alone_in_place: bool) -> bool:
    """Whether two lines have one field or subject, or differ in a single word."""
    if old.field and old.field == new.field:
        return True
    is_short = max(len(old.words), len(new.words)) <= _MAX_ITEM_WORDS
    if is_short and old.subject and old.words[0] == old.subject == new.subject:
        return True
    if len(old.words) != len(new.words):
        return False
    is_one_swap = sum(a != b for a, b in zip(old.words, new.words, strict=True)) <= 1
    return is_one_swap and (is_alone_in_place or len(new.words) >= _MIN_WORDS_OF_MOVED_SWAP)
