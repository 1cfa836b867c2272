"""Keep an output as private as the inputs that it is made from."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from types import MappingProxyType

from sifted.io.files.listing import list_files
from sifted.io.files.streams import PathLike, archive_of

# A file that not everyone may read is open to a group, by its id, or only to its owner.
_OWNER_ONLY = -1
# For each current input, a function that gives those limits of its files.
_inputs: ContextVar[Mapping[str, Callable[[], set[int]]]] = ContextVar(
    "inputs", default=MappingProxyType({})
)


@contextmanager
def private_as(inputs: Iterable[PathLike]) -> Iterator[None]:
    """Within the block, `restrict` allows no reader that any of these inputs does not allow."""
    added = {name: cache(partial(_limits_of, name)) for name in (os.fspath(x) for x in inputs)}
    token = _inputs.set({**added, **_inputs.get()})
    try:
        yield
    finally:
        _inputs.reset(token)


def restrict(path: Path) -> None:
    """Take permissions away from a file, or from a folder and all that is in it."""
    limits = {limit for limits_of in _inputs.get().values() for limit in limits_of()}
    if not limits or os.name != "posix":
        return
    group = limits.pop() if len(limits) == 1 else _OWNER_ONLY
    for file in (path, *path.rglob("*")):
        with suppress(FileNotFoundError):  # such as SQLite's log, which comes and goes
            _restrict_file(file, group)


def _restrict_file(path: Path, group: int) -> None:
    if group not in (_OWNER_ONLY, path.stat().st_gid):
        with suppress(OSError):  # the user is not in that group
            os.chown(path, -1, group)
    status = path.stat()
    closed = stat.S_IRWXO | (0 if status.st_gid == group else stat.S_IRWXG)
    if status.st_mode & closed:
        path.chmod(stat.S_IMODE(status.st_mode) & ~closed)


def _limits_of(name: str) -> set[int]:
    """An input that is no file, such as a database server, counts as private."""
    path = archive_of(Path(name)) or Path(name)
    files = list_files(path, report=lambda _: None) if path.is_dir() else []
    folders = {x for parent in {file.parent for file in files} for x in (parent, *parent.parents)}
    try:
        paths = {path, *files, *folders.difference(path.parents)}
        statuses = [os.fstat(0)] if name == "-" else [x.stat() for x in paths]
    except OSError:
        return {_OWNER_ONLY}
    return {
        status.st_gid if status.st_mode & stat.S_IRGRP else _OWNER_ONLY
        for status in statuses
        if not status.st_mode & stat.S_IROTH
    }
