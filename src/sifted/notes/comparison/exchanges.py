"""Spacing, a hyphen or an article may be added or dropped, but not moved or exchanged."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sifted.notes.comparison.conflicts import FUNCTION_WORD

_STARTS_LINE, _ENDS_LINE = (True, False), (False, True)
_MILLI_OR_MEGA_UNITS = re.compile(r"(?<![A-Za-z])([mM])I?U\b")
_ALIGNED_TICK = re.compile(r"(?<=[ \t]{2})[x✓✔✗✘√+*](?!\S)")


def exchange_conflict(old: str, new: str, negations: frozenset[str]) -> str | None:
    """The kind of conflict that canonical words do not show, if there is one."""
    if "U" in old and "U" in new:
        prefixes = zip(*map(_MILLI_OR_MEGA_UNITS.findall, (old, new)), strict=False)
        if any(a != b for a, b in prefixes):
            return "unit"
    old, new = old.lower(), new.lower()
    if _has_moved_cell(old, new):
        return "column"
    if "\n" in old and "\n" in new:
        places = zip(_places(old, negations), _places(new, negations), strict=False)
        if any({a, b} == {_STARTS_LINE, _ENDS_LINE} for a, b in places):
            return "negation scope"  # "Smoking: no⏎Alcohol" and "Smoking:⏎No alcohol"
    if "-" in old and "-" in new and _is_exchanged(_compound_ends(old), _compound_ends(new)):
        return "roles"  # "small-bowel obstruction" and "small bowel-obstruction"
    if "the" in old + new and _is_exchanged(_after_articles(old), _after_articles(new)):
        return FUNCTION_WORD  # "the cause" and "a cause"
    return None


def _has_moved_cell(old: str, new: str) -> bool:
    """Whether a value or a tick stands in another column of a table."""
    if "\t" in old and "\t" in new:
        old_cells, new_cells = (
            [bool(x.strip()) for x in t.strip().split("\t")] for t in (old, new)
        )
        return old_cells != new_cells and sum(old_cells) == sum(new_cells)
    if "  " not in old or "  " not in new:
        return False
    return any(a != b for a, b in zip(_tick_columns(old), _tick_columns(new), strict=False))


def _tick_columns(text: str) -> list[int]:
    return [tick.start() for line in text.splitlines() for tick in _ALIGNED_TICK.finditer(line)]


def _is_exchanged(old: tuple[set[str], set[str]], new: tuple[set[str], set[str]]) -> bool:
    """Whether a word has left one of the two sets, and joined the other."""
    return any((old[i] - new[i]) & (new[1 - i] - old[1 - i]) for i in (0, 1))


def _places(text: str, negations: frozenset[str]) -> Iterator[tuple[bool, bool]]:
    """For each negation or sign, whether it is the first word of its line, and the last."""
    for words in map(str.split, text.splitlines()):
        for position, word in enumerate(words):
            if word in negations or word in "+-":
                yield position == 0, position == len(words) - 1


def _compound_ends(text: str) -> tuple[set[str], set[str]]:
    """The first words of the hyphenated compounds, and the last."""
    compounds = [word.strip(".,;:()").split("-") for word in text.split() if "-" in word]
    return {parts[0] for parts in compounds} - {""}, {parts[-1] for parts in compounds} - {""}


def _after_articles(text: str) -> tuple[set[str], set[str]]:
    """The words after the definite article, and after the indefinite."""
    pairs = list(pairwise(word.rstrip(".,;:") for word in text.split()))
    return {b for a, b in pairs if a == "the"}, {b for a, b in pairs if a in ("a", "an")}
