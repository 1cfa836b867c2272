from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import CorpusReading, Json, Raw, Vectors
from sifted.common.tables import TableStream
from sifted.discourse.atoms import Atoms
from sifted.errors import SiftedError
from sifted.files.atomic import check_output
from sifted.writers.rows import write_table

_COLUMNS = {"word": "string", "atom": "int64", "weight": "float64", "nearest": "string"}


def _option(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, show_default=False, rich_help_panel="Fitting")


def atoms(
    options: Vectors,
    reading: CorpusReading,
    words: Annotated[list[str] | None, typer.Argument(help="With none, every atom.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the atoms, as in my.atoms.")
    ] = None,
    load: Annotated[Path | None, typer.Option(help="Saved atoms, in place of a fit.")] = None,
    corpus: Annotated[
        list[Path] | None, _option("Fit on this file's words, and not on the table's.")
    ] = None,
    size: Annotated[int | None, _option("How many. By default, up to 2,000.", "--atoms")] = None,
    sparsity: Annotated[int | None, _option("Atoms in a word. By default, 5.")] = None,
    iterations: Annotated[int | None, _option("By default, 20.")] = None,
    seed: Annotated[int | None, _option("By default, 0.")] = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Show the atoms of discourse that make up each word, by their nearest words."""
    given = {"atoms": size, "sparsity": sparsity, "iterations": iterations, "seed": seed}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if load and (settings or corpus):
        raise SiftedError("Saved atoms are fitted already. Leave out --load or the fit's options.")
    if output:
        check_output(output, [load, *(corpus or ()), *options.files])
    model = options.build()
    for word in words or ():  # before the long fit
        if not model.encode(word).any():
            raise SiftedError(f"The vectors do not know {word!r}. Check it, or use other vectors.")
    if not (load or options.vectors or options.model):
        tell("The default table's atoms are mostly spellings. Try --vectors such as GloVe.")
    if load:
        found = Atoms.load(load, model)
    else:
        found = Atoms.fit(model, reading.open(corpus) if corpus else None, **settings)
    if output:
        found.save(output)
    listed = [(word, atom) for word in words or () for atom in found.of(word)]
    rows = [
        [word, atom.number, round(atom.weight, 3), atom.words if as_json else " ".join(atom.words)]
        for word, atom in (listed if words or output else (("", atom) for atom in found.all()))
    ]
    if words or not output:
        write_table(None, TableStream.of_rows(_COLUMNS, rows), as_json=as_json, raw=raw)
    tell(
        f"{len(found.dictionary):,} atoms, {found.noisy.sum():,} of them noisy, leave "
        f"{found.error:.1%} of the squared norm of {len(found.words):,} words"
        + (f". Use them again with --load {output}" if output else "")
    )
