"""The arrays in a file that `torch.save` wrote, read without running anything from it.

Such a file is a pickle, which names classes and functions to call. Here every name gets an inert
stand-in, so whole modules from Python 2 open too, without the code that defined them.
"""

import io
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from sifted.common.arrays import Floats

_MAGIC = 0x1950A86A20F9469CFC6C
_DTYPES = {
    "Double": "<f8",
    "Float": "<f4",
    "Half": "<f2",
    "Long": "<i8",
    "Int": "<i4",
    "Short": "<i2",
    "Char": "i1",
    "Byte": "u1",
    "Bool": "u1",
}


class _Storage(NamedTuple):
    key: str
    dtype: str
    start: int


class _Inert:
    """Keeps what the pickle would have passed to the real thing."""

    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __new__(cls, *arguments: Any, **_: Any) -> "_Inert":
        made = super().__new__(cls)
        made.arguments = arguments
        return made

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def append(self, value: Any) -> None:
        pass


class _Reader(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.dtypes: dict[str, str] = {}

    def find_class(self, module: str, name: str) -> type:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        return type("Inert", (_Inert,), {"name": name})

    def persistent_load(self, saved: Any) -> Any:
        if saved[0] == "module":  # a class, with its source code
            return saved[1]
        _, kind, key, _, _, *view = saved
        self.dtypes[key] = _DTYPES[kind.name.removesuffix("Storage")]
        return _Storage(key, self.dtypes[key], view[0][1] if view and view[0] else 0)


def read_torch_file(path: Path) -> dict[str, Floats]:
    """By the names that a state dict has. Raises ValueError and the like for any other file."""
    try:
        with path.open("rb") as file:
            zipped = file.read(4) == b"PK\x03\x04"
            file.seek(0)
            root, stored = _read_zip(file) if zipped else _read_plain(file, path.stat().st_size)
    except (pickle.UnpicklingError, EOFError, zipfile.BadZipFile, OverflowError) as error:
        raise ValueError("torch.save did not write it, or it is cut short") from error
    return {name: _array(found.arguments, stored) for name, found in _tensors(root, "", set())}


def _read_zip(file: IO[bytes]) -> tuple[Any, dict[str, bytes]]:
    with zipfile.ZipFile(file) as archive:
        if any(entry.compress_type for entry in archive.infolist()):
            raise ValueError("it is a compressed archive; unpack it")
        folder = archive.namelist()[0].split("/")[0]
        reader = _Reader(io.BytesIO(archive.read(f"{folder}/data.pkl")))
        root = reader.load()
        return root, {key: archive.read(f"{folder}/data/{key}") for key in reader.dtypes}


def _read_plain(file: IO[bytes], size: int) -> tuple[Any, dict[str, bytes]]:
    """The layout before torch 1.6: five pickles, and then each storage behind its length."""
    if file.read(1) != pickle.PROTO or file.seek(0) or _Reader(file).load() != _MAGIC:
        raise ValueError("torch.save did not write it")
    for _ in ("version", "system"):
        _Reader(file).load()
    reader = _Reader(file)
    root, stored = reader.load(), {}
    for key in _Reader(file).load():
        length = int.from_bytes(file.read(8), "little") * np.dtype(reader.dtypes[key]).itemsize
        stored[key] = file.read(min(length, size))
        if len(stored[key]) != length or (not length and file.tell() == size):
            raise EOFError
    return root, stored


def _tensors(item: Any, name: str, seen: set[int]) -> Iterator[tuple[str, _Inert]]:
    if id(item) in seen:
        return
    if isinstance(item, _Inert) and item.name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
        yield name, item
        return
    seen.add(id(item))
    if isinstance(item, dict):
        for key, value in item.items():
            inner = name if key in ("_modules", "_parameters") else f"{name}.{key}".lstrip(".")
            yield from _tensors(value, inner, seen)
    elif isinstance(item, _Inert):
        # A parameter's data comes first, in its arguments or, before torch 0.4, in its state.
        state = item.state[0] if isinstance(item.state, tuple) else item.state
        for part in (*item.arguments[:1], state):
            yield from _tensors(part, name, seen)


def _array(arguments: tuple[Any, ...], stored: dict[str, bytes]) -> Floats:
    storage, start, shape, steps, *_ = arguments
    size = np.dtype(storage.dtype).itemsize
    shape = shape.arguments[0] if isinstance(shape, _Inert) else shape  # a torch.Size
    data, strides = stored[storage.key], [step * size for step in steps]
    array: Floats = np.ndarray(shape, storage.dtype, data, (storage.start + start) * size, strides)
    if array.nbytes > len(data):
        raise ValueError("an array is larger than its data")
    return array
