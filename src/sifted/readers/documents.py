"""Read each whole file as one text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sifted.common.limits import check_length
from sifted.common.terminal import progress
from sifted.errors import SiftedError, pluralise, warn
from sifted.files.streams import Source, progress_label
from sifted.readers.table import InputTable

_TEXT_SUFFIXES = (".txt", ".text", ".md", "")


class DocumentTable(InputTable):
    """A table with one row for each file: its name as the id, and its content as the text."""

    def __init__(
        self, name: str, files: Sequence[tuple[str, Path | Source]], encoding: str | None
    ) -> None:
        super().__init__(name)
        self.columns = ["id", "text"]
        self._files = files
        self._encoding = encoding

    @classmethod
    def from_folder(cls, folder: Path, encoding: str | None, *, full_paths: bool) -> DocumentTable:
        """The folder's text files at any depth, in natural order: note2 comes before note10.

        The ids are paths relative to the folder. With `full_paths`, they include its path.
        """
        paths = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
        visible = [path for path in paths if not any(part.startswith(".") for part in path.parts)]
        names = [path.as_posix() for path in visible if path.suffix.lower() in _TEXT_SUFFIXES]
        if not names:
            raise SiftedError(
                f"{folder} holds no .txt or .md file. Give other files by their names."
            )
        skipped = len(visible) - len(names)
        if skipped:
            warn(f"{folder}: skipped {pluralise(skipped, 'file')} not ending in .txt or .md.")
        files = []
        for name in sorted(names, key=_natural_sort_key):
            path = folder / name
            files.append((path.as_posix() if full_paths else name, path))
        return cls(str(folder), files, encoding)

    def rows(self, activity: str | None = None) -> Iterator[Sequence[Any]]:
        with progress(progress_label(activity, self.name), len(self._files)) as report:
            for done, (name, file) in enumerate(self._files, 1):
                source = file if isinstance(file, Source) else Source(file, self._encoding)
                yield name, _read_text(source)
                report(done)


def _natural_sort_key(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _read_text(source: Source) -> str:
    blocks: list[str] = []
    for block in source.blocks():
        blocks.append(block)
        check_length(sum(map(len, blocks)), source.name)
    return "".join(blocks)
