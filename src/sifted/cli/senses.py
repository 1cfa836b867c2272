import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from sifted.cli.messages import tell
from sifted.cli.options import FILES_HELP, Json, OneModel, Raw, RowOutput, TextReading
from sifted.common.tables import TableStream
from sifted.common.terminal import printable
from sifted.discourse.atoms import Atoms
from sifted.discourse.senses import Senses
from sifted.errors import SiftedError, pluralise, suggest_choices, warn
from sifted.readers.corpus import Records
from sifted.reports.plots import plot_senses
from sifted.writers.figures import check_plot_output
from sifted.writers.rows import check_row_output, json_line, write_table

_ROUTES = ("contexts", "atoms")
_AROUND = 90


def senses(
    word: Annotated[str, typer.Argument(help="A word or a phrase.")],
    files: Annotated[list[Path], typer.Argument(help=FILES_HELP)],
    options: OneModel,
    reading: TextReading,
    count: Annotated[
        int | None, typer.Option("--senses", "-k", help="How many. By default it is chosen.")
    ] = None,
    output: RowOutput = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the uses: .png, .svg or .pdf.")] = None,
    route: Annotated[str, typer.Option(help="Cluster by contexts or by atoms.")] = "contexts",
    atoms: Annotated[
        Path | None, typer.Option(help="Take the atom route with saved atoms.")
    ] = None,
    seed: int = 0,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Find a word's senses in your texts. Each text that holds it is one use."""
    if route not in _ROUTES:
        raise SiftedError(f"The route cannot be {route!r}. {suggest_choices(route, _ROUTES)}")
    check_row_output(output, [*files, atoms, *options.files])
    if plot:
        check_plot_output(plot)
    source = reading.open(files)
    records = source.records()
    model = (
        options.build() if options.method in (None, "auto") else options.ready_for(records.texts)
    )
    dictionary = Atoms.load(atoms, model) if atoms else None
    if (atoms or route == "atoms") and model.info()["vectors"] == "default":
        warn("The atom route hardly works on the default table. Give --vectors such as GloVe.")
    if route == "atoms" and not atoms:
        dictionary = Atoms.fit(model, seed=seed)
    found = Senses(word, records.texts, senses=count, model=model, atoms=dictionary, seed=seed)

    uses = np.flatnonzero(found.labels).tolist()
    if output:
        columns = [records.ids, found.labels.tolist(), records.texts, *records.places.values()]

        types = {"id": records.types["id"], "sense": "int64", "text": "string"} | records.types
        batch = [[column[at] for at in uses] for column in columns]
        write_table(output, TableStream(list(types.items()), [batch]), as_json=False, raw=raw)
    if plot:
        plot_senses(found, plot)
    _print(found, records, as_json=as_json)
    tell(f"{word!r} has {pluralise(len(found), 'sense')} in {pluralise(len(uses), 'use')}")


def _print(found: Senses, records: Records, *, as_json: bool) -> None:
    for sense in found:
        typical = [{"id": records.ids[at], "text": records.texts[at]} for at in sense.typical]
        if as_json:
            print(json_line(asdict(sense) | {"typical": typical}))
            continue
        heading = f"{sense.number}. {sense.share:.0%} ({pluralise(sense.uses, 'use')})"
        print(printable(f"{heading}: {', '.join(sense.words)}"))
        for use in typical:
            print(printable(f"    {use['id']}: {_around(found.word, use['text'])}"))


def _around(word: str, text: str) -> str:
    place = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE)
    start, end = (max(place.start() - _AROUND, 0), place.end()) if place else (0, _AROUND)
    return "..." * (start > 0) + text[start : end + _AROUND] + "..." * (end + _AROUND < len(text))
