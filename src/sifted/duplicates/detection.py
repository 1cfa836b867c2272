"""`dedupe`: find exact copies, near copies, and copies that were changed."""

import math
import numbers
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from sifted.common.terminal import progress
from sifted.duplicates.conflicts import ConflictDetector
from sifted.duplicates.grouping import MERGE_MODES, Grouping, Match
from sifted.duplicates.neighbours import NeighbourSearch
from sifted.duplicates.result import Duplicates
from sifted.duplicates.rules import MergeRules
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError, suggest_choices
from sifted.notes.lexicon import Rules
from sifted.text.inputs import Texts, as_sequence, as_text

# One changed word takes a short sentence's cosine well below the threshold for merging.
CHANGED_MARGIN = 0.15


def dedupe(
    texts: Texts,
    *,
    model: Embedder | None = None,
    threshold: float = 0.9,
    changed_threshold: float | None = None,
    merge: str = "safe",
    rules: Rules | None = None,
    within: Iterable[Hashable] | None = None,
    reference: Texts | None = None,
    reference_within: Iterable[Hashable] | None = None,
) -> Duplicates:
    """Group copies, and list close texts that differ in a fact as changed.

    Args:
        texts: The texts, in order. The first text of a group is its representative.
        model: The model that encodes them. By default, one is fitted on the texts and the
            reference.
        threshold: The minimum cosine between a duplicate and its representative.
        changed_threshold: The minimum cosine for a text to be listed as changed. By default
            `threshold - 0.15`, but at least half of `threshold`.
        merge: "safe" merges texts whose differences are harmless. "meaning" also merges
            paraphrases that have no conflict. "cosine" applies no rules.
        rules: A TOML file or a dict that extends or replaces the word lists.
        within: A value for each text, such as the patient. Only texts with equal values are
            compared.
        reference: Compare the texts with these, and not with each other.
        reference_within: With `within` and `reference`, a value for each text of the reference.

    >>> import sifted
    >>> result = sifted.dedupe([
    ...     "Give warfarin 1.5 mg tonight.",
    ...     "give warfarin 1.5mg tonight",
    ...     "Give warfarin 5.1 mg tonight.",
    ... ])
    >>> result.group.tolist()
    [1, 1, 2]
    >>> result.difference[2]
    'number: 1.5 -> 5.1'
    """
    changed_threshold = checked_changed_threshold(threshold, changed_threshold, merge)
    detector = ConflictDetector(MergeRules(rules, state_of(model).glossary() if model else {}))
    has_reference = reference is not None
    inputs = list(map(as_text, as_sequence(texts)))
    references = [] if reference is None else list(map(as_text, as_sequence(reference)))
    if has_reference and (within is None) != (reference_within is None):
        raise SiftedError("With a reference, give both within and reference_within, or neither.")
    partitions = _partition_rows(within, len(inputs))
    reference_partitions = _partition_rows(reference_within, len(references))
    if not model:
        model = Embedder().fit(references + inputs) if any(inputs) else Embedder()

    builder = _ResultBuilder(len(inputs), has_reference=has_reference)
    with progress("Finding copies", len(inputs)) as show_progress:
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            show_progress(done)

        for value, rows in partitions.items():
            reference_rows, _ = _split_repeats(references, reference_partitions.get(value, []))
            distinct_rows, repeats = _split_repeats(inputs, rows)
            compared = [references[row] for row in reference_rows]
            compared += [inputs[row] for row in distinct_rows]
            reference_count = len(reference_rows) if has_reference else None
            builder.start_partition(reference_rows + distinct_rows)
            if len(compared) > 1 and reference_count != 0:
                search = NeighbourSearch(
                    model, compared, changed_threshold, threshold, reference_count
                )
                Grouping(search, detector, merge).run(builder.add_match, advance)
            if has_reference:
                builder.add_exact_matches(compared, len(reference_rows))
            builder.add_repeats(repeats)
            advance(len(repeats))
    return builder.build()


def checked_changed_threshold(
    threshold: float, changed_threshold: float | None, merge: str
) -> float:
    """Check the three options, and return the changed threshold or its default."""
    if merge not in MERGE_MODES:
        raise SiftedError(f"merge cannot be {merge!r}. {suggest_choices(merge, MERGE_MODES)}")
    if not (isinstance(threshold, numbers.Real) and 0 < threshold <= 1):
        raise SiftedError(f"The threshold cannot be {threshold!r}. Give a cosine, such as 0.9.")
    if changed_threshold is None:
        return max(threshold - CHANGED_MARGIN, threshold / 2)
    if not (isinstance(changed_threshold, numbers.Real) and 0 < changed_threshold <= threshold):
        raise SiftedError(
            f"The changed threshold cannot be {changed_threshold!r}. "
            f"Give a cosine above 0, and up to the threshold of {threshold}."
        )
    return changed_threshold


