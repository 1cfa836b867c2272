from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.adapting import Adapt, adapt_and_tell
from sifted.cli.messages import tell
from sifted.cli.options import (
    CorpusInputOptions,
    GlossaryFile,
    GoldColumn,
    Json,
    MinCount,
    ModelOptions,
    input_argument,
    input_option,
)
from sifted.embedding.model.storage import check_destination
from sifted.errors import SiftedError, pluralise
from sifted.io.files.atomic import check_output
from sifted.io.readers.pairs import read_pairs, read_scored_pairs
from sifted.io.readers.urls import Input
from sifted.io.writers.rows import json_line


def fit(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder to save the model in.")
    ],
    model_options: ModelOptions,
    input_options: CorpusInputOptions,
    files: Annotated[list[Input] | None, input_argument()] = None,
    tune: Annotated[
        Path | None,
        typer.Option(
            help="A file of scored pairs, used to choose the settings and to calibrate `score`."
        ),
    ] = None,
    learn_terms: Annotated[
        bool, typer.Option("--learn-terms", help="Find local jargon, and give it vectors.")
    ] = False,
    glossary: GlossaryFile = None,
    min_count: MinCount = 5,
    tune_column: Annotated[
        list[str] | None,
        input_option("A text column of --tune. Give it twice, once for each side."),
    ] = None,
    gold_column: GoldColumn = None,
    gold: Annotated[
        Path | None, input_option("A file with the scores of --tune, one on each line.")
    ] = None,
    adapt: Adapt = False,
    adapt_pairs: Annotated[
        Path | None,
        typer.Option(
            "--pairs", help="A file of texts that belong together, in two columns, for --adapt."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Fit a model on your texts and save it. With --model, add them to that model's corpus."""
    if learn_terms and not files:
        raise SiftedError("--learn-terms learns from texts. Give files of them.")
    if adapt_pairs and not adapt:
        raise SiftedError("--pairs are for training the table. Give --adapt too.")
    if adapt and not (files or adapt_pairs):
        raise SiftedError("--adapt trains on texts. Give files of them, or --pairs.")
    if not (files or tune or adapt or (glossary and model_options.model)):
        raise SiftedError("There is nothing to fit on. Give files of texts, or --tune with pairs.")
    if not tune and (tune_column or gold_column or gold):
        raise SiftedError("--tune-column, --gold-column and --gold describe --tune. Give it too.")
    check_output(output, [*(files or ()), tune, adapt_pairs])
    check_destination(output)
    pairs = None
    if tune:
        pairs = read_scored_pairs(tune, input_options, tune_column or (), gold_column, gold)
    alike = read_pairs(adapt_pairs, input_options) if adapt_pairs else None
    corpus = input_options.open(files or ())
    model = model_options.build()
    if learn_terms or glossary:
        model.learn_terms(
            corpus,
            glossary=glossary,
            discover=learn_terms,
            min_count=min_count,
            rules=input_options.rules,
        )
    if files:
        model.partial_fit(corpus)
    if adapt:
        adapt_and_tell(model, corpus, alike)
    if pairs:
        model.tune(pairs.left, pairs.right, pairs.gold)
    info = model.info()
    if not info["tokens"]:
        raise SiftedError("The files hold nothing to fit on. Check them, and the --column.")
    model.save(output)
    if as_json:
        print(json_line({"model": str(output)} | info))
    elif pairs:
        _print_tuning(info["recipe"], info["tuning"])
    method = "an adapted model" if info["adaptation"] else info["method"]
    tell(f"Fitted {method} on {pluralise(info['texts'], 'text')} and saved it to {output}")
    if learn_terms or glossary:
        tell(f"The model holds {pluralise(info['terms'], 'term')}, in plain text")


def _print_tuning(recipe: str, tuning: dict[str, Any]) -> None:
    low, high = tuning["scale"]
    print(f"Chose: {recipe}; alignment share {tuning['alignment_share']:g}")
    print(
        f"Held out ({tuning['folds']} folds of {tuning['pairs']:,} pairs): "
        f"Spearman {tuning['spearman']:.3f} (untuned {tuning['untuned_spearman']:.3f}), "
        f"Pearson {tuning['pearson']:.3f}, mean error {tuning['mean_error']:.2f}"
    )
    if tuning["spearman"] <= tuning["untuned_spearman"]:
        print("So tuning did not improve the order of new pairs; it only gives them your scale.")
    print(f"Scores now run from {low:g} to {high:g}.")
