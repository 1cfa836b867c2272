from typing import Annotated

import typer

import sifted
from sifted.cli.messages import tell
from sifted.cli.options import (
    ModelOptions,
    OutputOptions,
    Report,
    TextInputOptions,
    input_argument,
    option_in,
    path,
)
from sifted.duplicates.options import DEFAULT_THRESHOLD
from sifted.errors import pluralise
from sifted.io.readers.urls import Input
from sifted.io.sources import Files
from sifted.io.writers.pages import check_page_output

_MERGE_HELP = (
    "What to merge. safe: copies that differ only in how they are typed. meaning: paraphrases too. "
    "cosine: every text within the threshold. overlap: documents that mostly lie in another."
)
_THRESHOLD_HELP = (
    "The minimum cosine with a group's first text. Unless it is given, copies merge whatever their "
    "cosine. With --merge overlap, the minimum overlap: by default 0.8."
)


_copies_option = option_in("Copies")


def dedupe(
    context: typer.Context,
    files: Annotated[list[Input], input_argument()],
    model_options: ModelOptions,
    input_options: TextInputOptions,
    output: OutputOptions,
    threshold: Annotated[float, _copies_option(_THRESHOLD_HELP, show_default=True)] = 0.9,
    changed_threshold: Annotated[
        float | None,
        _copies_option("The minimum for a changed text. By default, 0.15 lower."),
    ] = None,
    merge: Annotated[str, _copies_option(_MERGE_HELP, show_default=True)] = "safe",
    reference: Annotated[
        list[Input] | None,
        _copies_option(
            "Compare the input with this file or index instead of with itself.", parser=path
        ),
    ] = None,
    within: Annotated[
        list[str] | None,
        _copies_option("Compare only rows with the same value in this column. May be repeated."),
    ] = None,
    keep_only: Annotated[
        bool,
        _copies_option("Write only the rows to keep, with the input's columns.", "--keep-only"),
    ] = False,
    report: Report = None,
) -> None:
    """Group duplicate texts. Similar texts that differ in a fact are marked as changed."""
    threshold_source = context.get_parameter_source("threshold")
    if threshold_source and threshold_source.name == "DEFAULT":
        threshold = DEFAULT_THRESHOLD
    inputs = [*files, *(reference or ()), input_options.rules, *model_options.files]
    output.check(inputs)
    check_page_output(report, inputs)
    result = sifted.dedupe(
        Files(files, input_options),
        sentences=input_options.sentences,
        model=model_options.build(),
        fit=not model_options.model,
        threshold=threshold,
        changed_threshold=changed_threshold,
        merge=merge,
        within=within or None,
        reference=Files(reference, input_options) if reference else None,
        output=None if keep_only else output.before(report),
        **input_options.keywords,
    )
    if keep_only:
        result.kept_rows().write(output.before(report))
    if report:
        result.report(report)
    texts, kept = len(result.keep), int(result.keep.sum())
    changed = int((result.changed_from >= 0).sum())
    output.summarise({"texts": texts, "kept": kept, "duplicates": texts - kept, "changed": changed})
    tell(
        f"{pluralise(texts, 'text')}: {pluralise(texts - kept, 'duplicate')}, {kept:,} to keep, of "
        f"which {changed:,} changed from a close text"
    )
    if within and input_options.sentences and not reference:
        tell(
            "To see what changed in a chart, use `sifted changes`. `dedupe` ignores dates, and "
            "drops a dose that returns to an earlier value."
        )
