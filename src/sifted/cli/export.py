from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.messages import tell
from sifted.cli.options import EmbedderOptions, Json
from sifted.integrations import export as exporting
from sifted.io.files.atomic import check_output
from sifted.io.writers.rows import json_line

_OUTPUT_HELP = (
    "A new folder, by default MODEL-model2vec; or a .txt, .vec or .bin file in word2vec's format."
)


def export(
    model: Annotated[Path, typer.Argument(help="The folder of a saved model.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help=_OUTPUT_HELP)] = None,
    as_json: Json = False,
) -> None:
    """Export a model for model2vec and sentence-transformers, or export its word vectors."""
    output = output or Path(f"{model.resolve()}-model2vec")
    check_output(output, [model])
    exporting.export(EmbedderOptions().load(model), output)
    if as_json:
        print(json_line({"model": str(model), "output": str(output)}))
    tell(f"Exported {model} to {output}")
