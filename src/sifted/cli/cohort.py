from itertools import islice
from pathlib import Path
from typing import Annotated

import sifted
from sifted.cli.messages import tell
from sifted.cli.options import (
    FILES_HELP,
    DateOrder,
    DocumentInputOptions,
    OutputOptions,
    Report,
    VocabularyFiles,
    Workers,
    input_argument,
    model_option,
    option_in,
)
from sifted.errors import SiftedError, pluralise
from sifted.io.index.filters import parse_filters
from sifted.io.readers.urls import Input
from sifted.io.rows import RowList
from sifted.io.sources import Files
from sifted.io.writers.pages import check_page_output
from sifted.notes.statuses import STATUSES

_MAX_HINTS = 10
_cohort_option = option_in("Cohort")


def cohort(
    files: Annotated[list[Input], input_argument(f"{FILES_HELP} Or an index.")],
    input_options: DocumentInputOptions,
    output: OutputOptions,
    find: Annotated[
        list[str] | None,
        _cohort_option(
            "A name, a code, or a comparison such as 'A1c >= 9'. Add synonyms of your own as "
            "'angina|tight chest'. May be repeated."
        ),
    ] = None,
    findings: Annotated[
        list[Path] | None, _cohort_option("A file of findings, such as a reviewed --suggest file.")
    ] = None,
    status: Annotated[
        list[str] | None,
        _cohort_option(
            f"A status that counts: {', '.join(STATUSES)}, or all. May be repeated. By default, "
            "present, past and possible."
        ),
    ] = None,
    section: Annotated[
        list[str] | None, _cohort_option("Count only mentions in this section. May be repeated.")
    ] = None,
    without: Annotated[
        list[str] | None,
        _cohort_option("Leave out a document or patient with this finding. May be repeated."),
    ] = None,
    needs_all: Annotated[
        bool, _cohort_option("Keep only those that have every finding.", "--all")
    ] = False,
    latest: Annotated[
        bool, _cohort_option("Judge by the last word on each finding.", "--latest")
    ] = False,
    where: Annotated[
        list[str] | None,
        _cohort_option(
            "Read only notes that pass a filter, such as ward=B or 'date>=2024'. May be repeated."
        ),
    ] = None,
    exact: Annotated[
        bool, _cohort_option("Match only the words as typed, and their abbreviations.", "--exact")
    ] = False,
    vocabulary: VocabularyFiles = None,
    by: Annotated[
        list[str] | None,
        _cohort_option("The patient column, to get a row for each patient. May be repeated."),
    ] = None,
    order: Annotated[
        str | None, _cohort_option("With --by: the column of dates, or of numbers, to order by.")
    ] = None,
    date_order: DateOrder = None,
    suggest: Annotated[
        bool,
        _cohort_option(
            "List the notes' phrases that the vocabulary lacks, and no cohort.", "--suggest"
        ),
    ] = False,
    report: Report = None,
    model: Annotated[Path | None, model_option("With --suggest: use this model's vectors.")] = None,
    workers: Workers = None,
) -> None:
    """Find every document or patient that has a finding, with the evidence."""
    from sifted.cohorts.findings import synonyms_of
    from sifted.cohorts.suggestions import Suggestion, with_given

    if not (find or findings):
        raise SiftedError("There is no finding to look for. Give --find or --findings.")
    if suggest and (
        status
        or section
        or without
        or needs_all
        or latest
        or where
        or exact
        or by
        or order
        or report
    ):
        raise SiftedError("--suggest lists phrases, and no cohort. Leave out the cohort's options.")
    if model and not suggest:
        raise SiftedError("Only --suggest uses a model. Give it too, or leave out --model.")
    inputs = [*files, *(findings or ()), *(vocabulary or ()), input_options.rules, model]
    output.check(inputs)
    check_page_output(report, inputs)
    notes = Files(files, input_options)
    wanted = synonyms_of(find or (), *(findings or ()))

    if suggest:
        phrases = sifted.suggest_synonyms(
            notes,
            wanted,
            column=input_options.column,
            model=sifted.load(model) if model else None,
            vocabulary=vocabulary,
            rules=input_options.rules,
        )
        RowList(Suggestion, with_given(wanted, phrases), files).write(output)
        tell(
            f"Found {pluralise(len(phrases), 'related phrase')}. Set `use` to yes for those that "
            f"mean the finding, and pass the file back with --findings {output.path or 'FILE'}"
        )
        return

    result = sifted.cohort(
        notes,
        wanted,
        status=status,
        section=section,
        without=without or (),
        all=needs_all,
        latest=latest,
        where=parse_filters(where or ()),
        exact=exact,
        vocabulary=vocabulary,
        by=by or None,
        order=order,
        date_order=date_order,
        workers=workers,
        output=output.before(report),
        **input_options.keywords,
    )
    if report:
        result.report(report)
    if result.documents == 1 and Path(files[0]).suffix.lower() == ".txt":
        tell("The input was read as one document. For a text on each line, give --format text.")
    total = pluralise(result.documents, "document")
    for name, counts in result.summary.items():
        members = result.members[name]
        output.summarise({"finding": name, "members": members, "mentions": counts})
        found = f"{pluralise(members, 'patient')} in {total}" if by else f"{members:,} of {total}"
        by_status = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
        tell(f"{name}: {found}. Mentions: {by_status or 'none'}.")
    if needs_all or without or where:
        flow = {step.criterion: step.left for step in result.flow}
        output.summarise({"flow": flow})
        tell(f"{'Patients' if by else 'Documents'} left by each criterion:")
        width = len(f"{result.flow[0].left:,}")
        for step in result.flow:
            tell(f"  {step.left:>{width},}  {step.criterion}")
    for hint in islice(result.hints(), _MAX_HINTS):
        tell(hint)
