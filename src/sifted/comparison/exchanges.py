"""A line break, a hyphen or an article may be added or dropped, but not moved or exchanged."""

from collections.abc import Iterator
from itertools import pairwise

from sifted.comparison.conflicts import FUNCTION_WORD

_STARTS_LINE, _ENDS_LINE = (True, False), (False, True)


def exchange_conflict(old: str, new: str, negations: frozenset[str]) -> str | None:
    """The kind of conflict that canonical words do not show, if there is one."""
    old, new = old.lower(), new.lower()
    if "\n" in old and "\n" in new:
        places = zip(_places(old, negations), _places(new, negations), strict=False)
        if any({a, b} == {_STARTS_LINE, _ENDS_LINE} for a, b in places):
            return "negation scope"  # "Smoking: no⏎Alcohol" and "Smoking:⏎No alcohol"
    if "-" in old and "-" in new and _is_exchanged(_compound_ends(old), _compound_ends(new)):
        return "roles"  # "small-bowel obstruction" and "small bowel-obstruction"
    if "the" in old + new and _is_exchanged(_after_articles(old), _after_articles(new)):
        return FUNCTION_WORD  # "the cause" and "a cause"
    return None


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
