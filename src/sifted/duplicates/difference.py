"""Describe the difference between two close texts."""

from itertools import compress, count
from operator import ne

from sifted.duplicates.conflicts import ConflictDetector
from sifted.duplicates.order import common_affix_lengths

_MAX_SHOWN_WORDS = 12
_MAX_SUBSTITUTIONS = 3  # for the fast path, which looks only at the words around them


def describe_difference(detector: ConflictDetector, old: str, new: str) -> tuple[str | None, str]:
    """The kind of conflict, and the differing words in the texts' own spelling: "1.5 -> 5.1"."""
    old_words = old.split()
    new_words = new.split()
    conflict = None
    positions = _substituted_positions(old_words, new_words)
    if positions:
        # This is the commonest edit, and the neighbouring words usually show its conflict.
        conflict = _conflict_near(detector, old_words, new_words, positions)
        removed = [old_words[i] for i in positions]
        added = [new_words[i] for i in positions]
    else:
        prefix, suffix = common_affix_lengths(old_words, new_words)
        removed = old_words[prefix : len(old_words) - suffix]
        added = new_words[prefix : len(new_words) - suffix]
    if len(removed) > 1 or len(added) > 1:
        removed, added = _without_shared_words(detector, removed, added)
    if not conflict:
        conflict = detector.conflict(detector.canonical_words(old), detector.canonical_words(new))
    return conflict, f"{_format_words(removed)} -> {_format_words(added)}"


def _substituted_positions(old: list[str], new: list[str]) -> list[int]:
    """Where the texts differ, if a few words were replaced by new ones. Otherwise an empty list."""
    if len(old) != len(new):
        return []
    positions = list(compress(count(), map(ne, old, new)))
    if len(positions) > _MAX_SUBSTITUTIONS:
        return []
    removed = {old[i].lower().strip(".,;") for i in positions}
    added = {new[i].lower().strip(".,;") for i in positions}
    return positions if removed.isdisjoint(added) else []


def _conflict_near(
    detector: ConflictDetector, old: list[str], new: list[str], positions: list[int]
) -> str | None:
    """Compare only the words at these positions, and one word on either side of each."""
    nearby = {position + offset for position in positions for offset in (-1, 0, 1)}
    window = [i for i in sorted(nearby) if 0 <= i < len(old)]
    old_words = detector.canonical_words(" ".join([old[i] for i in window]))
    new_words = detector.canonical_words(" ".join([new[i] for i in window]))
    return detector.conflict(old_words, new_words)


def _without_shared_words(
    detector: ConflictDetector, old: list[str], new: list[str]
) -> tuple[list[str], list[str]]:
    """The words of each list that the other lacks, or both lists whole if there are none."""
    old_forms = list(map(detector.canonical_form, old))
    new_forms = list(map(detector.canonical_form, new))
    removed = _unmatched_words(old, old_forms, new_forms)
    added = _unmatched_words(new, new_forms, old_forms)
    return (removed, added) if removed or added else (old, new)


def _unmatched_words(words: list[str], forms: list[str], other_forms: list[str]) -> list[str]:
    """Pair each word with one of `other_forms`, and return those left over and not ignored."""
    available: dict[str, int] = {}
    for form in other_forms:
        available[form] = available.get(form, 0) + 1
    unmatched = []
    for word, form in zip(words, forms, strict=True):
        if available.get(form):
            available[form] -= 1
        elif form:
            unmatched.append(word)
    return unmatched


def _format_words(words: list[str]) -> str:
    text = " ".join(words[:_MAX_SHOWN_WORDS]).rstrip(".,;")
    if len(words) > _MAX_SHOWN_WORDS:
        text += " ..."
    return text or "(nothing)"
