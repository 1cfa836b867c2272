"""Open what a job was given as tables: files, indexes, or texts in memory."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sifted.errors import SiftedError
from sifted.io.files.streams import PathLike
from sifted.io.index.state import is_index
from sifted.io.index.table import IndexTable
from sifted.io.readers.inputs import ReadOptions, open_tables
from sifted.io.readers.memory import is_frame
from sifted.io.readers.table import InputTable

# Texts in a list or a column; a pandas, Polars or Arrow table; a `Path`, or a list of them; an
# `Index`, which is a path too; or `Files`.
Notes: TypeAlias = Any


class Files(NamedTuple):
    """Files, folders, databases or indexes, and how to read them."""

    paths: Sequence[PathLike]
    options: ReadOptions = ReadOptions()

    @staticmethod
    def of(notes: Notes) -> "Files | None":
        """None if the notes are in memory. A str is a text, and never a path."""
        if isinstance(notes, Files):
            return notes
        paths = notes if isinstance(notes, list | tuple) and notes else [notes]
        if all(isinstance(path, os.PathLike) for path in paths):
            return Files([Path(path).expanduser() for path in paths])
        return None

    def open(
        self, columns: Sequence[str], *, full_paths: bool, **keywords: Any
    ) -> list[InputTable]:
        """The keywords are those of `open_tables`. Several inputs always have `full_paths`."""
        indexes = [Path(path) for path in self.paths if is_index(Path(path))]
        if len(indexes) == len(self.paths):
            return list(map(IndexTable, indexes))
        if indexes:
            raise SiftedError(
                f"{indexes[0]} is an index, and other inputs are not. Give only indexes or only "
                "files."
            )
        full_paths = full_paths or len(self.paths) > 1
        tables = open_tables(*self, columns, full_paths=full_paths, **keywords)
        return _without_repeated_files(tables) if len(tables) > 1 else tables


def input_paths(*given: object) -> list[PathLike]:
    """The paths among a job's arguments, in a form that outlasts a change of directory."""
    paths = [(x, Path(x).expanduser()) for x in given if isinstance(x, str | os.PathLike)]
    return [path.absolute() if path.exists() else name for name, path in paths]


def is_table(notes: Notes) -> bool:
    """Whether the notes have named columns."""
    return is_frame(notes) or Files.of(notes) is not None


def _without_repeated_files(tables: list[InputTable]) -> list[InputTable]:
    """Leave out a document or folder that another input holds too, under whatever path."""
    read: set[Path] = set()
    repeated = set()
    for table in sorted(tables, key=lambda table: -len(table.files)):
        files = {path.resolve() for path in table.files.values()}
        if files and files <= read:
            repeated.add(table)
        read |= files
    return [table for table in tables if table not in repeated]
