from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import (
    DocumentInputOptions,
    Json,
    Raw,
    RowOutput,
    input_argument,
    model_option,
)
from sifted.embedder import load
from sifted.errors import SiftedError, pluralise
from sifted.io.readers.urls import Input
from sifted.io.rows import TableStream
from sifted.io.writers.pages import check_page_output
from sifted.io.writers.rows import check_row_output, json_line, write_table

_SHARED_TEXT_COLUMNS = {"text": "string", "patients": "int64", "use": "string"}
_MAX_PRINTED_TEMPLATES = 20


def _chart_option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False, rich_help_panel="Charts")


def _template_option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False, rich_help_panel="Template text")


def changes(
    files: Annotated[list[Input], input_argument()],
    within: Annotated[str, _chart_option("The patient column.")],
    order: Annotated[str, _chart_option("The column of dates, or of numbers, to order by.")],
    input_options: DocumentInputOptions,
    date_order: Annotated[
        str | None, _chart_option("dmy, mdy or ymd, for dates such as 03/04/2025.")
    ] = None,
    condensed: Annotated[
        Path | None, _chart_option("Also write the input's rows without their copied text.")
    ] = None,
    report: Annotated[
        Path | None, _chart_option("Also write a web page for review, such as chart.html.")
    ] = None,
    drop_templates: Annotated[
        bool,
        _template_option(
            "With --condensed: leave out administrative sentences that patients share.",
            "--drop-templates",
        ),
    ] = False,
    list_templates: Annotated[
        bool,
        _template_option(
            "List the sentences that patients share, to review, and no changes.", "--list-templates"
        ),
    ] = False,
    templates: Annotated[
        Path | None,
        _template_option("With --condensed: leave out this file's sentences, such as that list's."),
    ] = None,
    model: Annotated[Path | None, model_option("Use this saved model's vectors and terms.")] = None,
    output: RowOutput = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Show what each of a patient's notes copies, changes, restores, adds and removes."""
    from sifted.charts.charts import Charts, ComparedNote
    from sifted.charts.page import ChangesReport
    from sifted.charts.tables import change_rows, check_same_columns, condensed_rows, read_notes
    from sifted.charts.templates import read_templates
    from sifted.io.dates import check_date_order

    if (drop_templates or templates) and not condensed:
        raise SiftedError("Template text is left out only of --condensed. Give that too.")
    if list_templates and (condensed or report):
        raise SiftedError("--list-templates lists no changes. Leave out --condensed and --report.")
    check_date_order(date_order)
    inputs = [*files, input_options.rules, templates, model]
    check_row_output(output, inputs)
    if condensed:
        check_row_output(condensed, inputs)
        if output and output.resolve() == condensed.resolve():
            raise SiftedError(f"--condensed and --output are both {output}. Give two files.")
    if report:
        check_page_output(report, inputs)
    left_out = read_templates(templates) if templates else []
    source = input_options.open(files, within, order)
    if condensed:
        check_same_columns(source)
    texts, ids, patients, dates = read_notes(source, within, order)
    vectors = load(model) if model else None
    charts = Charts(texts, ids, patients, dates, date_order, vectors, input_options.rules)

    if list_templates:
        table = TableStream.of_rows(_SHARED_TEXT_COLUMNS, list(map(astuple, charts.shared_texts)))
        write_table(output, table, as_json=as_json, raw=raw)
        tell(
            f"Found {pluralise(len(charts.shared_texts), 'shared sentence')}. Set `use` to yes for "
            f"those to leave out, and pass the file back with --templates {output or 'FILE'}"
        )
        return
    if drop_templates:
        left_out += charts.proposed_templates()
        _tell_templates(charts.proposed_templates())

    page = ChangesReport(charts)
    condensed_texts: dict[int, str] = {}

    def compared() -> Iterator[tuple[Any, list[ComparedNote]]]:
        for patient, notes in charts.compared(left_out):
            if condensed:
                condensed_texts.update((note.row, note.condensed) for note in notes)
            if report:
                page.add(patient, notes)
            yield patient, notes

    write_table(
        output, change_rows(compared(), source.label_types()["id"]), as_json=as_json, raw=raw
    )
    if condensed:
        write_table(condensed, condensed_rows(source, condensed_texts), as_json=False, raw=raw)
    if report:
        page.write(report)
    if as_json and output:
        totals = {"patients": len(charts.rows), "notes": len(texts), **charts.counts}
        print(json_line({**totals, "saved": round(charts.saved_share, 4)}))
    by_kind = ", ".join(f"{count:,} {kind}" for kind, count in charts.counts.items())
    saved = charts.saved_share
    effect = f"saves {saved:.0%} of the text" if saved >= 0 else f"adds {-saved:.0%}, in markers"
    tell(
        f"{pluralise(len(texts), 'note')} of {pluralise(len(charts.rows), 'patient')}. "
        f"Sentences: {by_kind}. Condensing {effect}."
    )


def _tell_templates(templates: list[str]) -> None:
    tell(f"Left out as template text: {pluralise(len(templates), 'sentence')}.")
    for text in templates[:_MAX_PRINTED_TEMPLATES]:
        tell(f"  {text}")
    if len(templates) > _MAX_PRINTED_TEMPLATES:
        tell("  --list-templates lists them all.")
