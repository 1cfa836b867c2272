"""Sort notes into patients' charts, and stream them one patient at a time."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from sifted.errors import SiftedError, pluralise, warn
from sifted.io.corpus import Corpus
from sifted.io.dates import DateOrder, sortable_dates
from sifted.io.input_rows import INPUT_CHANGED
from sifted.io.records import Record
from sifted.io.values import as_list, quoted
from sifted.runtime.processes import map_texts
from sifted.runtime.terminal import progress

Result = TypeVar("Result")


class Chart(NamedTuple):
    """One patient's notes, oldest first."""

    rows: list[int]  # their positions in the input
    notes: list[Record]

    def texts(self) -> list[str]:
        return [note.text for note in self.notes]


class Charts:
    """A first pass finds each patient's rows. Later ones hold a note only until its chart is whole.

    Attributes:
        rows: For each patient, the positions of their notes, oldest first.
        hashes: That of each note's text, which shows if the input has changed.
        characters: Of all the notes.
    """

    def __init__(self, corpus: Corpus, date_order: DateOrder) -> None:
        corpus.group_names = corpus.group_names or as_list(corpus.patient_name)
        if not corpus.group_names and corpus.has_unread_columns:
            warn(
                "No column is named like a patient's, so all notes are taken as one's. Give within."
            )
        self.corpus = corpus
        self.hashes = array("q")
        self.characters = 0
        by_patient: dict[Hashable, list[int]] = defaultdict(list)
        ids, dates = [], []
        for row, note in enumerate(corpus.records()):
            if corpus.group_names and note.group is None:
                raise SiftedError(f"The note {quoted(note.id)} has no patient. Give it one.")
            by_patient[note.group].append(row)
            self.hashes.append(hash(note.text))
            self.characters += len(note.text)
            ids.append(note.id)
            dates.append(note.date)
        self.rows = list(by_patient.values())
        if corpus.date_name:
            self._sort(ids, sortable_dates(dates, ids, date_order))

    def __iter__(self) -> Iterator[Chart]:
        waiting: dict[int, Record] = {}
        records = enumerate(self.corpus.records(warns=False))
        for rows in self.rows:
            last = max(rows)
            while last not in waiting:
                row, note = next(records, (len(self.hashes), None))
                if not note or hash(note.text) != self.hashes[row]:
                    raise SiftedError(INPUT_CHANGED)
                waiting[row] = note
            yield Chart(rows, [waiting.pop(row) for row in rows])

    def mapped(
        self, function: Callable[[list[list[str]]], list[Result]], workers: int, activity: str
    ) -> Iterator[tuple[Chart, Result]]:
        """Each chart with its result. The function takes the texts of several charts."""
        batches = map_texts(
            function, self, Chart.texts, workers, lambda texts: sum(map(len, texts))
        )
        with progress(activity, len(self.hashes)) as show_progress:
            done = 0
            for charts, results in batches:
                yield from zip(charts, results, strict=True)
                done += sum(len(chart.rows) for chart in charts)
                show_progress(done)

    def _sort(self, ids: list[Any], dates: list[Any]) -> None:
        ties = []
        for rows in self.rows:
            rows.sort(key=dates.__getitem__)
            ties += [
                (ids[a], ids[b])
                for a, b in pairwise(rows)
                if dates[a] == dates[b] and self.hashes[a] != self.hashes[b]
            ]
        if ties:
            warn(
                f"{pluralise(len(ties), 'pair')} of one patient's notes, such as "
                f"{' and '.join(map(quoted, ties[0]))}, have the same date. They are taken in the "
                "order of the rows. If that is not the order of writing, add their times."
            )
