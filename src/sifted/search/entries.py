"""Convert the caller's texts, ids and metadata to index entries."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, islice, repeat
from typing import Any, TypeAlias

import numpy as np

from sifted.errors import SiftedError
from sifted.notes.lexicon import Rules
from sifted.notes.reader import reader_for
from sifted.notes.sentences import section_column, sentence_id
from sifted.search.database import Entry
from sifted.search.filters import storable
from sifted.text.inputs import Texts, as_text, batches

Metadata: TypeAlias = Iterable[Mapping[str, Any] | None]

_BATCH_SIZE = 8192
# The metadata that locates a sentence. The caller's fields of these names get the prefix input_.
_LOCATION_FIELDS = ("document", "start", "end")


def id_of(value: object) -> str:
    """The id as text, so that 7 from Parquet and "7" from a CSV file are the same id."""
    if hasattr(value, "as_py"):  # an Arrow scalar
        value = value.as_py()
    is_missing = value is None or (isinstance(value, float) and math.isnan(value))
    if is_missing or not str(value).strip():
        raise SiftedError("A text has an empty id. Give each one an id, or give no ids at all.")
    return storable(str(value))


def entry_batches(
    texts: Texts, ids: Iterable[object] | None, metadata: Metadata | None, highest_id: int
) -> Iterator[list[Entry]]:
    """Yield the entries in batches. Without ids, texts are numbered from `highest_id + 1`."""
    if isinstance(ids, str) or isinstance(metadata, Mapping):
        raise SiftedError("ids and metadata each have an item for every text. Pass lists.")
    arguments = {"ids": ids, "metadata": metadata}
    given = {name: iter(values) for name, values in arguments.items() if values is not None}
    id_stream = given.get("ids", count(highest_id + 1))
    metadata_stream = given.get("metadata", repeat(None))
    text_stream = chain.from_iterable(batches(texts))
    while batch := list(islice(text_stream, _BATCH_SIZE)):
        entries = [
            Entry(id_of(id), None, storable(as_text(text)), _as_stored(fields))
            for text, id, fields in zip(batch, id_stream, metadata_stream, strict=False)
        ]
        if len(entries) < len(batch):
            raise SiftedError(f"There are more texts than {' or '.join(given)}. Give one for each.")
        yield entries
    for name, stream in given.items():
        left_over = list(islice(stream, 1))
        if left_over:
            raise SiftedError(f"There are more {name} than texts. Give one for each.")


def split_into_sentences(documents: Iterable[Entry], rules: Rules | None) -> list[Entry]:
    """An entry for each sentence, with its document's metadata and its location there."""
    reader = reader_for(rules)
    sentences = []
    for document in documents:
        inherited = {
            f"input_{name}" if name in _LOCATION_FIELDS else name: value
            for name, value in document.metadata.items()
        }
        for number, (start, end, section) in enumerate(reader.sentences(document.text), 1):
            id = sentence_id(document.id, number)
            metadata = inherited | {"document": document.id, "start": start, "end": end}
            metadata[section_column(inherited)] = section
            sentences.append(Entry(id, document.id, document.text[start:end], metadata))
    return sentences


def _as_stored(fields: object) -> dict[str, Any]:
    """The metadata as it will be read back from JSON. A date, for example, becomes text."""
    if fields is not None and not isinstance(fields, Mapping):
        raise SiftedError(f"A text's metadata is a {type(fields).__name__}. Give a dict for each.")
    if not fields:
        return {}
    with_text_keys = {str(name): value for name, value in fields.items()}
    return dict(json.loads(json.dumps(with_text_keys, default=_json_value)))


def _json_value(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)
