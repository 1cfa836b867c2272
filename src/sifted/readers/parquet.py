"""Read Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow
from pyarrow.parquet import FileMetaData, ParquetFile

from sifted.common.tables import Columns
from sifted.common.terminal import progress
from sifted.errors import SiftedError
from sifted.files.streams import BLOCK_BYTES, Source, progress_label
from sifted.readers.table import BATCH_CHARACTERS, BATCH_ROWS, InputTable
from sifted.text.packed import PackedTexts


class ParquetTable(InputTable):
    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        self.source = source
        with self._open() as file:
            self._schema = file.schema_arrow
        self.columns = self._schema.names
        if len(set(self.columns)) < len(self.columns):
            raise SiftedError(f"{self.name} has columns of the same name. Rename them.")

    def rows(self, activity: str | None = None) -> Iterator[Sequence[Any]]:
        for batch in self.batches(range(len(self.columns)), activity):
            yield from zip(*batch, strict=True)

    def batches(self, columns: Sequence[int], activity: str | None = None) -> Iterator[Columns]:
        names = [self.columns[column] for column in columns]
        with self._open() as file:
            batch_size = _batch_size(file.metadata)
            rows_read = 0
            with progress(progress_label(activity, self.name), file.metadata.num_rows) as report:
                for batch in file.iter_batches(batch_size, columns=set(names), use_threads=False):
                    yield [_values(batch[name]) for name in names]
                    rows_read += len(batch)
                    report(rows_read)

    def arrow_type(self, column: int) -> pyarrow.DataType:
        data_type = self._schema.types[column]
        return data_type.value_type if pyarrow.types.is_dictionary(data_type) else data_type

    @contextmanager
    def _open(self) -> Iterator[ParquetFile]:
        with self.source.open() as stream:
            try:
                yield ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
            except (pyarrow.ArrowException, OSError, UnicodeError, KeyError) as error:
                raise SiftedError(
                    f"{self.name} is not a whole Parquet file ({error}). Copy or write it again."
                ) from None


def _batch_size(metadata: FileMetaData) -> int:
    """How many rows of this file's average size fit in a batch."""
    total_bytes = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
    rows = BATCH_CHARACTERS * metadata.num_rows // max(total_bytes, 1)
    return max(1, min(BATCH_ROWS, rows))


def _values(column: pyarrow.Array) -> Sequence[Any]:
    """A column as Python values, or as packed texts if it holds only strings."""
    if not column.null_count:
        texts = PackedTexts.from_arrow(column)
        if texts:
            return texts
    try:
        return list(column.to_pylist())
    except (ValueError, OverflowError):  # a time that Python's datetime cannot hold
        return list(column.cast(pyarrow.string()).to_pylist())
