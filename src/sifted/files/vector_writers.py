"""Streams vectors to a NumPy or Parquet file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.lib import format as npy

from sifted.arrays import Float32s
from sifted.files.row_writers import arrow_array

if TYPE_CHECKING:
    import pyarrow


def write_npy(path: Path, width: int, batches: Iterable[Float32s]) -> None:
    header = {"descr": "<f4", "fortran_order": False}
    rows = 0
    with path.open("wb") as file:
        # NumPy pads the header so that the row count can grow in place.
        npy.write_array_header_1_0(file, header | {"shape": (0, width)})
        for vectors in batches:
            file.write(vectors.data)
            rows += len(vectors)
        file.seek(0)
        npy.write_array_header_1_0(file, header | {"shape": (rows, width)})


def write_parquet(
    path: Path,
    width: int,
    labels: dict[str, pyarrow.DataType],
    batches: Iterable[tuple[list[Sequence[Any]], Float32s]],
) -> None:
    """The columns are the `labels`, such as `id`, and `embedding`, a list of `width` floats."""
    import pyarrow.parquet

    schema = pyarrow.schema(labels | {"embedding": pyarrow.list_(pyarrow.float32(), width)})
    # The floats neither repeat nor compress, and trying takes most of the time.
    only_ids = {
        "use_dictionary": False,
        "write_statistics": ["id"],
        "compression": {"id": "snappy"},
    }
    with pyarrow.parquet.ParquetWriter(path, schema, **only_ids) as writer:
        for values, vectors in batches:
            rows = pyarrow.FixedSizeListArray.from_arrays(vectors.reshape(-1), width)
            columns = map(arrow_array, values, labels.values())
            writer.write_batch(pyarrow.record_batch([*columns, rows], schema))
