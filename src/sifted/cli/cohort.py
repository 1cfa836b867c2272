from dataclasses import astuple
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import (
    FILES_HELP,
    DocumentInputOptions,
    Json,
    Raw,
    RowOutput,
    input_argument,
    model_option,
)
from sifted.embedder import load
from sifted.errors import SiftedError, pluralise
from sifted.io.index.table import DocumentsOfIndex, are_indexes, texts_of
from sifted.io.readers.urls import Input
from sifted.io.rows import TableStream
from sifted.io.writers.pages import check_page_output
from sifted.io.writers.rows import check_row_output, json_line, write_table
from sifted.notes.statuses import STATUSES

_SUGGESTION_COLUMNS = {
    "finding": "string",
    "synonym": "string",
    "use": "string",
    "count": "int64",
    "similarity": "float64",
    "example": "string",
}


def _cohort_option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False, rich_help_panel="Cohort")


def cohort(
    files: Annotated[list[Input], input_argument(f"{FILES_HELP} Or an index.")],
    input_options: DocumentInputOptions,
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
        str | None, _cohort_option("The patient column, to get a row for each patient.")
    ] = None,
    order: Annotated[
        str | None, _cohort_option("With --by: a column of ISO dates or numbers to order by.")
    ] = None,
    suggest: Annotated[
        bool, _cohort_option("List related phrases to review, and no cohort.", "--suggest")
    ] = False,
    report: Annotated[
        Path | None, _cohort_option("Also write a web page for review, such as report.html.")
    ] = None,
    model: Annotated[Path | None, model_option("With --suggest: use this model's vectors.")] = None,
    workers: Annotated[
        int | None, typer.Option(help="The most processes. By default, one for each processor.")
    ] = None,
    output: RowOutput = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Find every document or patient that has a finding, with the evidence."""
    from sifted.cohorts.api import checked_workers
    from sifted.cohorts.criteria import Criteria
    from sifted.cohorts.documents import documents_in_files
    from sifted.cohorts.findings import synonyms_of
    from sifted.cohorts.page import CohortReport
    from sifted.cohorts.scanning import scan
    from sifted.cohorts.selection import Selection
    from sifted.cohorts.suggestions import suggest_synonyms, with_given
    from sifted.cohorts.tables import cohort_table

    if not (find or findings):
        raise SiftedError("There is no finding to look for. Give --find or --findings.")
    if order and not by:
        raise SiftedError("--order sorts each patient's notes. Give --by too, or leave it out.")
    if suggest and (status or section or without or by or report):
        raise SiftedError("--suggest lists phrases, and no cohort. Leave out the cohort's options.")
    if model and not suggest:
        raise SiftedError("Only --suggest uses a model. Give it too, or leave out --model.")
    rules = input_options.rules
    inputs = [*files, *(findings or ()), rules]
    check_row_output(output, inputs)
    if report:
        check_page_output(report, inputs)
    wanted = synonyms_of(find or (), *(findings or ()))
    if are_indexes(files):
        source = texts_of([DocumentsOfIndex(Path(folder)) for folder in files], rules)
    else:
        source = input_options.open(files, by, order)
    criteria = Criteria(wanted, synonyms_of(without or ()), status, section, source.rules)

    if suggest:
        vectors = load(model) if model else None
        rows = suggest_synonyms(source.corpus, wanted, model=vectors, rules=source.rules)
        table = TableStream.of_rows(
            _SUGGESTION_COLUMNS, list(map(astuple, with_given(wanted, rows)))
        )
        write_table(output, table, as_json=as_json, raw=raw)
        tell(
            f"Found {pluralise(len(rows), 'related phrase')}. Set `use` to yes for those that mean "
            f"the finding, and pass the file back with --findings {output or 'FILE'}"
        )
        return

    documents = documents_in_files(source, by, order)
    scanned = scan(documents, criteria.phrases, criteria.lexicon, checked_workers(workers))
    selection = Selection(criteria)
    page = CohortReport(selection, by)
    if report:
        scanned = page.collecting(scanned)
    table = cohort_table(selection, scanned, source.label_types()["id"], by)
    write_table(output, table, as_json=as_json, raw=raw)
    if report:
        page.write(report)
    if selection.documents == 1 and Path(files[0]).suffix.lower() == ".txt":
        tell("The input was read as one document. For a text on each line, give --format text.")
    for name, counts in selection.mentions.items():
        members = selection.members[name]
        if as_json and output:
            print(json_line({"finding": name, "members": members, "mentions": counts}))
        total = pluralise(selection.documents, "document")
        found = f"{pluralise(members, 'patient')} in {total}" if by else f"{members:,} of {total}"
        by_status = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
        tell(f"{name}: {found}. Mentions: {by_status or 'none'}.")
