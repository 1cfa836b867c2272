"""`Duplicates`: the result of `dedupe`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sifted.duplicates.inputs import ComparedTexts
from sifted.duplicates.matches import MatchArrays
from sifted.duplicates.options import MergeOptions
from sifted.duplicates.page import write_copies_page
from sifted.errors import SiftedError
from sifted.io.arrow import Columns, ColumnType, resolved_type
from sifted.io.files.streams import PathLike
from sifted.io.input_rows import InputRows
from sifted.io.readers.memory import values_of
from sifted.io.readers.table import BATCH_ROWS
from sifted.io.records import place_types
from sifted.io.rows import Rows, RowStream
from sifted.io.values import patient_of
from sifted.kernel.arrays import Float32s, Int64s, Mask
from sifted.kernel.batches import Texts

if TYPE_CHECKING:
    import pyarrow


class Duplicates(Rows):
    """The result of `dedupe`. Each array and list has an entry for each text: shape (texts,).

    Positions count from 0 in the texts, or in the reference if one was given. -1 means none. As a
    table, it has ids in their place.

    Attributes:
        duplicate_of: For a duplicate, the position of its group's representative.
        changed_from: For a close text that was not merged, the position of the closest
            representative.
        similarity: The cosine with that representative, or NaN if there is none.
        conflict: For a changed text, the kind of change, such as "number". Otherwise "".
        difference: The kind and the differing words, such as "number: 1.5 -> 5.1". Otherwise "".
        group: Numbered from 1 in order of appearance. Texts with equal numbers are duplicates.
        keep: True for each representative. With a reference, for each text that is not a copy.
        has_reference: Whether the texts were compared with a reference.
        overlap: With `merge="overlap"`, the share of the text's word sequences that lie in the
            other text, or NaN. A duplicate's `difference` then has the differing passages too.

    >>> import sifted
    >>> sifted.dedupe(["No fever.", "no fever", "Mild cough."]).duplicate_of.tolist()
    [-1, 0, -1]
    """

    def __init__(
        self,
        arrays: MatchArrays,
        own: ComparedTexts,
        known: ComparedTexts | None,
        options: MergeOptions,
        inputs: Sequence[PathLike],
    ) -> None:
        self.duplicate_of, self.changed_from, self.similarity = arrays[:3]
        self.conflict, self.difference, self.group = arrays[3:6]
        self.keep = arrays.keep
        self.overlap = arrays.overlap if options.merge == "overlap" else None
        self.has_reference = known is not None
        self._arrays, self._options = arrays, options
        self._own, self._known = own, own if known is None else known
        self._inputs = inputs

    def kept_rows(self) -> Rows:
        """The input's own rows without the duplicates. For sentences, this result's rows.

        >>> import sifted
        >>> sifted.dedupe(["No fever.", "no fever"]).kept_rows().to_arrow().to_pylist()
        [{'text': 'No fever.'}]
        """
        if self._own.records.places:
            return self._table(self._own, self._known, only=self.keep)
        kept = np.flatnonzero(self.keep).tolist()
        hashes = list(map(hash, self._own.records.texts))
        return InputRows(self._own.corpus, self._inputs, hashes, kept)

    def report(self, path: PathLike) -> None:
        """Write a web page of the largest groups and the closest changes. It quotes the texts.

        Args:
            path: An .html file.

        >>> import sifted
        >>> sifted.dedupe(["No fever.", "no fever"]).report("copies.html")
        """
        records = self._own.records, self._known.records
        write_copies_page(
            Path(path).expanduser(), self._inputs, *records, self._arrays, self._options
        )

    def to_arrow(
        self,
        texts: Texts | None = None,
        ids: Iterable[object] | None = None,
        reference_ids: Iterable[object] | None = None,
    ) -> pyarrow.Table:
        """The rows as an Arrow table.

        Args:
            texts: For a list or column, the texts again, to get the column `text`.
            ids: An id for each text, in place of those that it has.
            reference_ids: If `dedupe` had a reference, give its ids whenever you give `ids`.

        >>> import sifted
        >>> table = sifted.dedupe(["No fever.", "no fever"]).to_arrow(ids=["a", "b"])
        >>> table["duplicate_of"].to_pylist()
        [None, 'a']
        """
        if self.has_reference and ids is not None and reference_ids is None:
            raise SiftedError("Give reference_ids, with an id for each text of the reference.")
        own = _with_ids(self._own, ids)
        if texts is not None and not own.records.places:
            given = _one_for_each(own, texts, "a text")
            own = own._replace(records=replace(own.records, texts=given))
        known = _with_ids(self._known, reference_ids) if self.has_reference else own
        table = self._table(own, known).to_arrow()
        is_plain_list = not (own.corpus.is_table or own.records.places)
        if is_plain_list and texts is None:
            return table.drop_columns(["text", *own.records.others])
        return table

    def _stream(self) -> RowStream:
        return self._table(self._own, self._known)

    def _table(
        self, own: ComparedTexts, known: ComparedTexts, only: Mask | None = None
    ) -> RowStream:
        corpus, records = own.corpus, own.records
        places = place_types(corpus.type_of(), records.others) if records.places else {}

        def ids_at(positions: Int64s) -> list[Any]:
            return [None if at < 0 else known.records.ids[at] for at in positions.tolist()]

        # Each column's name and type, its values, and what makes a slice of them a batch.
        columns: list[tuple[str, ColumnType, Any, Callable[[Any], Iterable[Any]]]] = [
            ("id", own.id_type, records.ids, iter),
            ("group", "int64", self.group, np.ndarray.tolist),
            ("text", "string", records.texts, iter),
            ("changed_from", known.id_type, self.changed_from, ids_at),
            ("difference", "string", self.difference, iter),
            ("duplicate_of", known.id_type, self.duplicate_of, ids_at),
            ("similarity", "float64", self.similarity, _rounded),
            ("keep", "bool", self.keep, np.ndarray.tolist),
        ]
        if self.overlap is not None:
            columns.append(("overlap", "float64", self.overlap, _rounded))
        columns += ((name, places[name], cells, iter) for name, cells in records.places.items())
        for name, cells in records.others.items():
            tidy = iter if name == corpus.date_name else partial(map, patient_of)
            columns.append((name, corpus.type_of(name), cells, tidy))
        columns.append(("conflict", "string", self.conflict, iter))

        def batches() -> Iterator[Columns]:
            for start in range(0, len(self.group), BATCH_ROWS):
                rows = slice(start, start + BATCH_ROWS)
                batch = (convert(cells[rows]) for _, _, cells, convert in columns)
                yield [list(x if only is None else compress(x, only[rows])) for x in batch]

        return RowStream([column[:2] for column in columns], batches(), self._inputs)


def _with_ids(texts: ComparedTexts, ids: Iterable[object] | None) -> ComparedTexts:
    if ids is None:
        return texts
    values = _one_for_each(texts, ids, "an id")
    id_type = partial(resolved_type, None, values)
    return texts._replace(records=replace(texts.records, ids=values), id_type=id_type)


def _one_for_each(texts: ComparedTexts, given: Iterable[object], noun: str) -> list[Any]:
    values = values_of(given)
    if len(values) != len(texts.records.ids):
        raise SiftedError(f"There are {len(texts.records.ids):,} texts. Give {noun} for each.")
    return values


def _rounded(cosines: Float32s) -> Sequence[float | None]:
    """Round to the six decimals that float32 holds, and replace NaN by None."""
    rounded = np.round(cosines.astype(float), 6).tolist()
    return [None if math.isnan(value) else value for value in rounded]
