"""Collect the rows of a vector file as they are read."""

from collections.abc import Iterable

import numpy as np

from sifted.errors import SiftedError, pluralise, warn
from sifted.kernel.arrays import Float32s
from sifted.runtime.limits import check_table


def decode_word(word: bytes) -> str:
    """Decode UTF-8, escaping invalid bytes so that two truncated words remain distinct."""
    return word.decode(errors="backslashreplace")


class VectorCollector:
    """Collect words and their vectors, and report all recoverable faults in one warning.

    Attributes:
        name: The file's name, for messages.
        width: The number of dimensions.
        declared_rows: The number of rows according to the file's header, if it has one.
        count: The number of rows read, including those of repeated words.
    """

    def __init__(self, name: str, width: int, declared_rows: int | None) -> None:
        check_table(name, declared_rows or 1, width)
        self.name = name
        self.width = width
        self.declared_rows = declared_rows
        self.count = 0
        self._words: dict[str, None] = {}  # an ordered set
        self._values = bytearray()  # grows in place, so the array is never held twice
        self._broken_words = 0

    def extend(self, words: Iterable[bytes], vectors: Float32s) -> None:
        """Add rows. A repeated word keeps its first vector."""
        is_new = []
        for raw in words:
            word = decode_word(raw)
            if word.encode() != raw:
                self._broken_words += 1
            is_new.append(word not in self._words)
            self._words[word] = None
        self.count += len(is_new)
        self._values += vectors[is_new].tobytes()

    def finish(self) -> tuple[list[str], Float32s]:
        """Warn about any faults, and return the words and their vectors."""
        if not self._words:
            raise SiftedError(f"{self.name} holds no vectors. Check that it was copied whole.")
        faults = []
        if self._broken_words:
            faults.append(f"{pluralise(self._broken_words, 'word')} with broken UTF-8")
        repeats = self.count - len(self._words)
        if repeats:
            faults.append(f"{pluralise(repeats, 'repeated word')} (the first of each is kept)")
        if self.declared_rows not in (None, self.count):
            faults.append(
                f"{pluralise(self.count, 'row')} where its header says {self.declared_rows:,}"
            )
        if faults:
            warn(f"{self.name} has {', and '.join(faults)}. Check that it is the file you meant.")
        return list(self._words), np.frombuffer(self._values, np.float32).reshape(-1, self.width)
