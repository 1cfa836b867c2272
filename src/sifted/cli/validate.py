import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import sifted
from sifted.cli.findings import FindingOptions
from sifted.cli.messages import tell
from sifted.cli.options import (
    FILES_HELP,
    DocumentInputOptions,
    OutputOptions,
    Workers,
    input_argument,
    option_in,
)
from sifted.errors import SiftedError, pluralise
from sifted.io.readers.urls import Input
from sifted.io.sources import Files

_MAX_PRINTED_DISAGREEMENTS = 20
_review_option = option_in("Review")


def validate(
    files: Annotated[list[Input], input_argument(f"{FILES_HELP} Or an index.")],
    labels: Annotated[
        Path,
        _review_option("The labels from the cohort's page, or any table of id, finding and label."),
    ],
    input_options: DocumentInputOptions,
    output: OutputOptions,
    asked: FindingOptions,
    disagreements: Annotated[
        Path | None,
        _review_option("Also write the labels that differ from the rules, with the evidence."),
    ] = None,
    workers: Workers = None,
) -> None:
    """Measure a cohort's PPV, sensitivity and specificity, from a reviewer's labels."""
    wanted = asked.wanted()
    if output.path and disagreements and output.path.resolve() == disagreements.resolve():
        raise SiftedError("--output and --disagreements are the same. Give two files.")
    other_output = replace(output, path=disagreements)
    for each in (output, other_output):
        each.check([*files, *asked.files, input_options.rules, labels])
    notes, keywords = Files(files, input_options), asked.keywords | input_options.keywords
    result = sifted.validate(notes, wanted, labels, workers=workers, **keywords)

    if output.path or output.as_json or not sys.stdout.isatty():  # a terminal needs no columns
        result.write(output.before(disagreements))
    for row in result:
        tell(_in_words(row))
    tell("Intervals are 95%. Each group's labels are weighted by its size.")
    if disagreements:
        result.disagreements.write(other_output)
    wrong = result.disagreements
    tell(f"{pluralise(len(wrong), 'disagreement')} between the labels and the rules.")
    for case in wrong[: 0 if disagreements else _MAX_PRINTED_DISAGREEMENTS]:
        evidence = (
            f"{case.status}: {' '.join(case.evidence.split())}" if case.evidence else "no mention"
        )
        tell(f"  {case.id}, {case.finding}: labelled {case.label}; {evidence}")
    if len(wrong) > _MAX_PRINTED_DISAGREEMENTS and not disagreements:
        tell("  --disagreements FILE writes them all.")


def _in_words(row: Any) -> str:
    figures = []
    for name in ("PPV", "sensitivity", "specificity"):
        value, interval = getattr(row, name.lower()), getattr(row, f"{name.lower()}_interval")
        shown = f"{value:.1%} ({interval[0]:.1%} to {interval[1]:.1%})" if interval else "unknown"
        figures.append(f"{name} {shown}")
    labelled = row.true_positives + row.false_positives + row.false_negatives + row.true_negatives
    return f"{row.finding}: {', '.join(figures)}, from {pluralise(labelled, 'label')}."
