"""An index of names by their rarest words, compiled to arrays.

A name can be in a sentence only if its two rarest words are. So one pass over a sentence's words
finds the candidates in any order and with any gaps, and its time does not depend on how many names
there are.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from sifted.kernel.arrays import Array, Mask
from sifted.kernel.numbering import running_sum, take_lists
from sifted.notes.lexicon import stop_words
from sifted.notes.names.spellings import Freedom


class Spelling(NamedTuple):
    name: int  # the number that it was compiled with
    words: tuple[int, ...]
    freedom: Freedom


class Branch(NamedTuple):
    """The spellings whose rarest word is one word."""

    alone: list[Spelling]
    by_second_word: dict[int, list[Spelling]]


def compile_names(spellings: Iterable[tuple[int, tuple[str, ...], Freedom]]) -> dict[str, Array]:
    """The arrays of a `NameIndex`. Each spelling comes after the number of its name."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    names, lengths, freedoms, word_ids = array("i"), array("i"), array("b"), array("i")
    for name, words, freedom in spellings:
        names.append(name)
        lengths.append(len(words))
        freedoms.append(freedom)
        word_ids.extend(map(numbers.__getitem__, words))

    # Words are numbered from the rarest, so that a spelling's rarest word has its lowest number.
    all_words = list(numbers)
    frequent = frozenset(stop_words())
    is_frequent = np.array([word in frequent or not word.isalpha() for word in all_words])
    by_rarity = np.lexsort((np.bincount(word_ids), is_frequent)) if names else np.zeros(0, int)
    ids = np.argsort(by_rarity).astype(np.int32)[np.asarray(word_ids)]
    offsets = running_sum(np.asarray(lengths))
    rarest = np.minimum.reduceat(ids, offsets[:-1])
    order = np.argsort(rarest, kind="stable")
    ids, offsets = take_lists(ids, offsets, order)
    return {
        "words": packed_lines(all_words[number] for number in by_rarity.tolist()),
        "branch_offsets": np.searchsorted(rarest[order], np.arange(len(all_words) + 1)),
        "spelling_names": np.asarray(names)[order],
        "spelling_freedoms": np.asarray(freedoms)[order],
        "spelling_words": ids,
        "spelling_offsets": offsets,
    }


def packed_lines(lines: Iterable[str]) -> Array:
    return np.frombuffer("\n".join(lines).encode(errors="replace"), np.uint8)


def unpacked_lines(packed: Array) -> list[str]:
    return packed.tobytes().decode().split("\n") if len(packed) else []


class NameIndex:
    """A branch is unpacked when a note first has its word, so a large index opens at once.

    Attributes:
        words, ids: Every word of every name, by its id; and the reverse.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = arrays
        self.words = unpacked_lines(arrays["words"])
        self.ids = dict(zip(self.words, count()))
        self._branches: dict[int, Branch] = {}

    def branch(self, word: int) -> Branch:
        if word not in self._branches:
            self._branches[word] = self._unpacked(word)
        return self._branches[word]

    def words_among(self, is_wanted: Mask) -> tuple[set[int], set[int]]:
        """The ids of the wanted names' rarest words, and of their three rarest words."""
        rows = np.flatnonzero(is_wanted[self._arrays["spelling_names"]])
        ids, offsets = take_lists(
            self._arrays["spelling_words"], self._arrays["spelling_offsets"], rows
        )
        owners = np.repeat(np.arange(len(rows)), np.diff(offsets))
        ids = ids[np.lexsort((ids, owners))]
        ranks = np.arange(len(ids)) - offsets[owners]
        return set(ids[ranks == 0].tolist()), set(ids[ranks < 3].tolist())

    def _unpacked(self, word: int) -> Branch:
        arrays = self._arrays
        first, last = arrays["branch_offsets"][word : word + 2].tolist()
        branch = Branch([], {})
        rows = zip(
            arrays["spelling_names"][first:last].tolist(),
            arrays["spelling_freedoms"][first:last].tolist(),
            pairwise(arrays["spelling_offsets"][first : last + 1].tolist()),
            strict=True,
        )
        for name, freedom, (start, end) in rows:
            words = tuple(arrays["spelling_words"][start:end].tolist())
            spelling = Spelling(name, words, Freedom(freedom))
            if len(words) == 1:
                branch.alone.append(spelling)
            else:
                branch.by_second_word.setdefault(sorted(words)[1], []).append(spelling)
        return branch
