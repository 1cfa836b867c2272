from dataclasses import replace
from pathlib import Path
from typing import Annotated

import sifted
from sifted.cli.messages import tell
from sifted.cli.options import (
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
from sifted.io.corpus import Corpus
from sifted.io.readers.urls import Input
from sifted.io.sources import Files
from sifted.io.writers.pages import check_page_output

_MAX_PRINTED_TEMPLATES = 20


_chart_option = option_in("Charts")
_template_option = option_in("Template text")


def changes(
    files: Annotated[list[Input], input_argument()],
    within: Annotated[list[str], _chart_option("The patient column. May be repeated.")],
    order: Annotated[str, _chart_option("The column of dates, or of numbers, to order by.")],
    input_options: DocumentInputOptions,
    output: OutputOptions,
    date_order: DateOrder = None,
    condensed: Annotated[
        Path | None, _chart_option("Also write the input's rows without their copied text.")
    ] = None,
    facts: Annotated[
        Path | None, _chart_option("Also write the course of each condition, drug and measurement.")
    ] = None,
    report: Report = None,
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
    vocabulary: VocabularyFiles = None,
    workers: Workers = None,
) -> None:
    """Show what each of a patient's notes copies, changes, restores, adds and removes."""
    from sifted.charts.api import plan_for, sentences_shared_in
    from sifted.charts.charts import Charts
    from sifted.charts.templates import read_templates

    if (drop_templates or templates) and not condensed:
        raise SiftedError("Template text is left out only of --condensed. Give that too.")
    if list_templates and (condensed or facts or report):
        raise SiftedError("--list-templates lists no changes. Leave out the other outputs.")
    paths = [path.resolve() for path in (output.path, condensed, facts) if path]
    if len(set(paths)) < len(paths):
        raise SiftedError("Two of --output, --condensed and --facts are the same. Give two files.")
    inputs = [*files, *(vocabulary or ()), input_options.rules, templates, model]
    condensed_output, facts_output = (replace(output, path=path) for path in (condensed, facts))
    for each in (output, condensed_output, facts_output):
        each.check(inputs)
    check_page_output(report, inputs)
    notes = Files(files, input_options)
    vectors = sifted.load(model) if model else None

    if list_templates:
        corpus = Corpus(
            notes, input_options.column, input_options.id_column, within=within, order=order
        )
        plan = plan_for(corpus, vectors, vocabulary, input_options.rules)
        shared = sentences_shared_in(Charts(corpus, date_order), plan)
        shared.write(output)
        tell(
            f"Found {pluralise(len(shared), 'shared sentence')}. Set `use` to yes for those to "
            f"leave out, and pass the file back with --templates {output.path or 'FILE'}"
        )
        return

    listed = read_templates(templates) if templates else []
    result = sifted.changes(
        notes,
        within=within,
        order=order,
        date_order=date_order,
        templates=[*listed, drop_templates],
        model=vectors,
        vocabulary=vocabulary,
        workers=workers,
        output=None if report else output.before(condensed, facts),  # the page needs the rows
        **input_options.keywords,
    )
    if report:
        result.write(output.before(report))
        result.report(report)
    if condensed:
        result.condensed_rows().write(condensed_output)
    if facts:
        result.fact_rows().write(facts_output)
    if drop_templates:
        _tell_templates(result.templates[len(listed) :])
    output.summarise({**result.counts, "saved": round(result.saved, 4)})
    (_, patients), (_, note_count), *kinds = result.counts.items()
    tell(
        f"{pluralise(note_count, 'note')} of {pluralise(patients, 'patient')}. Sentences: "
        f"{', '.join(f'{count:,} {kind}' for kind, count in kinds)}. "
        f"Condensing saves {result.saved:.0%} of the text."
    )


def _tell_templates(templates: list[str]) -> None:
    tell(f"Left out as template text: {pluralise(len(templates), 'sentence')}.")
    for text in templates[:_MAX_PRINTED_TEMPLATES]:
        tell(f"  {text}")
    if len(templates) > _MAX_PRINTED_TEMPLATES:
        tell("  --list-templates lists them all.")
