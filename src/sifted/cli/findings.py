"""The options that say what counts as a finding, which `cohort` and `validate` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from sifted.cli.options import DateOrder, VocabularyFiles, option_in
from sifted.errors import SiftedError
from sifted.io.index.filters import parse_filters
from sifted.notes.statuses import STATUSES

cohort_option = option_in("Cohort")


@dataclass(frozen=True)
class FindingOptions:
    find: Annotated[
        list[str] | None,
        cohort_option(
            "A name, a code, or a comparison such as 'A1c >= 9'. Add synonyms of your own as "
            "'angina|tight chest'. May be repeated."
        ),
    ] = None
    findings: Annotated[
        list[Path] | None, cohort_option("A file of findings, such as a reviewed --suggest file.")
    ] = None
    status: Annotated[
        list[str] | None,
        cohort_option(
            f"A status that counts: {', '.join(STATUSES)}, or all. May be repeated. By default, "
            "present, past and possible."
        ),
    ] = None
    section: Annotated[
        list[str] | None, cohort_option("Count only mentions in this section. May be repeated.")
    ] = None
    latest: Annotated[
        bool, cohort_option("Judge by the last word on each finding.", "--latest")
    ] = False
    where: Annotated[
        list[str] | None,
        cohort_option(
            "Read only notes that pass a filter, such as ward=B or 'date>=2024'. May be repeated."
        ),
    ] = None
    exact: Annotated[
        bool, cohort_option("Match only the words as typed, and their abbreviations.", "--exact")
    ] = False
    vocabulary: VocabularyFiles = None
    by: Annotated[
        list[str] | None,
        cohort_option("The patient column, to get a row for each patient. May be repeated."),
    ] = None
    order: Annotated[
        str | None, cohort_option("With --by: the column of dates, or of numbers, to order by.")
    ] = None
    date_order: DateOrder = None

    def wanted(self) -> dict[str, list[str]]:
        from sifted.cohorts.findings import synonyms_of

        if not (self.find or self.findings):
            raise SiftedError("There is no finding to look for. Give --find or --findings.")
        return synonyms_of(self.find or (), *(self.findings or ()))

    @property
    def files(self) -> list[Path | str]:
        return [*(self.findings or ()), *(self.vocabulary or ())]

    @property
    def narrows(self) -> bool:
        """Whether an option is given that does more than name the findings."""
        return any(
            (self.status, self.section, self.latest, self.where, self.exact, self.by, self.order)
        )

    @property
    def keywords(self) -> dict[str, Any]:
        same = ("status", "section", "latest", "exact", "vocabulary", "order", "date_order")
        others = {"where": parse_filters(self.where or ()), "by": self.by or None}
        return {name: getattr(self, name) for name in same} | others
