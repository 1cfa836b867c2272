"""Everything that knows of an index's earlier formats. docs/formats.md describes them."""

import sqlite3
from collections.abc import Callable
from dataclasses import replace

from sifted.errors import SiftedError
from sifted.io.index.entries import Entry
from sifted.io.index.state import INDEX_FORMAT, State

# The statements that bring each version's tables to the next.
_STEPS = {
    1: [
        "DROP TABLE words",  # the keywords, in FTS5
        "CREATE TABLE whole_texts (document TEXT PRIMARY KEY, text TEXT NOT NULL)",
    ],
    2: [
        "ALTER TABLE texts ADD COLUMN has_integer_id INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE texts ADD COLUMN file TEXT",
        "CREATE INDEX files ON texts (file) WHERE file IS NOT NULL",
    ],
}


def upgrade_tables(execute: Callable[[str], object], version: int) -> None:
    if version == 1 and sqlite3.sqlite_version_info < (3, 27):
        raise SiftedError(
            f"Converting an index of format 1 needs SQLite 3.27, and this Python has "
            f"{sqlite3.sqlite_version}. Open it once with another Python, or build it anew."
        )
    for earlier in range(version, INDEX_FORMAT.version):
        for statement in [*_STEPS[earlier], f"PRAGMA user_version = {earlier + 1}"]:
            execute(statement)


def usable_state(state: State) -> State:
    """Without a FAISS file that has no hash in its name, as FAISS can crash on a damaged one."""
    has_no_hash = state.approximate and state.approximate.count("-") < 2
    return replace(state, approximate=None) if has_no_hash else state


def guessed_document(sentences: list[Entry]) -> str:
    """A text with each sentence at its offset, for format 1, which did not store what lay between.

    A gap is taken for a line break. One of two characters is taken for a blank line, unless the
    text has no shorter gap, as where lines end in CR LF.
    """
    ends = [0, *(sentence.span[1] for sentence in sentences)]
    gaps = [sentence.span[0] - end for sentence, end in zip(sentences, ends, strict=False)]
    fillers = {0: "", 2: "\n\n"} if 1 in gaps else {0: ""}
    return "".join(
        fillers.get(gap, "\n".rjust(gap)) + sentence.text
        for gap, sentence in zip(gaps, sentences, strict=True)
    )
