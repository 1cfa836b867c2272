"""Tables and vectors in fewer bits."""

from typing import Any, NamedTuple

import numpy as np

from sifted.common.arrays import Array, Float32s, TokenIds, aligned_zeros
from sifted.errors import SiftedError, suggest_choices, warn
from sifted.linear.statistics import row_blocks

PRECISIONS = ("float32", "float16", "int8")
# Each output's type. Bits are packed into bytes.
OUTPUTS = {name: np.dtype(name) for name in PRECISIONS} | {"binary": np.dtype(np.uint8)}


class Rows(NamedTuple):
    """A table as the kernel reads it. Weights make rows differ widely, so each has a scale."""

    cells: Array  # (tokens, d)
    scales: Array | None = None  # (tokens,) for float16 a power of two, for int8 from 1 to 128
    step: float = 1.0  # what a cell of 1 stands for at a scale of 1

    def floats(self, chosen: TokenIds | slice = slice(None)) -> Float32s:
        cells = self.cells[chosen]
        if self.scales is None:
            return cells
        return cells * (self.scales[chosen, None] * np.float32(self.step))


def quantise_table(precision: str, table: Float32s) -> Rows:
    """The scales are such that the kernel's sums are the same on any processor."""
    if precision == "float32":
        return Rows(table)
    largest = np.maximum(table.max(axis=1), -table.min(axis=1))
    if precision == "float16":
        scales, step = np.ldexp(np.float32(1), np.frexp(largest.clip(1e-25))[1] - 10), 1.0
    else:
        step = float(largest.max().clip(1e-25) / np.float32(127 * 128))
        scales = np.ceil(largest / (127 * step) - 1e-3).clip(1, 128).astype(np.uint8)
        if np.mean((largest > 0) & (largest < 8 * step)) > 0.05:
            warn("This table's rows differ too much in length for int8. Use float16.")
    cells = aligned_zeros(table.shape, precision)
    for block in row_blocks(len(table)):
        scaled = table[block] / (scales[block, None] * np.float32(step))
        cells[block] = np.rint(scaled) if precision == "int8" else scaled
    return Rows(cells, scales, step)


def checked_precision(precision: Any) -> str:
    return _named("precision", precision, PRECISIONS)


def checked_dtype(dtype: Any) -> str:
    return _named("dtype", dtype, OUTPUTS)


def empty_output(count: int, width: int, dtype: Any) -> Array:
    """An empty output for `count` vectors."""
    name = checked_dtype(dtype)
    return np.empty((count, -(-width // 8) if name == "binary" else width), OUTPUTS[name])


def quantise_vectors(units: Float32s, dtype: np.dtype[Any]) -> Array:
    """Unit vectors as an output's type. int8 is 127 times the value; a bit is set if positive."""
    if dtype == np.uint8:
        return np.packbits(units > 0, axis=-1)
    return (np.rint(127 * units.astype(np.float64)) if dtype == np.int8 else units).astype(dtype)


def _named(setting: str, given: Any, known: Any) -> str:
    name = np.dtype(given).name if isinstance(given, type | np.dtype) else str(given)
    if name not in known:
        raise SiftedError(f"{setting} cannot be {name!r}. {suggest_choices(name, known)}")
    return name
