"""`Duplicates`: the result of `dedupe`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sifted.errors import SiftedError
from sifted.io.rows import Tabular, arrow_array, inferred_array
from sifted.kernel.arrays import Float32s, Int64s, Mask
from sifted.kernel.batches import Texts, as_sequence, as_text

if TYPE_CHECKING:
    import pyarrow


@dataclass(frozen=True)
class Duplicates(Tabular):
    """The result of `dedupe`. Each array and list has an entry for each text: shape (texts,).

    Positions count from 0 in the texts, or in the reference if one was given. -1 means none.

    Attributes:
        duplicate_of: For a duplicate, the position of its group's representative.
        changed_from: For a close text that was not merged, the position of the closest
            representative.
        similarity: The cosine with that representative, or NaN if there is none.
        conflict: For a changed text, the kind of change, such as "number". Otherwise "".
        difference: The kind and the differing words, such as "number: 1.5 -> 5.1". Otherwise "".
        group: Numbered from 1 in order of appearance. Texts with equal numbers are duplicates.
        has_reference: Whether the texts were compared with a reference.
        overlap: With `merge="overlap"`, the share of the text's word sequences that lie in the
            other text, or NaN. A duplicate's `difference` then has the differing passages too.

    >>> import sifted
    >>> sifted.dedupe(["No fever.", "no fever", "Mild cough."]).duplicate_of.tolist()
    [-1, 0, -1]
    """

    duplicate_of: Int64s
    changed_from: Int64s
    similarity: Float32s
    conflict: list[str]
    difference: list[str]
    group: Int64s
    has_reference: bool = False
    overlap: Float32s | None = None

    @property
    def keep(self) -> Mask:
        """True for each representative. With a reference, for each text that is not a copy."""
        return self.duplicate_of < 0

    def to_arrow(
        self,
        texts: Texts | None = None,
        ids: Iterable[object] | None = None,
        reference_ids: Iterable[object] | None = None,
    ) -> pyarrow.Table:
        """The rows that `sifted dedupe` writes, and `conflict`, as an Arrow table.

        Args:
            texts: The texts that were de-duplicated, for a `text` column.
            ids: An id for each text. By default, its position. `duplicate_of` and `changed_from`
                hold these ids, or null.
            reference_ids: If `dedupe` had a reference, give its ids whenever you give `ids`.

        >>> import sifted
        >>> table = sifted.dedupe(["No fever.", "no fever"]).to_arrow(ids=["a", "b"])
        >>> table["duplicate_of"].to_pylist()
        [None, 'a']
        """
        import pyarrow

        count = len(self.group)
        text_ids = pyarrow.array(np.arange(count)) if ids is None else _id_array(ids)
        columns = {"id": text_ids, "group": pyarrow.array(self.group)}
        if texts is not None:
            columns["text"] = arrow_array(list(map(as_text, as_sequence(texts))), pyarrow.string())
        if any(len(column) != count for column in columns.values()):
            raise SiftedError(f"There are {count:,} rows. Give a text and an id for each.")

        def ids_at(positions: Int64s) -> pyarrow.Array:
            indices = pyarrow.array(positions, mask=positions < 0)
            if ids is None and reference_ids is None:
                return indices
            target_ids = text_ids if reference_ids is None else _id_array(reference_ids)
            lacks_ids = self.has_reference and reference_ids is None
            if lacks_ids or positions.max(initial=-1) >= len(target_ids):
                raise SiftedError("Give reference_ids, with an id for each text of the reference.")
            return target_ids.take(indices)

        columns |= {
            "changed_from": ids_at(self.changed_from),
            "difference": arrow_array(self.difference, pyarrow.string()),
            "duplicate_of": ids_at(self.duplicate_of),
            "similarity": pyarrow.array(rounded_cosines(self.similarity), pyarrow.float64()),
            "keep": pyarrow.array(self.keep),
            "conflict": pyarrow.array(self.conflict, pyarrow.string()),
        }
        if self.overlap is not None:
            columns["overlap"] = pyarrow.array(rounded_cosines(self.overlap), pyarrow.float64())
        return pyarrow.table(columns)


def rounded_cosines(cosines: Float32s) -> Sequence[float | None]:
    """Round to the six decimals that float32 holds, and replace NaN by None."""
    rounded = np.round(cosines.astype(float), 6).tolist()
    return [None if math.isnan(value) else value for value in rounded]


def _id_array(ids: Iterable[Any]) -> pyarrow.Array:
    return inferred_array(as_sequence(ids))
