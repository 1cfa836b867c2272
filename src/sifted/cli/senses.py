import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from sifted.cli.messages import tell
from sifted.cli.options import (
    ModelOptions,
    OutputOptions,
    TextInputOptions,
    input_argument,
)
from sifted.errors import SiftedError, pluralise, suggest_choices, warn
from sifted.io.readers.urls import Input
from sifted.io.records import Records
from sifted.io.rows import RowStream
from sifted.io.writers.figures import check_plot_output
from sifted.io.writers.rows import json_line
from sifted.research.discourse.atoms import Atoms
from sifted.research.discourse.senses import Senses
from sifted.research.plots import plot_senses
from sifted.runtime.terminal import printable

_ROUTES = ("contexts", "atoms")
# How many characters of an example are shown on each side of the word.
_EXCERPT_MARGIN = 90
_MAX_SENTENCE_LENGTH = 500  # characters


def senses(
    word: Annotated[str, typer.Argument(help="A word or a phrase.")],
    files: Annotated[list[Input], input_argument()],
    model_options: ModelOptions,
    input_options: TextInputOptions,
    output: OutputOptions,
    count: Annotated[
        int | None,
        typer.Option("--senses", "-k", help="The number of senses. By default, it is estimated."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the word's uses to a .png, .svg or .pdf file.")
    ] = None,
    route: Annotated[str, typer.Option(help="Cluster by contexts or by atoms.")] = "contexts",
    atoms: Annotated[Path | None, typer.Option(help="Cluster by these saved atoms.")] = None,
    seed: Annotated[int, typer.Option(help="The random seed.")] = 0,
) -> None:
    """Find a word's senses in your texts. Each text that contains the word is one use."""
    if route not in _ROUTES:
        raise SiftedError(f"The route cannot be {route!r}. {suggest_choices(route, _ROUTES)}")
    output.check([*files, atoms, *model_options.files])
    if plot:
        check_plot_output(plot, files)
    corpus = input_options.open(files)
    records = Records.joined(corpus.batches("Reading"))
    if model_options.method in (None, "auto"):
        model = model_options.build()
    else:
        model = model_options.load_or_fit(records.texts)
    dictionary = Atoms.load(atoms, model) if atoms else None
    if (atoms or route == "atoms") and model.info()["vectors"] == "default":
        warn("The atom route hardly works on the default table. Give --vectors such as GloVe.")
    if route == "atoms" and not atoms:
        dictionary = Atoms.fit(model, seed=seed)
    result = Senses(word, records.texts, senses=count, model=model, atoms=dictionary, seed=seed)

    use_rows = np.flatnonzero(result.labels).tolist()
    if output.path:
        types = corpus.label_types()
        columns = {"id": types["id"], "sense": "int64", "text": "string"} | types
        cells = [records.ids, result.labels.tolist(), records.texts, *records.places.values()]
        batch = [[values[row] for row in use_rows] for values in cells]
        RowStream(columns.items(), [batch], files).write(output)
    if plot:
        plot_senses(result, plot)
    _print_senses(result, records, as_json=output.as_json)
    tell(f"{word!r} has {pluralise(len(result), 'sense')} in {pluralise(len(use_rows), 'use')}")
    if np.median([len(records.texts[row]) for row in use_rows]) > _MAX_SENTENCE_LENGTH:
        tell("These texts are long, and one may mix several senses. Try --sentences.")


def _print_senses(result: Senses, records: Records, *, as_json: bool) -> None:
    for sense in result:
        typical = [{"id": records.ids[row], "text": records.texts[row]} for row in sense.typical]
        if as_json:
            print(json_line(asdict(sense) | {"typical": typical}))
            continue
        heading = f"{sense.number}. {sense.share:.0%} ({pluralise(sense.uses, 'use')})"
        print(printable(f"{heading}: {', '.join(sense.words)}"))
        for use in typical:
            print(printable(f"    {use['id']}: {_excerpt(result.word, use['text'])}"))


def _excerpt(word: str, text: str) -> str:
    """The text around the word's first occurrence or, if there is none, the text's beginning."""
    match = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE)
    if match:
        start = max(match.start() - _EXCERPT_MARGIN, 0)
        end = match.end() + _EXCERPT_MARGIN
    else:
        start = 0
        end = 2 * _EXCERPT_MARGIN
    prefix = "..." if start > 0 else ""
    suffix = "..." if end < len(text) else ""
    return prefix + text[start:end] + suffix
