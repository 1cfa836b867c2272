"""Parquet input."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow.parquet import ParquetFile

from sifted.common.tables import Columns
from sifted.common.terminal import progress
from sifted.errors import SiftedError
from sifted.files.streams import BLOCK, Source
from sifted.readers.table import BATCH_CHARACTERS, BATCH_ROWS, InputTable
from sifted.text.packed import PackedTexts


class Parquet(InputTable):
    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        self.source = source
        with self._open() as file:
            self._schema = file.schema_arrow
        self.columns = self._schema.names
        if len(set(self.columns)) < len(self.columns):
            raise SiftedError(f"{self.name} has columns of the same name. Rename them.")

    def rows(self, doing: str | None = None) -> Iterator[Sequence[Any]]:
        for batch in self.batches(range(len(self.columns)), doing):
            yield from zip(*batch, strict=True)

    def batches(self, columns: Sequence[int], doing: str | None = None) -> Iterator[Columns]:
        names = [self.columns[column] for column in columns]
        with self._open() as file:
            meta, done = file.metadata, 0
            size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
            rows = max(1, min(BATCH_ROWS, BATCH_CHARACTERS * meta.num_rows // max(size, 1)))
            with progress(doing and f"{doing} {Path(self.name).name}", meta.num_rows) as report:
                for batch in file.iter_batches(rows, columns=set(names), use_threads=False):
                    yield [_values(batch[name]) for name in names]
                    report(done := done + len(batch))

    def arrow_type(self, column: int) -> pyarrow.DataType:
        kind = self._schema.types[column]
        return kind.value_type if pyarrow.types.is_dictionary(kind) else kind

    @contextmanager
    def _open(self) -> Iterator[ParquetFile]:
        with self.source.open() as stream:
            try:
                yield ParquetFile(stream, buffer_size=BLOCK, pre_buffer=False)
            except (pyarrow.ArrowException, OSError, UnicodeError, KeyError) as error:
                raise SiftedError(
                    f"{self.name} is not a whole Parquet file ({error}). Copy or write it again."
                ) from None


def _values(column: pyarrow.Array) -> Sequence[Any]:
    if not column.null_count and (texts := PackedTexts.of_arrow(column)):
        return texts
    try:
        return list(column.to_pylist())
    except (ValueError, OverflowError):  # a time that Python's datetime cannot hold
        return list(column.cast(pyarrow.string()).to_pylist())
