"""Some of a corpus's own rows, with all their columns, as the result of a job."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from sifted.errors import SiftedError
from sifted.io.arrow import ColumnType
from sifted.io.corpus import Corpus, common_type
from sifted.io.files.streams import PathLike
from sifted.io.readers.table import batch_columns
from sifted.io.readers.texts import joined_texts
from sifted.io.rows import Rows, RowStream
from sifted.io.values import distinct_names

_CHANGED = "The input has changed since the job read it. Run the job again."


class InputRows(Rows):
    """The rows at these positions. A column that a file lacks is empty there.

    The input is read again, and must still have the texts that the job `read`. With `texts`, each
    row gets a new text. It goes into the first of several text columns.
    """

    def __init__(
        self,
        corpus: Corpus,
        inputs: Sequence[PathLike],
        read: Sequence[str],
        positions: Sequence[int],
        texts: Sequence[str] | None = None,
    ) -> None:
        self._corpus, self._inputs, self._read = corpus, inputs, read
        self._positions, self._texts = positions, texts
        self._names = [distinct_names(table.columns) for table in corpus.tables]

    def _stream(self) -> RowStream:
        names = list({name: None for own in self._names for name in own})
        rows = ([row.get(name) for name in names] for row in self._chosen_rows())
        batches = batch_columns(rows, range(len(names)))
        return RowStream([(name, self._type_of(name)) for name in names], batches)

    def _chosen_rows(self) -> Iterator[dict[str, Any]]:
        """A row is held only until its turn, so rows in the input's order are streamed."""
        wanted, waiting, done = set(self._positions), {}, 0
        for position, row in enumerate(self._rows()):
            if position in wanted:
                waiting[position] = row
            while waiting and self._positions[done] in waiting:
                yield waiting.pop(self._positions[done])
                done += 1

    def _rows(self) -> Iterator[dict[str, Any]]:
        corpus, texts, read = self._corpus, iter(self._texts or ()), iter(self._read)
        for table, names, texts_at in zip(
            corpus.tables, self._names, corpus.text_columns, strict=True
        ):
            for batch in batch_columns(table.rows("Writing"), range(len(names))):
                found = list(joined_texts(table, texts_at, [batch[i] for i in texts_at]))
                if found != list(islice(read, len(found))):
                    raise SiftedError(_CHANGED)
                for cells in zip(*batch, strict=True):
                    row = dict(zip(names, cells, strict=True))
                    if self._texts is not None:
                        row |= {names[i]: "" for i in texts_at} | {names[texts_at[0]]: next(texts)}
                    yield row
        if next(read, None) is not None:
            raise SiftedError(_CHANGED)

    def _type_of(self, name: str) -> ColumnType:
        parts = [part for part, own in enumerate(self._names) if name in own]
        positions = [self._names[part].index(name) for part in parts]
        if self._texts is not None and positions[0] in self._corpus.text_columns[parts[0]]:
            return "string"
        return partial(common_type, [self._corpus.tables[part] for part in parts], positions)
