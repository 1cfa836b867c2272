"""The note reader's inner loops. This is the reference implementation of native/note_loops.hpp.

They hold no rules: the tables that they walk are made in `notes/`, from its word lists.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from itertools import accumulate
from typing import Any, TypeVar

Value = TypeVar("Value")

_LETTERS = r"[^\W_]++(?:[\u0300-\u036f]++[^\W_]*+)*+"  # with any combining accents
# A dotted abbreviation, a decimal number, a word with its apostrophe, or any other character.
TOKEN = re.compile(
    rf"([a-z]\.(?:[a-z]\.)+(?:[a-z]\b)?|\d+(?:[.,]\d+)+|{_LETTERS}(?:'{_LETTERS})?"
    r"|(?<![\w.])\.\d+|\S)"
)
_CHUNK = re.compile(r"\S+")


def cut_tokens(text: str, offset: int, /) -> tuple[list[str], list[int], list[int]]:
    """The matches of `TOKEN`, and their starts and ends, counted from `offset`."""
    parts = TOKEN.split(text)  # spaces and tokens in turn
    offsets = list(accumulate(map(len, parts), initial=offset))
    return parts[1::2], offsets[1:-1:2], offsets[2::2]


def marked_chunks(text: str, marks: Mapping[str, Value | None], /) -> tuple[list[int], list[Value]]:
    """The start and the mark of each chunk between spaces whose mark is true."""
    found = [(chunk.start(), mark) for chunk in _CHUNK.finditer(text) if (mark := marks[chunk[0]])]
    return [start for start, _ in found], [mark for _, mark in found]


def longest_matches(
    first_edges: dict[str, Any],
    fillers: Container[str],
    edges_of: Callable[[Any], dict[str, Any]],
    tokens: Sequence[str],
    /,
) -> list[tuple[int, int, Any]]:
    """Run an automaton from each token: the start, end and value of its leftmost longest matches.

    A state has a `value` unless that is None, and `edges` unless `edges_of` has yet to make them.
    Fillers may stand anywhere inside a match.
    """
    matches = []
    end = 0
    for start, token in enumerate(tokens):
        if token not in first_edges or start < end:
            continue
        state = first_edges[token]
        value = state.value
        end = start + 1
        for position in range(end, len(tokens)):
            edges = edges_of(state) if state.edges is None else state.edges
            if tokens[position] in edges:
                state = edges[tokens[position]]
                if state.value is not None:
                    value = state.value
                    end = position + 1
            elif tokens[position] not in fillers:
                break
        if value is not None:
            matches.append((start, end, value))
    return matches


def candidate_names(
    words: list[Any], first: int, last: int, /
) -> list[tuple[Any, list[list[int]]]]:
    """Each longer name whose words are all in `words[first:last]`, with the positions of each.

    The words are `NoteWord`s, and the names `Spelling`s. Their fields are read by position.
    """
    positions: dict[int, list[int]] = defaultdict(list)
    for position in range(first, last):
        for id in words[position][1]:
            positions[id].append(position)
    spellings = {
        spelling: None
        for word in words[first:last]
        for branch in word[2]
        for second in sorted(branch.keys() & positions.keys())
        for spelling in branch[second]
        if all(id in positions for id in spelling[1])
    }
    return [(spelling, [positions[id] for id in spelling[1]]) for spelling in spellings]
