"""Streams vectors to a NumPy or Parquet file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from numpy.lib import format as npy

from sifted.common.arrays import Array
from sifted.common.tables import ColumnType, TableStream, arrow_array

# Takes a batch: the values of each label, such as the ids, and the vectors.
Write: TypeAlias = Callable[[list[Sequence[Any]], Array], None]


@contextmanager
def npy_writer(path: Path, like: Array) -> Iterator[Write]:
    """`like` has the type and the width of the vectors. The labels are not kept."""
    header, rows = npy.header_data_from_array_1_0(like), 0

    def write(_: object, vectors: Array) -> None:
        nonlocal rows
        file.write(vectors.data)
        rows += len(vectors)

    with path.open("wb") as file:
        # NumPy pads the header so that the row count can grow in place.
        npy.write_array_header_1_0(file, header)
        with _behind(write, path) as behind:
            yield behind
        file.seek(0)
        npy.write_array_header_1_0(file, header | {"shape": (rows, like.shape[1])})


@contextmanager
def parquet_writer(path: Path, like: Array, labels: dict[str, ColumnType]) -> Iterator[Write]:
    """The columns are the `labels`, and `embedding`, a list of fixed size."""
    import pyarrow.parquet

    kind = pyarrow.list_(pyarrow.from_numpy_dtype(like.dtype), like.shape[1])
    label_schema = TableStream(list(labels.items()), ()).schema()
    schema = label_schema.append(pyarrow.field("embedding", kind))
    # Floats neither repeat nor compress, and trying takes most of the time. Parquet keeps a byte
    # in four, which a dictionary undoes.
    options = {
        "use_dictionary": ["embedding.list.element"] if like.itemsize == 1 else False,
        "write_statistics": ["id"],
        "compression": {"id": "snappy"},
    }

    def write(values: list[Sequence[Any]], vectors: Array) -> None:
        rows = pyarrow.FixedSizeListArray.from_arrays(vectors.reshape(-1), type=kind)
        columns = map(arrow_array, values, label_schema.types)
        writer.write_batch(pyarrow.record_batch([*columns, rows], schema))

    with (
        pyarrow.parquet.ParquetWriter(path, schema, **options) as writer,
        _behind(write, path) as behind,
    ):
        yield behind


@contextmanager
def _behind(write: Write, path: Path) -> Iterator[Write]:
    """Writes one batch while the caller makes the next."""
    last: Future[None] | None = None

    def written(values: list[Sequence[Any]], vectors: Array) -> None:
        write(values, vectors)
        if hasattr(os, "posix_fadvise"):
            # This starts the disk now, and frees the cached pages that it has finished with.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def submit(values: list[Sequence[Any]], vectors: Array) -> None:
        nonlocal last
        if last:
            last.result()
        last = thread.submit(written, values, vectors)

    with path.open("rb") as file, ThreadPoolExecutor(1) as thread:
        yield submit
        if last:
            last.result()
