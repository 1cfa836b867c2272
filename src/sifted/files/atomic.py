"""Outputs that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sifted.errors import SiftedError
from sifted.files.streams import PathLike


def check_output(path: Path, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    if not path.resolve().parent.is_dir():
        raise SiftedError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    if path.exists() and any(x and Path(x).exists() and path.samefile(x) for x in inputs):
        raise SiftedError(f"{path} is also an input, and would be lost. Choose another output.")


@contextmanager
def temporary_sibling(path: Path) -> Iterator[Path]:
    """A hidden path beside `path`, for a file or folder. What is left there is removed."""
    check_output(path)
    path = path.resolve()
    draft = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        yield draft
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(draft)):
            raise
        raise SiftedError(
            f"{path} could not be written ({error.strerror or error}). "
            "Check the free space and the permissions there."
        ) from error
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


def publish(draft: Path, path: Path) -> None:
    """Put a finished file in place, once it is on the disk. An earlier file's mode is kept."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path.resolve())


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A path to write a file to, which takes the place of `path` if all goes well."""
    if path.exists() and not path.is_file():
        raise SiftedError(f"{path} is a folder or a device. Give the name of a file.")
    with temporary_sibling(path) as draft:
        yield draft
        publish(draft, path)
