"""A cohort's input as a stream of documents, from Python columns or from files."""

import datetime
from collections.abc import Iterable, Iterator
from itertools import chain, count, product, repeat
from typing import Any

from sifted.cohorts.scanning import Document
from sifted.errors import SiftedError
from sifted.io.corpus import IdentifiedTexts
from sifted.io.readers.columns import column_named
from sifted.io.rows import is_number
from sifted.kernel.batches import Texts, as_text, batches

_MISSING = object()


def documents_in_columns(
    texts: Texts, ids: Iterable[Any] | None, by: Iterable[Any] | None, order: Iterable[Any] | None
) -> Iterator[Document]:
    given = {"ids": ids, "by": by, "order": order}
    columns = {name: _values(name, values) for name, values in given.items() if values is not None}
    id_values = columns.get("ids", count())
    groups = columns.get("by", repeat(None))
    orders = columns.get("order", repeat(None))
    for text in chain.from_iterable(batches(texts)):
        id, group, when = (next(values, _MISSING) for values in (id_values, groups, orders))
        if id is _MISSING or group is _MISSING or when is _MISSING:
            raise SiftedError(
                f"There are more texts than {' or '.join(columns)}. Give one for each."
            )
        yield Document(
            id, as_text(text), _group_of(group), None if order is None else _order_of(when, id)
        )
    for name, values in columns.items():
        if next(values, _MISSING) is not _MISSING:
            raise SiftedError(f"There are more values of {name} than texts. Give one for each.")


def documents_in_files(
    source: IdentifiedTexts, by: str | None, order: str | None
) -> Iterator[Document]:
    """`by` and `order` name columns. A patient's name becomes text, as files may differ in type."""
    for table, name in product(source.tables, filter(None, (by, order))):
        column_named(table, name)  # a mistake shows before any output
    return _documents_in_files(source, by, order)


def _documents_in_files(
    source: IdentifiedTexts, by: str | None, order: str | None
) -> Iterator[Document]:
    for batch in source.documents("Reading", [name for name in (by, order) if name]):
        groups = batch.others[by] if by else repeat(None)
        orders = batch.others[order] if order else repeat(None)
        for id, text, group, when in zip(batch.ids, batch.texts, groups, orders, strict=False):
            group = _group_of(group)
            yield Document(
                id,
                text,
                group if group is None else str(group),
                _order_of(when, id) if order else None,
            )


def _values(name: str, values: Any) -> Iterator[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise SiftedError(f"{name} takes a value for each text. Pass a list or a column.")
    return (value.as_py() if hasattr(value, "as_py") else value for value in values)


def _is_missing(value: Any) -> bool:
    return value is None or str(value).strip() in ("", "nan", "NaT", "<NA>")


def _group_of(value: Any) -> Any:
    if _is_missing(value):
        return None
    return value.strip() if isinstance(value, str) else value


def _order_of(value: Any, id: object) -> Any:
    """Text is read as a number or an ISO date: sorted as text, 10 would come before 9."""
    if _is_missing(value):
        raise SiftedError(f"The text {id!r} has no value to order it by. Give it one.")
    if not isinstance(value, str):
        return value
    try:
        return float(value) if is_number(value) else _moment(value.strip())
    except ValueError:
        raise SiftedError(
            f"Cannot order the text {id!r} by {value!r}. Write a number, or a date as 2025-09-01."
        ) from None


def _moment(text: str) -> datetime.datetime:
    """In UTC if it has an offset. FHIR mixes such times with days and months, such as 2025-09."""
    moment = datetime.datetime.fromisoformat(f"{text}-01" if len(text) == len("2025-09") else text)
    return moment.astimezone(datetime.UTC).replace(tzinfo=None) if moment.tzinfo else moment
