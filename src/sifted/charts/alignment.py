"""Pair the lines of a section with those of its earlier version, by text, position and vector."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice, pairwise
from typing import TypeAlias

import numpy as np

from sifted.charts.lines import CHANGED, COPIED, NEW, Line
from sifted.kernel.arrays import Floats
from sifted.notes.comparison.copies import FINGERPRINT_RANGE
from sifted.notes.vocabulary.concept import DRUG

# A line replaces another if this share of their weighted words is the same, or their cosine is this
# high. Less is enough between the same unchanged neighbours.
_MIN_SHARED, _MIN_SHARED_IN_PLACE = 0.55, 0.3
_MIN_COSINE, _MIN_COSINE_IN_PLACE = 0.85, 0.65
_MIN_SHARED_ALONE = 0.7  # where nothing else shows that one note was made from the other
_IN_PLACE_BONUS = 0.3
_SAME_FIELD_BONUS = 2  # more than any other likeness: "Left leg:" is never paired with "Right leg:"
_SAME_OPENING_BONUS = 0.4  # as for the rows of a table, each with its time
_MIN_WORDS_OF_MOVED_SWAP = 4
_MAX_ITEM_WORDS = 12  # of a list's item, which its subject alone identifies
# In a long section, each batch of new lines is scored against the old ones near its place.
_BATCH_LINES, _NEAR_LINES = 64, 96
_MAX_CANDIDATES = 8  # for each new line
_DISTANCE_PENALTY = 1e-4  # for each line. Among equally like lines, it decides for the nearest.
_AGE_PENALTY = 0.02  # for each note since the old line's
_UNRELATED_AGE = 25  # what is added to that of an unrelated note
_MAX_RESPLIT_LINES = 8

Encode: TypeAlias = Callable[[list[str]], Floats]  # which gives unit vectors
# For each old and new line, the index in the new note of the last copy before it.
_Anchors: TypeAlias = dict[Line, int]


class Alignment:
    """Sets `change`, `before` and `difference` of the new lines that have a counterpart."""

    def __init__(
        self, old: Sequence[Line], new: Sequence[Line], unrelated: set[int], encode: Encode
    ) -> None:
        self._unrelated = unrelated  # the notes of old lines that the new note is not made from
        self._old, self._new, self._encode = old, new, encode
        self.successors: dict[Line, Line] = {}  # for each old line that has one
        # The new lines whose pairing rests on their place, or on a loose likeness.
        self.doubtful: set[Line] = set()
        self._previous = {line: previous for previous, line in pairwise(new)}
        self._following = dict(pairwise(old))

    def run(self) -> None:
        if self._is_unchanged():
            for old_line, new_line in zip(self._old, self._new, strict=True):
                self._pair(old_line, new_line)
            return
        # An item's children are compared only with those of its counterpart, so it comes first.
        for depth, level in groupby(sorted(self._new, key=lambda x: x.depth), lambda x: x.depth):
            families = list(self._families(list(level)))
            for old, new in families:
                self._pair_copies(old, new)
            if not depth:
                self._pair_resplit_runs()
            for old, new in families:
                self._pair_rewordings(old, new)
            anchors = self._anchors()
            for old, new in families:
                self._pair_changes(old, new, anchors)
        self._pair_moved()
        # A line whose list is now read differently may have been edited too.
        old, new = self._unpaired(self._old, self._new)
        self._pair_changes(old, new, self._anchors(), across_parents=True)

    def _is_unchanged(self) -> bool:
        """The usual case, which needs no search."""
        old, new = (
            [(x.body, x.inherited, x.parent and x.index - x.parent.index) for x in lines]
            for lines in (self._old, self._new)
        )
        return old == new

    def _families(self, level: list[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
        """The old and the new lines under each pair of parents."""
        old_children, new_children = defaultdict(list), defaultdict(list)
        for line in self._old:
            if line.parent is None or line.parent in self.successors:
                old_children[line.parent and self.successors[line.parent]].append(line)
        for line in level:
            new_children[line.parent].append(line)
        return ((old_children[parent], new) for parent, new in new_children.items())

    def unpair(self, line: Line) -> None:
        if line.before:
            del self.successors[line.before]
            line.change, line.before, line.difference = NEW, None, ""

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
        by_fingerprint: dict[int, deque[Line]] = defaultdict(deque)
        for line in sorted(old, key=lambda line: -line.note):
            by_fingerprint[line.own.fingerprint].append(line)
        available = set(old)
        for line in new:
            if same := by_fingerprint.get(line.own.fingerprint):
                while same and same[0] in self.successors:
                    same.popleft()
                previous = self._previous.get(line)
                expected = previous and previous.before and self._following.get(previous.before)
                near = [expected] if expected and expected in available else []
                near += islice(same, _MAX_CANDIDATES * _MAX_CANDIDATES)
                free = (x for x in near if x.own.fingerprint == line.own.fingerprint)
                candidates = [x for x in free if x not in self.successors and line.is_copy_of(x)]
                if candidates:
                    yield line, candidates

    def _pair_rewordings(self, old: Sequence[Line], new: Sequence[Line]) -> None:
        """Pair the lines that state one fact in other words, such as a brand and its generic."""
        old, new = self._unpaired(old, new)
        if not (old and new):
            return
        fingerprint = new[0].line_words.comparer.fingerprint
        by_fingerprint = {fingerprint(line.wording.text): line for line in old}
        for line in new:
            original = by_fingerprint.get(fingerprint(line.wording.text))
            is_free = original not in self.successors
            if (
                original
                and is_free
                and original.inherited == line.inherited
                and line.is_rewording_of(original)
            ):
                self._pair(original, line)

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
        for start in range(0, len(new), _BATCH_LINES):
            batch, middle = new[start : start + _BATCH_LINES], start * len(old) // len(new)
            first = max(middle - _NEAR_LINES, 0)
            near = old[first : middle + _BATCH_LINES + _NEAR_LINES]
            for _, i, j, is_sure in sorted(
                self._scored_pairs(near, batch, anchors, middle - first)
            ):
                original, line = near[i], batch[j]
                if original in self.successors or line.before:
                    continue
                if not (across_parents and self._are_in_other_items(original, line)):
                    self._pair(original, line, line.difference_from(original))
                    self.doubtful.update(() if is_sure else [line])

    def _scored_pairs(
        self, old: list[Line], new: list[Line], anchors: _Anchors, offset: int
    ) -> Iterator[tuple[float, int, int, bool]]:
        """Each pair where one line may replace the other: its negated score, its indices, and
        whether it shows by itself that it is an edit. `old[offset]` is in the place of `new[0]`.
        """
        old_vectors, new_vectors = (self._encode([x.body for x in xs]) for xs in (old, new))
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
        scores += _SAME_FIELD_BONUS * _have_same(lambda x: x.own.field, old, new)
        scores += _SAME_OPENING_BONUS * _have_same(lambda x: " ".join(x.own.words[:2]), old, new)
        places = np.subtract.outer(np.arange(len(old)) - offset, np.arange(len(new)))
        scores -= _DISTANCE_PENALTY * np.abs(places)
        ages = [new[0].note - x.note + _UNRELATED_AGE * (x.note in self._unrelated) for x in old]
        scores -= _AGE_PENALTY * np.array(ages)[:, None]
        ranks = (-scores).argsort(axis=0, kind="stable").argsort(axis=0)
        # A swapped word or a kept subject shows in the best few pairs of each new line.
        for i, j in np.argwhere((is_close & (ranks < _MAX_CANDIDATES)) | (ranks < 3)).tolist():
            is_same_item = _is_same_item(old[i], new[j], bool(is_alone[i, j]))
            if is_same_item or is_close[i, j]:
                yield -scores[i, j], i, j, is_same_item or shared[i, j] >= _MIN_SHARED_ALONE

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


def _have_same(key: Callable[[Line], str], old: list[Line], new: list[Line]) -> Floats:
    numbers = {key(line): number for number, line in enumerate(old) if key(line)}
    old_keys = [numbers.get(key(line), -1) for line in old]
    new_keys = [numbers.get(key(line), -2) for line in new]
    return np.equal.outer(old_keys, new_keys).astype(float)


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
            total += line.own.fingerprint
            yield total % FINGERPRINT_RANGE, lines[first : last + 1]


def _is_resplit(old: list[Line], new: list[Line]) -> bool:
    if any(old[end].own.fingerprint == new[end].own.fingerprint for end in (0, -1)):
        return False  # that line is cut as it was
    old_text, new_text = ("\n".join(line.body for line in run) for run in (old, new))
    has_same_context = {x.inherited for x in old} == {x.inherited for x in new}
    return has_same_context and new[0].line_words.comparer.are_copies(old_text, new_text)


def _shared_words(old: list[Line], new: list[Line]) -> Floats:
    """For each pair, the Dice coefficient of their weighted words."""
    old_weights, new_weights = ([line.weights for line in lines] for lines in (old, new))
    words = list(set().union(*old_weights).intersection(set().union(*new_weights)))
    old_rows, new_rows = (
        np.array([[own.get(word, 0.0) for word in words] for own in weights])
        for weights in (old_weights, new_weights)
    )
    shared = np.array([np.minimum(old_rows, row).sum(axis=1) for row in new_rows]).T
    totals = np.add.outer(*([sum(x.values()) for x in own] for own in (old_weights, new_weights)))
    dice: Floats = 2 * shared / np.maximum(totals, 1e-9)
    return dice


def _is_same_item(old: Line, new: Line, is_alone_in_place: bool) -> bool:
    """Whether two lines have one field or subject, or differ in a single word."""
    if old.own.field and old.own.field == new.own.field:
        return True
    is_short = max(len(old.own.words), len(new.own.words)) <= _MAX_ITEM_WORDS
    if is_short and old.own.subject and old.own.words[0] == old.own.subject == new.own.subject:
        return True
    if is_short and _subject_drug(old) is not None and _subject_drug(old) == _subject_drug(new):
        return True
    if len(old.own.words) != len(new.own.words):
        return False
    is_one_swap = sum(a != b for a, b in zip(old.own.words, new.own.words, strict=True)) <= 1
    return is_one_swap and (is_alone_in_place or len(new.own.words) >= _MIN_WORDS_OF_MOVED_SWAP)


def _subject_drug(line: Line) -> int | None:
    """The drug that it names first, by whatever name."""
    concepts = line.wording.concepts[:1]
    return next((x for x in concepts if line.line_words.vocabulary.concept(x).kind == DRUG), None)
