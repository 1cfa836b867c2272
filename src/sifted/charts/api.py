"""`changes`, and its result."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sifted.charts.charts import Change, Charts, ComparedNote
from sifted.charts.page import write_chart_page
from sifted.charts.templates import read_templates
from sifted.embedder import Embedder
from sifted.errors import SiftedError
from sifted.io.corpus import ColumnNames, Corpus, NamesOrValues
from sifted.io.dates import DateOrder, check_date_order
from sifted.io.files.streams import PathLike
from sifted.io.input_rows import InputRows
from sifted.io.rows import RowList, Rows
from sifted.io.sources import Notes, input_paths
from sifted.io.writers.rows import Output
from sifted.notes.lexicon import Rules


class Changes(RowList[Change]):
    """The rows of `changes`, by patient and date.

    Attributes:
        condensed: For each text, in the order given, what is left without its copied text.
        saved: The share of the characters that this saves.
        templates: The template sentences that were left out too.
        counts: The number of `patients`, of `notes`, and of sentences with each kind of change.
    """

    def __init__(
        self,
        corpus: Corpus,
        inputs: Sequence[PathLike],
        charts: Charts,
        templates: list[str],
        output: PathLike | Output | None,
    ) -> None:
        super().__init__(Change, inputs=inputs)
        self._fields = corpus.fields_of(Change)
        self._corpus, self._charts = corpus, charts
        self._compared: list[list[ComparedNote]] = []  # each patient's notes, for the page
        self.templates = templates
        self.condensed = [""] * len(charts.notes)
        self._collect(self._rows(keeps_notes=output is None), output)
        characters = sum(len(note.text) for note in charts.notes)
        self.saved = (characters - sum(map(len, self.condensed))) / max(characters, 1)
        self.counts = {"patients": len(charts.rows), "notes": len(charts.notes), **charts.counts}

    def _rows(self, *, keeps_notes: bool) -> Iterator[Change]:
        for chart in self._charts.compared(self.templates):
            if keeps_notes:
                self._compared.append(chart)
            for note in chart:
                self.condensed[note.row] = note.condensed
                yield from note.changes

    def condensed_rows(self) -> Rows:
        """The input's own rows, by patient and date, with the condensed notes as their texts."""
        order = [row for chart in self._charts.rows for row in chart]
        read = [note.text for note in self._charts.notes]
        return InputRows(self._corpus, self._inputs, read, order, self.condensed)

    def report(self, path: PathLike) -> None:
        """Write a web page for reviewing each patient's chart. It quotes the notes whole."""
        self._check_kept()
        write_chart_page(Path(path).expanduser(), self._inputs, self._charts, self._compared)


def changes(
    texts: Notes,
    *,
    column: ColumnNames = None,
    id_column: str | None = None,
    within: NamesOrValues = None,
    order: NamesOrValues = None,
    ids: Iterable[Any] | None = None,
    date_order: DateOrder = None,
    templates: bool | Iterable[str | bool] | os.PathLike[str] = False,
    model: Embedder | None = None,
    rules: Rules | None = None,
    output: PathLike | Output | None = None,
) -> Changes:
    """Label each sentence of each patient's notes as copied, changed, restored, new or removed.

    Args:
        texts: The notes: a list or column of texts, a pandas, Polars or Arrow table, a `Path`, or
            an `Index`.
        column, id_column: For a table, the names of those columns, if they are not familiar.
        within: The patient: one or more names of columns, or a value for each note. By default a
            table's patient column, or else all the notes are one patient's.
        order: The date or number of each note, given in the same way. By default a table's date
            column, or else the notes are in order.
        ids: An id for each note. By default the id column, a pandas index, or the row number.
        date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/2025.
        templates: Sentences to leave out of the condensed notes, or the `Path` of a file of them.
            True, also among the sentences, stands for those that several patients share and that
            have only administrative words.
        model: Its vectors help to find the sentence that another replaces. By default, the
            default table, unfitted.
        rules: A TOML file or a dict that extends or replaces the word lists.
        output: A file to write the rows to as they are found. The result then holds no rows.

    Returns:
        A list of rows, by patient and date: the note's `id`, `section`, `change`, `text`, `before`,
        `difference`, `start`, `end`, the `source` note's id, the `patient` and any `date`. The
        list's `condensed` has each note without its copied text, and `report(path)` writes a page.

    >>> import sifted
    >>> notes = ["Warfarin 2 mg daily. No bleeding.", "Warfarin 5 mg daily. No bleeding."]
    >>> rows = sifted.changes(notes, within=["p", "p"], order=["9 Mar 2025", "2 Mar 2025"])
    >>> [(row.change, row.difference) for row in rows if row.id == 0]
    [('changed', 'number: 5 -> 2'), ('copied', '')]
    """
    if isinstance(templates, str):
        raise SiftedError("templates takes True, or a list of sentences. Put this one in a list.")
    check_date_order(date_order)
    files = input_paths(templates, rules)
    if isinstance(templates, os.PathLike):
        templates = read_templates(Path(templates))
    corpus = Corpus(texts, column, id_column, ids=ids, within=within, order=order)
    charts = Charts(corpus, date_order, model, rules)
    given = [templates] if isinstance(templates, bool) else list(templates)
    left_out = [text for text in given if isinstance(text, str)]
    if True in given:
        left_out += charts.proposed_templates()
    return Changes(corpus, corpus.paths + files, charts, left_out, output)
