from pathlib import Path
from typing import Annotated

import typer

import sifted
from sifted.cli.messages import tell
from sifted.cli.options import (
    FILES_HELP,
    DateOrder,
    DocumentInputOptions,
    OutputOptions,
    Report,
    input_argument,
    model_option,
    option_in,
)
from sifted.errors import SiftedError, pluralise
from sifted.io.readers.urls import Input
from sifted.io.rows import RowList
from sifted.io.sources import Files
from sifted.io.writers.pages import check_page_output
from sifted.notes.statuses import STATUSES

_cohort_option = option_in("Cohort")


def cohort(
    files: Annotated[list[Input], input_argument(f"{FILES_HELP} Or an index.")],
    input_options: DocumentInputOptions,
    output: OutputOptions,
    find: Annotated[
        list[str] | None,
        _cohort_option("A finding, with any synonyms: 'heart attack|MI'. May be repeated."),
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
    by: Annotated[
        list[str] | None,
        _cohort_option("The patient column, to get a row for each patient. May be repeated."),
    ] = None,
    order: Annotated[
        str | None, _cohort_option("With --by: the column of dates, or of numbers, to order by.")
    ] = None,
    date_order: DateOrder = None,
    suggest: Annotated[
        bool, _cohort_option("List related phrases to review, and no cohort.", "--suggest")
    ] = False,
    report: Report = None,
    model: Annotated[Path | None, model_option("With --suggest: use this model's vectors.")] = None,
    workers: Annotated[
        int | None, typer.Option(help="The most processes. By default, one for each processor.")
    ] = None,
) -> None:
    """Find every document or patient that has a finding, with the evidence."""
    from sifted.cohorts.findings import synonyms_of
    from sifted.cohorts.suggestions import Suggestion, with_given

    if not (find or findings):
        raise SiftedError("There is no finding to look for. Give --find or --findings.")
    if suggest and (status or section or without or by or order or report):
        raise SiftedError("--suggest lists phrases, and no cohort. Leave out the cohort's options.")
    if model and not suggest:
        raise SiftedError("Only --suggest uses a model. Give it too, or leave out --model.")
    inputs = [*files, *(findings or ()), input_options.rules, model]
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
