"""Brackets are units: a cue within them stays there, and a scope passes over them."""

from sifted.notes.tokens import Tokens

_CLOSING = {"(": ")", "[": "]"}


def bracket_groups(tokens: Tokens) -> list[tuple[int, int]]:
    """The position of each outermost opening bracket, with that of its closing one.

    Signs are left out: "(-)", "(+)".
    """
    groups: list[tuple[int, int]] = []
    opened: list[int] = []
    for position, token in enumerate(tokens.texts):
        if token in _CLOSING:
            opened.append(position)
        elif opened and token == _CLOSING[tokens.texts[opened[-1]]]:
            first = opened.pop()
            if any(len(x) > 1 or x.isalnum() for x in tokens.texts[first + 1 : position]):
                groups = [*(x for x in groups if x[0] < first), (first, position)]
    return groups


def has_brackets(tokens: Tokens) -> bool:
    return ")" in tokens.texts or "]" in tokens.texts


def without_groups(tokens: Tokens, groups: list[tuple[int, int]]) -> Tokens:
    texts, starts, ends = tokens.texts.copy(), tokens.starts.copy(), tokens.ends.copy()
    for first, last in reversed(groups):
        del texts[first : last + 1], starts[first : last + 1], ends[first : last + 1]
    return Tokens(texts, starts, ends)


def readings_after(after: Tokens, max_remarks: int) -> list[Tokens]:
    """The ways that a cue after a span may reach it, in order of nearness.

    "Stroke (left, 2009) was treated" has a remark on the span, and the sentence without it. In
    "signs (rash, fever) are absent", the rest of the span's own brackets is passed over too.
    """
    if not has_brackets(after):
        return [after]
    groups = bracket_groups(after)
    outer = without_groups(after, groups)
    readings = [
        without_groups(after.within(after.starts[0], after.ends[last]), groups[:index])
        for index, (_, last) in enumerate(groups[:max_remarks])
    ]
    readings.append(outer)
    closing = next((at for at, token in enumerate(outer.texts) if token in _CLOSING.values()), None)
    if closing is not None and _CLOSING.keys().isdisjoint(outer.texts[:closing]):
        readings.append(without_groups(outer, [(0, closing)]))
    return readings
