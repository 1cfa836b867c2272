"""Quantise tables and output vectors."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from sifted.errors import SiftedError, suggest_choices, warn
from sifted.kernel.arrays import Array, Float32s, TokenIds, aligned_zeros, row_blocks

PRECISIONS = ("float32", "float16", "int8")
AUTOMATIC = "auto"  # int8 where its error is negligible, and otherwise float32
# The NumPy type for each value of `encode`'s `dtype`. Binary output packs eight bits into a byte.
OUTPUT_DTYPES = {name: np.dtype(name) for name in PRECISIONS} | {"binary": np.dtype(np.uint8)}

_MAX_INT8_CELL = 127
_MAX_INT8_SCALE = 128
# A float16 row is scaled so that its largest cell lies just below 2 to this power.
_FLOAT16_EXPONENT = 10
# Keeps the scale of a row of zeros above zero.
_MIN_MAGNITUDE = 1e-25
# int8 gets a warning if more than this fraction of the rows span fewer than this many steps.
_MAX_COARSE_ROW_FRACTION = 0.05
_MIN_STEPS_PER_ROW = 8
# Its error is negligible if no more rows than this are so coarse, and they are wide enough for the
# errors of their cells to cancel. A cosine is then off by about 0.0005.
_NEGLIGIBLE_ROW_FRACTION = 0.01
_MIN_WIDTH_FOR_INT8 = 128


class FoldedRows(NamedTuple):
    """A folded table in the form that the kernel reads, possibly quantised.

    Row `i` is `cells[i] * scales[i] * step`. Each row has a scale of its own, because the token
    weights make rows differ widely in length.
    """

    cells: Array  # (tokens, d)
    scales: Array | None = None  # (tokens,) for float16 a power of two, for int8 from 1 to 128
    step: float = 1.0  # the quantisation step at a scale of 1

    def to_float32(self, chosen: TokenIds | slice = slice(None)) -> Float32s:
        """The chosen rows as float32."""
        cells = self.cells[chosen]
        if self.scales is None:
            return cells
        return cells * (self.scales[chosen, None] * np.float32(self.step))


def quantise_table(precision: str, table: Float32s) -> FoldedRows:
    """Quantise with scales for which the kernel's sums are the same on any processor."""
    if precision == "float32":
        return FoldedRows(table)
    magnitudes = np.maximum(table.max(axis=1), -table.min(axis=1))
    if precision == AUTOMATIC:
        if (
            table.shape[1] < _MIN_WIDTH_FOR_INT8
            or _coarse_fraction(magnitudes) > _NEGLIGIBLE_ROW_FRACTION
        ):
            return FoldedRows(table)
        precision = "int8"
    if precision == "float16":
        scales = _float16_scales(magnitudes)
        step = 1.0
    else:
        scales, step = _int8_scales_and_step(magnitudes)
    cells = aligned_zeros(table.shape, precision)
    for block in row_blocks(len(table)):
        scaled = table[block] / (scales[block, None] * np.float32(step))
        cells[block] = np.rint(scaled) if precision == "int8" else scaled
    return FoldedRows(cells, scales, step)


def with_more_rows(folded: FoldedRows, added: Float32s) -> FoldedRows:
    """The old rows keep their values, unless an int8 table needs a larger step for a new one."""
    precision, shape = folded.cells.dtype.name, (len(folded.cells) + len(added), added.shape[1])
    scales = np.ceil(np.abs(added).max(axis=1) / (_MAX_INT8_CELL * folded.step)).clip(1)
    if precision != "int8" or folded.scales is None or scales.max() > _MAX_INT8_SCALE:
        rows = np.concatenate([folded.to_float32(), added], out=aligned_zeros(shape))
        return quantise_table(precision, rows)
    cells = np.rint(added / (scales[:, None] * np.float32(folded.step))).astype(np.int8)
    return FoldedRows(
        np.concatenate([folded.cells, cells], out=aligned_zeros(shape, precision)),
        np.append(folded.scales, scales.astype(np.uint8)),
        folded.step,
    )


def _float16_scales(magnitudes: Float32s) -> Array:
    _, exponents = np.frexp(magnitudes.clip(_MIN_MAGNITUDE))
    scales: Array = np.ldexp(np.float32(1), exponents - _FLOAT16_EXPONENT)
    return scales


def _int8_step(magnitudes: Float32s) -> float:
    return float(
        magnitudes.max().clip(_MIN_MAGNITUDE) / np.float32(_MAX_INT8_CELL * _MAX_INT8_SCALE)
    )


def _coarse_fraction(magnitudes: Float32s) -> float:
    return float(
        np.mean((magnitudes > 0) & (magnitudes < _MIN_STEPS_PER_ROW * _int8_step(magnitudes)))
    )


def _int8_scales_and_step(magnitudes: Float32s) -> tuple[Array, float]:
    step = _int8_step(magnitudes)
    # The margin stops a rounding error from raising a scale to the next integer.
    scales = np.ceil(magnitudes / (_MAX_INT8_CELL * step) - 1e-3)
    if _coarse_fraction(magnitudes) > _MAX_COARSE_ROW_FRACTION:
        warn("This table's rows differ too much in length for int8. Use float16.")
    return scales.clip(1, _MAX_INT8_SCALE).astype(np.uint8), step


def checked_precision(precision: Any) -> str:
    return _checked_type_name("precision", precision, PRECISIONS)


def checked_dtype(dtype: Any) -> str:
    return _checked_type_name("dtype", dtype, OUTPUT_DTYPES)


def empty_output(count: int, width: int, dtype: Any) -> Array:
    """Allocate an array for `count` encoded vectors of `width` dimensions."""
    name = checked_dtype(dtype)
    columns = (width + 7) // 8 if name == "binary" else width
    return np.empty((count, columns), OUTPUT_DTYPES[name])


def quantise_vectors(unit_vectors: Float32s, dtype: np.dtype[Any]) -> Array:
    """Convert unit vectors to one of OUTPUT_DTYPES.

    int8 holds 127 times each value. Binary (uint8) holds a bit that is set for each positive value.
    """
    if dtype == np.uint8:
        return np.packbits(unit_vectors > 0, axis=-1)
    if dtype == np.int8:
        rounded: Array = np.rint(_MAX_INT8_CELL * unit_vectors.astype(np.float64))
        return rounded.astype(dtype)
    return unit_vectors.astype(dtype)


def _checked_type_name(setting: str, value: Any, choices: Collection[str]) -> str:
    name = np.dtype(value).name if isinstance(value, type | np.dtype) else str(value)
    if name not in choices:
        raise SiftedError(f"{setting} cannot be {name!r}. {suggest_choices(name, choices)}")
    return name
