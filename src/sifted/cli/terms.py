from dataclasses import astuple, fields
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import (
    CorpusInputOptions,
    GlossaryFile,
    Json,
    MinCount,
    ModelOptions,
    Raw,
    RowOutput,
    input_argument,
)
from sifted.errors import pluralise
from sifted.io.readers.urls import Input
from sifted.io.rows import TableStream
from sifted.io.writers.rows import check_row_output, write_table

if TYPE_CHECKING:
    from sifted.embedding.adaptation.jargon import Term

# The Arrow type of each of `Term`'s fields, in order.
_FIELD_TYPES = ["string", "int64", "string", "string", "string", "float64", "bool", "string"]


def terms(
    files: Annotated[list[Input], input_argument()],
    model_options: ModelOptions,
    input_options: CorpusInputOptions,
    output: RowOutput = None,
    glossary: GlossaryFile = None,
    min_count: MinCount = 5,
    list_all: Annotated[
        bool, typer.Option("--all", help="Also list words with too little evidence to be learned.")
    ] = False,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """List the local jargon. Save it with -o, review it, and pass it to `fit --glossary`."""
    from sifted.embedding.adaptation.jargon import Term

    check_row_output(output, [*files, glossary, *model_options.files])
    corpus = input_options.open(files)
    candidates = model_options.build().learn_terms(
        corpus, glossary=glossary, min_count=min_count, rules=input_options.rules
    )

    prints_json = as_json and not output
    names = [field.name for field in fields(Term)]
    rows = [_row(term, keep_lists=prints_json) for term in candidates if term.learned or list_all]
    table = TableStream.of_rows(dict(zip(names, _FIELD_TYPES, strict=True)), rows)
    write_table(output, table, as_json=as_json, raw=raw)
    learned = sum(term.learned for term in candidates)
    tell(f"Found {pluralise(learned, 'term')}, and left {len(candidates) - learned:,} alone")


def _row(term: "Term", *, keep_lists: bool) -> list[Any]:
    """The term's fields. Lists of words are joined with commas, unless `keep_lists` is set."""
    values = astuple(term)
    if keep_lists:
        return list(values)
    return [", ".join(value) if isinstance(value, tuple) else value for value in values]
