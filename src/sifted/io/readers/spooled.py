"""Read a source that is slow to read, or that may change, only once: to disk."""

from __future__ import annotations

import marshal
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from sifted.io.arrow import Columns, inferred_array
from sifted.io.files.spool import Spool
from sifted.io.files.streams import progress_label
from sifted.io.readers.table import ColumnarTable, batch_columns
from sifted.runtime.terminal import progress

if TYPE_CHECKING:
    import pyarrow

_LENGTH_BYTES = 8


class SpooledTable(ColumnarTable):
    def __init__(self, name: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        super().__init__(name)
        self.columns = list(columns)
        self.row_count = 0
        # For each column, one value of each type that occurs in it.
        self._examples: list[dict[type, Any]] = [{} for _ in columns]
        self._spool = Spool(map(self._noted, batch_columns(iter(rows), range(len(columns)))))

    def _noted(self, batch: Columns) -> Columns:
        self.row_count += len(batch[0])
        for examples, values in zip(self._examples, batch, strict=True):
            examples.update(zip(map(type, values), values, strict=True))
        return batch

    def batches(self, columns: Sequence[int], activity: str | None = None) -> Iterator[Columns]:
        with progress(progress_label(activity, self.name), len(self._spool)) as report:
            for done, batch in enumerate(self._spool, 1):
                yield [batch[column] for column in columns]
                report(done)

    def arrow_type(self, column: int) -> pyarrow.DataType:
        """A column of mixed, nested or decimal values has the type string."""
        import pyarrow

        examples = [value for value in self._examples[column].values() if value is not None]
        if {type(value) for value in examples} == {int, float}:
            return pyarrow.float64()
        if len(examples) != 1 or isinstance(examples[0], Decimal | list | dict):
            return pyarrow.string()
        return inferred_array(examples).type


class Shelf:
    """JSON values in a temporary file without a name. Put them all, then get them in any order."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._size = 0
        weakref.finalize(self, self._file.close)

    def put(self, value: Any) -> int:
        """Store a value, and return its position."""
        data = marshal.dumps(value)
        position = self._size
        self._size += self._file.write(len(data).to_bytes(_LENGTH_BYTES) + data)
        return position

    def get(self, position: int) -> Any:
        self._file.seek(position)
        return marshal.loads(self._file.read(int.from_bytes(self._file.read(_LENGTH_BYTES))))
