"""Texts, ids and metadata as callers pass them, turned into an index's entries."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count, islice, repeat
from typing import Any, TypeAlias

import numpy as np

from sifted.errors import SiftedError
from sifted.notes.sentences import sentence_id, sentence_spans
from sifted.search.database import Entry
from sifted.search.filters import storable
from sifted.text.inputs import Texts, as_text, batches

Metadata: TypeAlias = Iterable[Mapping[str, Any] | None]

_BATCH = 8192
_PLACE = ("document", "start", "end")


def id_of(value: object) -> str:
    """Ids are text, so that 7 from Parquet and "7" from a CSV are one."""
    value = value.as_py() if hasattr(value, "as_py") else value
    if value is None or (isinstance(value, float) and value != value) or not str(value).strip():
        raise SiftedError("A text has an empty id. Give each one an id, or give no ids at all.")
    return storable(str(value))


def entry_batches(
    texts: Texts, ids: Iterable[object] | None, metadata: Metadata | None, numbered: int
) -> Iterator[list[Entry]]:
    """Without ids, texts are numbered on from `numbered`."""
    if isinstance(ids, str) or isinstance(metadata, Mapping):
        raise SiftedError("ids and metadata each have an item for every text. Pass lists.")
    given = {"ids": ids, "metadata": metadata}
    streams = {name: iter(values) for name, values in given.items() if values is not None}
    own_ids, own_metadata = (
        streams.get("ids", count(numbered + 1)),
        streams.get("metadata", repeat(None)),
    )
    remaining = chain.from_iterable(batches(texts))
    while part := list(islice(remaining, _BATCH)):
        entries = [
            Entry(id_of(id), None, storable(as_text(text)), _plain(fields))
            for text, id, fields in zip(part, own_ids, own_metadata, strict=False)
        ]
        if len(entries) < len(part):
            raise SiftedError(
                f"There are more texts than {' or '.join(streams)}. Give one for each."
            )
        yield entries
    for name, stream in streams.items():
        if list(islice(stream, 1)):
            raise SiftedError(f"There are more {name} than texts. Give one for each.")


def in_sentences(documents: Iterable[Entry]) -> list[Entry]:
    return [
        Entry(
            sentence_id(id, number),
            id,
            text[start:end],
            {f"input_{x}" if x in _PLACE else x: metadata[x] for x in metadata}
            | dict(zip(_PLACE, (id, start, end), strict=True)),
        )
        for id, _, text, metadata in documents
        for number, (start, end) in enumerate(sentence_spans(text), 1)
    ]


def _plain(fields: object) -> dict[str, Any]:
    """As it will be read back from JSON; a date becomes its text."""
    if fields is not None and not isinstance(fields, Mapping):
        raise SiftedError(f"A text's metadata is a {type(fields).__name__}. Give a dict for each.")
    if not fields:
        return {}
    named = {str(name): value for name, value in fields.items()}
    plain = json.dumps(named, default=lambda x: x.item() if isinstance(x, np.generic) else str(x))
    return dict(json.loads(plain))
