"""Read the arrays in a file that `torch.save` wrote, without running any code from it.

`torch.load(weights_only=True)` refuses DisSent's file, which is a whole module from Python 2. So
torch gets an unpickler that replaces everything but tensors with a placeholder that does nothing.
"""

import pickle
import struct
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

from sifted.kernel.arrays import Floats

_TRUSTED_NAMES = {
    ("collections", "OrderedDict"),
    ("torch", "Size"),
    ("torch._utils", "_rebuild_tensor"),
    ("torch._utils", "_rebuild_tensor_v2"),
}


class _Placeholder(dict[Any, Any]):
    """Replaces a class or function that the pickle names, and keeps its first argument or state."""

    dump_patches = False  # torch asks a saved module's class for it

    def __init__(self, *arguments: Any) -> None:
        self.update(_parameters=arguments[0] if arguments else None)

    def __setstate__(self, state: Any) -> None:
        # Before torch 0.4, a parameter's tensor came first in its state.
        self.update(_modules=state[0] if isinstance(state, tuple) else state)

    def append(self, value: Any) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        is_trusted = (module, name) in _TRUSTED_NAMES
        return super().find_class(module, name) if is_trusted else _Placeholder


_SAFE_PICKLE = SimpleNamespace(
    __name__=__name__,
    Unpickler=_Unpickler,
    load=lambda file, **options: _Unpickler(file, **options).load(),
)


def read_torch_file(path: Path) -> dict[str, Floats]:
    """Return the file's tensors, named as in a state dict.

    Raises ValueError, or another of `MALFORMED_DATA_ERRORS`, if `torch.save` did not write it.
    """
    try:
        # torch would pass a TorchScript archive, which holds code, to its compiler.
        members = zipfile.ZipFile(path).namelist() if zipfile.is_zipfile(path) else []
        if any(member.lower().endswith("constants.pkl") for member in members):
            raise ValueError("it is TorchScript")
        with warnings.catch_warnings(action="ignore"):  # that the classes' source has changed
            root = torch.load(path, "cpu", _SAFE_PICKLE, weights_only=False, encoding="latin1")
    except (pickle.UnpicklingError, EOFError, OSError, struct.error, zipfile.BadZipFile) as error:
        raise ValueError("torch.save did not write it, or it is cut short") from error
    return {name: tensor.detach().float().numpy() for name, tensor in _tensors_in(root, "", set())}


def _tensors_in(item: Any, name: str, seen: set[int]) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(item, torch.Tensor):
        yield name, item
    elif isinstance(item, dict) and id(item) not in seen:
        seen.add(id(item))
        for key, value in item.items():
            child_name = name if key in ("_modules", "_parameters") else f"{name}.{key}".lstrip(".")
            yield from _tensors_in(value, child_name, seen)
