"""The results of a search."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sifted.io.rows import Columns, TableStream, Tabular, distinct_names, inferred_array

if TYPE_CHECKING:
    import pyarrow

PASSAGE_FIELDS = ("status", "section", "passage")


@dataclass(frozen=True)
class Hit:
    """A text that `Index.search` found.

    Attributes:
        id: The text's id.
        text: The text as it was added.
        score: By the search's mode: the cosine, the BM25 score, or their fused z-score.
        metadata: The fields that were stored with the text.
        status: What `passage` says of the finding that was searched for, such as "present" or
            "absent". It is "" if the text does not mention it.
        section: The section that `passage` is in, or "".
        passage: The sentence of the text that matches best.
        highlights: The start and end, within `passage`, of each match.

    >>> import sifted
    >>> with sifted.Index.create("cough.index", ["No fever.", "Mild cough."]) as index:
    ...     hit = index.search("cough")[0]
    >>> hit.id, hit.text, hit.status
    ('2', 'Mild cough.', 'present')
    """

    id: str
    text: str
    score: float
    metadata: dict[str, Any]
    status: str = ""
    section: str = ""
    passage: str = ""
    highlights: tuple[tuple[int, int], ...] = ()


class Hits(list[Hit], Tabular):
    """A list of hits that also converts to a table.

    Attributes:
        matched: False if nothing matched by keyword, and nothing was close in meaning.
    """

    matched = False

    def to_arrow(self) -> pyarrow.Table:
        """The hits as an Arrow table, with a column for each metadata field.

        >>> import sifted
        >>> with sifted.Index.create("beds.index", ["No fever."], metadata=[{"bed": 4}]) as index:
        ...     index.search("fever").to_arrow().column_names
        ['id', 'text', 'score', 'bed', 'status', 'section', 'passage']
        """
        import pyarrow

        fields = list(dict.fromkeys(name for hit in self for name in hit.metadata))
        columns = [
            pyarrow.array([hit.id for hit in self], pyarrow.string()),
            pyarrow.array([hit.text for hit in self], pyarrow.string()),
            pyarrow.array([hit.score for hit in self], pyarrow.float64()),
            *(inferred_array([hit.metadata.get(name) for hit in self]) for name in fields),
            *(
                pyarrow.array([getattr(x, name) for x in self], pyarrow.string())
                for name in PASSAGE_FIELDS
            ),
        ]
        names = ["id", "text", "score", *fields, *passage_columns(fields)]
        return pyarrow.table(columns, names=distinct_names(names))


def hits_table(
    results: Iterable[tuple[object, Hits]], fields: list[str], *, with_query: bool
) -> TableStream:
    """The hits of each query, which comes with its id, and these fields of their metadata."""
    types = {"query": "string", "rank": "int64", "id": "string", "score": "float64"}
    names = distinct_names([*types, "text", *fields, *passage_columns(fields)])
    first = 0 if with_query else 1

    def batches() -> Iterator[Columns]:
        for query_id, hits in results:
            if hits:
                columns: list[list[Any]] = [
                    [str(query_id)] * len(hits),
                    list(range(1, len(hits) + 1)),
                    [hit.id for hit in hits],
                    [round(hit.score, 6) for hit in hits],
                    [hit.text for hit in hits],
                    *([hit.metadata.get(field) for hit in hits] for field in fields),
                    *([getattr(hit, name) for hit in hits] for name in PASSAGE_FIELDS),
                ]
                yield columns[first:]

    return TableStream([(name, types.get(name, "string")) for name in names][first:], batches())


def passage_columns(metadata_fields: Container[str]) -> list[str]:
    """The column names of `PASSAGE_FIELDS`. A user's own `status` or `section` keeps its name."""
    return [f"note_{name}" if name in metadata_fields else name for name in PASSAGE_FIELDS]
