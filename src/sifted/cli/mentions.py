from typing import Annotated

import typer

import sifted
from sifted.cli.messages import tell
from sifted.cli.options import (
    FILES_HELP,
    DocumentInputOptions,
    OutputOptions,
    VocabularyFiles,
    Workers,
    input_argument,
)
from sifted.errors import pluralise
from sifted.io.readers.urls import Input
from sifted.io.sources import Files


def mentions(
    files: Annotated[list[Input], input_argument(f"{FILES_HELP} Or an index.")],
    input_options: DocumentInputOptions,
    output: OutputOptions,
    vocabulary: VocabularyFiles = None,
    omop: Annotated[
        bool, typer.Option("--omop", help="Write the columns of OMOP's NOTE_NLP table.")
    ] = False,
    workers: Workers = None,
) -> None:
    """List every condition, drug, procedure and measurement, with its status and value."""
    output.check([*files, *(vocabulary or ()), input_options.rules])
    notes = Files(files, input_options)
    result = sifted.mentions(
        notes, vocabulary, omop=omop, workers=workers, output=output, **input_options.keywords
    )
    output.summarise({"documents": result.documents, "mentions": result.summary})
    kinds = ", ".join(f"{count:,} of {kind}s" for kind, count in result.summary.items() if count)
    total = pluralise(sum(result.summary.values()), "mention")
    tell(f"{total} in {pluralise(result.documents, 'document')}{': ' * bool(kinds)}{kinds}.")
