"""`changes`, and its result."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from sifted.charts.charts import Change, Charts
from sifted.embedder import Embedder
from sifted.errors import SiftedError
from sifted.io.rows import Tabular, arrow_array, inferred_array
from sifted.kernel.batches import Texts, as_sequence, as_text
from sifted.notes.lexicon import Rules

if TYPE_CHECKING:
    import pyarrow

_ARROW_TYPES: dict[object, str] = {str: "string", int: "int64"}
# Each column's Arrow type, or "" where it has that of the user's ids or patients.
COLUMN_TYPES = {field.name: _ARROW_TYPES.get(field.type, "") for field in fields(Change)}


class Changes(list[Change], Tabular):
    """A list of rows.

    Attributes:
        condensed: For each text, in the order given, what is left without its copied text.
        saved: The share of the characters that this saves.
        templates: The template sentences that were left out too.
    """

    condensed: list[str]
    saved: float
    templates: list[str]

    def to_arrow(self) -> pyarrow.Table:
        """The rows as an Arrow table."""
        import pyarrow

        columns = {}
        for name, kind in COLUMN_TYPES.items():
            values = [getattr(row, name) for row in self]
            array_type = pyarrow.type_for_alias(kind) if kind else None
            columns[name] = arrow_array(values, array_type) if kind else inferred_array(values)
        return pyarrow.table(columns)


def changes(
    texts: Texts,
    *,
    within: Iterable[Any] | None = None,
    order: Iterable[Any] | None = None,
    ids: Iterable[Any] | None = None,
    date_order: str | None = None,
    templates: bool | Iterable[str] = False,
    model: Embedder | None = None,
    rules: Rules | None = None,
) -> Changes:
    """Label each sentence of each patient's notes as copied, changed, restored, new or removed.

    Args:
        texts: The notes: any iterable of str, or a column.
        within: The patient of each note. By default, all are one patient's.
        order: A date or number for each note. By default, the notes are in order.
        ids: An id for each note. By default, its position from 0.
        date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/2025.
        templates: Sentences to leave out of the condensed notes. With True, those that several
            patients share and that have only administrative words.
        model: Its vectors help to find the sentence that another replaces. By default, the
            default table, unfitted.
        rules: A TOML file or a dict that extends or replaces the word lists.

    Returns:
        A list of rows, by patient and date: the note's `id`, `section`, `change`, `text`, `before`,
        `difference`, `start`, `end`, the `source` note's id and the `patient`. The list's
        `condensed` has each note without its copied text, and `saved` the share that this saves.

    >>> import sifted
    >>> notes = ["Warfarin 2 mg daily. No bleeding.", "Warfarin 5 mg daily. No bleeding."]
    >>> rows = sifted.changes(notes, within=["p", "p"], order=["9 Mar 2025", "2 Mar 2025"])
    >>> [(row.change, row.difference) for row in rows if row.id == 0]
    [('changed', 'number: 5 -> 2'), ('copied', '')]
    """
    if isinstance(templates, str):
        raise SiftedError("templates takes True, or a list of sentences. Put this one in a list.")
    notes = list(map(as_text, as_sequence(texts)))
    given = {"ids": ids, "within": within, "order": order}
    note_ids, patients, dates = (_column(name, x, len(notes)) for name, x in given.items())
    charts = Charts(notes, note_ids or range(len(notes)), patients, dates, date_order, model, rules)
    result = Changes()
    result.templates = charts.proposed_templates() if templates is True else list(templates or ())
    result.condensed = [""] * len(notes)
    for _, compared in charts.compared(result.templates):
        for note in compared:
            result += note.changes
            result.condensed[note.row] = note.condensed
    result.saved = charts.saved_share
    return result


def _column(name: str, values: Any, count: int) -> list[Any] | None:
    if values is None:
        return None
    if not isinstance(values, str) and isinstance(values, Iterable):
        column = [value.as_py() if hasattr(value, "as_py") else value for value in values]
        if len(column) == count:
            return column
    raise SiftedError(f"There are {count:,} texts. Give {name} as a list with a value for each.")
