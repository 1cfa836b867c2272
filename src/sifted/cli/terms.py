import dataclasses
from typing import Annotated

import typer

from sifted.cli.messages import tell
from sifted.cli.options import (
    CorpusInputOptions,
    GlossaryFile,
    MinCount,
    ModelOptions,
    OutputOptions,
    input_argument,
)
from sifted.errors import pluralise
from sifted.io.readers.urls import Input
from sifted.io.rows import Field, RowStream, fields_of


def terms(
    files: Annotated[list[Input], input_argument()],
    model_options: ModelOptions,
    input_options: CorpusInputOptions,
    output: OutputOptions,
    glossary: GlossaryFile = None,
    min_count: MinCount = 5,
    list_all: Annotated[
        bool, typer.Option("--all", help="Also list words with too little evidence to be learned.")
    ] = False,
) -> None:
    """List the local jargon. Save it with -o, review it, and pass it to `fit --glossary`."""
    from sifted.embedding.adaptation.jargon import Term

    output.check([*files, glossary, *model_options.files])
    corpus = input_options.open(files)
    candidates = model_options.build().learn_terms(
        corpus, glossary=glossary, min_count=min_count, rules=input_options.rules
    )

    fields = fields_of(Term)
    if output.path or not output.as_json:  # a list of words goes into one cell
        for name in (x.name for x in dataclasses.fields(Term) if x.type == tuple[str, ...]):
            fields[name] = Field("string", lambda term, name=name: ", ".join(getattr(term, name)))  # type: ignore[misc]
    RowStream.of((x for x in candidates if x.learned or list_all), fields, files).write(output)
    learned = sum(term.learned for term in candidates)
    tell(f"Found {pluralise(learned, 'term')}, and left {len(candidates) - learned:,} alone")
