from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import (
    VECTORS_HELP,
    CorpusInputOptions,
    Json,
    input_argument,
    input_option,
)
from sifted.errors import warn
from sifted.io.files.atomic import check_output
from sifted.io.readers import names
from sifted.io.readers.columns import label_column, pair_columns
from sifted.io.readers.inputs import open_table
from sifted.io.readers.texts import cells_as_texts
from sifted.io.readers.urls import Input
from sifted.io.writers.rows import json_line
from sifted.research.recovery.encoders import DEFAULT_LSTM_WIDTH, train_encoder


def train(
    objective: Annotated[str, typer.Argument(help="The task: entailment, markers or autoencoder.")],
    files: Annotated[list[Input], input_argument()],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to save the encoder in.")
    ],
    input_options: CorpusInputOptions,
    vectors: Annotated[str, typer.Option(help=VECTORS_HELP)] = "default",
    label: Annotated[
        str | None, input_option("The column of labels, for entailment.", "--label-column")
    ] = None,
    width: Annotated[
        int, typer.Option(help="The hidden size of each of the LSTM's two directions.")
    ] = DEFAULT_LSTM_WIDTH,
    epochs: Annotated[
        int | None,
        typer.Option(help="By default 12 for entailment, 2 for markers, 1 for autoencoder."),
    ] = None,
    max_examples: Annotated[
        int, typer.Option(help="The maximum number of examples to read.")
    ] = 100_000,
    seed: Annotated[int, typer.Option(help="The random seed.")] = 0,
    as_json: Json = False,
) -> None:
    """Train a small BiLSTM encoder, for comparison in `sifted recover`."""
    check_output(output, [*files, vectors])
    examples: Iterable[Any]
    if objective == "entailment":
        examples = _labelled_pairs(files, input_options, label)
    else:
        examples = input_options.open(files)
    scores = train_encoder(
        objective,
        examples,
        output,
        vectors=vectors,
        width=width,
        epochs=epochs,
        max_examples=max_examples,
        seed=seed,
    )
    if as_json:
        print(json_line({"output": str(output)} | scores))
    else:
        print(
            f"Held out: accuracy {scores['accuracy']:.3f} and loss {scores['loss']:.3f}; by "
            f"frequency alone {scores['baseline_accuracy']:.3f} and {scores['baseline_loss']:.3f}"
        )
    tell(f"Trained on {scores['examples']:,} examples. Use it as --encoder lstm:{output}")


def _labelled_pairs(
    files: list[Input], input_options: CorpusInputOptions, label_name: str | None
) -> Iterator[tuple[str, str, str]]:
    """Yield (premise, hypothesis, label), skipping pairs whose label is empty or a dash."""
    for file in files:
        text_names: Sequence[str] = input_options.column or names.ENTAILMENT
        table = open_table(file, input_options, text_names, other_columns=[label_name])
        has_standard_names = set(names.ENTAILMENT) <= set(map(names.normalise_name, table.columns))
        if not input_options.column and not has_standard_names:
            text_names = ()  # `pair_columns` then chooses the columns itself
        columns = [*pair_columns(table, text_names), label_column(table, label_name)]
        for batch in table.batches(columns):
            texts = [
                cells_as_texts(table, column, cells)
                for column, cells in zip(columns, batch, strict=True)
            ]
            rows = list(zip(*texts, strict=True))
            labelled = [
                (premise, hypothesis, label.strip().lower())
                for premise, hypothesis, label in rows
                if label.strip(" -")
            ]
            if len(labelled) < len(rows):
                warn(f"{table.name} has pairs without a label. They are left out.")
            yield from labelled
