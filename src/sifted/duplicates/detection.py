"""`dedupe`: exact copies, near copies, and copies that were changed."""

import numbers
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from sifted.common.terminal import progress
from sifted.duplicates.conflicts import ConflictDetector
from sifted.duplicates.grouping import MERGES, Grouping, Verdict
from sifted.duplicates.neighbours import Neighbours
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
        texts: The first text of a group is its representative.
        model: By default, one is fitted on the texts and the reference.
        threshold: The least cosine between a text and its representative.
        changed_threshold: The least cosine for a changed text. By default `threshold - 0.15`.
        merge: "safe" merges only harmless differences; "meaning" also paraphrases without a
            conflict; "cosine" applies no rules.
        rules: A TOML file or a dict that extends or replaces the word lists.
        within: A value for each text, such as the patient. Only equal values are compared.
        reference: Compare the texts with these, and not with each other.
        reference_within: With `within` and `reference`, a value for each text of the reference.
    """
    floor = checked_changed_threshold(threshold, changed_threshold, merge)
    judge = ConflictDetector(MergeRules(rules, state_of(model).glossary() if model else {}))
    own = list(map(as_text, as_sequence(texts)))
    known = [] if reference is None else list(map(as_text, as_sequence(reference)))
    if reference is not None and (within is None) != (reference_within is None):
        raise SiftedError("With a reference, give both within and reference_within, or neither.")
    parts, known_parts = _parts(within, len(own)), _parts(reference_within, len(known))
    model = model or (Embedder().fit(known + own) if any(own) else Embedder())

    found = _Findings(len(own))
    with progress("Finding copies", len(own)) as show:
        done = 0

        def report(count: int) -> None:
            nonlocal done
            show(done := done + count)

        for value, rows in parts.items():
            against = [] if reference is None else _distinct(known, known_parts.get(value, []))[0]
            firsts, copies = _distinct(own, rows)
            compared = [known[row] for row in against] + [own[row] for row in firsts]
            limit = None if reference is None else len(against)
            found.start([*against, *firsts])
            if len(compared) > 1 and limit != 0:
                neighbours = Neighbours(model, compared, floor, threshold, limit)
                Grouping(neighbours, judge, merge).run(found.record, report)
            if reference is not None:
                found.match_exactly(compared, len(against))
            found.copy(copies, merging=reference is None)
            report(len(copies))
    return found.result(referenced=reference is not None)


def checked_changed_threshold(
    threshold: float, changed_threshold: float | None, merge: str
) -> float:
    """The least cosine that is of interest."""
    if merge not in MERGES:
        raise SiftedError(f"merge cannot be {merge!r}. {suggest_choices(merge, MERGES)}")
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


def _parts(values: Iterable[Hashable] | None, count: int) -> dict[Hashable, Sequence[int]]:
    if values is None:
        return {None: range(count)}
    column = values.to_pylist() if hasattr(values, "to_pylist") else list(values)
    if len(column) != count or isinstance(values, str):
        raise SiftedError(f"There are {count:,} texts. Give a value of within for each.")
    parts: dict[Hashable, list[int]] = defaultdict(list)
    for row, value in enumerate(column):
        parts[None if isinstance(value, float) and value != value else value].append(row)
    return dict(parts)


def _distinct(texts: list[str], rows: Iterable[int]) -> tuple[list[int], list[tuple[int, int]]]:
    """The first row of each text, and each other row with its first."""
    firsts: dict[str, int] = {}
    copies = [(row, first) for row in rows if (first := firsts.setdefault(texts[row], row)) != row]
    return list(firsts.values()), copies


class _Findings:
    """Collects each part's verdicts under the rows of the whole input."""

    def __init__(self, count: int) -> None:
        self._duplicate_of, self._changed_from = np.full((2, count), -1, np.int64)
        self._similarity = np.full(count, np.nan, np.float32)
        self._conflict, self._difference = [""] * count, [""] * count
        self._rows: list[int] = []

    def start(self, rows: list[int]) -> None:
        """`rows` gives, for each text of the next part, its row in the input or the reference."""
        self._rows = rows

    def record(self, verdict: Verdict) -> None:
        row, other = self._rows[verdict.row], self._rows[verdict.representative]
        conflict = verdict.conflict
        self._duplicate_of[row], self._changed_from[row] = (-1, other) if conflict else (other, -1)
        self._similarity[row], self._conflict[row] = verdict.similarity, conflict
        self._difference[row] = conflict and f"{conflict}: {verdict.words}"

    def match_exactly(self, texts: list[str], references: int) -> None:
        """An exact copy of a reference text counts even if it has no vector."""
        places = {text: at for at, text in enumerate(texts[:references])}
        for at in range(references, len(texts)):
            if texts[at] in places:
                self.record(Verdict(at, places[texts[at]], 1.0))

    def copy(self, copies: list[tuple[int, int]], *, merging: bool) -> None:
        """A copy shares its first row's verdict, or joins that row if it is a representative."""
        for row, first in copies:
            if merging and self._duplicate_of[first] < 0:
                self._duplicate_of[row], self._similarity[row] = first, 1
                continue
            for column in (self._duplicate_of, self._changed_from, self._similarity):
                column[row] = column[first]
            self._conflict[row], self._difference[row] = (
                self._conflict[first],
                self._difference[first],
            )

    def result(self, *, referenced: bool) -> Duplicates:
        count, duplicate_of = len(self._conflict), self._duplicate_of
        labels = np.where(duplicate_of < 0, np.arange(count), duplicate_of + count * referenced)
        _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
        group = 1 + np.argsort(np.argsort(firsts))[places]
        found = self._changed_from, self._similarity, self._conflict, self._difference
        return Duplicates(duplicate_of, *found, group, referenced)
