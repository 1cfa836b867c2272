from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.messages import tell
from sifted.cli.options import Json
from sifted.embedder import load, state_of
from sifted.embedding.model.storage import verify
from sifted.errors import SiftedError
from sifted.io.index.state import is_index
from sifted.io.writers.figures import check_plot_output
from sifted.io.writers.rows import json_line
from sifted.research.evaluation.spectrum import spectrum_of
from sifted.research.plots import plot_spectrum
from sifted.runtime.terminal import printable
from sifted.search.index import Index


def info(
    model: Annotated[Path, typer.Argument(help="The folder of a saved model or an index.")],
    plot: Annotated[
        Path | None, typer.Option(help="Draw the corpus's spectrum to a .png, .svg or .pdf file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Describe a saved model or an index, including what `auto` chose and why."""
    if is_index(model):
        if plot:
            raise SiftedError(f"{model} is an index. For --plot, give the model-N folder in it.")
        with Index(model) as index:
            description = index.info()
    else:
        description = load(model).info() | {"format_version": verify(model.expanduser())}
    if plot:
        check_plot_output(plot, [model])
        plot_spectrum(spectrum_of(state_of(load(model))), plot)
        tell(f"Drew the spectrum to {plot}")
    if as_json:
        print(json_line(description))
        return
    for name, value in description.items():
        label = name.replace("_", " ")
        for line in _lines_of(value):
            print(f"{label:16}", printable(line))
            label = ""  # only the first line is labelled


def _lines_of(value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        return [f"{key.replace('_', ' ')}: {_formatted(item)}" for key, item in value.items()]
    return [_formatted(value)]


def _formatted(value: object) -> str:
    if type(value) is int:  # not bool
        return f"{value:,}"
    if type(value) is float:
        return f"{value:.3g}"
    return f"{value}"
