"""The format of an index, and its committed state, which names the files that are current."""

import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sifted.errors import SiftedError
from sifted.io.files.manifest import SavedFormat

INDEX_FORMAT = SavedFormat(
    "index", 3, "The index {path} is damaged ({cause}). Copy it again, or build it anew."
)
# Among `State.deleted_words`: an earlier format did not record them, so any word may be one.
ANY_WORD = "*"
DEFAULT_VOCABULARY = "default"
DATABASE_FILE = "index.sqlite"
# Only files with these names are ever removed from an index's folder.
_GENERATED_FILE = re.compile(
    r"model-\d+|vectors-\d+\.f32|lists-\d+(-\w+)?\.faiss|keywords-\d+|\..*\.part"
    r"|vocabulary-\w+\.jsonl\.gz"
)


@dataclass(frozen=True)
class State:
    """The committed state of an index. The attribute names are keys of the saved JSON.

    Attributes:
        revision: Increases with each commit.
        generation: Increases with each rebuild. It is part of the model's and vector file's names.
        slots: How many rows of the vector file are committed. An interrupted writer may have left
            more.
        numbered: The highest numeric id so far. Texts without ids are numbered from the next one.
        approximate: The name of the FAISS file, if any. It may lack the most recent slots.
        keywords: The name of the keyword folder, or None if it is yet to be derived.
        keyword_files: The hash of each file in that folder.
        rules: The user's additions to the note reader's word lists, if any.
        vocabulary: The names of its vocabulary files, with "default" for the built-in one.
        deleted_words: Hashes of the model's words that were in texts which have been deleted.
        has_traces: Whether deleted texts have yet to be erased from the vectors and the database.
    """

    revision: int = 0
    generation: int = 0
    slots: int = 0
    numbered: int = 0
    approximate: str | None = None
    keywords: str | None = None
    keyword_files: dict[str, str] = field(default_factory=dict)
    rules: dict[str, Any] | None = None
    vocabulary: list[str] = field(default_factory=lambda: [DEFAULT_VOCABULARY])
    deleted_words: list[str] = field(default_factory=list)
    has_traces: bool = False


def is_index(folder: Path) -> bool:
    return (folder / DATABASE_FILE).is_file()


def model_folder(folder: Path, state: State) -> Path:
    return folder / f"model-{state.generation}"


def vector_file(folder: Path, state: State) -> Path:
    return folder / f"vectors-{state.generation}.f32"


def vocabulary_files(folder: Path, state: State) -> list[Path | str]:
    return [name if name == DEFAULT_VOCABULARY else folder / name for name in state.vocabulary]


def remove_stale_files(folder: Path, state: State) -> None:
    """Remove the files that this state does not use. The caller must hold the write lock."""
    current = {model_folder(folder, state).name, vector_file(folder, state).name}
    current |= {state.approximate or "", state.keywords or "", *state.vocabulary}
    for path in folder.iterdir():
        if path.name not in current and _GENERATED_FILE.fullmatch(path.name):
            with suppress(OSError):  # Windows cannot remove a file that is still mapped
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()


def damaged_file(folder: Path, name: str) -> SiftedError:
    return SiftedError(
        f"The index {folder} is damaged: {name} is missing, changed or cut short. "
        "Its texts are whole, so `sifted index --rebuild` mends it."
    )
