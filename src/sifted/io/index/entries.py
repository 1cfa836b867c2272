"""What an index stores of a text."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sifted.io.records import sentence_id

# The metadata that locates a sentence. The caller's fields of these names get the prefix input_.
LOCATION_FIELDS = ("document", "start", "end")


class Entry(NamedTuple):
    """A stored text.

    Attributes:
        id: Its id as text, so that 7 from Parquet and "7" from CSV are the same id.
        document: If it is a sentence, the id of the text that it came from.
        text: The text.
        metadata: Its other columns.
        has_integer_id: Whether its id, or its document's, was given as an integer.
        file: If its document was a whole file, a hash of that file's real path.
    """

    id: str
    document: str | None
    text: str
    metadata: dict[str, Any]
    has_integer_id: bool = False
    file: str | None = None

    @property
    def given_id(self) -> str | int:
        return int(self.id) if self.has_integer_id and self.document is None else self.id

    @property
    def span(self) -> tuple[int, int]:
        """Its start and end in its document."""
        start = 0 if self.document is None else self.metadata["start"]
        return start, start + len(self.text)

    def sentences(self, spans: Iterable[tuple[int, int]]) -> Iterator["Entry"]:
        """An entry for each sentence, with this document's metadata and its location there."""
        inherited = {
            f"input_{name}" if name in LOCATION_FIELDS else name: value
            for name, value in self.metadata.items()
        }
        for number, (start, end) in enumerate(spans, 1):
            metadata = inherited | {"document": self.given_id, "start": start, "end": end}
            id = sentence_id(self.id, number)
            yield Entry(id, self.id, self.text[start:end], metadata, self.has_integer_id, self.file)

    def whole(self, text: str) -> "Entry":
        """The reverse of `sentences`, given the document's text. A whole entry stays as it is."""
        if self.document is None:
            return self
        own_names = {f"input_{name}": name for name in LOCATION_FIELDS}
        metadata = {
            own_names.get(name, name): value
            for name, value in self.metadata.items()
            if name not in LOCATION_FIELDS
        }
        return self._replace(id=self.document, document=None, text=text, metadata=metadata)


def field_values(metadata: Mapping[str, Any]) -> Iterator[tuple[str, str, float | None]]:
    """Yield (name, value as text, value as a number or None). A list yields one for each item."""
    for name, value in metadata.items():
        if type(value) is int and abs(value) < 2**53:  # as each sentence's offsets are
            yield storable(name), str(value), value
            continue
        for item in value if isinstance(value, list) else [value]:
            is_nan = item != item
            if item is not None and not is_nan and item != "":
                text = field_text(item)
                yield storable(name), text, field_number(text)


def field_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return storable(str(value)).strip()


def field_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def storable(text: str) -> str:
    """The text with lone surrogates escaped, because SQLite cannot store them."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
