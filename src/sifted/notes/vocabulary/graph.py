"""`Vocabulary`: compiled concepts, with their names and the graph of their parents."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from sifted.kernel.arrays import Array, Mask
from sifted.kernel.numbering import take_lists
from sifted.kernel.packed import PackedTexts
from sifted.notes.names.index import NameIndex, unpacked_lines
from sifted.notes.vocabulary.concept import Concept

_ICD_CODE = re.compile(r"(?:ICD[\w-]*:)?([A-Z]\d[\dA-Z])(?:\.?([\dA-Z]{1,4}))?")
_CACHED_CONCEPTS = 100_000


class Vocabulary:
    """Concepts and names are known by their numbers.

    Attributes:
        arrays: All that it consists of, as `compile_vocabulary` makes it.
        sources: The files or folders that it was read from, with None for the built-in one.
    """

    def __init__(self, arrays: Mapping[str, Array], sources: tuple[Path | None, ...]) -> None:
        self.arrays = arrays
        self.sources = sources
        self.concept = lru_cache(_CACHED_CONCEPTS)(self._concept)
        self.above = lru_cache(_CACHED_CONCEPTS)(self._above)

    def __reduce__(self) -> tuple[Callable[..., "Vocabulary"], tuple[object, ...]]:
        """A worker process on this machine maps the compiled copy, and is sent no arrays."""
        from sifted.notes.vocabulary.loading import vocabulary_of

        return vocabulary_of, (self.sources,)

    def __len__(self) -> int:
        return len(self.arrays["name_offsets"]) - 1

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.arrays)

    @cached_property
    def english_words(self) -> frozenset[str]:
        return frozenset(unpacked_lines(self.arrays["english_words"]))

    @cached_property
    def common_words(self) -> dict[str, int]:
        """The commonest English words, each with its rank."""
        return {x: rank for rank, x in enumerate(unpacked_lines(self.arrays["common_words"]))}

    def concepts(self, source: int | None = None) -> Iterator[Concept]:
        """All of them in order, or those of one source."""
        first, last = (
            (0, len(self)) if source is None else self.arrays["source_offsets"][source:][:2]
        )
        return (Concept(*json.loads(line)) for line in self._lines[first:last])

    def source_of(self, concept: int) -> int:
        return bisect_right(self.arrays["source_offsets"].data, concept) - 1

    def name(self, number: int) -> tuple[int, str]:
        """A name's concept, and the name as it is written."""
        offsets = self.arrays["name_offsets"].data
        concept = bisect_right(offsets, number) - 1
        return concept, self.concept(concept).names[number - offsets[concept]]

    def names_among(self, is_wanted: Mask) -> Mask:
        """Turn a mask by concept into one by name."""
        return np.repeat(is_wanted, np.diff(self.arrays["name_offsets"]))

    def parents(self, concept: int) -> list[int]:
        return self._linked("parent", concept)

    def children(self, concept: int) -> list[int]:
        return self._linked("child", concept)

    def _linked(self, relation: str, concept: int) -> list[int]:
        first, last = self.arrays[f"{relation}_offsets"].data[concept : concept + 2]
        return list(dict.fromkeys(self.arrays[f"{relation}_numbers"].data[first:last]))

    def below(self, concepts: Iterable[int]) -> Mask:
        """Which concepts are among these or below one. The graph may have cycles."""
        is_reached = np.zeros(len(self), bool)
        new = np.fromiter(concepts, int)
        while len(new):
            is_reached[new] = True
            new, _ = take_lists(self.arrays["child_numbers"], self.arrays["child_offsets"], new)
            new = np.unique(new[~is_reached[new]])
        return is_reached

    def with_code(self, code: str) -> list[int]:
        """The concepts with this code. Its prefix, as in "HP:0001250", may be left out.

        An ICD-10 code also stands for the longer codes that start with it.
        """
        code = code.strip().upper()
        if not (":" in code or any(map(str.isdigit, code))) or " " in code:
            return []
        full, short, icd = self._by_code
        if match := _ICD_CODE.fullmatch(code):
            rest = match[2] or ""
            if found := [x for own, x in icd.get(match[1], ()) if own.startswith(rest)]:
                return found
        return full.get(code) or short.get(code, [])

    def _concept(self, number: int) -> Concept:
        start, end = self._lines.offsets.data[number : number + 2]
        return Concept(*json.loads(self._lines.data[start:end].tobytes()))

    def _above(self, concept: int) -> frozenset[int]:
        """The concept and all that it is below."""
        reached, new = {concept}, [concept]
        while new:
            parents = [x for x in self.parents(new.pop()) if x not in reached]
            reached.update(parents)
            new += parents
        return frozenset(reached)

    @cached_property
    def _lines(self) -> PackedTexts:
        data = self.arrays["concepts"]
        return PackedTexts(data, np.r_[0, np.flatnonzero(data == ord("\n")) + 1, len(data)])

    @cached_property
    def _by_code(
        self,
    ) -> tuple[dict[str, list[int]], dict[str, list[int]], dict[str, list[tuple[str, int]]]]:
        """The concepts by code, by code without its prefix, and by ICD-10 category."""
        full: dict[str, list[int]] = {}
        short: dict[str, list[int]] = {}
        icd: dict[str, list[tuple[str, int]]] = {}
        codes = unpacked_lines(self.arrays["codes"])
        for concept, (first, last) in enumerate(pairwise(self.arrays["code_offsets"].tolist())):
            for code in map(str.upper, codes[first:last]):
                full.setdefault(code, []).append(concept)
                short.setdefault(code.partition(":")[2], []).append(concept)
                if match := _ICD_CODE.fullmatch(code):
                    icd.setdefault(match[1], []).append((match[2] or "", concept))
        return full, short, icd


class PortableVocabulary(Vocabulary):
    """One that is pickled whole, for a machine that lacks its files."""

    def __reduce__(self) -> tuple[Callable[..., Vocabulary], tuple[object, ...]]:
        return PortableVocabulary, (dict(self.arrays), self.sources)