def _partition_rows(within: Iterable[Hashable] | None, count: int) -> dict[Hashable, Sequence[int]]:
    """The rows that have each value of `within`. NaN counts as None."""
    if within is None:
        return {None: range(count)}
    values = within.to_pylist() if hasattr(within, "to_pylist") else list(within)
    if len(values) != count or isinstance(within, str):
        raise SiftedError(f"There are {count:,} texts. Give a value of within for each.")
    partitions: dict[Hashable, list[int]] = defaultdict(list)
    for row, value in enumerate(values):
        is_nan = isinstance(value, float) and math.isnan(value)
        partitions[None if is_nan else value].append(row)
    return dict(partitions)


def _split_repeats(
    texts: list[str], rows: Iterable[int]
) -> tuple[list[int], list[tuple[int, int]]]:
    """The first row of each distinct text, and (row, first row) for each exact repeat."""
    first_rows: dict[str, int] = {}
    repeats = []
    for row in rows:
        first_row = first_rows.setdefault(texts[row], row)
        if first_row != row:
            repeats.append((row, first_row))
    return list(first_rows.values()), repeats


class _ResultBuilder:
    """Collects the matches of each partition, under the row numbers of the whole input."""

    def __init__(self, count: int, *, has_reference: bool) -> None:
        self._has_reference = has_reference
        self._duplicate_of = np.full(count, -1, np.int64)
        self._changed_from = np.full(count, -1, np.int64)
        self._similarity = np.full(count, np.nan, np.float32)
        self._conflict = [""] * count
        self._difference = [""] * count
        self._rows: list[int] = []

    def start_partition(self, rows: list[int]) -> None:
        """`rows` gives, for each text of the partition, its row in the input or the reference."""
        self._rows = rows

    def add_match(self, match: Match) -> None:
        """Record a match, in place of any earlier one for its row."""
        row = self._rows[match.row]
        representative = self._rows[match.representative]
        self._similarity[row] = match.similarity
        self._conflict[row] = match.conflict
        if match.conflict:
            self._duplicate_of[row] = -1
            self._changed_from[row] = representative
            self._difference[row] = f"{match.conflict}: {match.differing_words}"
        else:
            self._duplicate_of[row] = representative
            self._changed_from[row] = -1
            self._difference[row] = ""

    def add_exact_matches(self, texts: list[str], reference_count: int) -> None:
        """An exact copy of a reference text is a duplicate even if it has no vector."""
        reference_index = {text: i for i, text in enumerate(texts[:reference_count])}
        for i in range(reference_count, len(texts)):
            if texts[i] in reference_index:
                self.add_match(Match(i, reference_index[texts[i]], 1.0))

    def add_repeats(self, repeats: list[tuple[int, int]]) -> None:
        """A repeat joins its first row if that is a representative, or else shares its result."""
        for row, first_row in repeats:
            if not self._has_reference and self._duplicate_of[first_row] < 0:
                self._duplicate_of[row] = first_row
                self._similarity[row] = 1
            else:
                self._duplicate_of[row] = self._duplicate_of[first_row]
                self._changed_from[row] = self._changed_from[first_row]
                self._similarity[row] = self._similarity[first_row]
                self._conflict[row] = self._conflict[first_row]
                self._difference[row] = self._difference[first_row]

    def build(self) -> Duplicates:
        count = len(self._duplicate_of)
        # Label each text by its representative. Reference rows are numbered after the input's.
        offset = count if self._has_reference else 0
        labels = np.where(self._duplicate_of < 0, np.arange(count), self._duplicate_of + offset)
        _, first_rows, label_indices = np.unique(labels, return_index=True, return_inverse=True)
        order_of_appearance = np.argsort(np.argsort(first_rows))
        return Duplicates(
            duplicate_of=self._duplicate_of,
            changed_from=self._changed_from,
            similarity=self._similarity,
            conflict=self._conflict,
            difference=self._difference,
            group=1 + order_of_appearance[label_indices],
            has_reference=self._has_reference,
        )
