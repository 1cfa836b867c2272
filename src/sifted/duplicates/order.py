"""Whether two orders of the same terms say the same."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, product
from typing import TypeVar

from sifted.duplicates.canonical import PAUSE, Terms, is_number
from sifted.duplicates.rules import MergeRules

T = TypeVar("T")

_JOINTS = frozenset([PAUSE, "and", "or"])
# The most words of a list's first or last item that may lie in the texts' common ends.
_LONGEST_ITEM = 4
# Beyond this many terms between the common ends, a change of order is never called harmless.
_LONGEST_SPAN = 200


def common_ends(old: Sequence[T], new: Sequence[T]) -> tuple[int, int]:
    """How many items the two share at their start, and then at their end."""
    start, end, most = 0, 0, min(len(old), len(new))
    while start < most and old[start] == new[start]:
        start += 1
    while start + end < most and old[-1 - end] == new[-1 - end]:
        end += 1
    return start, end


def swaps_no_roles(old: Terms, new: Terms, lexicon: MergeRules) -> bool:
    """True if one phrase moved within its clause, or the items of one list changed places."""
    if not lexicon.ordering.isdisjoint(old):
        return False
    old, new = _trimmed(old), _trimmed(new)
    start, end = common_ends(*(_without_optional(terms, lexicon) for terms in (old, new)))
    if len(old) - start - end > _LONGEST_SPAN:
        return False
    return _moved_phrase(old, new, lexicon) or _reordered_list(old, new, lexicon)


def _trimmed(terms: Terms) -> Terms:
    filled = [at for at, term in enumerate(terms) if term != PAUSE]
    return terms[filled[0] : filled[-1] + 1]


def _without_optional(terms: Terms, lexicon: MergeRules, keep: str = "") -> Terms:
    kept = (None, "conjunction", keep)
    return [term for term in terms if lexicon.families.get(term) in kept]


def _moved_phrase(old: Terms, new: Terms, lexicon: MergeRules) -> bool:
    """Whether `x y` became `y x`, where one of them is free to move."""
    old, new = (_without_optional(terms, lexicon, keep="preposition") for terms in (old, new))
    pauses = min(old.count(PAUSE), new.count(PAUSE))  # a phrase in front may bring its own
    old, new = ([term for term in terms if term != PAUSE] for terms in (old, new))
    start, end = common_ends(old, new)

    def is_adverb(terms: Terms) -> bool:
        return len(terms) == 1 and terms[0] in lexicon.movable

    def is_phrase(terms: Terms) -> bool:
        return is_adverb(terms) or (len(terms) > 1 and terms[0] in lexicon.phrase_starts)

    # The common ends may have taken a word that both phrases start or end with.
    for first, last in product({start, max(start - 1, 0)}, {end, max(end - 1, 0)}):
        before, after = old[first : len(old) - last], new[first : len(new) - last]
        one_clause = not pauses and (_JOINTS | lexicon.turns).isdisjoint(before)
        for cut in range(1, len(before)) if one_clause else ():
            x, y = before[:cut], before[cut:]
            if y + x != after:
                continue
            if first == last == 0 and (is_phrase(x) or is_phrase(y)):
                return True
            # "still not" is not "not still".
            adverb = (is_adverb(x) or is_adverb(y)) and lexicon.negations.isdisjoint(before)
            if adverb or (is_phrase(x) and is_phrase(y)):
                return True
    return False


def _reordered_list(old: Terms, new: Terms, lexicon: MergeRules) -> bool:
    if _joins_two_clauses(old, new, lexicon):
        return False
    old, new = (_without_optional(terms, lexicon) for terms in (old, new))
    start, end = common_ends(old, new)
    for first, last in product(*(range(max(n - _LONGEST_ITEM, 0), n + 1) for n in (start, end))):
        before, after = old[first : len(old) - last], new[first : len(new) - last]
        items = _items(before)
        if len(items) < 2 or Counter(items) != Counter(_items(after)):
            continue
        # Without "and" or "or", a comma before further words may as well part two clauses.
        joints = _JOINTS.intersection(before + after) - {PAUSE}
        if len(joints) > 1 or (last and not joints and old[-last] not in _JOINTS):
            continue
        if last and (old[-last] in _JOINTS or before[-1] in _JOINTS):
            items.append(("…",))  # the list goes on, and its next item leans on the one before
        if _is_one_list(before) and _is_one_list(after) and _are_alike(items, lexicon):
            return True
    return False


def _items(terms: Terms) -> list[tuple[str, ...]]:
    return [tuple(run) for joint, run in groupby(terms, _JOINTS.__contains__) if not joint]


def _is_one_list(terms: Terms) -> bool:
    """In "a and b, c" the list has ended before the comma."""
    runs = (set(run) for joint, run in groupby(terms, _JOINTS.__contains__) if joint)
    closing = [run != {PAUSE} for run in runs]
    return closing == sorted(closing)


def _are_alike(items: list[tuple[str, ...]], lexicon: MergeRules) -> bool:
    """A "no", "left" or "stop" in only some items may reach later ones, so order matters."""
    for reaching in (lexicon.negations, lexicon.sides.keys(), lexicon.polar.keys(), lexicon.turns):
        if len({reaching.isdisjoint(item) for item in items}) > 1:
            return False
    # Bare amounts are told apart only by their places.
    return not any(all(is_number(x) or x in lexicon.units for x in item) for item in items)


def _joins_two_clauses(old: Terms, new: Terms, lexicon: MergeRules) -> bool:
    """As in "takes aspirin and warfarin was stopped", where a verb follows the second item."""
    start, end = common_ends(old, new)
    subject = _without_optional(old[:start], lexicon)
    verb_follows = end and lexicon.families.get(old[-end]) == "verb"
    return bool(subject and verb_follows and lexicon.families.get(old[start - 1]) != "preposition")
