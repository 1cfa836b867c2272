from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.messages import tell
from sifted.cli.options import Files, Json, OneModel, Reading, input_option
from sifted.errors import SiftedError, counted
from sifted.files.columns import corpus_columns
from sifted.files.corpus import Corpus
from sifted.files.inputs import open_table
from sifted.files.row_writers import json_line
from sifted.storage import check_destination


def fit(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model's folder.")],
    options: OneModel,
    reading: Reading,
    column: Annotated[
        list[str] | None, input_option("A text column, by name or number; may be repeated.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit a model on your texts and save it. With --model, add them to that model's corpus."""
    check_destination(output)
    tables = [open_table(file, reading, has_columns=bool(column)) for file in files]
    corpus = Corpus([(table, corpus_columns(table, column or ())) for table in tables])
    model = options.build().partial_fit(corpus)
    facts = model.info()
    if not facts["tokens"]:
        raise SiftedError("The files hold nothing to fit on. Check them, and the --column.")
    model.save(output)
    if as_json:
        print(json_line({"model": str(output)} | facts))
    tell(f"Fitted {facts['method']} on {counted(facts['texts'], 'text')} and saved it to {output}")
