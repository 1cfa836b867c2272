"""Say how each changed text differs from the earlier one, on all cores if there are many."""

import pickle
from collections.abc import Callable
from functools import lru_cache

from sifted.duplicates.grouping import Match
from sifted.duplicates.matches import Matches
from sifted.duplicates.options import MergeOptions
from sifted.notes.comparison.difference import Comparer, Difference
from sifted.runtime.processes import map_texts
from sifted.runtime.terminal import progress

# Reported for two copies whose cosine is below a threshold that the user gave.
BELOW_THRESHOLD = "below threshold"


def why_not_merged(comparer: Comparer, options: MergeOptions, old: str, new: str) -> Difference:
    difference = comparer.difference(old, new)
    may_be_copies = not options.merges_all_copies and (
        comparer.fingerprint(old) == comparer.fingerprint(new)
    )
    if may_be_copies and comparer.are_copies(old, new):
        return difference._replace(kind=BELOW_THRESHOLD, other_kinds=())
    return difference


def describe_changes(
    matches: Matches, comparer: Comparer, options: MergeOptions, workers: int
) -> None:
    """Fill in the conflict and the differing words of each match that is `UNDESCRIBED`."""

    def texts_of(match: Match) -> tuple[str, str]:
        return matches.texts[match.representative], matches.texts[match.row]

    rows = matches.undescribed_rows()
    undescribed = (matches[row] for row in rows)
    describer = _Describer(comparer, options)
    batches = map_texts(describer, undescribed, texts_of, workers, lambda x: len(x[0]) + len(x[1]))
    with progress("Describing changes", len(rows)) as show_progress:
        done = 0
        for batch, differences in batches:
            for match, own in zip(batch, differences, strict=True):
                matches.add(match._replace(conflict=own.kind, difference=str(own)))
            done += len(batch)
            show_progress(done)


class _Describer:
    def __init__(self, comparer: Comparer, options: MergeOptions) -> None:
        self._comparer = comparer
        self._options = options

    def __call__(self, pairs: list[tuple[str, str]]) -> list[Difference]:
        return [why_not_merged(self._comparer, self._options, old, new) for old, new in pairs]

    def __reduce__(self) -> tuple[Callable[..., "_Describer"], tuple[bytes, MergeOptions]]:
        """A worker gets only the rules, and keeps its cache of words from task to task."""
        return _worker_describer, (pickle.dumps(self._comparer.rules), self._options)


@lru_cache(maxsize=1)
def _worker_describer(pickled_rules: bytes, options: MergeOptions) -> _Describer:
    return _Describer(Comparer(pickle.loads(pickled_rules)), options)
