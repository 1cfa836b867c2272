"""Whole files as texts, and texts as their sentences."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sifted.common.limits import check_length
from sifted.common.terminal import progress
from sifted.errors import SiftedError, pluralise, warn
from sifted.files.streams import Source
from sifted.readers.table import InputTable

_SUFFIXES = (".txt", ".text", ".md", "")


class Documents(InputTable):
    """A row for each file, whose id is its name."""

    def __init__(
        self, name: str, files: Sequence[tuple[str, Path | Source]], encoding: str | None
    ) -> None:
        super().__init__(name)
        self.columns = ["id", "text"]
        self._files, self._encoding = files, encoding

    @classmethod
    def in_folder(cls, folder: Path, encoding: str | None, *, full_names: bool) -> Documents:
        """The text files at any depth, in the order in which note2 comes before note10.

        Their ids are relative to the folder, or with `full_names` include its path.
        """
        names = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
        names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
        texts = [name.as_posix() for name in names if name.suffix.lower() in _SUFFIXES]
        if not texts:
            raise SiftedError(
                f"{folder} holds no .txt or .md file. Give other files by their names."
            )
        if others := len(names) - len(texts):
            warn(f"{folder}: skipped {pluralise(others, 'file')} not ending in .txt or .md.")
        texts.sort(key=lambda name: (re.sub(r"\d+", lambda x: x[0].zfill(20), name), name))
        named = [((folder / x).as_posix() if full_names else x, folder / x) for x in texts]
        return cls(str(folder), named, encoding)

    def rows(self, doing: str | None = None) -> Iterator[Sequence[Any]]:
        with progress(doing and f"{doing} {Path(self.name).name}", len(self._files)) as report:
            for done, (name, file) in enumerate(self._files, 1):
                source = file if isinstance(file, Source) else Source(file, self._encoding)
                yield name, _whole(source)
                report(done)


def _whole(source: Source) -> str:
    blocks: list[str] = []
    for block in source.blocks():
        blocks.append(block)
        check_length(sum(map(len, blocks)), source.name)
    return "".join(blocks)
