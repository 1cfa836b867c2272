from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import CorpusInputOptions, Json, Raw, VectorOptions, option_in, path
from sifted.errors import SiftedError
from sifted.io.files.atomic import check_output
from sifted.io.readers.table import batch_columns
from sifted.io.readers.urls import Input
from sifted.io.rows import RowStream
from sifted.io.writers.rows import Output
from sifted.research.discourse.atoms import Atoms

_COLUMNS = {"word": "string", "atom": "int64", "weight": "float64", "nearest": "string"}


_fit_option = option_in("Fitting")


def atoms(
    model_options: VectorOptions,
    input_options: CorpusInputOptions,
    words: Annotated[
        list[str] | None, typer.Argument(help="Words to look up. Without any, list every atom.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the atoms, such as to my.atoms.")
    ] = None,
    load: Annotated[Path | None, typer.Option(help="Use saved atoms instead of fitting.")] = None,
    corpus: Annotated[
        list[Input] | None,
        _fit_option("Fit on this file's words instead of the table's.", parser=path),
    ] = None,
    atom_count: Annotated[
        int | None, _fit_option("The number of atoms. By default, up to 2,000.", "--atoms")
    ] = None,
    sparsity: Annotated[
        int | None, _fit_option("The number of atoms for each word. By default, 5.")
    ] = None,
    iterations: Annotated[
        int | None, _fit_option("The number of iterations. By default, 20.")
    ] = None,
    seed: Annotated[int | None, _fit_option("The random seed. By default, 0.")] = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Show the atoms of discourse that make up each word, by their nearest words."""
    given = {"atoms": atom_count, "sparsity": sparsity, "iterations": iterations, "seed": seed}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if load and (settings or corpus):
        raise SiftedError("Saved atoms are fitted already. Leave out --load or the fit's options.")
    if output:
        check_output(output, [load, *(corpus or ()), *model_options.files])
    model = model_options.build()
    for word in words or ():  # checked first, because fitting is slow
        if not model.encode(word).any():
            raise SiftedError(f"The vectors do not know {word!r}. Check it, or use other vectors.")
    if not (load or model_options.vectors or model_options.model):
        tell("The default table's atoms are mostly spellings. Try --vectors such as GloVe.")
    if load:
        fitted = Atoms.load(load, model)
    else:
        texts = input_options.open(corpus) if corpus else None
        fitted = Atoms.fit(model, texts, **settings)
    if output:
        fitted.save(output)
    if words or not output:
        _atom_table(fitted, words, as_json).write(Output(None, raw, as_json))
    summary = (
        f"{len(fitted.dictionary):,} atoms, {fitted.noisy.sum():,} of them noisy, leave "
        f"{fitted.error:.1%} of the squared norm of {len(fitted.words):,} words"
    )
    if output:
        summary += f". Use them again with --load {output}"
    tell(summary)


def _atom_table(fitted: Atoms, words: list[str] | None, as_json: bool) -> RowStream:
    """A row for each atom of each word or, without words, for every atom."""
    if words:
        listed = [(word, atom) for word in words for atom in fitted.of(word)]
    else:
        listed = [("", atom) for atom in fitted.all()]
    rows = []
    for word, atom in listed:
        nearest = atom.words if as_json else " ".join(atom.words)
        rows.append([word, atom.number, round(atom.weight, 3), nearest])
    return RowStream(_COLUMNS.items(), batch_columns(iter(rows), range(len(_COLUMNS))))
