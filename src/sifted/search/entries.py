"""Convert the caller's texts, ids and metadata to index entries."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, islice, repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sifted.errors import SiftedError
from sifted.io.index.database import Entry
from sifted.io.rows import is_missing
from sifted.kernel.batches import Texts, as_text, batches
from sifted.notes.sentences import sentence_id
from sifted.search.filters import storable

Metadata: TypeAlias = Iterable[Mapping[str, Any] | None]

_BATCH_SIZE = 8192
# The metadata that locates a sentence. The caller's fields of these names get the prefix input_.
LOCATION_FIELDS = ("document", "start", "end")


class NewDocument(NamedTuple):
    entry: Entry
    replaces: tuple[str, ...]  # the ids under which it may be stored already

    @property
    def text(self) -> str:
        return self.entry.text


def spellings_of_id(value: object) -> tuple[str, ...]:
    """The id as text, so that 7 from Parquet, 7.0 from pandas and "7" from CSV are the same id.

    For 7.0, a second spelling is the one under which format 1 stored it.
    """
    if hasattr(value, "as_py"):  # an Arrow scalar
        value = value.as_py()
    if is_missing(value) or not str(value).strip():
        raise SiftedError("A text has an empty id. Give each one an id, or give no ids at all.")
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value)), str(value)
    return (storable(str(value)),)


def new_documents(
    texts: Texts, ids: Iterable[object] | None, metadata: Metadata | None, highest_id: int
) -> Iterator[NewDocument]:
    """Without ids, texts are numbered from `highest_id + 1`."""
    if isinstance(ids, str) or isinstance(metadata, Mapping):
        raise SiftedError("ids and metadata each have an item for every text. Pass lists.")
    arguments = {"ids": ids, "metadata": metadata}
    given = {name: iter(values) for name, values in arguments.items() if values is not None}
    id_stream = given.get("ids", count(highest_id + 1))
    metadata_stream = given.get("metadata", repeat(None))
    text_stream = chain.from_iterable(batches(texts))
    while batch := list(islice(text_stream, _BATCH_SIZE)):
        rows = list(zip(batch, id_stream, metadata_stream, strict=False))
        if len(rows) < len(batch):
            raise SiftedError(f"There are more texts than {' or '.join(given)}. Give one for each.")
        for text, id, fields in rows:
            spellings = spellings_of_id(id)
            entry = Entry(spellings[0], None, storable(as_text(text)), _as_stored(fields))
            yield NewDocument(entry, spellings)
    for name, stream in given.items():
        left_over = list(islice(stream, 1))
        if left_over:
            raise SiftedError(f"There are more {name} than texts. Give one for each.")


def sentence_entries(document: Entry, spans: Iterable[tuple[int, int]]) -> Iterator[Entry]:
    """An entry for each sentence, with its document's metadata and its location there."""
    inherited = {
        f"input_{name}" if name in LOCATION_FIELDS else name: value
        for name, value in document.metadata.items()
    }
    for number, (start, end) in enumerate(spans, 1):
        metadata = inherited | {"document": document.id, "start": start, "end": end}
        id = sentence_id(document.id, number)
        yield Entry(id, document.id, document.text[start:end], metadata)


def document_of(sentence: Entry, text: str) -> Entry:
    """The reverse of `sentence_entries`, given the document's whole text."""
    own_names = {f"input_{name}": name for name in LOCATION_FIELDS}
    metadata = {
        own_names.get(name, name): value
        for name, value in sentence.metadata.items()
        if name not in LOCATION_FIELDS
    }
    return Entry(sentence.document or sentence.id, None, text, metadata)


def _as_stored(fields: object) -> dict[str, Any]:
    """The metadata as it will be read back from JSON. A date, for example, becomes text."""
    if fields is not None and not isinstance(fields, Mapping):
        raise SiftedError(f"A text's metadata is a {type(fields).__name__}. Give a dict for each.")
    if not fields:
        return {}
    with_text_keys = {str(name): value for name, value in fields.items()}
    return dict(json.loads(json.dumps(with_text_keys, default=_json_value)))


def _json_value(value: object) -> object:
    if is_missing(value):
        return None
    is_number = isinstance(value, np.generic) and not isinstance(value, np.datetime64)
    return value.item() if is_number else str(value)  # type: ignore[attr-defined]
