from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import FILES_HELP, VECTORS_HELP, CorpusReading, Json, input_option
from sifted.errors import warn
from sifted.files.atomic import check_output
from sifted.readers import names
from sifted.readers.columns import label_column, pair_columns
from sifted.readers.corpus import cells_as_texts
from sifted.readers.inputs import open_table
from sifted.recovery.encoders import LSTM_WIDTH, train_encoder
from sifted.writers.rows import json_line


def train(
    objective: Annotated[str, typer.Argument(help="entailment, markers or autoencoder.")],
    files: Annotated[list[Path], typer.Argument(help=FILES_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The encoder's file.")],
    reading: CorpusReading,
    vectors: Annotated[str, typer.Option(help=VECTORS_HELP)] = "default",
    label: Annotated[str | None, input_option("For entailment.", "--label-column")] = None,
    width: Annotated[int, typer.Option(help="Of each direction.")] = LSTM_WIDTH,
    epochs: Annotated[int | None, typer.Option(help="By default 12, 2 or 1.")] = None,
    max_examples: Annotated[int, typer.Option(help="Read no more than these.")] = 100_000,
    seed: int = 0,
    as_json: Json = False,
) -> None:
    """Train a small BiLSTM encoder, to compare with in `sifted recover`."""
    check_output(output, [*files, vectors])
    examples: Iterable[Any]
    examples = (
        _labelled(files, reading, label) if objective == "entailment" else reading.open(files)
    )
    settings = {"width": width, "epochs": epochs, "max_examples": max_examples, "seed": seed}
    scores = train_encoder(objective, examples, output, vectors=vectors, **settings)  # type: ignore[arg-type]
    if as_json:
        print(json_line({"output": str(output)} | scores))
    else:
        print(
            f"Held out: accuracy {scores['accuracy']:.3f} and loss {scores['loss']:.3f}; by "
            f"frequency alone {scores['baseline_accuracy']:.3f} and {scores['baseline_loss']:.3f}"
        )
    tell(f"Trained on {scores['examples']:,} examples. Use it as --encoder lstm:{output}")


def _labelled(
    files: list[Path], reading: CorpusReading, label: str | None
) -> Iterator[tuple[str, ...]]:
    for file in files:
        table = open_table(file, reading, [*(reading.column or names.ENTAILMENT), label])
        usual = set(names.ENTAILMENT) <= set(map(names.plain, table.columns))
        columns = [
            *pair_columns(table, reading.column or names.ENTAILMENT * usual),
            label_column(table, label),
        ]
        for batch in table.batches(columns):
            rows = list(zip(*map(cells_as_texts, [table] * 3, columns, batch), strict=True))
            labelled = [(*row[:2], row[2].strip().lower()) for row in rows if row[2].strip(" -")]
            if len(labelled) < len(rows):
                warn(f"{table.name} has pairs without a label. They are left out.")
            yield from labelled
