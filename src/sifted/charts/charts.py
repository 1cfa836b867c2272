"""Sort notes into patients' charts, and compare each chart."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from sifted.charts.condensing import condensed, kept_lines
from sifted.charts.labelling import labelled_notes
from sifted.charts.lines import CHANGED, CHANGES, COPIED, NEW, REMOVED, Line, LineWords
from sifted.charts.templates import SharedTexts, TemplateMatcher, shared_texts
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError, pluralise, warn
from sifted.io.dates import sortable_dates
from sifted.io.rows import is_missing
from sifted.notes.comparison.difference import Comparer
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.lexicon import Rules
from sifted.notes.reader import reader_for
from sifted.runtime.terminal import progress


@dataclass(slots=True)
class Change:
    """A sentence of a note, or one that the note has removed. docs/changes.md has each field."""

    id: Any
    section: str
    change: str
    text: str
    before: str
    difference: str
    start: int
    end: int
    source: Any
    patient: Any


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
        rows: For each patient, the positions of the notes in the input, oldest first.
        counts: The number of sentences of each kind of change that `compared` has given so far.
        saved_characters: How much shorter their condensed notes are.
    """

    def __init__(
        self,
        texts: Sequence[str],
        ids: Sequence[Any],
        patients: Sequence[Any] | None,
        dates: Sequence[Any] | None,
        date_order: str | None,
        model: Embedder | None,
        rules: Rules | None,
    ) -> None:
        self.texts, self.ids, self.dates = texts, ids, dates
        self.rows = _rows_by_patient(patients, ids)
        if dates is not None:
            self._sort(sortable_dates(dates, ids, date_order))
        self.counts = Counter(dict.fromkeys(CHANGES, 0))
        self.saved_characters = 0
        glossary = state_of(model).glossary() if model else {}
        self._line_words = LineWords(Comparer(MergeRules(rules, glossary)), reader_for(rules))
        # An unfitted model makes each chart's result independent of the other patients.
        self._model = model or Embedder()

    @property
    def saved_share(self) -> float:
        return self.saved_characters / max(sum(map(len, self.texts)), 1)

    @cached_property
    def shared_texts(self) -> SharedTexts:
        charts = ([self.texts[row] for row in rows] for rows in self.rows.values())
        return shared_texts(charts, self._line_words)

    def proposed_templates(self) -> list[str]:
        return [shared.text for shared in self.shared_texts if shared.use == "yes"]

    def compared(self, templates: Iterable[str]) -> Iterator[tuple[Any, list[ComparedNote]]]:
        """Yield each patient, with the notes in order."""
        is_template = TemplateMatcher(templates, self._line_words).is_template
        done = 0
        with progress("Comparing notes", len(self.texts)) as show_progress:
            for patient, rows in self.rows.items():
                notes = []
                texts = [self.texts[row] for row in rows]
                all_lines = labelled_notes(texts, self._line_words, self._model)
                for row, text, (lines, sentences) in zip(rows, texts, all_lines, strict=True):
                    kept = kept_lines(lines, is_template)
                    context = {x.end for x in lines if x in kept or x.label}
                    shortened = condensed(text, lines, kept, is_template)
                    note = ComparedNote(row, [], [], context, shortened)
                    for line in sentences:
                        self._add_changes(note, line, patient, rows)
                    notes.append(note)
                    self.counts.update(change.change for change in note.changes)
                    self.saved_characters += len(text) - len(note.condensed)
                    done += 1
                    show_progress(done)
                yield patient, notes

    def _add_changes(self, note: ComparedNote, line: Line, patient: Any, rows: list[int]) -> None:
        """Add the line, and those that were removed after it."""

        def add(
            change: str, text: str, before: str, difference: str, source: tuple[int, int] | None
        ) -> None:
            origin = source and Origin(rows[source[0]], source[1])
            source_id = self.ids[origin.row] if origin else None
            place = (line.end - len(text), line.end)
            fields = (line.section, change, text, before, difference, *place, source_id, patient)
            note.changes.append(Change(self.ids[note.row], *fields))
            note.origins.append(origin)

        replaced = line.before if line.change != COPIED else None
        source = replaced.source if replaced and line.change == CHANGED else line.source
        before = replaced.text if replaced else ""
        add(line.change, line.text, before, line.difference, None if line.change == NEW else source)
        for gone in line.removed_after:
            add(REMOVED, "", gone.text, "", gone.source)

    def _sort(self, dates: list[Any]) -> None:
        ties = []
        for rows in self.rows.values():
            rows.sort(key=dates.__getitem__)
            ties += [
                (self.ids[a], self.ids[b])
                for a, b in pairwise(rows)
                if dates[a] == dates[b] and self.texts[a] != self.texts[b]
            ]
        if ties:
            warn(
                f"{pluralise(len(ties), 'pair')} of one patient's notes, such as {ties[0][0]!r} "
                f"and {ties[0][1]!r}, have the same date. They are taken in the order of the rows. "
                "If that is not the order in which they were written, add their times."
            )


def _rows_by_patient(patients: Sequence[Any] | None, ids: Sequence[Any]) -> dict[Any, list[int]]:
    if patients is None:
        return {None: list(range(len(ids)))}
    rows = defaultdict(list)
    for row, patient in enumerate(patients):
        if not isinstance(patient, Hashable):
            raise SiftedError(
                f"The patient of the note {ids[row]!r} is {patient!r}. Give a name, a number or a "
                "tuple."
            )
        if is_missing(patient) or not str(patient).strip():
            raise SiftedError(f"The note {ids[row]!r} has no patient. Give it one.")
        rows[patient.strip() if isinstance(patient, str) else patient].append(row)
    return dict(rows)
