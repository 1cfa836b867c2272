from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.messages import tell
from sifted.cli.options import Json
from sifted.common.terminal import printable
from sifted.embedder import load, state_of
from sifted.errors import SiftedError
from sifted.evaluation.spectrum import spectrum_of
from sifted.model.storage import verify
from sifted.reports.plots import plot_spectrum
from sifted.search.index import Index, is_index
from sifted.writers.figures import check_plot_output
from sifted.writers.rows import json_line


def info(
    model: Annotated[Path, typer.Argument(help="The folder of a saved model or an index.")],
    plot: Annotated[
        Path | None, typer.Option(help="Draw the corpus's spectrum to a .png, .svg or .pdf file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what a saved model holds, and what `auto` chose and why."""
    if is_index(model):
        if plot:
            raise SiftedError(f"{model} is an index. For --plot, give the model-N folder in it.")
        with Index(model) as opened:
            facts = opened.info()
    else:
        facts = load(model).info() | {"format_version": verify(model.expanduser())}
    if plot:
        check_plot_output(plot)
        plot_spectrum(spectrum_of(state_of(load(model))), plot)
        tell(f"Drew the spectrum to {plot}")
    if as_json:
        print(json_line(facts))
        return
    for name, value in facts.items():
        lines = value if isinstance(value, list) else [] if value is None else [_shown(value)]
        if isinstance(value, dict):
            lines = [f"{key.replace('_', ' ')}: {_shown(item)}" for key, item in value.items()]
        for index, line in enumerate(lines):
            print(f"{'' if index else name.replace('_', ' '):16}", printable(line))


def _shown(value: object) -> str:
    return format(value, {int: ",", float: ".3g"}.get(type(value), ""))
