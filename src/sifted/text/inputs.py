"""Whatever callers pass as texts, turned into batches."""

import json
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from sifted.common.limits import check_length
from sifted.errors import SiftedError
from sifted.text.packed import PackedTexts

Texts: TypeAlias = Iterable[Any]
Batch: TypeAlias = Sequence[Any]

# A batch ends at either bound, which limits memory and the wait for Ctrl-C.
BATCH_TEXTS = 65_536
BATCH_CHARACTERS = 16_000_000
BATCH_PAIRS = 8192


class Batched(ABC):
    """Texts that come in batches of their own."""

    @abstractmethod
    def in_batches(self) -> Iterator[Batch]: ...

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.in_batches())


def as_text(item: object) -> str:
    """The item itself, or "" for a missing value: None, NaN, or pandas' NA and NaT."""
    if isinstance(item, str):
        check_length(len(item), "A text")
        return item
    if item is None or (isinstance(item, float | np.floating) and item != item):
        return ""
    if (pandas := sys.modules.get("pandas")) and (item is pandas.NA or item is pandas.NaT):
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


def batches(texts: Texts, size: int = BATCH_TEXTS) -> Iterator[Batch]:
    """The texts in order, read once, a bounded number at a time."""
    _check(texts)
    if isinstance(texts, list | tuple | PackedTexts):
        for start in range(0, len(texts), size):
            yield texts if len(texts) <= size else texts[start : start + size]
    elif isinstance(texts, Batched):
        yield from texts.in_batches()
    elif (chunks := _arrow_chunks(texts)) is not None:
        for chunk in chunks:
            for start in range(0, len(chunk), size):
                part = chunk[start : start + size]
                yield PackedTexts.of_arrow(part) or part.to_pylist()
    elif convert := next((name for name in _CONVERTERS if hasattr(texts, name)), None):
        column = getattr(texts, "iloc", texts)
        for start in range(0, len(texts), BATCH_TEXTS):  # type: ignore[arg-type]
            yield getattr(column[start : start + BATCH_TEXTS], convert)()  # type: ignore[index]
    else:
        yield from _gather(iter(texts))


# How NumPy and pandas, and other libraries, turn a column into a list.
_CONVERTERS = ("tolist", "to_list")


def _arrow_chunks(texts: Any) -> list[Any] | None:
    """The arrays of a column in Arrow's memory, as those of Polars and most of pandas' are."""
    library = type(texts).__module__.partition(".")[0]
    if library == "polars" and str(texts.dtype) != "Object":
        texts = texts.to_arrow()
    elif library == "pandas" and getattr(texts.dtype, "storage", "") == "pyarrow":
        texts = sys.modules["pyarrow"].array(texts)
    elif library != "pyarrow":
        return None
    return list(getattr(texts, "chunks", [texts]))


def _check(texts: Texts) -> None:
    kind = type(texts).__name__
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise SiftedError(f"Expected many texts, but got one {kind}. Pass a list of str.")
    if isinstance(texts, Mapping) or len(getattr(texts, "shape", (0,))) != 1:
        raise SiftedError(f"Expected one column of texts, but got a whole {kind}. Pass the column.")


def _gather(texts: Iterator[Any]) -> Iterator[Batch]:
    batch: list[str] = []
    characters = 0
    while more := list(map(as_text, islice(texts, 64))):
        batch += more
        characters += sum(map(len, more))
        if len(batch) >= BATCH_TEXTS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


@contextmanager
def rereadable(texts: Texts) -> Iterator[Callable[[], Iterator[Batch]]]:
    """A function that gives the batches anew at each call.

    An iterator can be read only once, so it is copied to a temporary file that only this user
    can read, and that has no name on systems that allow it.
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
    """At least one batch of both sides, of equal length. A str is paired with every text."""
    lefts, rights = (
        [side] if isinstance(side, str) else as_sequence(side) for side in (left, right)
    )
    if isinstance(left, str):
        lefts = [left] * len(rights)
    elif isinstance(right, str):
        rights = [right] * len(lefts)
    check_aligned(lefts, rights)
    for start in range(0, len(lefts) or 1, BATCH_PAIRS):
        yield lefts[start : start + BATCH_PAIRS], rights[start : start + BATCH_PAIRS]
