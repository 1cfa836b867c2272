"""Atomic writes: an output appears either complete or not at all."""

import glob
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sifted.errors import SiftedError
from sifted.io.files.listing import list_files
from sifted.io.files.privacy import restrict
from sifted.io.files.streams import PathLike

# A request to stop, and a closed terminal.
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_MAX_DRAFT_NAME_CHARACTERS = 100  # of the output's name, as file systems limit a name's length


def check_output(path: Path, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or touches an input."""
    if not path.resolve().parent.is_dir():
        raise SiftedError(f"The folder {path.parent} does not exist. Create it, or choose another.")
    for source in (Path(file) for file in inputs if file and Path(file).exists()):
        if source.is_dir() and any(map(source.samefile, path.resolve().parents)):
            raise SiftedError(
                f"{path} is within the input {source}, which is never written to. Choose an output "
                "outside it."
            )
        # A folder's links may lead to the output.
        linked = list_files(source, lambda _: None) if source.is_dir() and path.is_file() else []
        if path.exists() and any(map(path.samefile, [source, *linked])):
            raise SiftedError(f"{path} is also an input, and would be lost. Choose another output.")


@contextmanager
def temporary_sibling(path: Path) -> Iterator[Path]:
    """Yield a path for a draft file or folder, in a hidden and private folder beside `path`."""
    check_output(path)
    path = path.resolve()
    prefix = f".{path.name[:_MAX_DRAFT_NAME_CHARACTERS]}."
    folder = path.with_name(f"{prefix}{secrets.token_hex(4)}.part")
    try:
        _remove_abandoned(path.parent.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}.part"))
        folder.mkdir(mode=0o700)
        with _lock(folder):
            yield folder / path.name
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(folder)):
            raise  # it concerns another file, such as an input
        raise SiftedError(
            f"{path} could not be written ({error.strerror or error}). "
            "Check the free space and the permissions there."
        ) from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _lock(draft: Path) -> Iterator[bool]:
    """Yield whether the draft's lock was free. The system frees it when its process is killed."""
    with ExitStack() as stack:
        try:
            import fcntl

            descriptor = os.open(draft, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (ImportError, OSError):  # also on Windows, and on file systems without locks
            is_free = False
        else:
            is_free = True
        yield is_free


def _remove_abandoned(drafts: Iterable[Path]) -> None:
    for draft in drafts:
        with suppress(OSError):
            # An empty folder holds no text, and its process may be about to lock it.
            if draft.is_file() or any(draft.iterdir()):
                with _lock(draft) as is_abandoned:
                    if is_abandoned:
                        (shutil.rmtree if draft.is_dir() else os.unlink)(draft)


def publish(draft: Path, path: Path) -> None:
    """Sync a draft file or folder to the disk, and rename it to `path`.

    It gets the mode of what it replaces, and is no more open than the inputs. A folder replaces
    only an empty one.
    """
    for file_path in filter(Path.is_file, (draft, *draft.rglob("*"))):
        with file_path.open("rb+") as file:
            os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, draft)
    restrict(draft)
    if path.is_dir():
        path.resolve().rmdir()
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
    """Hold back Ctrl-C and stop signals during the block, so that outputs change together."""
    if threading.current_thread() is not threading.main_thread():  # it alone handles signals
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, *STOP_SIGNALS)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
