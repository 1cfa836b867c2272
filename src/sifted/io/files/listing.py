"""List the files of a folder at any depth, following links."""

import os
import re
from collections import deque
from collections.abc import Callable
from pathlib import Path

from sifted.errors import warn

# Hidden files, Word's lock files, and what Spark and Hadoop write beside their data.
_NOT_DATA = re.compile(
    r"\..*|~\$.*|__MACOSX|_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_\w+)"
)


def list_files(folder: Path, report: Callable[[str], object] = warn) -> list[Path]:
    """Each file once, in natural order: note2 comes before note10.

    A file that links lead to as well has its own path, as links are followed last. `report` is told
    of what is skipped.
    """
    files = []
    root = folder.resolve()
    seen = set(root.parents)  # a link to one of these is a loop
    pending = deque([(folder, root)])
    while pending:
        path, real_path = pending.popleft()
        if real_path in seen:
            continue
        seen.add(real_path)
        try:
            if path.is_dir():
                _add_children(path, real_path, pending)
            elif path.is_file():
                files.append(path)
            elif not path.exists():
                report(f"Skipped {path}, which is a link to nothing. Mend or remove it.")
        except OSError as error:
            report(
                f"Skipped {path}, which cannot be read ({error.strerror}). Check its permissions."
            )
    return sorted(files, key=lambda path: _natural_sort_key(path.as_posix()))


def _add_children(folder: Path, real_path: Path, pending: deque[tuple[Path, Path]]) -> None:
    with os.scandir(folder) as found:
        children = sorted(found, key=lambda child: child.name)
    for child in children:
        if _NOT_DATA.fullmatch(child.name):
            continue
        if child.is_symlink():
            pending.append((folder / child.name, Path(os.path.realpath(child))))
        else:
            pending.appendleft((folder / child.name, real_path / child.name))


def _natural_sort_key(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
