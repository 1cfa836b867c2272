"""Token tables, and the places that they come from."""

import os
import re
from pathlib import Path

from sifted.errors import SiftedError
from sifted.files.streams import PathLike, Source
from sifted.vectors.default import default_table
from sifted.vectors.folders import folder_table, in_folder
from sifted.vectors.table import Table, word_table
from sifted.vectors.word_text import read_word_text

__all__ = ["Table", "load_table"]

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_FILE_ENDINGS = (".txt", ".gz", ".zip", ".vec", ".bin")


def load_table(vectors: PathLike | Table, *, lowercase: bool) -> Table:
    """The table that `vectors` names: "default", a file, a folder or a hub model."""
    if isinstance(vectors, Table):
        return vectors
    if not isinstance(vectors, str | os.PathLike):
        raise SiftedError(
            f"vectors cannot be a {type(vectors).__name__}. Give 'default', a path or a hub name."
        )
    if vectors == "default":
        return default_table(lowercase=lowercase)
    path = Path(vectors).expanduser()
    if path.is_dir():
        return folder_table(str(path), in_folder(path), lowercase=lowercase)
    if path.exists():
        return word_table(str(path), *read_word_text(Source(path)), lowercase=lowercase)
    if isinstance(vectors, str) and _is_hub_name(vectors):
        from sifted.vectors.hub import hub_table

        return hub_table(vectors, lowercase=lowercase)
    raise SiftedError(
        f"The vectors {os.fspath(vectors)!r} do not exist. Give 'default', the path of a vector "
        "file or model folder, or a hub name such as 'sentence-transformers/all-MiniLM-L6-v2'."
    )


def _is_hub_name(name: str) -> bool:
    """A mistyped file name must not be sent to the hub."""
    return bool(_HUB_NAME.fullmatch(name)) and not name.lower().endswith(_FILE_ENDINGS)
