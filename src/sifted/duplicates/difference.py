"""Puts the difference between two close texts into words."""

from itertools import compress, count
from operator import ne

from sifted.duplicates.conflicts import ConflictDetector
from sifted.duplicates.order import common_ends

_SHOWN_WORDS = 12


def describe_difference(judge: ConflictDetector, old: str, new: str) -> tuple[str | None, str]:
    """The conflict, and the differing words in the texts' own spelling: "1.5 -> 5.1"."""
    words = old.split(), new.split()
    conflict = None
    if places := _replaced_in_place(*words):
        # The usual edit can be judged from the neighbours of the words that it replaced.
        near = sorted({x for at in places for x in range(max(at - 1, 0), at + 2)})
        pieces = ([side[at] for at in near if at < len(side)] for side in words)
        conflict = judge.conflict(*(judge.terms(" ".join(piece)) for piece in pieces))
        gone, added = ([side[at] for at in places] for side in words)
    else:
        start, end = common_ends(*words)
        gone, added = (side[start : len(side) - end] for side in words)
    if len(gone) > 1 or len(added) > 1:
        gone, added = _narrowed(judge, gone, added)
    conflict = conflict or judge.conflict(judge.terms(old), judge.terms(new))
    return conflict, f"{_shown(gone)} -> {_shown(added)}"


def _replaced_in_place(old: list[str], new: list[str]) -> list[int]:
    """Where the two differ, if that is by a few words that gave way to quite other ones."""
    places = list(compress(count(), map(ne, old, new))) if len(old) == len(new) else []
    gone, added = ({side[at].lower().strip(".,;") for at in places} for side in (old, new))
    return places if len(places) <= 3 and gone.isdisjoint(added) else []


def _narrowed(
    judge: ConflictDetector, old: list[str], new: list[str]
) -> tuple[list[str], list[str]]:
    """The words that the other text lacks; or else the stretch that is in another order."""
    sides = [(words, list(map(judge.meaning_of_word, words))) for words in (old, new)]

    def only_in(words: list[str], own: list[str], other: list[str]) -> list[str]:
        spare: dict[str, int] = {}
        for meaning in other:
            spare[meaning] = spare.get(meaning, 0) + 1
        found = []
        for word, meaning in zip(words, own, strict=True):
            if spare.get(meaning):
                spare[meaning] -= 1
            elif meaning:
                found.append(word)
        return found

    narrowed = only_in(*sides[0], sides[1][1]), only_in(*sides[1], sides[0][1])
    return narrowed if any(narrowed) else (old, new)


def _shown(words: list[str]) -> str:
    shown = " ".join(words[:_SHOWN_WORDS]).rstrip(".,;") + " ..." * (len(words) > _SHOWN_WORDS)
    return shown or "(nothing)"
