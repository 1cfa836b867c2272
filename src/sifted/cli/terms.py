from dataclasses import astuple, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.adaptation.jargon import Term
from sifted.cli.messages import tell
from sifted.cli.options import (
    FILES_HELP,
    CorpusReading,
    GlossaryFile,
    Json,
    MinCount,
    OneModel,
    Raw,
    RowOutput,
)
from sifted.common.tables import TableStream
from sifted.errors import pluralise
from sifted.writers.rows import check_row_output, write_table

_TYPES = ["string", "int64", "string", "string", "string", "float64", "bool"]


def terms(
    files: Annotated[list[Path], typer.Argument(help=FILES_HELP)],
    options: OneModel,
    reading: CorpusReading,
    output: RowOutput = None,
    glossary: GlossaryFile = None,
    min_count: MinCount = 5,
    everything: Annotated[
        bool, typer.Option("--all", help="Also list the words whose evidence was too thin.")
    ] = False,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """List the local jargon. Review the file from -o, and give it to `sifted fit --glossary`."""
    check_row_output(output, [*files, glossary, *options.files])
    corpus = reading.open(files)
    found = options.build().learn_terms(corpus, glossary=glossary, min_count=min_count)

    flat = output or not as_json

    def row(term: Term) -> list[Any]:
        return [", ".join(x) if isinstance(x, tuple) and flat else x for x in astuple(term)]

    names = [field.name for field in fields(Term)]
    rows = [row(term) for term in found if term.learned or everything]
    table = TableStream.of_rows(dict(zip(names, _TYPES, strict=True)), rows)
    write_table(output, table, as_json=as_json, raw=raw)
    learned = sum(term.learned for term in found)
    tell(f"Found {pluralise(learned, 'term')}, and left {len(found) - learned:,} alone")
