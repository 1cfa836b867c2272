import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.options import FILES_HELP, CorpusReading, Json, model_option
from sifted.common.terminal import print_table
from sifted.recovery import experiment
from sifted.recovery.encoding_cache import cache_file
from sifted.recovery.plot import plot_recovery
from sifted.writers.figures import check_plot_output
from sifted.writers.rows import json_line

_ENCODER_HELP = (
    "A method, a saved model, a hub name, cls:NAME, mean:NAME, st:NAME, lstm, lstm:FILE, or "
    "infersent1:, infersent2: or dissent: with FILE@VECTORS. May be repeated."
)


def _option(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="Protocol")


def recover(
    files: Annotated[list[Path], typer.Argument(help=FILES_HELP)],
    reading: CorpusReading,
    encoder: Annotated[list[str] | None, model_option(_ENCODER_HELP, "--encoder", "-e")] = None,
    vectors: Annotated[str, model_option("The word vectors to recover.")] = "default",
    train_words: Annotated[int, _option("Words to fit the map on.")] = 1000,
    test_words: Annotated[int, _option("Words to test it on.")] = 100,
    contexts: Annotated[int, _option("The most sentences for each word.")] = 50,
    longest: Annotated[int, _option("The most words in a sentence.")] = 30,
    width: Annotated[int | None, _option("Compare all encoders at this width.")] = None,
    epochs: Annotated[int | None, _option("Of the original protocol; 50 with --plot.")] = None,
    seed: Annotated[int, _option("For the words, sentences and training.")] = 0,
    cache: Annotated[
        Path | None, typer.Option(help="Keep the sentence vectors here, also after the run.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the result: .png, .svg or .pdf.")] = None,
    as_json: Json = False,
) -> None:
    """Test whether a word can be recovered from the vectors of its sentences, with controls."""
    if plot:
        check_plot_output(plot)
    names = list(dict.fromkeys(encoder or ["auto"]))
    own_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "sifted"
    rows = experiment.recover(
        reading.open(files),
        names,
        vectors=vectors,
        train_words=train_words,
        test_words=test_words,
        contexts=contexts,
        longest=longest,
        width=width,
        epochs=50 * bool(plot) if epochs is None else epochs,
        cache=cache or own_cache,
        seed=seed,
    )
    if as_json:
        print(*(json_line(asdict(row)) for row in rows), sep="\n")
    else:
        header = ["encoder", "width", "condition", "cosine", "95%", "MRR", "95%", "median rank"]
        print_table([*header, "last epoch"] if rows[0].curve else header, map(_cells, rows))
    if plot:
        plot_recovery(rows, plot)
    for name in () if cache else names:  # vectors of private text stay no longer than they must
        cache_file(own_cache, name).unlink(missing_ok=True)


def _cells(row: experiment.Recovery) -> list[object]:
    cosine, mrr = (
        f"{low:.2f} to {high:.2f}" for low, high in (row.cosine_interval, row.mrr_interval)
    )
    scores = [row.cosine, cosine, row.mrr, mrr, f"{row.median_rank:g}", *row.curve[-1:]]
    return [row.encoder, row.dimensions, row.condition, *scores]
