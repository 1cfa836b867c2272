"""Read the arrays in a file that `torch.save` wrote, without running any code from it.

Such a file is a pickle, which names classes and functions to call. This reader replaces each with
a placeholder that does nothing. So it also opens whole modules that were saved from Python 2,
without the code that defined them.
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

_ZIP_SIGNATURE = b"PK\x03\x04"
_LEGACY_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
_TENSOR_CONSTRUCTORS = ("_rebuild_tensor", "_rebuild_tensor_v2")
_STORAGE_DTYPES = {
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
    """A reference to a block of tensor data, which the file holds outside the pickle."""

    key: str
    dtype: str
    offset: int  # in elements


class _Placeholder:
    """Replaces a class or function that the pickle names, and records what is passed to it."""

    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __new__(cls, *arguments: Any, **_: Any) -> "_Placeholder":
        placeholder = super().__new__(cls)
        placeholder.arguments = arguments
        return placeholder

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def append(self, value: Any) -> None:
        pass


class _PlaceholderUnpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.storage_dtypes: dict[str, str] = {}

    def find_class(self, module: str, name: str) -> type:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        return type("Placeholder", (_Placeholder,), {"name": name})

    def persistent_load(self, saved: Any) -> Any:
        if saved[0] == "module":  # a class, with its source code
            return saved[1]
        # The legacy format has a last item: None, or (key, offset, size) for a view of a storage.
        _tag, storage_class, key, _device, _size, *view = saved
        dtype = _STORAGE_DTYPES[storage_class.name.removesuffix("Storage")]
        self.storage_dtypes[key] = dtype
        offset = view[0][1] if view and view[0] else 0
        return _Storage(key, dtype, offset)


def read_torch_file(path: Path) -> dict[str, Floats]:
    """Return the file's tensors, named as in a state dict.

    Raises ValueError, or another of `MALFORMED_DATA_ERRORS`, if `torch.save` did not write it.
    """
    try:
        with path.open("rb") as file:
            is_zip = file.read(len(_ZIP_SIGNATURE)) == _ZIP_SIGNATURE
            file.seek(0)
            if is_zip:
                root, storages = _read_zip(file)
            else:
                root, storages = _read_legacy(file, path.stat().st_size)
    except (pickle.UnpicklingError, EOFError, zipfile.BadZipFile, OverflowError) as error:
        raise ValueError("torch.save did not write it, or it is cut short") from error
    return {name: _to_array(tensor, storages) for name, tensor in _find_tensors(root, "", set())}


def _read_zip(file: IO[bytes]) -> tuple[Any, dict[str, bytes]]:
    """Return the unpickled object, and each storage's bytes by its key."""
    with zipfile.ZipFile(file) as archive:
        if any(entry.compress_type for entry in archive.infolist()):
            raise ValueError("it is a compressed archive; unpack it")
        folder = archive.namelist()[0].split("/")[0]
        unpickler = _PlaceholderUnpickler(io.BytesIO(archive.read(f"{folder}/data.pkl")))
        root = unpickler.load()
        storages = {key: archive.read(f"{folder}/data/{key}") for key in unpickler.storage_dtypes}
        return root, storages


def _read_legacy(file: IO[bytes], file_size: int) -> tuple[Any, dict[str, bytes]]:
    """Read the format before torch 1.6: five pickles, then each storage's length and bytes."""
    is_pickle = file.read(1) == pickle.PROTO
    file.seek(0)
    if not is_pickle or _PlaceholderUnpickler(file).load() != _LEGACY_MAGIC_NUMBER:
        raise ValueError("torch.save did not write it")
    _PlaceholderUnpickler(file).load()  # skip the format's version
    _PlaceholderUnpickler(file).load()  # skip the description of the system
    unpickler = _PlaceholderUnpickler(file)
    root = unpickler.load()
    storage_keys = _PlaceholderUnpickler(file).load()

    storages = {}
    for key in storage_keys:
        element_count = int.from_bytes(file.read(8), "little")
        byte_count = element_count * np.dtype(unpickler.storage_dtypes[key]).itemsize
        storages[key] = file.read(min(byte_count, file_size))
        # A length that was read past the end of the file comes out as 0.
        if len(storages[key]) != byte_count or (byte_count == 0 and file.tell() == file_size):
            raise EOFError
    return root, storages


def _find_tensors(item: Any, name: str, seen: set[int]) -> Iterator[tuple[str, _Placeholder]]:
    """Yield each tensor inside `item`, with its dotted name."""
    if id(item) in seen:
        return
    if isinstance(item, _Placeholder) and item.name in _TENSOR_CONSTRUCTORS:
        yield name, item
        return
    seen.add(id(item))
    if isinstance(item, dict):
        for key, value in item.items():
            child_name = name if key in ("_modules", "_parameters") else f"{name}.{key}".lstrip(".")
            yield from _find_tensors(value, child_name, seen)
    elif isinstance(item, _Placeholder):
        # A parameter's tensor is its first argument or, before torch 0.4, first in its state.
        state = item.state[0] if isinstance(item.state, tuple) else item.state
        for part in (*item.arguments[:1], state):
            yield from _find_tensors(part, name, seen)


def _to_array(tensor: _Placeholder, storages: dict[str, bytes]) -> Floats:
    storage, offset, shape, strides, *_ = tensor.arguments
    item_size = np.dtype(storage.dtype).itemsize
    if isinstance(shape, _Placeholder):  # a torch.Size
        shape = shape.arguments[0]
    data = storages[storage.key]
    array: Floats = np.ndarray(
        shape,
        storage.dtype,
        buffer=data,
        offset=(storage.offset + offset) * item_size,
        strides=[stride * item_size for stride in strides],
    )
    if array.nbytes > len(data):
        raise ValueError("an array is larger than its data")
    return array
