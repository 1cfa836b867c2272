from collections.abc import Hashable, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import (
    Json,
    ModelOptions,
    Raw,
    RowOutput,
    TextInputOptions,
    input_argument,
    path,
)
from sifted.duplicates import detection
from sifted.duplicates.options import DEFAULT_THRESHOLD, MergeOptions
from sifted.duplicates.page import write_report
from sifted.duplicates.rows import kept_input_rows, result_rows, totals
from sifted.errors import SiftedError, pluralise
from sifted.io.corpus import IdentifiedTexts, Records
from sifted.io.index.table import ReferenceOfIndex, are_indexes, texts_of
from sifted.io.readers.urls import Input
from sifted.io.writers.pages import check_page_output
from sifted.io.writers.rows import check_row_output, check_rows_fit, json_line, write_table
from sifted.notes.comparison.rules import MergeRules

_MERGE_HELP = (
    "What to merge. safe: copies that differ only in how they are typed. meaning: paraphrases too. "
    "cosine: every text within the threshold. overlap: documents that mostly lie in another."
)
_THRESHOLD_HELP = (
    "The minimum cosine with a group's first text. Unless it is given, copies merge whatever their "
    "cosine. With --merge overlap, the minimum overlap: by default 0.8."
)


def _copies_option(help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Copies", **settings)


def dedupe(
    context: typer.Context,
    files: Annotated[list[Input], input_argument()],
    model_options: ModelOptions,
    input_options: TextInputOptions,
    output: RowOutput = None,
    threshold: Annotated[float, _copies_option(_THRESHOLD_HELP)] = 0.9,
    changed_threshold: Annotated[
        float | None,
        _copies_option("The minimum for a changed text. By default, 0.15 lower."),
    ] = None,
    merge: Annotated[str, _copies_option(_MERGE_HELP)] = "safe",
    reference: Annotated[
        list[Input] | None,
        _copies_option(
            "Compare the input with this file or index instead of with itself.", parser=path
        ),
    ] = None,
    within: Annotated[
        str | None, _copies_option("Compare only rows with the same value in this column.")
    ] = None,
    keep_only: Annotated[
        bool,
        _copies_option("Write only the rows to keep, with the input's columns.", "--keep-only"),
    ] = False,
    report: Annotated[
        Path | None, _copies_option("Also write a web page, such as report.html.")
    ] = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Group duplicate texts. Similar texts that differ in a fact are marked as changed."""
    # Check the options before the input is read.
    threshold_source = context.get_parameter_source("threshold")
    if threshold_source and threshold_source.name == "DEFAULT":
        threshold = DEFAULT_THRESHOLD
    options = MergeOptions.checked(merge, threshold, changed_threshold)
    rules = input_options.rules
    MergeRules(rules)
    inputs = [*files, *(reference or ()), rules, *model_options.files]
    check_row_output(output, inputs)
    if report:
        check_page_output(report, inputs)

    source = input_options.open(files, within)
    if keep_only and len({tuple(table.columns) for table in source.tables}) > 1:
        raise SiftedError("--keep-only needs files with the same columns. Give one at a time.")
    reference_source = None
    if reference and are_indexes(reference):
        tables = [ReferenceOfIndex(Path(folder), input_options.sentences) for folder in reference]
        reference_source = texts_of(tables, rules)
    elif reference:
        reference_source = input_options.open(reference, within, full_paths=True)
    records = source.records(within)
    if not keep_only:
        check_rows_fit(output, len(records.texts))
    if reference_source is None:
        reference_records = records
        corpus = records.texts
    else:
        reference_records = reference_source.records(within)
        corpus = [*reference_records.texts, *records.texts]
    # "Fever" under "Denies:" is not the same fact as under "Reports:".
    by_status = merge in ("safe", "meaning") and (
        input_options.sentences or bool(reference and are_indexes(reference))
    )
    duplicates = detection.dedupe(
        records.texts,
        model=model_options.load_or_fit(corpus) if any(corpus) else model_options.build(),
        threshold=threshold,
        changed_threshold=changed_threshold,
        merge=merge,
        rules=rules,
        within=_partitions(source, records, within, by_status),
        reference=reference_records.texts if reference else None,
        reference_within=(
            _partitions(reference_source, reference_records, within, by_status)
            if reference_source
            else None
        ),
    )

    if keep_only and not input_options.sentences:
        table = kept_input_rows(duplicates, source)
    else:
        table = result_rows(duplicates, records, reference_records, keep_only=keep_only)
    write_table(output, table, as_json=as_json, raw=raw)
    if report:
        write_report(report, records, reference_records, duplicates, options)
    counts = totals(duplicates)
    if as_json and output:
        print(json_line(counts))
    tell(
        f"{pluralise(counts['texts'], 'text')}: {pluralise(counts['duplicates'], 'duplicate')}, "
        f"{counts['kept']:,} to keep, of which {counts['changed']:,} changed from a close text"
    )
    if within and input_options.sentences and not reference:
        tell(
            "To see what changed in a chart, use `sifted changes`. `dedupe` ignores dates, and "
            "drops a dose that returns to an earlier value."
        )


def _partitions(
    source: IdentifiedTexts, records: Records, within: str | None, by_status: bool
) -> Sequence[Hashable] | None:
    """For each text, a value that is equal for the texts that it may be compared with."""
    values = records.others.get(within or "")
    if not by_status:
        return values
    indexes = [table for table in source.tables if isinstance(table, ReferenceOfIndex)]
    stored = chain.from_iterable(index.inherited_statuses() for index in indexes)
    statuses = stored if indexes else source.inherited_statuses()
    return list(zip(values or repeat(None), statuses, strict=False))
