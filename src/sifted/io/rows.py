"""`Rows`, the result of every job, and its two forms: a list, and a stream of batches."""

from __future__ import annotations

import html
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from operator import attrgetter, methodcaller
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from sifted.errors import SiftedError
from sifted.io.arrow import Columns, ColumnType, annotated_type, arrow_array, resolved_type
from sifted.io.files.streams import PathLike
from sifted.io.values import cell_text, distinct_names
from sifted.io.writers.rows import Output

if TYPE_CHECKING:
    import pyarrow

Row = TypeVar("Row")

_BATCH_ROWS = 4096
_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 200


class Rows:
    """A result that is a table. It writes itself to a file, converts, and shows in a notebook.

    >>> import sifted
    >>> isinstance(sifted.cohort(["High fever."], ["fever"]), sifted.Rows)
    True
    """

    _inputs: Sequence[PathLike] = ()  # the files that it was made from

    def _stream(self) -> RowStream:
        raise NotImplementedError

    def write(self, path: PathLike | Output) -> None:
        """Write the rows as the commands do: whole or not at all, and never over an input.

        Args:
            path: A .csv, .tsv, .jsonl, .parquet or .xlsx file.

        >>> import sifted
        >>> sifted.cohort(["High fever."], ["fever"]).write("cohort.csv")
        """
        Output.of(path).write(self._stream(), self._inputs)

    def to_arrow(self) -> pyarrow.Table:
        """The rows as an Arrow table.

        >>> import sifted
        >>> sifted.cohort(["High fever."], ["fever"]).to_arrow()["status"].to_pylist()
        ['present']
        """
        import pyarrow

        return pyarrow.Table.from_batches(self._stream().record_batches())

    def to_pandas(self, **options: Any) -> Any:
        """The rows as a pandas DataFrame.

        Args:
            **options: Passed on to the result's `to_arrow`.

        >>> import sifted
        >>> sifted.dedupe(["No fever.", "no fever"]).to_pandas()["keep"].tolist()
        [True, False]
        """
        return self.to_arrow(**options).to_pandas()

    def to_polars(self, **options: Any) -> Any:
        """The rows as a Polars DataFrame.

        Args:
            **options: Passed on to the result's `to_arrow`.

        >>> import sifted
        >>> sifted.dedupe(["No fever.", "no fever"]).to_polars()["keep"].to_list()
        [True, False]
        """
        import polars

        return polars.from_arrow(self.to_arrow(**options))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def _repr_html_(self) -> str:
        """The first rows, for a notebook. Its classes keep "$" from being set as mathematics."""
        stream = self._stream()
        rows = list(islice(stream.rows(), _SHOWN_ROWS + 1))
        lines = [_html_row(stream.names, "th"), *(_html_row(x, "td") for x in rows[:_SHOWN_ROWS])]
        more = f"<p>The first {_SHOWN_ROWS} rows are shown.</p>" if rows[_SHOWN_ROWS:] else ""
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(lines)}</table>{more}'


def _html_row(cells: Iterable[object], tag: str) -> str:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else cell_text(cell) for cell in cells)
    shown = (x[:_SHOWN_CHARACTERS] + "…" * (len(x) > _SHOWN_CHARACTERS) for x in texts)
    inner = "".join(f'<{tag} style="text-align: left">{html.escape(x)}</{tag}>' for x in shown)
    return f"<tr>{inner}</tr>"


class Field(NamedTuple):
    """A column, and how to get its value from a row."""

    type: ColumnType
    value_of: Callable[[Any], Any]


def fields_of(row_type: type) -> dict[str, Field]:
    """The columns of a dataclass or a TypedDict. One of the type `Any` has that of its values."""
    getter: Any = partial(methodcaller, "get") if typing.is_typeddict(row_type) else attrgetter
    return {
        name: Field(None if hint is Any else partial(annotated_type, hint), getter(name))
        for name, hint in typing.get_type_hints(row_type).items()
    }


class RowStream(Rows):
    """Rows that are produced a batch at a time, and can be read once.

    A column without a type gets that of its values in the first batch.
    """

    def __init__(
        self,
        columns: Iterable[tuple[str, ColumnType]],
        batches: Iterable[Columns],
        inputs: Sequence[PathLike] = (),
    ) -> None:
        names, self.types = zip(*columns, strict=True)
        self.names = distinct_names(names)
        self.batches = batches
        self._inputs = inputs

    @classmethod
    def of(
        cls, rows: Iterable[Any], fields: Mapping[str, Field], inputs: Sequence[PathLike] = ()
    ) -> RowStream:
        """A stream of row objects. It is one batch if a column's type depends on all its values."""
        size = _BATCH_ROWS if all(field.type for field in fields.values()) else None
        chunks = iter(partial(lambda rest: list(islice(rest, size)), iter(rows)), [])
        batches = ([list(map(x.value_of, chunk)) for x in fields.values()] for chunk in chunks)
        return cls(((name, field.type) for name, field in fields.items()), batches, inputs)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return chain.from_iterable(zip(*batch, strict=True) for batch in self.batches)

    def record_batches(self) -> Iterator[pyarrow.RecordBatch]:
        """At least one batch, so that a table without rows still has its columns."""
        import pyarrow

        batches = iter(self.batches)
        first = next(batches, [[]] * len(self.names))
        types = list(map(resolved_type, self.types, first))
        for batch in chain([first], batches):
            yield pyarrow.record_batch(list(map(arrow_array, batch, types)), self.names)

    def _stream(self) -> RowStream:
        return self


class RowList(list[Row], Rows):
    """A list of rows. `row_type` is a dataclass or a TypedDict, and gives the table's columns."""

    _fields: Mapping[str, Field] | None = None  # if they are not simply those of `row_type`
    _is_streamed = False

    def __init__(
        self,
        row_type: type[Row],
        rows: Iterable[Row] = (),
        inputs: Sequence[PathLike] = (),
        fields: Mapping[str, Field] | None = None,
    ) -> None:
        super().__init__(rows)
        self._fields = fields
        self._inputs = inputs
        self.row_type = row_type

    def _stream(self) -> RowStream:
        self._check_kept()
        return RowStream.of(self, self._fields or fields_of(self.row_type), self._inputs)

    def _collect(self, rows: Iterable[Row], output: PathLike | Output | None) -> None:
        """Keep the rows or, if there is an output, write them there as they come."""
        if output is None:
            self.extend(rows)
        else:
            RowStream.of(rows, self._fields or {}, self._inputs).write(output)
            self._is_streamed = True

    def _check_kept(self) -> None:
        if self._is_streamed:
            raise SiftedError("The rows were written, and not kept. To use them, leave out output.")

    def _repr_html_(self) -> str:
        return "<p>The rows were written.</p>" if self._is_streamed else super()._repr_html_()

    def __getstate__(self) -> dict[str, Any]:
        """A worker process can return the rows, without the input that they refer to."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}
