"""Read a Parquet file, or a data set of many with Hive's partition folders."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow
from pyarrow.parquet import FileMetaData, ParquetFile

from sifted.errors import SiftedError, warn
from sifted.io.arrow import Columns
from sifted.io.files.streams import BLOCK_BYTES, Source, progress_label
from sifted.io.readers.table import BATCH_CHARACTERS, BATCH_ROWS, ColumnarTable
from sifted.io.values import PlainDecimal
from sifted.kernel.packed import PackedTexts
from sifted.runtime.terminal import progress

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class ParquetTable(ColumnarTable):
    """The files are read one at a time: PyArrow's data sets read ahead, and turn 007 into 7."""

    def __init__(self, name: str, sources: Sequence[Source], folder: Path | None = None) -> None:
        """The folders `column=value` between `folder` and a file add columns of text."""
        super().__init__(name)
        self._files = [(source, _partition_values(source, folder)) for source in sources]
        self._row_count = 0
        schemas = []
        for source, partition in self._files:
            with _open(source) as file:
                schemas.append(_schema(source, file, partition))
                self._row_count += file.metadata.num_rows
        try:
            self._schema = pyarrow.unify_schemas(schemas, promote_options="permissive")
        except pyarrow.ArrowException as error:
            raise SiftedError(
                f"The files of {name} differ in a column's type ({error}). Give one data set."
            ) from None
        self.columns = self._schema.names
        partial = [x for x in self.columns if any(x not in schema.names for schema in schemas)]
        if partial:
            warn(f"{name}: some files lack {', '.join(partial)}, which were read as empty there.")

    def batches(self, columns: Sequence[int], activity: str | None = None) -> Iterator[Columns]:
        names = [self.columns[column] for column in columns]
        rows_read = 0
        with progress(progress_label(activity, self.name), self._row_count) as report:
            for source, partition in self._files:
                with _open(source) as file:
                    stored = set(names) & set(file.schema_arrow.names)
                    size = _batch_size(file.metadata)
                    for batch in file.iter_batches(size, columns=stored, use_threads=False):
                        yield [
                            _values(batch[x]) if x in stored else [partition.get(x)] * len(batch)
                            for x in names
                        ]
                        rows_read += len(batch)
                        report(rows_read)

    def arrow_type(self, column: int) -> pyarrow.DataType:
        return self._schema.types[column]


@contextmanager
def _open(source: Source) -> Iterator[ParquetFile]:
    with source.open() as stream:
        try:
            # Spark writes times as INT96. As nanoseconds, those outside 1677 to 2262 would wrap.
            yield ParquetFile(
                stream, buffer_size=BLOCK_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
        except (pyarrow.ArrowException, OSError, UnicodeError, KeyError) as error:
            raise SiftedError(
                f"{source.name} is not a whole Parquet file ({error}). Copy or write it again."
            ) from None


def _partition_values(source: Source, folder: Path | None) -> dict[str, str | None]:
    parts = Path(source.name).relative_to(folder).parent.parts if folder else ()
    pairs = (part.split("=", 1) for part in parts if "=" in part)
    return {unquote(key): None if x == _NULL_PARTITION else unquote(x) for key, x in pairs}


def _schema(source: Source, file: ParquetFile, partition: dict[str, str | None]) -> pyarrow.Schema:
    types = {
        field.name: field.type.value_type if pyarrow.types.is_dictionary(field.type) else field.type
        for field in file.schema_arrow
    }
    if len(types) < len(file.schema_arrow):
        raise SiftedError(f"{source.name} has columns of the same name. Rename them.")
    return pyarrow.schema(types | {key: pyarrow.string() for key in partition if key not in types})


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
    if pyarrow.types.is_decimal(column.type):
        return [None if value is None else PlainDecimal(value) for value in column.to_pylist()]
    try:
        return list(column.to_pylist())
    except (ValueError, OverflowError):  # a time that Python's datetime cannot hold
        is_duration = pyarrow.types.is_duration(column.type)
        return list(column.cast(pyarrow.int64() if is_duration else pyarrow.string()).to_pylist())
