"""Collects the rows of a vector file, and the faults that can be read past."""

from collections.abc import Iterable

import numpy as np

from sifted.common.arrays import Float32s
from sifted.common.limits import check_table
from sifted.errors import SiftedError, pluralise, warn


def decoded(word: bytes) -> str:
    """Bytes that are not UTF-8 are written out, so that two cut words stay two."""
    return word.decode(errors="backslashreplace")


class WordList:
    def __init__(self, name: str, width: int, declared: int | None) -> None:
        check_table(name, declared or 1, width)
        self.name, self.width, self.declared = name, width, declared
        self._words: dict[str, None] = {}
        self._values = bytearray()  # grows in place, so the array is never held twice
        self.count = self._cut = 0

    def extend(self, words: Iterable[bytes], vectors: Float32s) -> None:
        """Add rows. Of a repeated word, the first is kept."""
        new = []
        for raw in words:
            word = decoded(raw)
            self._cut += word.encode() != raw
            new.append(word not in self._words)
            self._words[word] = None
        self.count += len(new)
        self._values += vectors[new].tobytes()

    def finish(self) -> tuple[list[str], Float32s]:
        if not self._words:
            raise SiftedError(f"{self.name} holds no vectors. Check that it was copied whole.")
        faults = []
        if self._cut:
            faults.append(f"{pluralise(self._cut, 'word')} with broken UTF-8")
        if repeats := self.count - len(self._words):
            faults.append(f"{pluralise(repeats, 'repeated word')} (the first of each is kept)")
        if self.declared not in (None, self.count):
            faults.append(f"{pluralise(self.count, 'row')} where its header says {self.declared:,}")
        if faults:
            warn(f"{self.name} has {', and '.join(faults)}. Check that it is the file you meant.")
        return list(self._words), np.frombuffer(self._values, np.float32).reshape(-1, self.width)
