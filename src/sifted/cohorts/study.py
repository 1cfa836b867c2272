"""One run of a cohort's criteria over a corpus, which `cohort` and `validate` share."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from itertools import compress
from typing import Any, NamedTuple

from sifted.cohorts.criteria import Criteria, Logic
from sifted.cohorts.findings import Findings, files_of, synonyms_of
from sifted.cohorts.patients import patient_rows
from sifted.cohorts.review import Review
from sifted.cohorts.scanning import scan
from sifted.cohorts.selection import Selection
from sifted.errors import SiftedError
from sifted.io.corpus import ColumnNames, Corpus, NamesOrValues
from sifted.io.dates import DateOrder, check_date_order
from sifted.io.sources import Notes, input_paths
from sifted.kernel import worker_count
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.vocabulary.loading import Vocabularies, load_vocabulary


class StudyOptions(NamedTuple):
    """The parameters of `cohort` that have these names."""

    column: ColumnNames
    id_column: str | None
    ids: Iterable[Any] | None
    by: NamesOrValues
    order: NamesOrValues
    date_order: DateOrder
    where: Mapping[str, Any] | None
    status: str | Iterable[str] | None
    section: str | Iterable[str] | None
    exact: bool
    vocabulary: Vocabularies
    rules: Rules | None
    workers: int | None


class Study:
    """Checks its options when it is made. With `has_every_case`, `load_notes` may follow `rows`."""

    def __init__(
        self,
        texts: Notes,
        findings: Findings,
        without: Findings,
        logic: Logic,
        options: StudyOptions,
        *,
        has_every_case: bool,
    ) -> None:
        if options.order is not None and options.by is None:
            raise SiftedError("order sorts each patient's texts. Give by too, or leave it out.")
        check_date_order(options.date_order)
        wanted, excluding = synonyms_of(findings), synonyms_of(without)
        self.options = options
        self._workers = worker_count(options.workers)
        self.corpus = corpus = Corpus(
            texts,
            options.column,
            options.id_column,
            ids=options.ids,
            by=options.by,
            order=options.order,
            read_once=not (options.where or has_every_case),
        )
        lexicon = Lexicon(corpus.rules if options.rules is None else options.rules)
        known = load_vocabulary(
            corpus.vocabulary if options.vocabulary is None else options.vocabulary
        )
        self.criteria = Criteria(
            wanted,
            excluding,
            lexicon,
            known,
            options.status,
            options.section,
            logic,
            exact=options.exact,
        )
        self.unit = "document" if options.by is None else "patient"
        self.review = Review(self.criteria, has_every_case=has_every_case)
        self.selection = Selection(self.criteria, self.review)
        date_order = options.date_order if isinstance(options.date_order, str) else None
        self._passes = corpus.rows_where(options.where, date_order) if options.where else None
        files = files_of(findings, without)
        self.inputs = input_paths(*corpus.paths, *files, *known.sources, options.rules)

    def rows(self) -> Iterator[Any]:
        """The cohort's rows, by document or by patient."""
        options, selection = self.options, self.selection
        documents = selection.reading(self.corpus.records(), self._passes)
        scanned = scan(documents, self.criteria.plan, self._workers)
        if options.by is None:
            return selection.document_rows(scanned)
        has_dates = self.criteria.logic.by_latest and self.corpus.date_name is not None
        is_ordered = options.order is not None or has_dates
        return patient_rows(
            selection, scanned, is_ordered=is_ordered, date_order=options.date_order
        )

    def load_notes(self, keys: Collection[Hashable]) -> None:
        """Read the input again, to give these cases all their notes."""
        if not keys:
            return
        documents = self.corpus.records(warns=False)
        passing = documents if self._passes is None else compress(documents, self._passes)
        own = list(self.review.documents_of(keys, passing))
        scanned = scan((document for _, document in own), self.criteria.plan, self._workers)
        for (key, _), note in zip(own, scanned, strict=True):
            self.review.cases[key].notes.append(note)
