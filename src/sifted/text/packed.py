"""Many texts in one buffer, which the kernel reads in place, with no str made for each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sifted.common.arrays import Int64s

if TYPE_CHECKING:
    import pyarrow


class PackedTexts(Sequence[str]):
    """Text `i` is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`, less any `ending` characters."""

    def __init__(self, data: NDArray[np.uint8], offsets: Int64s, ending: str = "") -> None:
        self.data, self.offsets, self._ending = data, offsets, ending

    @classmethod
    def of_lines(cls, lines: bytes) -> PackedTexts:
        """A line ends in LF, CRLF or CR, which the kernel reads as spaces."""
        data = np.frombuffer(lines, np.uint8)
        ends = data == ord("\n")
        if b"\r" in lines:
            ends[:-1] |= (data[:-1] == ord("\r")) & ~ends[1:]
        ends[-1:] = True
        return cls(data, np.append(0, np.flatnonzero(ends) + 1), "\r\n")

    @classmethod
    def of_arrow(cls, column: pyarrow.Array) -> PackedTexts | None:
        """None unless it holds strings. Those of the usual two types are not copied."""
        import pyarrow

        kind = column.type.value_type if pyarrow.types.is_dictionary(column.type) else column.type
        if kind not in (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view()):
            return None
        if not len(column):
            return cls.of_lines(b"")
        if pyarrow.types.is_dictionary(column.type):
            column = column.dictionary.cast(pyarrow.large_string()).take(column.indices)
        elif kind == pyarrow.string_view():
            column = column.cast(pyarrow.large_string())
        _, bounds, data = column.buffers()
        dtype = np.dtype(np.int32 if column.type == pyarrow.string() else np.int64)
        offsets = np.frombuffer(bounds, dtype, len(column) + 1, column.offset * dtype.itemsize)
        if column.null_count and np.diff(offsets)[np.asarray(column.is_null())].any():
            return cls.of_arrow(column.fill_null(""))  # a null may hide bytes
        return cls(np.frombuffer(data or b"", np.uint8), offsets.astype(np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return next(iter(self[chosen : chosen + 1]))
        if chosen.step != 1 or not chosen:
            return [self[at] for at in chosen]
        return PackedTexts(self.data, self.offsets[chosen.start : chosen.stop + 1], self._ending)

    def __iter__(self) -> Iterator[str]:
        data = self.data.data
        for start, end in pairwise(self.offsets.tolist()):
            yield str(data[start:end], "utf-8", "replace").rstrip(self._ending)
