"""Sort notes into patients' charts, and compare each chart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from sifted.charts.condensing import condensed, kept_lines
from sifted.charts.labelling import labelled_notes
from sifted.charts.lines import CHANGED, CHANGES, COPIED, NEW, REMOVED, Line, LineWords
from sifted.charts.templates import SharedText, TemplateMatcher, shared_texts
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError, pluralise, warn
from sifted.io.corpus import Corpus
from sifted.io.dates import DateOrder, sortable_dates
from sifted.io.records import Date, Id, Patient, Record
from sifted.io.rows import RowList
from sifted.io.values import as_list, patient_of, quoted
from sifted.notes.comparison.difference import Comparer
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.lexicon import Rules
from sifted.notes.reader import reader_for
from sifted.runtime.terminal import progress


@dataclass(slots=True)
class Change:
    """A sentence of a note, or one that the note has removed. docs/changes.md has each field."""

    id: Id
    section: str
    change: str
    text: str
    before: str
    difference: str
    start: int
    end: int
    source: Id
    patient: Patient
    date: Date = None


class Origin(NamedTuple):
    row: int  # the note's position in the input
    start: int


class ComparedNote(NamedTuple):
    row: int  # its position in the input
    changes: list[Change]
    origins: list[Origin | None]  # of each change
    context: set[int]  # the ends of its headings, and of the copied sentences that others need
    condensed: str


class Charts:
    """Notes by patient and date.

    Attributes:
        notes: The notes, in the order of the input.
        rows: For each patient, the positions of their notes, oldest first.
        counts: The number of sentences of each kind of change that `compared` has given so far.
    """

    def __init__(
        self, corpus: Corpus, date_order: DateOrder, model: Embedder | None, rules: Rules | None
    ) -> None:
        corpus.group_names = corpus.group_names or as_list(corpus.patient_name)
        self.notes = list(corpus.records())
        self.rows = _rows_by_patient(self.notes, corpus)
        if corpus.date_name:
            self._sort(date_order)
        self.counts = Counter(dict.fromkeys(CHANGES, 0))
        rules = corpus.rules if rules is None else rules
        glossary = state_of(model).glossary() if model else {}
        self._line_words = LineWords(Comparer(MergeRules(rules, glossary)), reader_for(rules))
        # An unfitted model makes each chart's result independent of the other patients.
        self._model = model or Embedder()

    @cached_property
    def shared_texts(self) -> RowList[SharedText]:
        charts = ([self.notes[row].text for row in rows] for rows in self.rows)
        return shared_texts(charts, self._line_words)

    def proposed_templates(self) -> list[str]:
        return [shared.text for shared in self.shared_texts if shared.use == "yes"]

    def compared(self, templates: Iterable[str]) -> Iterator[list[ComparedNote]]:
        """Yield each patient's notes, in order."""
        is_template = TemplateMatcher(templates, self._line_words).is_template
        done = 0
        with progress("Comparing notes", len(self.notes)) as show_progress:
            for rows in self.rows:
                chart = []
                patient = patient_of(self.notes[rows[0]].patient)
                texts = [self.notes[row].text for row in rows]
                all_lines = labelled_notes(texts, self._line_words, self._model)
                for row, text, (lines, sentences) in zip(rows, texts, all_lines, strict=True):
                    kept = kept_lines(lines, is_template)
                    context = {x.end for x in lines if x in kept or x.label}
                    shortened = condensed(text, lines, kept, is_template)
                    note = ComparedNote(row, [], [], context, shortened)
                    for line in sentences:
                        self._add_changes(note, line, patient, rows)
                    chart.append(note)
                    self.counts.update(change.change for change in note.changes)
                    done += 1
                    show_progress(done)
                yield chart

    def _add_changes(self, note: ComparedNote, line: Line, patient: Any, rows: list[int]) -> None:
        """Add the line, and those that were removed after it."""
        own = self.notes[note.row]

        def add(
            change: str, text: str, before: str, difference: str, source: tuple[int, int] | None
        ) -> None:
            origin = source and Origin(rows[source[0]], source[1])
            source_id = self.notes[origin.row].id if origin else None
            place = (line.end - len(text), line.end)
            fields = (line.section, change, text, before, difference, *place, source_id, patient)
            note.changes.append(Change(own.id, *fields, own.date))
            note.origins.append(origin)

        replaced = line.before if line.change != COPIED else None
        source = replaced.source if replaced and line.change == CHANGED else line.source
        before = replaced.text if replaced else ""
        add(line.change, line.text, before, line.difference, None if line.change == NEW else source)
        for gone in line.removed_after:
            add(REMOVED, "", gone.text, "", gone.source)

    def _sort(self, date_order: DateOrder) -> None:
        notes = self.notes
        dates = sortable_dates([x.date for x in notes], [x.id for x in notes], date_order)
        ties = []
        for rows in self.rows:
            rows.sort(key=dates.__getitem__)
            ties += [
                (notes[a].id, notes[b].id)
                for a, b in pairwise(rows)
                if dates[a] == dates[b] and notes[a].text != notes[b].text
            ]
        if ties:
            warn(
                f"{pluralise(len(ties), 'pair')} of one patient's notes, such as "
                f"{' and '.join(map(quoted, ties[0]))}, have the same date. They are taken in the "
                "order of the rows. If that is not the order of writing, add their times."
            )


def _rows_by_patient(notes: list[Record], corpus: Corpus) -> list[list[int]]:
    if not corpus.group_names and corpus.has_unread_columns:
        warn("No column is named like a patient's, so all notes are taken as one's. Give within.")
    rows = defaultdict(list)
    for row, note in enumerate(notes):
        if corpus.group_names and note.group is None:
            raise SiftedError(f"The note {quoted(note.id)} has no patient. Give it one.")
        rows[note.group].append(row)
    return list(rows.values())
