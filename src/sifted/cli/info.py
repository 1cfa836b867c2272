from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.options import Json
from sifted.embedder import load
from sifted.files.row_writers import json_line
from sifted.storage import format_version
from sifted.terminal import printable


def info(
    model: Annotated[Path, typer.Argument(help="A saved model's folder.")],
    as_json: Json = False,
) -> None:
    """Show what a saved model holds, and what `auto` chose and why."""
    facts = load(model).info() | {"format_version": format_version(model)}
    if as_json:
        print(json_line(facts))
        return
    for name, value in facts.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key}={item}" for key, item in value.items()) or []
        for index, line in enumerate(value if isinstance(value, list) else [value]):
            label = "" if index else name.replace("_", " ")
            print(f"{label:16}", printable(f"{line:,}" if type(line) is int else str(line)))
