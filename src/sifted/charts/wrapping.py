"""Give copied text the line breaks that it had before, so that it is read as it was then."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count

_GAP = re.compile(r"(?<=\S)\s+(?=\S)")
_CONTEXT_WORDS = 4  # around a gap, by which it is found in another note
_MIN_WRAPPED_WIDTH = 40  # a line with room for the next word below this was ended on purpose


class Wrapping:
    """Where a text is wrapped. Gap `i` lies before word `i`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words = text.split()
        self.breaks: set[int] = set()
        self.wraps: set[int] = set()  # the breaks that may be there only for the line's width
        position = width = 0
        for line in text.split("\n"):
            words = line.split()
            if words and position:
                self.breaks.add(position)
                if width and width + len(words[0]) >= _MIN_WRAPPED_WIDTH:
                    self.wraps.add(position)
            position += len(words)
            width = len(line) if words else 0

    @cached_property
    def starts(self) -> dict[tuple[str, ...], int]:
        """Where each run of words starts."""
        runs = zip(*(self.words[i:] for i in range(_CONTEXT_WORDS)), strict=False)
        return dict(zip(runs, count(), strict=False))

    def gaps_in(self, other: "Wrapping", gap: int) -> Iterator[int]:
        """The gaps of the other text that have the same words around them as this one."""
        for before in range(1, min(_CONTEXT_WORDS, gap + 1)):
            run = tuple(self.words[gap - before : gap - before + _CONTEXT_WORDS])
            if run in other.starts:
                yield other.starts[run] + before


def rewrapped(new: Wrapping, earlier: Sequence[Wrapping]) -> Wrapping:
    """The new text with the wraps of the latest earlier one that shares its words there.

    Only white space is exchanged, and every character keeps its offset.
    """
    is_break: dict[int, bool] = {}
    for old in earlier:
        for gap in old.wraps:
            is_break |= {x: True for x in old.gaps_in(new, gap) if _is_always_break(x, new, old)}
        for gap in new.wraps:
            counterparts = list(new.gaps_in(old, gap))
            if counterparts:
                is_break[gap] = not old.breaks.isdisjoint(counterparts)
    changed = {gap for gap, breaks in is_break.items() if breaks != (gap in new.breaks)}
    if not changed:
        return new
    gaps = count(1)

    def exchanged(match: re.Match[str]) -> str:
        gap = next(gaps)
        if gap not in changed:
            return match[0]
        return ("\n" if is_break[gap] else " ").rjust(len(match[0]))

    return Wrapping(_GAP.sub(exchanged, new.text))


def _is_always_break(gap: int, new: Wrapping, old: Wrapping) -> bool:
    return old.breaks.issuperset(new.gaps_in(old, gap))
