"""Open the pickled models and encoders of earlier releases, which name classes that have moved."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each former module or package, and where its classes are now. The longest that fits counts.
_MOVED = {
    "sifted.discourse": "sifted.research.discourse",
    "sifted.linear": "sifted.embedding.linear",
    "sifted.linear.precision": "sifted.kernel.precision",
    "sifted.model": "sifted.embedding.model.data",
    "sifted.neural": "sifted.research.recovery.neural",
    "sifted.recovery": "sifted.research.recovery",
    "sifted.text": "sifted.kernel.tokenizers",
    "sifted.vectors": "sifted.embedding.vectors",
}
_RENAMED = {"Rows": "FoldedRows"}


class _MovedModuleImporter:
    """Imports a former module as a stand-in that forwards every name to the new one."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if ".".join(name.split(".")[:2]) not in _MOVED:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Returning None makes Python create an ordinary empty module."""

    def exec_module(self, module: ModuleType) -> None:
        former = max(filter(module.__name__.startswith, _MOVED), key=len)
        current = import_module(module.__name__.replace(former, _MOVED[former], 1))
        vars(module)["__getattr__"] = lambda name: getattr(current, _RENAMED.get(name) or name)


def install() -> None:
    sys.meta_path.append(_MovedModuleImporter())
