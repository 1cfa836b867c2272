"""Array type aliases, and common operations on the rows of a matrix."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Float32s: TypeAlias = NDArray[np.float32]
Int64s: TypeAlias = NDArray[np.int64]
TokenIds: TypeAlias = NDArray[np.uint32]
Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]

# Rows handled at once, so that a large table is never copied whole.
BLOCK_ROWS = 4096
_CACHE_LINE_BYTES = 64


def row_blocks(size: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, size, BLOCK_ROWS))


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """Zeros aligned to a cache line, so that the kernel's loads do not cross one."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    return memory[start : start + size].view(dtype).reshape(shape)


def row_norms(rows: Floats) -> Floats:
    lengths: Floats = np.sqrt(row_dots(rows, rows))
    return lengths


def nonzero_rows(rows: Floats) -> Mask:
    return np.asarray(rows.any(axis=-1))


def unit_rows(rows: Floats) -> Floats:
    """Scale each row to unit length. A row of zeros stays zero."""
    lengths = row_norms(rows)[..., None]
    return rows / np.where(lengths > 0, lengths, 1)


def row_dots(left: Floats, right: Floats) -> Floats:
    """Equal rows give equal results. With `@`, the rounding depends on a row's position."""
    dots: Floats = np.einsum("...i,...i->...", left, right)
    return dots


def row_cosines(left: Floats, right: Floats) -> Floats:
    return row_dots(unit_rows(left), unit_rows(right))


def top_k(scores: Floats, count: int) -> Int64s:
    """The column numbers of the `count` largest scores in each row, largest first.

    Ties go to the earlier column. With `np.argpartition` alone, they would depend on the
    processor's instruction set.
    """
    count = min(count, scores.shape[-1])
    columns = np.sort(np.argpartition(-scores, count - 1)[..., :count])
    cutoff = np.take_along_axis(scores, columns, -1).min(axis=-1, keepdims=True)
    tied_at_cutoff = (scores >= cutoff).sum(axis=-1) > count
    columns[tied_at_cutoff] = np.argsort(-scores[tied_at_cutoff], kind="stable")[..., :count]
    order = np.argsort(-np.take_along_axis(scores, columns, -1), kind="stable")
    return np.take_along_axis(columns, order, -1)
