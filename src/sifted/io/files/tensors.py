"""Write safetensors files, and read them by memory map."""

import json
import math
import mmap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

_DTYPES = {
    **{f"F{8 * size}": f"<f{size}" for size in (2, 4, 8)},
    **{f"I{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"U{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
    "BF16": "<u2",
}
_LENGTH_BYTES = 8  # a file starts with the length of its JSON header
_CACHE_LINE_BYTES = 64


class Tensors:
    """The arrays of one safetensors file, by name.

    The safetensors library only validates the file, because reading with it copies each array.
    """

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            try:
                with safe_open(path, framework="numpy") as checked:
                    self.names: list[str] = checked.keys()
            except SafetensorError as error:
                raise ValueError(f"{path.name} is damaged or cut short: {error}") from None
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._data_start = _LENGTH_BYTES + int.from_bytes(self._map[:_LENGTH_BYTES], "little")
        self._header = json.loads(self._map[_LENGTH_BYTES : self._data_start])

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A read-only view of the file; bfloat16, which NumPy lacks, is copied to float32."""
        entry = self._header[name]
        if entry["dtype"] not in _DTYPES:
            raise ValueError(f"the array {name!r} has the unsupported type {entry['dtype']}")
        start = self._data_start + entry["data_offsets"][0]
        size = math.prod(entry["shape"])
        array: NDArray[Any] = np.frombuffer(self._map, _DTYPES[entry["dtype"]], size, start)
        if entry["dtype"] == "BF16":
            array = (array.astype(np.uint32) << 16).view(np.float32)
        return np.require(array.reshape(entry["shape"]), requirements="A")

    def get(self, name: str) -> NDArray[Any] | None:
        return self[name] if name in self.names else None


def write_tensors(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write arrays to a safetensors file.

    The header is padded to end on a cache line, so the kernel reads a mapped table at full speed.
    """
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    padding = -(_LENGTH_BYTES + _header_size(arrays)) % _CACHE_LINE_BYTES
    path.touch()
    mode = path.stat().st_mode  # the library would make the file private, whatever the umask
    try:
        save_file(arrays, path, metadata={"padding": " " * padding})
    except SafetensorError as error:  # how the library reports a full disk
        raise OSError(str(error)) from None
    path.chmod(mode)


def _header_size(arrays: Mapping[str, NDArray[Any]]) -> int:
    """The unpadded header's size: exact for one array, else an estimate that affects only speed."""
    header: dict[str, object] = {"__metadata__": {"padding": ""}}
    for name, array in arrays.items():
        dtype = f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": [0, array.nbytes]}
    return len(json.dumps(header, separators=(",", ":")))
