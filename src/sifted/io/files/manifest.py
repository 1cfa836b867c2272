"""The JSON manifest that every saved format has: its version, and what describes its data.

A model keeps it in a file, an index in its database, and atoms and encoders in an array of their
safetensors file.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from sifted.errors import MALFORMED_DATA_ERRORS, SiftedError
from sifted.io.files.atomic import atomic_write
from sifted.io.files.tensors import Tensors, write_tensors
from sifted.kernel.arrays import Array

Manifest: TypeAlias = dict[str, Any]

MANIFEST_ARRAY = "manifest"


@dataclass(frozen=True)
class SavedFormat:
    """One kind of saved file.

    Attributes:
        noun: What messages call it, such as "model".
        version: The version that is written. All earlier ones are read too.
        damage_message: The error for a broken file, with `{path}` and `{cause}` to fill in.
    """

    noun: str
    version: int
    damage_message: str

    def versioned(self, fields: Manifest) -> Manifest:
        return {"format_version": self.version} | fields

    def dumps(
        self, fields: Manifest, *, with_version: bool = True, indent: int | None = None
    ) -> str:
        """The manifest as JSON. Leave the version out if the container has a place for it."""
        return json.dumps(self.versioned(fields) if with_version else fields, indent=indent)

    def loads(self, text: str | bytes, path: object, *, with_version: bool = True) -> Manifest:
        """Parse a manifest, and refuse it if its version is too new."""
        manifest: Manifest = json.loads(text)
        if with_version:
            self.check_version(manifest["format_version"], path)
        return manifest

    def check_version(self, version: object, path: object) -> None:
        if version not in range(1, self.version + 1):
            raise SiftedError(
                f"The {self.noun} {path} has format version {version!r}, and this sifted reads up "
                f"to {self.version}. Upgrade sifted."
            )

    def write_with_arrays(self, path: Path, fields: Manifest, arrays: Mapping[str, Array]) -> None:
        """Write one safetensors file that holds the arrays and the manifest."""
        manifest = np.frombuffer(self.dumps(fields).encode(), np.uint8)
        with atomic_write(path) as draft:
            write_tensors(draft, {**arrays, MANIFEST_ARRAY: manifest})

    def read_from_arrays(self, tensors: Tensors, path: Path) -> Manifest:
        return self.loads(tensors[MANIFEST_ARRAY].tobytes(), path)

    def damaged(self, path: object, cause: object) -> SiftedError:
        if isinstance(cause, KeyError):
            cause = f"it lacks {cause}"
        return SiftedError(self.damage_message.format(path=path, cause=cause))

    @contextmanager
    def reporting_damage(self, path: object, *more_errors: type[Exception]) -> Iterator[None]:
        """Turn the errors that a broken file causes into one clear message."""
        errors = MALFORMED_DATA_ERRORS + more_errors
        try:
            yield
        except SiftedError:
            raise
        except errors as error:
            raise self.damaged(path, error) from error
