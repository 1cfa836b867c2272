"""Find exact copies, near copies, and copies that were changed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from sifted.duplicates.describing import describe_changes
from sifted.duplicates.grouping import UNDESCRIBED, Grouping, Match
from sifted.duplicates.matches import Matches
from sifted.duplicates.neighbours import NeighbourSearch
from sifted.duplicates.options import MergeOptions
from sifted.duplicates.overlap import Shingles
from sifted.duplicates.swaps import first_with_one_swap
from sifted.duplicates.word_hashes import WordHashes
from sifted.embedder import Embedder
from sifted.kernel.arrays import Int64s
from sifted.notes.comparison.copies import copies_among
from sifted.notes.comparison.difference import Comparer
from sifted.runtime.terminal import progress

# With this many texts, their neighbours are searched while their words are hashed.
_MIN_TEXTS_TO_SEARCH_AHEAD = 20_000


def _with_shared_hash(rows: list[int], hashes: Int64s) -> list[int]:
    _, inverse, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return list(compress(rows, counts[inverse] > 1))


class CopyFinder:
    """Matches the texts in stages, the cheapest first. Each takes the rows that are left."""

    def __init__(
        self,
        matches: Matches,
        partitions: list[int],
        model: Embedder,
        comparer: Comparer,
        options: MergeOptions,
    ) -> None:
        self._matches = matches
        self._texts = matches.texts
        self._first_input = matches.reference_count or 0
        self._partitions = partitions
        self._model = model
        self._comparer = comparer
        self._options = options
        self._only_lists_changes = options.lists_all_swaps and not options.merges_neighbours
        # A missing text says nothing about its row, so it is no copy of another missing text.
        rows = [row for row, text in enumerate(self._texts) if text and not text.isspace()]
        self._repeated = self._repeats(rows)
        self._rows = [row for row in rows if row not in self._repeated]

    def run(self) -> None:
        options = self._options
        if options.merge == "overlap":
            self._match_overlaps(self._rows)
        elif self._only_lists_changes and len(self._rows) >= _MIN_TEXTS_TO_SEARCH_AHEAD:
            self._match_neighbours(self._rows)  # the copies are found once the search is under way
        else:
            self._match_neighbours([row for row in self._rows if row not in self._copies])
        if options.merge != "overlap" and options.lists_all_swaps:
            self._match_swaps()
        describe_changes(self._matches, self._comparer, options, self._model.threads)
        self._matches.add_copies(self._copies.items())
        self._matches.add_copies(x for x in self._repeated.items() if x[0] >= self._first_input)

    @cached_property
    def _words(self) -> WordHashes:
        return WordHashes([self._texts[row] for row in self._rows], self._comparer)

    def _repeats(self, rows: list[int]) -> dict[int, int]:
        """For each exact repeat, the first row with its text."""
        first_rows: dict[int, dict[str, int]] = defaultdict(dict)
        repeats = {}
        for row in rows:
            first_row = first_rows[self._partitions[row]].setdefault(self._texts[row], row)
            if first_row != row:
                repeats[row] = first_row
        return repeats

    @cached_property
    def _copies(self) -> dict[int, int]:
        """For each copy that merges whatever its cosine, the row of its original."""
        if self._options.merge == "overlap" or not self._options.merges_all_copies:
            return {}
        rows = _with_shared_hash(self._rows, self._words.rough_fingerprints())
        fingerprints = {row: self._comparer.fingerprint(self._texts[row]) for row in rows}
        buckets = defaultdict(list)
        for row in _with_shared_hash(rows, np.fromiter(fingerprints.values(), np.int64)):
            buckets[self._partitions[row], fingerprints[row]].append((row, self._texts[row]))
        copies: dict[int, int] = {}
        for bucket in buckets.values():
            if len(bucket) > 1:
                copies.update(copies_among(self._comparer, bucket, self._matches.reference_count))
        return copies

    def _match_neighbours(self, rows: list[int]) -> None:
        by_partition = defaultdict(list)
        for row in rows:
            by_partition[self._partitions[row]].append(row)
        with progress("Finding copies", sum(x >= self._first_input for x in rows)) as show_progress:
            done = 0

            def advance(count: int) -> None:
                nonlocal done
                done += count
                show_progress(done)

            for own_rows in by_partition.values():
                self._match_partition(own_rows, advance)

    def _match_partition(self, rows: list[int], on_progress: Callable[[int], None]) -> None:
        options = self._options
        reference_count = self._reference_count_among(rows)
        if len(rows) < 2 or reference_count in (0, len(rows)):
            return
        search = NeighbourSearch(
            self._model,
            [self._texts[row] for row in rows],
            options.changed_threshold,
            options.threshold if options.merges_neighbours else None,
            targets=np.arange(reference_count or len(rows)),
            first_query=reference_count or 0,
        )
        batches = search.batches(meanwhile=self._hash_ahead)
        for match in Grouping(search, self._comparer, options).matches(batches, on_progress):
            row, representative = rows[match.row], rows[match.representative]
            if row in self._copies:
                continue
            if representative in self._copies:
                self._matches.add(Match(row, self._copies[representative], None, UNDESCRIBED))
            else:
                self._matches.add(Match(row, representative, match.similarity, match.conflict))

    def _hash_ahead(self) -> None:
        """Do the hashing now, if it does not depend on what the search will find."""
        if self._only_lists_changes:
            self._first_with_one_swap  # noqa: B018

    @cached_property
    def _first_with_one_swap(self) -> Int64s:
        rows = self._rows
        partitions = np.array([self._partitions[row] for row in rows], np.int64)
        is_kept = [not (row in self._copies or self._matches.is_duplicate(row)) for row in rows]
        return first_with_one_swap(self._words, partitions, np.array(is_kept, bool))

    def _match_swaps(self) -> None:
        rows, first = self._rows, self._first_with_one_swap
        reference_count = self._reference_count_among(rows)
        for i in np.flatnonzero(first < np.arange(len(rows))).tolist():
            is_target = reference_count is None or first[i] < reference_count <= i
            if is_target and rows[i] not in self._matches:
                self._matches.add(Match(rows[i], rows[first[i]], None, UNDESCRIBED))

    def _match_overlaps(self, rows: list[int]) -> None:
        options = self._options
        texts = [self._texts[row] for row in rows]
        shingles = Shingles(texts, [self._partitions[row] for row in rows])
        found = shingles.containing(options.changed_threshold, self._reference_count_among(rows))
        with progress("Finding overlaps", len(rows)) as show_progress:
            for i, overlaps in found:
                # A text that is kept is preferred to one that is itself a duplicate.
                kept = (x for x in overlaps if not self._matches.is_duplicate(rows[x[1]]))
                overlap, other = next((x for x in kept if x[0] >= options.threshold), overlaps[0])
                own = self._comparer.difference(texts[other], texts[i])
                conflict, shown = (
                    ("", own.words) if overlap >= options.threshold else (own.kind, str(own))
                )
                self._matches.add(Match(rows[i], rows[other], None, conflict, shown, overlap))
                show_progress(i)

    def _reference_count_among(self, rows: Sequence[int]) -> int | None:
        if self._matches.reference_count is None:
            return None
        return bisect_left(rows, self._first_input)
