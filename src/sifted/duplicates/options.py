"""The options of `dedupe`, checked, with their defaults filled in."""

import numbers
from dataclasses import dataclass

from sifted.errors import SiftedError, suggest_choices

MERGE_MODES = ("safe", "meaning", "cosine", "overlap")
# One changed word takes a short sentence's cosine well below the threshold for merging.
CHANGED_MARGIN = 0.15
_DEFAULT_OVERLAP = 0.8


class DefaultThreshold(float):
    """A threshold that the user did not give, unlike a plain 0.9."""


DEFAULT_THRESHOLD = DefaultThreshold(0.9)


@dataclass(frozen=True)
class MergeOptions:
    """Make one with `checked`.

    Attributes:
        merge: One of `MERGE_MODES`.
        threshold: The minimum cosine, or overlap, for merging.
        changed_threshold: The minimum for a text to be listed as changed.
        merges_all_copies: Whether copies merge whatever their cosine.
        lists_all_swaps: Whether a text with one swapped word is listed whatever its cosine.
    """

    merge: str
    threshold: float
    changed_threshold: float
    merges_all_copies: bool
    lists_all_swaps: bool

    @property
    def merges_neighbours(self) -> bool:
        """False if hashing finds all that may merge, so that a search only lists changed texts."""
        return not (self.merge == "safe" and self.merges_all_copies)

    @classmethod
    def checked(
        cls, merge: str, threshold: float, changed_threshold: float | None
    ) -> "MergeOptions":
        if merge not in MERGE_MODES:
            raise SiftedError(f"merge cannot be {merge!r}. {suggest_choices(merge, MERGE_MODES)}")
        measure = "share" if merge == "overlap" else "cosine"
        is_default = isinstance(threshold, DefaultThreshold)
        if is_default and merge == "overlap":
            threshold = _DEFAULT_OVERLAP
        if not (isinstance(threshold, numbers.Real) and 0 < threshold <= 1):
            raise SiftedError(
                f"The threshold cannot be {threshold!r}. Give a {measure}, such as 0.9."
            )
        changed = changed_threshold
        if changed is None:
            changed = max(threshold - CHANGED_MARGIN, threshold / 2)
        if not (isinstance(changed, numbers.Real) and 0 < changed <= threshold):
            raise SiftedError(
                f"The changed threshold cannot be {changed!r}. "
                f"Give a {measure} above 0, and up to the threshold of {threshold}."
            )
        return cls(
            merge,
            float(threshold),
            float(changed),
            merges_all_copies=is_default and merge in ("safe", "meaning"),
            lists_all_swaps=changed_threshold is None,
        )
