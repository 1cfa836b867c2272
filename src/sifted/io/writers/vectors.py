"""Write vectors to a NumPy or Parquet file, one batch at a time."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from numpy.lib import format as npy

from sifted.io.arrow import ColumnType, arrow_array, resolved_type
from sifted.kernel.arrays import Array

# Writes one batch, given its label columns (such as the ids) and its vectors.
WriteBatch: TypeAlias = Callable[[list[Sequence[Any]], Array], None]


@contextmanager
def npy_writer(path: Path, like: Array) -> Iterator[WriteBatch]:
    """Write a .npy file of vectors with the dtype and width of `like`. Labels are dropped."""
    header = npy.header_data_from_array_1_0(like)
    rows = 0

    def write(_labels: object, vectors: Array) -> None:
        nonlocal rows
        file.write(vectors.data)
        rows += len(vectors)

    with path.open("wb") as file:
        # NumPy pads the header so that the row count can grow in place.
        npy.write_array_header_1_0(file, header)
        with _in_background(write, path) as submit:
            yield submit
        file.seek(0)
        npy.write_array_header_1_0(file, header | {"shape": (rows, like.shape[1])})


@contextmanager
def parquet_writer(path: Path, like: Array, labels: dict[str, ColumnType]) -> Iterator[WriteBatch]:
    """Write a Parquet file with the columns in `labels`, and a fixed-size list `embedding`."""
    import pyarrow.parquet

    embedding_type = pyarrow.list_(pyarrow.from_numpy_dtype(like.dtype), like.shape[1])
    label_schema = pyarrow.schema({name: resolved_type(kind) for name, kind in labels.items()})
    schema = label_schema.append(pyarrow.field("embedding", embedding_type))
    # Floats neither repeat nor compress, and trying would take most of the time. Parquet stores
    # a one-byte integer in four bytes, and dictionary encoding wins that space back.
    options = {
        "use_dictionary": ["embedding.list.element"] if like.itemsize == 1 else False,
        "write_statistics": ["id"],
        "compression": {"id": "snappy"},
    }

    def write(label_columns: list[Sequence[Any]], vectors: Array) -> None:
        embeddings = pyarrow.FixedSizeListArray.from_arrays(
            vectors.reshape(-1), type=embedding_type
        )
        columns = map(arrow_array, label_columns, label_schema.types)
        writer.write_batch(pyarrow.record_batch([*columns, embeddings], schema))

    with (
        pyarrow.parquet.ParquetWriter(path, schema, **options) as writer,
        _in_background(write, path) as submit,
    ):
        yield submit


@contextmanager
def _in_background(write: WriteBatch, path: Path) -> Iterator[WriteBatch]:
    """Run `write` on another thread, so that the caller can compute the next batch meanwhile."""
    pending: Future[None] | None = None

    def write_and_flush(label_columns: list[Sequence[Any]], vectors: Array) -> None:
        write(label_columns, vectors)
        if hasattr(os, "posix_fadvise"):
            # Start writing to the disk now, and drop the cached pages that are already written.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def submit(label_columns: list[Sequence[Any]], vectors: Array) -> None:
        nonlocal pending
        if pending:
            pending.result()
        pending = executor.submit(write_and_flush, label_columns, vectors)

    with path.open("rb") as file, ThreadPoolExecutor(1) as executor:
        yield submit
        if pending:
            pending.result()
