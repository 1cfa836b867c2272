"""The results of a search."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sifted.common.tables import Tabular, distinct_names, inferred_array

if TYPE_CHECKING:
    import pyarrow


@dataclass(frozen=True)
class Hit:
    """A text that `Index.search` found.

    Attributes:
        id: The text's id.
        text: The text as it was added.
        score: By the search's mode: the cosine, the BM25 score, or the mean of their z-scores.
        metadata: The fields that were stored with the text.

    >>> import sifted
    >>> with sifted.Index.create("cough.index", ["No fever.", "Mild cough."]) as index:
    ...     hit = index.search("cough")[0]
    >>> hit.id, hit.text
    ('2', 'Mild cough.')
    """

    id: str
    text: str
    score: float
    metadata: dict[str, Any]


class Hits(list[Hit], Tabular):
    """A list of hits that also converts to a table."""

    def to_arrow(self) -> pyarrow.Table:
        """The hits as an Arrow table, with a column for each metadata field.

        >>> import sifted
        >>> with sifted.Index.create("beds.index", ["No fever."], metadata=[{"bed": 4}]) as index:
        ...     index.search("fever").to_arrow().column_names
        ['id', 'text', 'score', 'bed']
        """
        import pyarrow

        fields = list(dict.fromkeys(name for hit in self for name in hit.metadata))
        columns = [
            pyarrow.array([hit.id for hit in self], pyarrow.string()),
            pyarrow.array([hit.text for hit in self], pyarrow.string()),
            pyarrow.array([hit.score for hit in self], pyarrow.float64()),
            *(inferred_array([hit.metadata.get(name) for hit in self]) for name in fields),
        ]
        return pyarrow.table(columns, names=distinct_names(["id", "text", "score", *fields]))
