"""Some of a corpus's own rows, with all their columns, as the result of a job."""

from collections.abc import Callable, Iterator, Sequence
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

INPUT_CHANGED = "The input has changed since the job read it. Run the job again."


class InputRows(Rows):
    """The rows at these positions. A column that a file lacks is empty there.

    The input is read again, and its texts must still have the `hashes` that the job saw. With
    `texts`, each chosen row in turn gets a new text. Of several text columns, the first gets it.
    """

    def __init__(
        self,
        corpus: Corpus,
        inputs: Sequence[PathLike],
        hashes: Sequence[int],
        positions: Sequence[int],
        texts: Callable[[], Iterator[str]] | None = None,
    ) -> None:
        self._corpus, self._inputs, self._hashes = corpus, inputs, hashes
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
        texts = self._texts() if self._texts else iter(())
        for position, (row, text_names) in enumerate(self._rows()):
            if position in wanted:
                waiting[position] = row, text_names
            while waiting and self._positions[done] in waiting:
                row, text_names = waiting.pop(self._positions[done])
                if self._texts is not None:
                    row |= dict.fromkeys(text_names, "") | {text_names[0]: next(texts)}
                yield row
                done += 1

    def _rows(self) -> Iterator[tuple[dict[str, Any], list[str]]]:
        """Each row, with the names of its text columns."""
        corpus, hashes = self._corpus, iter(self._hashes)
        for table, names, texts_at in zip(
            corpus.tables, self._names, corpus.text_columns, strict=True
        ):
            text_names = [names[i] for i in texts_at]
            for batch in batch_columns(table.rows("Writing"), range(len(names))):
                found = list(map(hash, joined_texts(table, texts_at, [batch[i] for i in texts_at])))
                if found != list(islice(hashes, len(found))):
                    raise SiftedError(INPUT_CHANGED)
                for cells in zip(*batch, strict=True):
                    yield dict(zip(names, cells, strict=True)), text_names
        if next(hashes, None) is not None:
            raise SiftedError(INPUT_CHANGED)

    def _type_of(self, name: str) -> ColumnType:
        parts = [part for part, own in enumerate(self._names) if name in own]
        positions = [self._names[part].index(name) for part in parts]
        if self._texts is not None and positions[0] in self._corpus.text_columns[parts[0]]:
            return "string"
        return partial(common_type, [self._corpus.tables[part] for part in parts], positions)
