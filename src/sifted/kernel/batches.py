"""Split the texts that callers pass, in any supported container, into batches."""

import json
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from sifted.errors import SiftedError
from sifted.kernel.packed import PackedTexts
from sifted.runtime.limits import check_length

Texts: TypeAlias = Iterable[Any]
Batch: TypeAlias = Sequence[Any]

# These limit the memory in use, and the delay in responding to Ctrl-C.
MAX_BATCH_TEXTS = 65_536
MAX_BATCH_CHARACTERS = 16_000_000
MAX_BATCH_PAIRS = 8192

# An iterator is read this many texts at a time, between checks of the batch's size.
_TEXTS_PER_READ = 64
# The methods by which NumPy, pandas and other libraries convert a column to a list.
_TO_LIST_METHODS = ("tolist", "to_list")


class Batched(ABC):
    """A source of texts that provides its own batches."""

    @abstractmethod
    def iter_batches(self) -> Iterator[Batch]: ...

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.iter_batches())


def as_text(item: object) -> str:
    """Return a str unchanged, and "" for a missing value: None, NaN, or pandas' NA and NaT."""
    if isinstance(item, str):
        check_length(len(item), "A text")
        return item
    if item is None or (isinstance(item, float | np.floating) and item != item):
        return ""
    pandas = sys.modules.get("pandas")
    if pandas and (item is pandas.NA or item is pandas.NaT):
        return ""
    remedy = "Decode it first" if isinstance(item, bytes) else "Take the text from it, or use str()"
    raise SiftedError(
        f"Each text must be a str, but one is of type {type(item).__name__}. {remedy}."
    )


def as_sequence(texts: Texts) -> Sequence[Any]:
    """All the texts as a list or tuple."""
    if isinstance(texts, list | tuple):
        return texts
    return [text for batch in batches(texts) for text in batch]


def batches(texts: Texts, size: int = MAX_BATCH_TEXTS) -> Iterator[Batch]:
    """Yield the texts in order, in batches of limited size. The input is read only once."""
    _check_is_column(texts)
    if isinstance(texts, list | tuple | PackedTexts):
        for start in range(0, len(texts), size):
            yield texts if len(texts) <= size else texts[start : start + size]
    elif isinstance(texts, Batched):
        yield from texts.iter_batches()
    else:
        yield from _column_batches(texts, size)


def _column_batches(texts: Any, size: int) -> Iterator[Batch]:
    """Batch an Arrow column, a column that can convert itself to a list, or any other iterable."""
    chunks = _arrow_chunks(texts)
    if chunks is not None:
        return _arrow_batches(chunks, size)
    for method_name in _TO_LIST_METHODS:
        if hasattr(texts, method_name):
            return _list_batches(texts, method_name)
    return _iterator_batches(iter(texts))


def _arrow_batches(chunks: list[Any], size: int) -> Iterator[Batch]:
    for chunk in chunks:
        for start in range(0, len(chunk), size):
            part = chunk[start : start + size]
            packed = PackedTexts.from_arrow(part)
            yield part.to_pylist() if packed is None else packed


def _list_batches(column: Any, method_name: str) -> Iterator[Batch]:
    by_position = getattr(column, "iloc", column)  # for pandas
    for start in range(0, len(column), MAX_BATCH_TEXTS):
        part = by_position[start : start + MAX_BATCH_TEXTS]
        yield getattr(part, method_name)()


def _arrow_chunks(texts: Any) -> list[Any] | None:
    """The column's Arrow arrays, or None. Polars and most pandas columns are stored in Arrow."""
    library = type(texts).__module__.partition(".")[0]
    if library == "polars" and str(texts.dtype) != "Object":
        texts = texts.to_arrow()
    elif library == "pandas" and getattr(texts.dtype, "storage", "") == "pyarrow":
        texts = sys.modules["pyarrow"].array(texts)
    elif library != "pyarrow":
        return None
    return list(getattr(texts, "chunks", [texts]))


def _check_is_column(texts: Texts) -> None:
    type_name = type(texts).__name__
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise SiftedError(
            f"Expected many texts, but got one {type_name}. Pass a list of str. A job such as "
            "cohort also takes a file, as a pathlib.Path."
        )
    if isinstance(texts, Mapping) or len(getattr(texts, "shape", (0,))) != 1:
        raise SiftedError(
            f"Expected one column of texts, but got a whole {type_name}. Pass the column."
        )


def _iterator_batches(texts: Iterator[Any]) -> Iterator[Batch]:
    batch: list[str] = []
    characters = 0
    while strings := list(map(as_text, islice(texts, _TEXTS_PER_READ))):
        batch += strings
        characters += sum(map(len, strings))
        if len(batch) >= MAX_BATCH_TEXTS or characters >= MAX_BATCH_CHARACTERS:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch


@contextmanager
def rereadable(texts: Texts) -> Iterator[Callable[[], Iterator[Batch]]]:
    """Provide a function that yields the batches from the start each time it is called.

    An iterator can be read only once, so it is copied to a temporary file. Only this user can read
    the file, and it has no name on systems that allow that.
    """
    if not isinstance(texts, Iterator):
        yield lambda: batches(texts)
        return
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        spool.writelines(json.dumps(batch) + "\n" for batch in batches(texts))

        def replay() -> Iterator[Batch]:
            spool.seek(0)
            return map(json.loads, spool)

        yield replay


def check_aligned(left: Batch, right: Batch) -> None:
    if len(left) != len(right):
        raise SiftedError(
            f"There are {len(left):,} texts on the left and {len(right):,} on the right. "
            "Give one on each side for every pair."
        )


def aligned_pairs(left: str | Texts, right: str | Texts) -> Iterator[tuple[Batch, Batch]]:
    """Yield equal-sized batches of both sides, at least once. A str is paired with every text."""
    left_texts = [left] if isinstance(left, str) else as_sequence(left)
    right_texts = [right] if isinstance(right, str) else as_sequence(right)
    if isinstance(left, str):
        left_texts = [left] * len(right_texts)
    elif isinstance(right, str):
        right_texts = [right] * len(left_texts)
    check_aligned(left_texts, right_texts)
    for start in range(0, max(len(left_texts), 1), MAX_BATCH_PAIRS):
        end = start + MAX_BATCH_PAIRS
        yield left_texts[start:end], right_texts[start:end]
