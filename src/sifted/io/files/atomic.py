"""Atomic writes: an output appears either complete or not at all."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sifted.errors import SiftedError
from sifted.io.files.streams import PathLike

_MAX_DRAFT_NAME_CHARACTERS = 100  # of the output's name, as file systems limit a name's length


def check_output(path: Path, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    if not path.resolve().parent.is_dir():
        raise SiftedError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    existing_inputs = (file for file in inputs if file and Path(file).exists())
    if path.exists() and any(map(path.samefile, existing_inputs)):
        raise SiftedError(f"{path} is also an input, and would be lost. Choose another output.")


@contextmanager
def temporary_sibling(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path` for a draft file or folder, and then remove the draft."""
    check_output(path)
    path = path.resolve()
    draft = path.with_name(f".{path.name[:_MAX_DRAFT_NAME_CHARACTERS]}.{secrets.token_hex(4)}.part")
    try:
        yield draft
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(draft)):
            raise  # it concerns another file, such as an input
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
    """Sync a draft to the disk and rename it to `path`, keeping an existing file's mode."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path.resolve())


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to. The file replaces `path` unless the block raises."""
    if path.exists() and not path.is_file():
        raise SiftedError(f"{path} is a folder or a device. Give the name of a file.")
    with temporary_sibling(path) as draft:
        yield draft
        publish(draft, path)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM until the block ends, so that outputs change together."""
    if threading.current_thread() is not threading.main_thread():  # it alone handles signals
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
