"""The results of a search."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from sifted.io.rows import Field, RowList, RowStream
from sifted.io.values import distinct_names


@dataclass(frozen=True)
class Hit:
    """A text that `Index.search` found.

    Attributes:
        id: The text's id: an integer if it was given as one, and otherwise text.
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

    id: str | int
    text: str
    score: float
    metadata: dict[str, Any]
    status: str = ""
    section: str = ""
    passage: str = ""
    highlights: tuple[tuple[int, int], ...] = ()


class Hits(RowList[Hit]):
    """A list of hits. As a table, it has a column for each metadata field.

    Attributes:
        matched: False if nothing matched by keyword, and nothing was close in meaning.
    """

    matched = False

    def _stream(self) -> RowStream:
        names = list({name: None for hit in self for name in hit.metadata})
        return RowStream.of(self, hit_fields(names))


def hit_fields(metadata: Sequence[str]) -> dict[str, Field]:
    """The columns of hits. A user's own `status`, `section` or `passage` keeps its name."""
    columns = [
        ("id", Field(None, attrgetter("id"))),
        ("text", Field("string", attrgetter("text"))),
        ("score", Field("float64", lambda hit: round(hit.score, 6))),
        *((x, Field(None, lambda hit, x=x: hit.metadata.get(x))) for x in metadata),  # type: ignore[misc]
        *(
            (f"note_{name}" if name in metadata else name, Field("string", attrgetter(name)))
            for name in ("status", "section", "passage")
        ),
    ]
    names, fields = zip(*columns, strict=True)
    return dict(zip(distinct_names(names), fields, strict=True))
