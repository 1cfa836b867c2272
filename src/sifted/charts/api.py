"""`changes`, and its result."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from sifted.charts.charts import Chart, Charts
from sifted.charts.comparing import ChartComparer, ChartPlan, ComparedNote, compare_charts
from sifted.charts.facts import Event, Fact, events_of_charts, fact_of
from sifted.charts.lines import CHANGES
from sifted.charts.page import ComparedChart, write_chart_page
from sifted.charts.templates import SharedText, read_templates, shared_texts
from sifted.embedder import Embedder
from sifted.embedding.adaptation.senses import mention_reader
from sifted.errors import SiftedError
from sifted.io.corpus import ColumnNames, Corpus, NamesOrValues
from sifted.io.dates import DateOrder, check_date_order
from sifted.io.files.spool import Spool
from sifted.io.files.streams import PathLike
from sifted.io.input_rows import InputRows
from sifted.io.records import Date, Id, Patient
from sifted.io.rows import RowList, Rows, RowStream
from sifted.io.sources import Notes, input_paths
from sifted.io.values import patient_of
from sifted.io.writers.rows import Output
from sifted.kernel import worker_count
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.vocabulary.loading import Vocabularies, load_vocabulary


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


class Changes(RowList[Change]):
    """The rows of `changes`, by patient and date.

    Attributes:
        saved: The share of the characters that condensing saves.
        templates: The template sentences that were left out too.
        counts: The number of `patients`, of `notes`, and of sentences with each kind of change.
    """

    def __init__(
        self,
        charts: Charts,
        inputs: Sequence[PathLike],
        plan: ChartPlan,
        workers: int,
        output: PathLike | Output | None,
    ) -> None:
        super().__init__(Change, inputs=inputs)
        self._fields = charts.corpus.fields_of(Change)
        self._charts, self._plan, self._workers = charts, plan, workers
        self._compared: list[tuple[Chart, list[ComparedNote]]] = []  # for the page
        # Each patient's condensed notes. While rows are streamed, these wait on disk.
        self._condensed: list[list[str]] | Spool[list[str]] = [] if output is None else Spool()
        self.templates = list(plan.templates)
        self._counts = Counter(dict.fromkeys(CHANGES, 0))
        self._kept_characters = 0
        self._collect(self._rows(keeps_notes=output is None), output)
        self.saved = (charts.characters - self._kept_characters) / max(charts.characters, 1)
        self.counts = {"patients": len(charts.rows), "notes": len(charts.hashes), **self._counts}

    def _rows(self, *, keeps_notes: bool) -> Iterator[Change]:
        for chart, compared in self._compared_charts():
            if keeps_notes:
                self._compared.append((chart, compared))
            self._condensed.append([note.condensed for note in compared])
            patient, ids = patient_of(chart.notes[0].patient), [note.id for note in chart.notes]
            for note, (lines, _, condensed) in zip(chart.notes, compared, strict=True):
                self._kept_characters += len(condensed)
                self._counts.update(line.change for line in lines)
                for line in lines:
                    source = ids[line.origin[0]] if line.origin else None
                    yield Change(note.id, *line[:-1], source, patient, note.date)

    def _compared_charts(self) -> Iterator[tuple[Chart, list[ComparedNote]]]:
        compare, workers = partial(compare_charts, plan=self._plan), self._workers
        if self._plan.model:
            compare, workers = partial(_each, ChartComparer(self._plan).compare), 1
        return self._charts.mapped(compare, workers, "Comparing notes")

    @cached_property
    def condensed(self) -> list[str]:
        """For each text, in the order given, what is left without its copied text."""
        pairs = zip(chain(*self._charts.rows), chain.from_iterable(self._condensed), strict=True)
        return [text for _, text in sorted(pairs)]

    def condensed_rows(self) -> Rows:
        """The input's own rows, by patient and date, with the condensed notes as their texts."""
        charts = self._charts
        texts = partial(chain.from_iterable, self._condensed)
        return InputRows(charts.corpus, self._inputs, charts.hashes, [*chain(*charts.rows)], texts)

    @cached_property
    def facts(self) -> RowList[Fact]:
        """A row for each event in the course of a condition, a drug or a measurement."""
        return RowList(Fact, self._facts(), self._inputs, self._charts.corpus.fields_of(Fact))

    def fact_rows(self) -> Rows:
        """The same as `facts`, as a stream that can be written once."""
        return RowStream.of(self._facts(), self._charts.corpus.fields_of(Fact), self._inputs)

    def _facts(self) -> Iterator[Fact]:
        for chart, events in self._events():
            for note, own in zip(chart.notes, events, strict=True):
                yield from (fact_of(event, note, self._plan.vocabulary) for event in own)

    def _events(self) -> Iterator[tuple[Chart, list[list[Event]]]]:
        plan = self._plan
        follow = partial(events_of_charts, vocabulary=plan.vocabulary, lexicon=plan.lexicon)
        return self._charts.mapped(follow, self._workers, "Following facts")

    def report(self, path: PathLike) -> None:
        """Write a web page for reviewing each patient's chart. It quotes the notes whole."""
        self._check_kept()
        events = (own for _, own in self._events())
        charts = [ComparedChart(*x, own) for x, own in zip(self._compared, events, strict=True)]
        reader = mention_reader(self._plan.vocabulary, self._plan.lexicon)
        write_chart_page(Path(path).expanduser(), self._inputs, charts, reader)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"condensed": self.condensed}


def _each(compare: Any, charts: list[list[str]]) -> list[list[ComparedNote]]:
    return list(map(compare, charts))


def sentences_shared_in(charts: Charts, plan: ChartPlan) -> RowList[SharedText]:
    return shared_texts(map(Chart.texts, charts), ChartComparer(plan).line_words)


def plan_for(
    corpus: Corpus, model: Embedder | None, vocabulary: Vocabularies, rules: Rules | None
) -> ChartPlan:
    lexicon = Lexicon(corpus.rules if rules is None else rules)
    known = load_vocabulary(corpus.vocabulary if vocabulary is None else vocabulary)
    return ChartPlan(lexicon, known, model)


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
    vocabulary: Vocabularies = None,
    rules: Rules | None = None,
    workers: int | None = None,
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
            default table, unfitted. With a model, one process does all the work.
        vocabulary: As `cohort` takes it. It names the facts, whatever their wording.
        rules: A TOML file or a dict that extends or replaces the word lists.
        workers: The most processes to use. By default, one for each processor.
        output: A file to write the rows to as they are found. The result then holds no rows.

    Returns:
        A list of rows, by patient and date: the note's `id`, `section`, `change`, `text`, `before`,
        `difference`, `start`, `end`, the `source` note's id, the `patient` and any `date`. The
        list's `condensed` has each note without its copied text, its `facts` has the course of each
        condition, drug and measurement, and `report(path)` writes a page.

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
    processes = worker_count(workers)
    charts, plan = Charts(corpus, date_order), plan_for(corpus, model, vocabulary, rules)
    given = [templates] if isinstance(templates, bool) else list(templates)
    left_out = [text for text in given if isinstance(text, str)]
    if True in given:
        left_out += [x.text for x in sentences_shared_in(charts, plan) if x.use == "yes"]
    inputs = [*corpus.paths, *files, *input_paths(*plan.vocabulary.sources)]
    return Changes(charts, inputs, plan._replace(templates=tuple(left_out)), processes, output)
