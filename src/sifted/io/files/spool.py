"""Keep batches on disk, to read them again without holding them in memory."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

Batch = TypeVar("Batch")


class Spool(Generic[Batch]):
    """Its file has no name, so no other program can open it, and not even a kill leaves it."""

    def __init__(self, batches: Iterable[Batch], folder: Path | None = None) -> None:
        self._offsets = []
        with tempfile.TemporaryFile(dir=folder) as file:
            for batch in batches:
                self._offsets.append(file.tell())
                pickle.dump(batch, file, pickle.HIGHEST_PROTOCOL)
            self._file = os.fdopen(os.dup(file.fileno()), "rb")
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[Batch]:
        for offset in self._offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)
