from itertools import islice
from pathlib import Path
from typing import Annotated

import sifted
from sifted.cli.findings import FindingOptions, cohort_option
from sifted.cli.messages import tell
from sifted.cli.options import (
    FILES_HELP,
    DocumentInputOptions,
    OutputOptions,
    Report,
    Workers,
    input_argument,
    model_option,
    option_in,
)
from sifted.errors import SiftedError, pluralise
from sifted.io.readers.urls import Input
from sifted.io.rows import RowList
from sifted.io.sources import Files
from sifted.io.writers.pages import check_page_output

_MAX_HINTS = 10
_review_option = option_in("Review")


def cohort(
    files: Annotated[list[Input], input_argument(f"{FILES_HELP} Or an index.")],
    input_options: DocumentInputOptions,
    output: OutputOptions,
    asked: FindingOptions,
    without: Annotated[
        list[str] | None,
        cohort_option("Leave out a document or patient with this finding. May be repeated."),
    ] = None,
    needs_all: Annotated[
        bool, cohort_option("Keep only those that have every finding.", "--all")
    ] = False,
    sample: Annotated[
        int | None,
        _review_option(
            "With --report: review this many of each finding, drawn at random, for `validate`."
        ),
    ] = None,
    seed: Annotated[int, _review_option("Another number draws another sample.")] = 0,
    labels: Annotated[
        Path | None, _review_option("A file of a reviewer's labels, which overrule the rules.")
    ] = None,
    suggest: Annotated[
        bool,
        cohort_option(
            "List the notes' phrases that the vocabulary lacks, and no cohort.", "--suggest"
        ),
    ] = False,
    report: Report = None,
    model: Annotated[Path | None, model_option("With --suggest: use this model's vectors.")] = None,
    workers: Workers = None,
) -> None:
    """Find every document or patient that has a finding, with the evidence."""
    from sifted.cohorts.suggestions import Suggestion, with_given

    wanted = asked.wanted()
    if suggest and (asked.narrows or without or needs_all or report or sample or labels):
        raise SiftedError("--suggest lists phrases, and no cohort. Leave out the cohort's options.")
    if model and not suggest:
        raise SiftedError("Only --suggest uses a model. Give it too, or leave out --model.")
    if sample is not None and not report:
        raise SiftedError("--sample chooses what is reviewed on the page. Give --report too.")
    inputs = [*files, *asked.files, input_options.rules, model, labels]
    output.check(inputs)
    check_page_output(report, inputs)
    notes = Files(files, input_options)

    if suggest:
        phrases = sifted.suggest_synonyms(
            notes,
            wanted,
            column=input_options.column,
            model=sifted.load(model) if model else None,
            vocabulary=asked.vocabulary,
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
        without=without or (),
        all=needs_all,
        sample=sample,
        seed=seed,
        labels=labels,
        **asked.keywords,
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
        found = (
            f"{pluralise(members, 'patient')} in {total}" if asked.by else f"{members:,} of {total}"
        )
        by_status = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
        tell(f"{name}: {found}. Mentions: {by_status or 'none'}.")
    if needs_all or without or asked.where:
        flow = {step.criterion: step.left for step in result.flow}
        output.summarise({"flow": flow})
        tell(f"{'Patients' if asked.by else 'Documents'} left by each criterion:")
        width = len(f"{result.flow[0].left:,}")
        for step in result.flow:
            tell(f"  {step.left:>{width},}  {step.criterion}")
    for hint in islice(result.hints(), _MAX_HINTS):
        tell(hint)
    if labels:
        tell("The labels added {added:,} and removed {removed:,}.".format(**result.overruled))
    if sample:
        tell(
            f"Open {report}, label its {len(result.sample):,} items, and download the labels. Then "
            "give these notes and findings to `sifted validate`, with --labels."
        )
