"""Keeps released pickles working: they name classes by module paths that have since moved."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each former module or package, and where its classes are now.
_NEW_MODULE = {
    "sifted.evaluation.recovery": "sifted",
    "sifted.neural": "sifted.recovery.neural",
    "sifted.neural.bilstm": "sifted.recovery.neural.bilstm",
    "sifted.neural.transformer": "sifted.recovery.neural.transformer",
    "sifted.retrieval": "sifted",
    "sifted.retrieval.duplicates": "sifted",
    "sifted.retrieval.index": "sifted",
    "sifted.words.jargon": "sifted",
}


class _MovedModuleImporter:
    """Imports a former module as a stand-in that forwards every name to the new one."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in _NEW_MODULE:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Returning None makes Python create an ordinary empty module."""

    def exec_module(self, module: ModuleType) -> None:
        current = import_module(_NEW_MODULE[module.__name__])
        vars(module)["__getattr__"] = lambda name: getattr(current, name)


def install() -> None:
    sys.meta_path.append(_MovedModuleImporter())
