"""Many texts in one buffer, which the kernel reads in place without creating a str for each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sifted.kernel.arrays import Int64s

if TYPE_CHECKING:
    import pyarrow


class PackedTexts(Sequence[str]):
    """A sequence in which text `i` is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`.

    Characters in `ending` are stripped from the end of each text. The C++ kernel reads `data` and
    `offsets` by name.
    """

    def __init__(self, data: NDArray[np.uint8], offsets: Int64s, ending: str = "") -> None:
        self.data = data
        self.offsets = offsets
        self._ending = ending

    @classmethod
    def from_lines(cls, lines: bytes) -> PackedTexts:
        """Make each line a text. Lines end in LF, CRLF or CR, which the kernel reads as spaces."""
        data = np.frombuffer(lines, np.uint8)
        is_line_end = data == ord("\n")
        if b"\r" in lines:
            is_line_end[:-1] |= (data[:-1] == ord("\r")) & ~is_line_end[1:]
        is_line_end[-1:] = True
        return cls(data, np.append(0, np.flatnonzero(is_line_end) + 1), "\r\n")

    @classmethod
    def from_arrow(cls, column: pyarrow.Array) -> PackedTexts | None:
        """Wrap a column of strings, or return None. `string` and `large_string` are not copied."""
        import pyarrow

        is_dictionary = pyarrow.types.is_dictionary(column.type)
        value_type = column.type.value_type if is_dictionary else column.type
        if value_type not in (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view()):
            return None
        if not len(column):
            return cls.from_lines(b"")
        if is_dictionary:
            column = column.dictionary.cast(pyarrow.large_string()).take(column.indices)
        elif value_type == pyarrow.string_view():
            column = column.cast(pyarrow.large_string())
        _, offset_buffer, data = column.buffers()
        dtype = np.dtype(np.int32 if column.type == pyarrow.string() else np.int64)
        offsets = np.frombuffer(
            offset_buffer, dtype, len(column) + 1, column.offset * dtype.itemsize
        )
        if column.null_count and np.diff(offsets)[np.asarray(column.is_null())].any():
            return cls.from_arrow(column.fill_null(""))  # a null entry can still have bytes
        return cls(np.frombuffer(data or b"", np.uint8), offsets.astype(np.int64))

    def replacing(self, texts: Mapping[int, str]) -> PackedTexts:
        """A copy with other texts at these indices, which must be in ascending order."""
        data, lengths = self.data.data, np.diff(self.offsets)
        pieces: list[bytes | memoryview] = []
        start = self.offsets[0]
        for index, text in texts.items():
            pieces += [data[start : self.offsets[index]], text.encode(errors="replace")]
            lengths[index] = len(pieces[-1])
            start = self.offsets[index + 1]
        joined = np.frombuffer(b"".join([*pieces, data[start : self.offsets[-1]]]), np.uint8)
        return PackedTexts(joined, np.append(0, lengths.cumsum()), self._ending)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        selected = range(len(self))[index]
        if isinstance(selected, int):
            return next(iter(self[selected : selected + 1]))
        if selected.step != 1 or not selected:
            return [self[i] for i in selected]
        offsets = self.offsets[selected.start : selected.stop + 1]
        return PackedTexts(self.data, offsets, self._ending)

    def __iter__(self) -> Iterator[str]:
        data = self.data.data
        for start, end in pairwise(self.offsets.tolist()):
            yield str(data[start:end], "utf-8", "replace").rstrip(self._ending)
