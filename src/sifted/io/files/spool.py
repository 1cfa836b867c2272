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

    def __init__(self, batches: Iterable[Batch] = (), folder: Path | None = None) -> None:
        self._offsets: list[int] = []
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (it lives as long as this)
        weakref.finalize(self, self._file.raw.close)  # without trying a failed write again
        for batch in batches:
            self.append(batch)

    def append(self, batch: Batch) -> None:
        self._offsets.append(self._file.seek(0, os.SEEK_END))
        pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
        self._file.flush()

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[Batch]:
        for offset in self._offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)
