"""Convert a corpus, and any metadata beside it, to the entries of an index."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sifted.errors import SiftedError
from sifted.io.corpus import Corpus
from sifted.io.index.database import Database
from sifted.io.index.entries import Entry, storable
from sifted.io.readers.memory import MemoryTable, is_frame
from sifted.io.values import id_of, is_missing, plain

# A dict for each text, or a table with a row for each.
Metadata: TypeAlias = Iterable[Mapping[str, Any] | None]


class NewDocument(NamedTuple):
    entry: Entry
    replaces: tuple[str, ...]  # the ids under which it may be stored already


def spellings_of_id(value: object) -> tuple[str, ...]:
    """The id as it is stored. For 7.0 that is "7", but the text "7.0" stands for it too."""
    if is_missing(value):
        raise SiftedError("A text has an empty id. Give each one an id, or give no ids at all.")
    return tuple(dict.fromkeys(storable(str(x)) for x in (id_of(value), plain(value))))


def new_documents(
    corpus: Corpus, metadata: Metadata | None, database: Database, highest_id: int
) -> Iterator[NewDocument]:
    """Texts without ids are numbered from `highest_id + 1`, in the type of the last id."""
    labels = corpus.pandas_index
    # Unnamed row numbers say which row of one frame a text is, but not which note of the index.
    are_row_labels = labels is not None and labels.name is None and labels.dtype.kind in "iu"
    are_positions = are_row_labels and labels.tolist() == list(range(len(labels)))  # type: ignore
    is_numbered = corpus.is_numbered or (are_positions and not database.is_empty())
    numbers = map(int if database.last_id_is_integer() else str, count(highest_id + 1))
    files = {id: path for table in corpus.tables for id, path in table.files.items()}
    for id, text, fields in _rows(corpus, metadata):
        id = next(numbers) if is_numbered else id
        ids = spellings_of_id(id)
        entry = Entry(ids[0], None, storable(text), _as_stored(fields), type(id_of(id)) is int)
        if id in files:
            real_path = files[id].resolve()
            file = hashlib.sha256(bytes(real_path)).hexdigest()[:32]
            entry = entry._replace(file=file)
            ids += (*database.ids_of_file(file, _spellings_of_path(real_path)),)
        stored = database.document(entry.id) if are_row_labels else None
        if stored and (stored.text, stored.metadata) != (entry.text, entry.metadata):
            raise SiftedError(
                f"The pandas index gives a text the id {id}, which another text of the index has. "
                "To replace that one, pass ids=frame.index. To add them as new texts, call "
                "reset_index(drop=True) first."
            )
        yield NewDocument(entry, ids)


def _rows(corpus: Corpus, metadata: Metadata | None) -> Iterator[tuple[Any, str, dict[Any, Any]]]:
    """Each text's id, text and metadata: the input's other columns, and then `metadata`."""
    if isinstance(metadata, Mapping):
        raise SiftedError("metadata has a dict for each text. Pass a list of them, or a table.")
    if is_frame(metadata):
        table = MemoryTable(metadata)
        metadata = (dict(zip(table.columns, row, strict=True)) for row in table.rows())
    given = iter(() if metadata is None else metadata)
    for batch in corpus.documents("Indexing", others=None):
        for id, text, *cells in zip(batch.ids, batch.texts, *batch.others.values(), strict=True):
            fields = next(given, None if metadata is None else ...)
            if fields is ...:
                raise SiftedError("There are more texts than metadata. Give a dict for each.")
            if not isinstance(fields, Mapping | None):
                raise SiftedError(f"A text's metadata is a {type(fields).__name__}. Give a dict.")
            yield id, text, {**dict(zip(batch.others, cells, strict=True)), **(fields or {})}
    for _ in given:
        raise SiftedError("There are more metadata than texts. Give a dict for each.")


def _spellings_of_path(real_path: Path) -> list[str]:
    return [real_path.as_posix(), Path(os.path.relpath(real_path)).as_posix()]


def _as_stored(fields: dict[Any, Any]) -> dict[str, Any]:
    """The metadata as it will be read back from JSON. A date, for example, becomes text."""
    if set(map(type, fields)) <= {str} and set(map(type, fields.values())) <= {str, int}:
        return fields
    with_text_keys = {str(name): plain(value) for name, value in fields.items()}
    return dict(json.loads(json.dumps(with_text_keys, default=_json_value)))


def _json_value(value: object) -> object:
    converted = plain(value)
    return converted if isinstance(converted, int | float | list | None) else str(converted)
