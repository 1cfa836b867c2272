"""Decide whether two orders of the same canonical words have the same meaning."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, product
from typing import TypeVar

from sifted.duplicates.canonical import PAUSE, Words, is_number
from sifted.duplicates.rules import MergeRules

T = TypeVar("T")

_SEPARATORS = frozenset([PAUSE, "and", "or"])
# Words of a list's first or last item that may lie in the texts' common prefix or suffix.
_MAX_SHARED_ITEM_WORDS = 4
# A change of order that spans more words than this is never called harmless.
_MAX_REORDERED_WORDS = 200


def common_affix_lengths(old: Sequence[T], new: Sequence[T]) -> tuple[int, int]:
    """The lengths of the common prefix, and of the common suffix of what remains."""
    shorter = min(len(old), len(new))
    prefix = 0
    while prefix < shorter and old[prefix] == new[prefix]:
        prefix += 1
    suffix = 0
    while prefix + suffix < shorter and old[-1 - suffix] == new[-1 - suffix]:
        suffix += 1
    return prefix, suffix


def is_harmless_reordering(old: Words, new: Words, rules: MergeRules) -> bool:
    """Whether one phrase moved within its clause, or the items of one list changed places."""
    if not rules.ordering.isdisjoint(old):
        return False
    old = _strip_pauses(old)
    new = _strip_pauses(new)
    prefix, suffix = common_affix_lengths(_drop_optional(old, rules), _drop_optional(new, rules))
    if len(old) - prefix - suffix > _MAX_REORDERED_WORDS:
        return False
    return _is_moved_phrase(old, new, rules) or _is_reordered_list(old, new, rules)


def _strip_pauses(words: Words) -> Words:
    positions = [i for i, word in enumerate(words) if word != PAUSE]
    return words[positions[0] : positions[-1] + 1]


def _drop_optional(words: Words, rules: MergeRules, keep_family: str = "") -> Words:
    """Remove the optional words, apart from conjunctions and those of `keep_family`."""
    kept_families = (None, "conjunction", keep_family)
    return [word for word in words if rules.families.get(word) in kept_families]


def _is_moved_phrase(old: Words, new: Words, rules: MergeRules) -> bool:
    """Whether two adjacent runs of words in one clause were swapped, and are free to move."""
    old = _drop_optional(old, rules, keep_family="preposition")
    new = _drop_optional(new, rules, keep_family="preposition")
    # A pause in only one text may belong to a phrase at its front. In both, it ends a clause.
    if PAUSE in old and PAUSE in new:
        return False
    old = [word for word in old if word != PAUSE]
    new = [word for word in new if word != PAUSE]
    prefix, suffix = common_affix_lengths(old, new)

    # The common prefix or suffix may include a word that both phrases start or end with.
    for head, tail in product({prefix, max(prefix - 1, 0)}, {suffix, max(suffix - 1, 0)}):
        before = old[head : len(old) - tail]
        after = new[head : len(new) - tail]
        if not (_SEPARATORS.isdisjoint(before) and rules.turns.isdisjoint(before)):
            continue
        whole_text = head == tail == 0
        for cut in range(1, len(before)):
            left, right = before[:cut], before[cut:]
            if right + left == after and _may_swap(left, right, rules, whole_text=whole_text):
                return True
    return False


def _may_swap(left: Words, right: Words, rules: MergeRules, *, whole_text: bool) -> bool:
    """A phrase may cross the whole text or another phrase. An adverb may cross other words."""
    if whole_text and (_is_phrase(left, rules) or _is_phrase(right, rules)):
        return True
    if _is_phrase(left, rules) and _is_phrase(right, rules):
        return True
    has_adverb = _is_adverb(left, rules) or _is_adverb(right, rules)
    return has_adverb and rules.negations.isdisjoint(left + right)  # "still not" is not "not still"


def _is_adverb(words: Words, rules: MergeRules) -> bool:
    return len(words) == 1 and words[0] in rules.movable


def _is_phrase(words: Words, rules: MergeRules) -> bool:
    return _is_adverb(words, rules) or (len(words) > 1 and words[0] in rules.phrase_starts)


def _is_reordered_list(old: Words, new: Words, rules: MergeRules) -> bool:
    if _spans_two_clauses(old, new, rules):
        return False
    old = _drop_optional(old, rules)
    new = _drop_optional(new, rules)
    prefix, suffix = common_affix_lengths(old, new)
    # The number of words before the list, and after it.
    heads = range(max(prefix - _MAX_SHARED_ITEM_WORDS, 0), prefix + 1)
    tails = range(max(suffix - _MAX_SHARED_ITEM_WORDS, 0), suffix + 1)
    for head, tail in product(heads, tails):
        before = old[head : len(old) - tail]
        after = new[head : len(new) - tail]
        items = _list_items(before)
        if len(items) < 2 or Counter(items) != Counter(_list_items(after)):
            continue
        conjunctions = _SEPARATORS.intersection(before + after) - {PAUSE}
        if len(conjunctions) > 1:
            continue
        if tail:
            separator_follows = old[-tail] in _SEPARATORS
            # Without "and" or "or", a comma before further words may separate two clauses.
            if not conjunctions and not separator_follows:
                continue
            if separator_follows or before[-1] in _SEPARATORS:
                items.append(("…",))  # the list goes on, and an earlier item may modify the next
        if _is_one_list(before) and _is_one_list(after) and _are_interchangeable(items, rules):
            return True
    return False


def _list_items(words: Words) -> list[tuple[str, ...]]:
    runs = groupby(words, _SEPARATORS.__contains__)
    return [tuple(run) for is_separator, run in runs if not is_separator]


def _is_one_list(words: Words) -> bool:
    """False if a bare comma follows a conjunction: in "a and b, c" the list ends at the comma."""
    runs = groupby(words, _SEPARATORS.__contains__)
    has_conjunction = [set(run) != {PAUSE} for is_separator, run in runs if is_separator]
    return has_conjunction == sorted(has_conjunction)


def _are_interchangeable(items: list[tuple[str, ...]], rules: MergeRules) -> bool:
    # A "no", "left" or "stop" in only some items may also apply to later ones, so order matters.
    for modifiers in (rules.negations, rules.sides.keys(), rules.polar.keys(), rules.turns):
        if len({modifiers.isdisjoint(item) for item in items}) > 1:
            return False
    # Bare amounts are told apart only by their positions.
    return not any(all(is_number(word) or word in rules.units for word in item) for item in items)


def _spans_two_clauses(old: Words, new: Words, rules: MergeRules) -> bool:
    """Whether the second item starts a clause, as in "takes aspirin and warfarin was stopped"."""
    prefix, suffix = common_affix_lengths(old, new)
    verb_follows = suffix > 0 and rules.families.get(old[-suffix]) == "verb"
    if not verb_follows or not _drop_optional(old[:prefix], rules):
        return False
    return rules.families.get(old[prefix - 1]) != "preposition"
