"""What a `Corpus` gives to a job: batches of records, or one record at a time."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, TypeAlias

from sifted.io.arrow import ColumnType

# In a job's row type, these mark the fields that repeat a value of the input, in its own type.
Id: TypeAlias = Annotated[Any, "id"]
Patient: TypeAlias = Annotated[Any, "patient"]
Date: TypeAlias = Annotated[Any, "date"]


class Record(NamedTuple):
    """A text. Its patient and date are as they were given, or None."""

    id: Any
    text: str
    patient: Any  # a tuple if the rows are grouped by several columns
    date: Any
    group: Hashable  # equal for one patient's records; None if there is no patient


@dataclass
class Records:
    """A batch of texts with their ids and other columns.

    Attributes:
        ids: The id of each text.
        texts: The texts.
        others: Other columns of the input, by name.
        places: For sentences, the columns `document`, `start` and `end`, and the section.
    """

    ids: Sequence[Any]
    texts: Sequence[str]
    others: dict[str, Sequence[Any]] = field(default_factory=dict)
    places: dict[str, Sequence[Any]] = field(default_factory=dict)

    @classmethod
    def joined(cls, batches: Iterable["Records"]) -> "Records":
        """All the batches as one."""
        whole: Any = cls([], [], defaultdict(list), defaultdict(list))
        for batch in batches:
            whole.ids += batch.ids
            whole.texts += batch.texts
            for columns, more in ((whole.others, batch.others), (whole.places, batch.places)):
                for name, values in more.items():
                    columns[name] += values
        return cls(**vars(whole))

    def values_of(self, names: Sequence[str]) -> Sequence[Any]:
        """For each text, its value in one column, a tuple for several, or None for none."""
        if len(names) > 1:
            return list(zip(*(self.others[name] for name in names), strict=True))
        return self.others[names[0]] if names else [None] * len(self.texts)

    def in_sentences(self, spans: Iterable[Iterable[tuple[int, int, str]]]) -> "Records":
        """A record for each sentence, given the start, end and section of each text's sentences."""
        located = [
            (row, sentence_id(id, number), text[start:end], id, start, end, section)
            for row, (id, text, own) in enumerate(zip(self.ids, self.texts, spans, strict=True))
            for number, (start, end, section) in enumerate(own, 1)
        ]
        rows, ids, texts, *places = zip(*located, strict=True) if located else [()] * 7
        others: Any = {name: [cells[row] for row in rows] for name, cells in self.others.items()}
        return Records(
            ids, texts, others, dict(zip(place_types(None, others), places, strict=True))
        )


def sentence_id(document: object, number: int) -> str:
    return f"{document}#{number}"


def place_types(id_type: ColumnType, others: Container[str]) -> dict[str, ColumnType]:
    """The columns that locate a sentence. A user's own `section` keeps its name."""
    section = "note_section" if "section" in others else "section"
    return {"document": id_type, "start": "int64", "end": "int64", section: "string"}
