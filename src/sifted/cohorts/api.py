"""`cohort`, and its result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sifted.cohorts.criteria import Criteria, Logic
from sifted.cohorts.findings import Findings, files_of, synonyms_of
from sifted.cohorts.lookup import hint_for
from sifted.cohorts.page import CohortPage
from sifted.cohorts.patients import PatientRow, patient_rows
from sifted.cohorts.scanning import scan
from sifted.cohorts.selection import FlowStep, Selection
from sifted.cohorts.statements import CohortRow
from sifted.errors import SiftedError
from sifted.io.corpus import ColumnNames, Corpus, NamesOrValues
from sifted.io.dates import DateOrder, check_date_order
from sifted.io.files.streams import PathLike
from sifted.io.rows import RowList
from sifted.io.sources import Notes, input_paths
from sifted.io.writers.rows import Output
from sifted.kernel import worker_count
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.vocabulary.loading import Vocabularies, load_vocabulary


class Cohort(RowList[Any]):
    """The rows of a cohort, by document or by patient.

    Attributes:
        summary: For each finding, the number of its mentions by status.
        members: For each finding, the number of its rows.
        flow: A row for each `criterion`, with how many documents or patients are `left` after it.
        documents: How many documents were read.
    """

    def __init__(
        self,
        corpus: Corpus,
        inputs: Sequence[PathLike],
        selection: Selection,
        page: CohortPage,
        rows: Iterator[Any],
        output: PathLike | Output | None,
    ) -> None:
        super().__init__(PatientRow if corpus.group_names else CohortRow, inputs=inputs)
        self._selection, self._page = selection, page
        fields = corpus.fields_of(self.row_type)
        named = corpus.group_names if corpus.is_table else ()  # to join the rows back on
        self._fields = fields | {name: fields["patient"] for name in named if name not in fields}
        self._collect(rows, output)
        self.summary, self.members = selection.mentions, selection.members
        self.documents = selection.documents
        self.flow = RowList(FlowStep, selection.flow())

    def hints(self) -> Iterator[str]:
        """For each finding that no text mentions, a sentence with the nearest known names."""
        criteria = self._selection.criteria
        return (hint_for(criteria, finding) for finding in sorted(self._selection.unmentioned))

    def report(self, path: PathLike) -> None:
        """Write a web page for review, with the evidence and the mentions that were left out."""
        self._page.write(Path(path).expanduser(), self._inputs, selection=self._selection)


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
    if order is not None and by is None:
        raise SiftedError("order sorts each patient's texts. Give by too, or leave it out.")
    check_date_order(date_order)
    wanted, excluding = synonyms_of(findings), synonyms_of(without)
    workers = worker_count(workers)
    corpus = Corpus(texts, column, id_column, ids=ids, by=by, order=order, read_once=not where)
    lexicon = Lexicon(corpus.rules if rules is None else rules)
    known = load_vocabulary(corpus.vocabulary if vocabulary is None else vocabulary)
    logic = Logic(needs_all=all, by_latest=latest)
    criteria = Criteria(wanted, excluding, lexicon, known, status, section, logic, exact=exact)
    page = CohortPage(criteria, by_patient=by is not None)
    selection = Selection(criteria, page)
    passes = (
        corpus.rows_where(where, date_order if isinstance(date_order, str) else None)
        if where
        else None
    )
    scanned = scan(selection.reading(corpus.records(), passes), criteria.plan, workers)
    inputs = input_paths(*corpus.paths, *files_of(findings, without), *known.sources, rules)
    rows: Iterator[Any] = selection.document_rows(scanned)
    if by is not None:
        is_ordered = order is not None or (latest and corpus.date_name is not None)
        rows = patient_rows(selection, scanned, is_ordered=is_ordered, date_order=date_order)
    return Cohort(corpus, inputs, selection, page, rows, output)
