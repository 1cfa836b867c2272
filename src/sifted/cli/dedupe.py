from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import FILES_HELP, Json, OneModel, Raw, RowOutput, TextReading
from sifted.duplicates import detection
from sifted.duplicates.rows import kept_input_rows, result_rows, totals
from sifted.duplicates.rules import MergeRules
from sifted.errors import SiftedError, pluralise
from sifted.files.atomic import check_output
from sifted.reports.duplicates import write_report
from sifted.writers.rows import check_row_output, json_line, write_table


def _option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Copies")


def dedupe(
    files: Annotated[list[Path], typer.Argument(help=FILES_HELP)],
    options: OneModel,
    reading: TextReading,
    output: RowOutput = None,
    threshold: Annotated[float, _option("The least cosine with a group's representative.")] = 0.9,
    changed_threshold: Annotated[
        float | None, _option("The least cosine for a changed text. By default 0.15 lower.")
    ] = None,
    merge: Annotated[
        str, _option("safe: harmless differences. meaning: paraphrases too. cosine: no rules.")
    ] = "safe",
    rules: Annotated[Path | None, _option("A TOML file that extends the word lists.")] = None,
    reference: Annotated[
        list[Path] | None, _option("Compare with this file, and not within the input.")
    ] = None,
    within: Annotated[str | None, _option("Compare only rows with equal values here.")] = None,
    keep_only: Annotated[
        bool, _option("Write only the rows to keep, with their own columns.", "--keep-only")
    ] = False,
    report: Annotated[Path | None, _option("Also write a page, such as report.html.")] = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Group copied texts, and list the close ones that differ in a fact as changed."""
    detection.checked_changed_threshold(threshold, changed_threshold, merge)
    MergeRules(rules)
    inputs = [*files, *(reference or ()), rules, *options.files]
    check_row_output(output, inputs)
    if report:
        if report.suffix.lower() not in (".html", ".htm"):
            raise SiftedError(f"The report is a web page. End {report} in .html.")
        check_output(report, inputs)
    source = reading.open(files, within)
    if keep_only and len({tuple(table.columns) for table in source.tables}) > 1:
        raise SiftedError("--keep-only needs files with the same columns. Give one at a time.")
    known_source = reading.open(reference, within, full_names=True) if reference else source
    own = source.records(within)
    known = known_source.records(within) if reference else own
    corpus = [*known.texts, *own.texts] if reference else own.texts
    found = detection.dedupe(
        own.texts,
        model=options.ready_for(corpus) if any(corpus) else options.build(),
        threshold=threshold,
        changed_threshold=changed_threshold,
        merge=merge,
        rules=rules,
        within=own.others.get(within or ""),
        reference=known.texts if reference else None,
        reference_within=known.others.get(within or "") if reference else None,
    )

    if keep_only and not reading.sentences:
        table = kept_input_rows(found, source)
    else:
        table = result_rows(found, own, known, keep_only=keep_only)
    write_table(output, table, as_json=as_json, raw=raw)
    if report:
        write_report(report, own, known, found, threshold=threshold, merge=merge)
    counts = totals(found)
    if as_json and output:
        print(json_line(counts))
    tell(
        f"{pluralise(counts['texts'], 'text')}: {pluralise(counts['duplicates'], 'duplicate')}, "
        f"{counts['kept']:,} to keep, of which {counts['changed']:,} changed from a close text"
    )
