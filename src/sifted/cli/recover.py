from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.options import CorpusInputOptions, Json, input_argument, model_option, option_in
from sifted.io.readers.urls import Input
from sifted.io.writers.figures import check_plot_output
from sifted.io.writers.rows import json_line
from sifted.research.recovery import experiment
from sifted.research.recovery.encoding_cache import cache_file
from sifted.research.recovery.plot import plot_recovery
from sifted.runtime.cache import cache_folder
from sifted.runtime.terminal import print_table

_ENCODER_HELP = (
    "A method, a saved model, a hub name, cls:NAME, mean:NAME, st:NAME, lstm, lstm:FILE, or "
    "infersent1:, infersent2: or dissent: with FILE@VECTORS. May be repeated."
)
_EPOCHS_HELP = (
    "Also run the original protocol for this many epochs. By default 0, or 50 with --plot."
)
_EPOCHS_FOR_PLOT = 50


_protocol_option = option_in("Protocol")


def recover(
    files: Annotated[list[Input], input_argument()],
    input_options: CorpusInputOptions,
    encoder: Annotated[list[str] | None, model_option(_ENCODER_HELP, "--encoder", "-e")] = None,
    vectors: Annotated[str, model_option("The word vectors to recover.")] = "default",
    train_words: Annotated[
        int, _protocol_option("How many words to fit the linear map on.")
    ] = 1000,
    test_words: Annotated[int, _protocol_option("How many words to test it on.")] = 100,
    contexts: Annotated[int, _protocol_option("The maximum sentences for each word.")] = 50,
    longest: Annotated[int, _protocol_option("The maximum words in a sentence.")] = 30,
    width: Annotated[int | None, _protocol_option("Compare all encoders at this width.")] = None,
    epochs: Annotated[int | None, _protocol_option(_EPOCHS_HELP)] = None,
    seed: Annotated[int, _protocol_option("The random seed for sampling and training.")] = 0,
    cache: Annotated[
        Path | None,
        typer.Option(help="Cache sentence vectors in this folder, and keep them after the run."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the result to a .png, .svg or .pdf file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Test whether a word can be recovered from the vectors of its sentences, with controls."""
    if plot:
        check_plot_output(plot, files)
    if epochs is None:
        epochs = _EPOCHS_FOR_PLOT if plot else 0
    encoder_names = list(dict.fromkeys(encoder or ["auto"]))
    rows = experiment.recover(
        input_options.open(files),
        encoder_names,
        vectors=vectors,
        train_words=train_words,
        test_words=test_words,
        contexts=contexts,
        longest=longest,
        width=width,
        epochs=epochs,
        cache=cache or cache_folder(),
        seed=seed,
    )
    if plot:
        plot_recovery(rows, plot)
    if not cache:  # the texts may be private, so do not keep their vectors longer than needed
        for name in encoder_names:
            cache_file(cache_folder(), name).unlink(missing_ok=True)
    if as_json:
        print(*(json_line(asdict(row)) for row in rows), sep="\n")
    else:
        header = ["encoder", "width", "condition", "cosine", "95%", "MRR", "95%", "median rank"]
        if rows[0].curve:
            header.append("last epoch")
        print_table(header, map(_cells, rows))


def _cells(row: experiment.Recovery) -> list[object]:
    cells: list[object] = [
        row.encoder,
        row.dimensions,
        row.condition,
        row.cosine,
        _interval_text(*row.cosine_interval),
        row.mrr,
        _interval_text(*row.mrr_interval),
        f"{row.median_rank:g}",
    ]
    if row.curve:
        cells.append(row.curve[-1])
    return cells


def _interval_text(low: float, high: float) -> str:
    return f"{low:.2f} to {high:.2f}"
