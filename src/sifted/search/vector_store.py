"""An index's model and vector files, as one committed state sees them.

Committed bytes are never changed: rows are appended, and anything else goes to a new file, which
the database's commit then makes current.
"""

import math
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sifted.common.approximate import ApproximateIndex, training_sample, use_threads
from sifted.common.arrays import Float32s, Int64s, top_k
from sifted.embedder import Embedder, load
from sifted.errors import SiftedError, warn
from sifted.files.atomic import publish, temporary_sibling
from sifted.files.digests import content_hash, verified_path
from sifted.search.database import State

# Below this many rows, scanning them all is quick enough.
APPROXIMATE_FROM = 50_000
# Rows that the FAISS file lacks are scanned. It is written anew when they exceed this share.
_TAIL_SHARE = 0.02
_PROBED_SHARE = 0.2
_SHORT_LIST = 200
_BLOCK = 16_384
_OWN_FILE = re.compile(r"model-\d+|vectors-\d+\.f32|lists-\d+(-\w+)?\.faiss|\..*\.part")


def model_folder(folder: Path, state: State) -> Path:
    return folder / f"model-{state.generation}"


def vector_file(folder: Path, state: State) -> Path:
    return folder / f"vectors-{state.generation}.f32"


class VectorStore:
    def __init__(
        self, folder: Path, state: State, threads: int | None, earlier: "VectorStore | None" = None
    ) -> None:
        """What `earlier` has loaded is taken over if it is still current."""
        self.folder, self.state = folder, state
        same = earlier is not None and earlier.state.generation == state.generation
        self.model: Embedder = (
            earlier.model
            if earlier and same
            else load(model_folder(folder, state), threads=threads)
        )
        if earlier and earlier.state.approximate == state.approximate and "lists" in vars(earlier):
            self.lists = earlier.lists
        self.rows = self._mapped()

    @cached_property
    def lists(self) -> ApproximateIndex | None:
        """FAISS can crash on a damaged file, so one without a hash in its name is never read."""
        name = self.state.approximate
        return self._read_lists(name) if name and name.count("-") > 1 else None

    def nearest(self, query: Float32s, count: int, freed: Int64s, among: Int64s | None) -> Int64s:
        """At least the `count` nearest slots, in no order; of `among`, or of all but `freed`."""
        if among is not None:
            parts = np.array_split(among, 1 + len(among) // _BLOCK)
            return among[_top(np.concatenate([self.rows[part] @ query for part in parts]), count)]
        if self.lists is not None:
            depth, probes = max(_SHORT_LIST, 2 * count), math.ceil(_PROBED_SHARE * self.lists.lists)
            found = self.lists.search(query[None], depth, probes)[1][0]
            found = found[(found >= 0) & ~_is_among(found, freed)]
            if 2 * len(found) >= depth:  # else removed texts crowd the list
                return np.concatenate([found, self._scan(query, count, freed, len(self.lists))])
        elif len(self.rows) >= APPROXIMATE_FROM:
            warn(
                f"The index {self.folder} is from an earlier sifted, and is searched exactly but "
                "slowly. Adding to it, or `sifted index --rebuild`, makes it quick again."
            )
        return self._scan(query, count, freed, 0)

    def append(self, batches: Iterable[Float32s]) -> State:
        """Writes rows after the committed ones. Gives the state that includes them."""
        path, slots = vector_file(self.folder, self.state), self.state.slots
        with path.open("rb+" if path.exists() else "wb") as file:
            file.seek(self.rows.nbytes)
            for vectors in batches:
                file.write(vectors.astype("<f4", copy=False).data)
                slots += len(vectors)
            file.flush()
            os.fsync(file.fileno())
        return replace(self.state, slots=slots)

    def with_current_lists(self) -> State:
        """Writes a new FAISS file if the old one lacks too many rows."""
        count, state = len(self.rows), self.state
        if count < APPROXIMATE_FROM or (
            self.lists and count <= len(self.lists) * (1 + _TAIL_SHARE)
        ):
            return state
        use_threads(self.model.threads)
        wanted = int(3 * math.sqrt(count))
        if state.approximate and self.lists and wanted < 1.5 * self.lists.lists:
            lists = self._read_lists(state.approximate)  # readers keep theirs
        else:
            lists = ApproximateIndex.trained(self.rows[training_sample(count, wanted)], wanted)
        for start in range(len(lists), count, _BLOCK):
            lists.add(self.rows[start : start + _BLOCK])
        with temporary_sibling(self.folder / "lists") as draft:
            lists.write(draft)
            name = f"lists-{state.revision}-{content_hash(draft)}.faiss"
            publish(draft, self.folder / name)
        return replace(state, approximate=name)

    def _read_lists(self, name: str) -> ApproximateIndex:
        try:
            return ApproximateIndex.read(verified_path(self.folder / Path(name).name))
        except (RuntimeError, ValueError, FileNotFoundError):
            raise self._damaged(name) from None

    def _scan(self, query: Float32s, count: int, freed: Int64s, start: int) -> Int64s:
        scores = self.rows[start:] @ query
        scores[freed[freed >= start] - start] = -np.inf
        best = _top(scores, count)
        return start + best[scores[best] > -np.inf]

    def _mapped(self) -> Float32s:
        shape, path = (
            (self.state.slots, self.model.dimensions),
            vector_file(self.folder, self.state),
        )
        try:
            return (
                np.asarray(np.memmap(path, "<f4", "r", shape=shape))
                if shape[0]
                else np.zeros(shape, np.float32)
            )
        except (ValueError, FileNotFoundError):
            raise self._damaged(path.name) from None

    def _damaged(self, name: str) -> SiftedError:
        return SiftedError(
            f"The index {self.folder} is damaged: {name} is missing, changed or cut short. "
            "Its texts are whole, so `sifted index --rebuild` mends it."
        )


def remove_stale(folder: Path, state: State) -> None:
    """Removes what the state does not name. Only a writer may call it."""
    current = {model_folder(folder, state).name, vector_file(folder, state).name, state.approximate}
    for path in folder.iterdir():
        if path.name not in current and _OWN_FILE.fullmatch(path.name):
            with suppress(OSError):  # Windows keeps a file that is still mapped
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _top(scores: Float32s, count: int) -> Int64s:
    if len(scores) <= count:
        return np.arange(len(scores))
    return top_k(scores, count)


def _is_among(slots: Int64s, ordered: Int64s) -> NDArray[np.bool_]:
    return np.searchsorted(ordered, slots, "right") > np.searchsorted(ordered, slots)
