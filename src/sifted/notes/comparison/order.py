"""Decide whether two orders of the same canonical words have the same meaning."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise, product
from typing import TypeAlias, TypeVar

from sifted.notes.comparison.canonical import CLAUSE_ENDS, Words
from sifted.notes.comparison.numbers import is_number
from sifted.notes.comparison.rules import MergeRules

T = TypeVar("T")
_Item: TypeAlias = tuple[str, ...]

_CONJUNCTIONS = frozenset(["and", "or"])
_SEPARATORS = _CONJUNCTIONS | {","}
_SENTENCE_ENDS = CLAUSE_ENDS - {":"}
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
    old, new = _without_serial_commas(old), _without_serial_commas(new)
    if old == new:
        return True
    prefix, suffix = common_affix_lengths(old, new)
    if not rules.ordering.isdisjoint(old) or len(old) - prefix - suffix > _MAX_REORDERED_WORDS:
        return False
    return _is_moved_phrase(old, new, rules) or _is_reordered_list(old, new, rules)


def _without_serial_commas(words: Words) -> Words:
    """Drop the last comma of "a, b, and c"."""
    kept: Words = []
    is_in_list = False
    for word, following in pairwise([*words, ""]):
        if not (is_in_list and word == "," and following in _CONJUNCTIONS):
            kept.append(word)
        if word in _SEPARATORS or word in CLAUSE_ENDS:
            is_in_list = word == ","
    return kept


def _is_moved_phrase(old: Words, new: Words, rules: MergeRules) -> bool:
    """Whether two adjacent runs of words in one clause were swapped, and are free to move."""
    # One comma, in only one text, may belong to a phrase at its front.
    if (old + new).count(",") == 1:
        fronted = old if "," in old else new
        if not _is_phrase(fronted[: fronted.index(",")], rules):
            return False
        old, new = ([word for word in words if word != ","] for words in (old, new))
    prefix, suffix = common_affix_lengths(old, new)

    # The common prefix or suffix may include a word that both phrases start or end with.
    for head, tail in product({prefix, max(prefix - 1, 0)}, {suffix, max(suffix - 1, 0)}):
        before = old[head : len(old) - tail]
        after = new[head : len(new) - tail]
        breaks = (_SEPARATORS, CLAUSE_ENDS, rules.turns, "()")
        if any(word in words for word in before for words in breaks):
            continue
        whole_text = head == tail == 0
        for cut in range(1, len(before)):
            left, right = before[:cut], before[cut:]
            if right + left == after and (
                _may_cross(left, right, rules, whole_text=whole_text)
                or _may_cross(right, left, rules, whole_text=whole_text)
            ):
                return True
    return False


def _may_cross(moved: Words, crossed: Words, rules: MergeRules, *, whole_text: bool) -> bool:
    """A phrase may cross the whole text or another phrase. An adverb may cross other words."""
    if not _is_phrase(moved, rules):
        return False
    if _is_phrase(crossed, rules):  # but "told today to stop" is not "told to stop today"
        return "to" not in (moved[0], crossed[0]) or "from" in (moved[0], crossed[0])
    if not rules.clause_starts.isdisjoint(crossed):
        return False
    # "still not" is not "not still"
    return whole_text or (len(moved) == 1 and rules.negations.isdisjoint(crossed))


def _is_phrase(words: Words, rules: MergeRules) -> bool:
    return bool(words) and words[0] in (rules.movable if len(words) == 1 else rules.phrase_starts)


def _is_reordered_list(old: Words, new: Words, rules: MergeRules) -> bool:
    prefix, suffix = common_affix_lengths(old, new)
    # The number of words before the items that moved, and after them.
    heads = range(max(prefix - _MAX_SHARED_ITEM_WORDS, 0), prefix + 1)
    tails = range(max(suffix - _MAX_SHARED_ITEM_WORDS, 0), suffix + 1)
    for head, tail in product(heads, tails):
        end = len(old) - tail
        items, separators = _split_list(old[head:end])
        new_items, new_separators = _split_list(new[head : len(new) - tail])
        if not separators or separators != new_separators or Counter(items) != Counter(new_items):
            continue
        # In "a and b, c" the list ends at the comma.
        is_one_list = set(separators[:-1]) <= {",", separators[-1]} and (
            separators == sorted(separators, key=_CONJUNCTIONS.__contains__)
        )
        if not is_one_list or len(items) != len(separators) + 1:
            continue
        if _may_alternate(old, items, new_items, separators):
            continue
        goes_on = tail > 0 and old[end] in _SEPARATORS
        if _stands_free(old[:head], items, separators, old[end:], rules) and _are_interchangeable(
            items, rules, goes_on=goes_on
        ):
            return True
    return False


def _split_list(words: Words) -> tuple[list[_Item], Words]:
    runs = groupby(words, _SEPARATORS.__contains__)
    items = [tuple(run) for is_separator, run in runs if not is_separator]
    return items, [word for word in words if word in _SEPARATORS]


def _may_alternate(
    words: Words, items: list[_Item], new_items: list[_Item], separators: Words
) -> bool:
    """Whether only every second item moved, as in "penicillin, rash, sulfa, anaphylaxis"."""
    if words.count(",") < 3 or set(separators) != {","}:
        return False
    return items[::2] == new_items[::2] or items[1::2] == new_items[1::2]


def _stands_free(
    before: Words, items: list[_Item], separators: Words, after: Words, rules: MergeRules
) -> bool:
    """Whether the words around a list apply to all its items.

    "Denies" does in "denies pain and nausea", but "severe" may belong to the first item alone.
    """
    previous, following = before[-1] if before else ".", after[0] if after else "."
    if following in rules.plural_verbs:  # "risks and benefits were discussed"
        is_subject = previous in _SENTENCE_ENDS or previous == "of"
        return is_subject and _SEPARATORS.isdisjoint(after)
    if following not in _SEPARATORS and following not in _SENTENCE_ENDS:
        return False
    if previous == "with":  # "presents with pain and dyspnea", but "pain with exertion and dyspnea"
        return not rules.before_listing_with.isdisjoint(before[-2:])
    if previous not in _SENTENCE_ENDS:
        return previous in _SEPARATORS or previous == ":" or previous in rules.before_whole_list
    # With nothing before them, the items may be steps: "back up and delete".
    if any(item[0] in rules.actions or item[0].endswith("ed") for item in items):
        return False
    return "," in separators or all(any(map(is_number, item)) for item in items)


def _are_interchangeable(items: list[_Item], rules: MergeRules, *, goes_on: bool) -> bool:
    # A "no", "left" or "stop" in only some items may also apply to others, so order matters.
    for modifiers in (*rules.list_modifiers, {":"}):
        has_one = {not modifiers.isdisjoint(item) for item in items}
        if len(has_one) > 1 or (goes_on and True in has_one):
            return False
    # A clause is no item, and bare values are told apart only by their positions.
    return all(
        rules.clause_words.isdisjoint(item)
        and _SENTENCE_ENDS.isdisjoint(item)
        and any(word.isalpha() and word not in rules.value_words for word in item)
        for item in items
    )
