"""`cohort`, and its result."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from sifted.cohorts.criteria import Logic
from sifted.cohorts.findings import Findings
from sifted.cohorts.labels import Labels, LabelTable
from sifted.cohorts.lookup import hint_for
from sifted.cohorts.page import write_cohort_page
from sifted.cohorts.patients import PatientRow
from sifted.cohorts.review import GROUPS
from sifted.cohorts.selection import FlowStep
from sifted.cohorts.statements import CohortRow
from sifted.cohorts.study import Study, StudyOptions
from sifted.errors import SiftedError
from sifted.io.corpus import ColumnNames, NamesOrValues
from sifted.io.dates import DateOrder
from sifted.io.files.streams import PathLike
from sifted.io.rows import Field, RowList
from sifted.io.sources import Notes, input_paths
from sifted.io.writers.rows import Output
from sifted.notes.lexicon import Rules
from sifted.notes.vocabulary.loading import Vocabularies


@dataclass
class SampleRow:
    """A document or patient to review. With `label` filled in, it is a row of labels."""

    id: str
    finding: str
    label: str
    group: str
    unit: str


class Cohort(RowList[Any]):
    """The rows of a cohort, by document or by patient.

    Attributes:
        summary: For each finding, the number of its mentions by status.
        members: For each finding, the number of its rows.
        flow: A row for each `criterion`, with how many documents or patients are `left` after it.
        documents: How many documents were read.
        overruled: How many findings the labels have `added`, and `removed`.
        sample: A row for each document or patient drawn for a finding, with an empty `label`.
    """

    def __init__(
        self, study: Study, sample: int | None, seed: int, output: PathLike | Output | None
    ) -> None:
        corpus, selection = study.corpus, study.selection
        super().__init__(PatientRow if corpus.group_names else CohortRow, inputs=study.inputs)
        self._study, self._selection = study, selection
        fields = corpus.fields_of(self.row_type)
        named = corpus.group_names if corpus.is_table else ()  # to join the rows back on
        fields |= {name: fields["patient"] for name in named if name not in fields}
        self._fields = fields | (
            {"label": Field("string", attrgetter("label"))} if selection.labels else {}
        )
        self._collect(study.rows(), output)
        self.summary, self.members = selection.mentions, selection.members
        self.documents, self.overruled = selection.documents, selection.overruled
        self.flow = RowList(FlowStep, selection.flow())
        self._drawn: list[tuple[Hashable, int]] | None = None
        self.sample = RowList(SampleRow, inputs=study.inputs)
        if sample:
            self._drawn = list(study.review.sample(sample, seed))
            study.load_notes({key for key, _ in self._drawn})
            for key, finding in self._drawn:
                case, name = study.review.cases[key], study.criteria.names[finding]
                self.sample.append(SampleRow(case.name, name, "", case.group(finding), study.unit))

    def hints(self) -> Iterator[str]:
        """For each finding that no text mentions, a sentence with the nearest known names."""
        criteria = self._selection.criteria
        return (hint_for(criteria, finding) for finding in sorted(self._selection.unmentioned))

    def report(self, path: PathLike) -> None:
        """Write a web page to review the cohort, or its sample. It quotes the notes whole."""
        write_cohort_page(Path(path).expanduser(), self._study, self._drawn)


def cohort(
    texts: Notes,
    findings: Findings,
    *,
    column: ColumnNames = None,
    id_column: str | None = None,
    ids: Iterable[Any] | None = None,
    status: str | Iterable[str] | None = None,
    section: str | Iterable[str] | None = None,
    without: Findings = (),
    all: bool = False,
    latest: bool = False,
    where: Mapping[str, Any] | None = None,
    by: NamesOrValues = None,
    order: NamesOrValues = None,
    date_order: DateOrder = None,
    exact: bool = False,
    sample: int | None = None,
    seed: int = 0,
    labels: LabelTable = None,
    vocabulary: Vocabularies = None,
    rules: Rules | None = None,
    workers: int | None = None,
    output: PathLike | Output | None = None,
) -> Cohort:
    """Find every text that has one of the findings. Review the result before any clinical use.

    Args:
        texts: The notes: a list or column of texts, a pandas, Polars or Arrow table, a `Path`, or
            an `Index`. They are read once, as a stream.
        findings: Names, codes or comparisons such as "A1c >= 9"; or a dict from each to its
            synonyms; or the `Path` of a file of them. Each stands for all that is below it.
        column, id_column: For a table, the names of those columns, if they are not familiar.
        ids: An id for each text. By default the id column, a pandas index, or the row number.
        status: The statuses that count, or "all". By default "present", "past" and "possible".
        section: Count only the mentions in these sections.
        without: Leave out a text, or with `by` a patient, that has one of these findings.
        all: Keep only a text, or with `by` a patient, that has every finding.
        latest: The last word on each finding decides, so what was denied or has ended is out.
        where: Read only the texts whose other columns pass these filters, as in `Index.search`.
        by: The patient, to get a row for each patient and finding: one or more names of columns,
            or a value for each text.
        order: With `by`, the date or number of each text, given in the same way. By default, the
            texts are in order, or with `latest` in that of a familiar date column.
        date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/2025.
        exact: Match only each finding's own words and their abbreviations, with no vocabulary.
        sample, seed: For each finding, draw this many texts or patients at random, for `report`:
            a third each where it was found, where its mentions were left out, and with no mention.
        labels: A reviewer's decisions, as `validate` takes them. Yes and no overrule the rules, and
            the rows get a `label`.
        vocabulary: An OBO file, a table or an OMOP folder, to replace the built-in vocabulary. A
            list combines several, and "default" in it is the built-in one.
        rules: A TOML file or a dict that extends or replaces the word lists.
        workers: The most processes to use. By default, one for each processor.
        output: A file to write the rows to as they are found. The result then holds no rows.

    Returns:
        A list with a row for each text and finding: `id`, `finding`, `status`, the `evidence`
        sentence with its `section`, `start` and `end`, the `mention`, its `cue`, and the number of
        `mentions`; the `concept` that matched, with its `code`, `value` and `unit`; and any
        `patient` and `date`. docs/cohorts.md has the rows by patient. The list also has a `summary`
        of the mentions and the `flow` of the criteria, and `report(path)` writes a page for review.

    >>> import sifted
    >>> notes = ["No effusion.", "Small pleural and pericardial effusions."]
    >>> [(row.id, row.status) for row in sifted.cohort(notes, ["pleural effusion"])]
    [(1, 'present')]
    """
    if sample is not None and not (isinstance(sample, int) and sample >= len(GROUPS)):
        raise SiftedError("A sample has some of each of three groups. Give 3 or more, such as 150.")
    if sample and labels is not None:
        raise SiftedError("A sample is drawn from what the rules alone find. Leave out the labels.")
    options = StudyOptions(
        column,
        id_column,
        ids,
        by,
        order,
        date_order,
        where,
        status,
        section,
        exact,
        vocabulary,
        rules,
        workers,
    )
    logic = Logic(needs_all=all, by_latest=latest)
    study = Study(texts, findings, without, logic, options, has_every_case=bool(sample))
    if labels is not None:
        study.selection.labels = Labels(labels, study.criteria.names, study.corpus.group_names)
        study.inputs += input_paths(labels)
    return Cohort(study, sample, seed, output)
