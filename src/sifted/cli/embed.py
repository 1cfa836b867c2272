import shlex
from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.messages import tell
from sifted.cli.options import FILES_HELP, Json, OneModel, TextReading
from sifted.errors import SiftedError, pluralise, warn
from sifted.files.atomic import atomic_write, check_output
from sifted.linear.precision import checked_dtype
from sifted.model.storage import check_destination
from sifted.writers.rows import json_line
from sifted.writers.vectors import npy_writer, parquet_writer


def embed(
    files: Annotated[list[Path], typer.Argument(help=FILES_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .npy or .parquet file.")],
    options: OneModel,
    reading: TextReading,
    dtype: Annotated[str, typer.Option(help="float32, float16, int8 or binary.")] = "float32",
    as_json: Json = False,
) -> None:
    """Write a vector for each row. Without --model, also save the model that was fitted."""
    if output.suffix.lower() not in (".npy", ".parquet"):
        raise SiftedError(f"{output} is in no format for vectors. End it in .npy or .parquet.")
    if reading.sentences and output.suffix.lower() == ".npy":
        warn("A .npy file cannot say where each sentence is from. Write .parquet to keep that.")
    checked_dtype(dtype)
    check_output(output, [*files, *options.files])
    folder = options.model or output.with_name(f"{output.name}.model")
    if not options.model:
        check_destination(folder)
    texts = reading.open(files)
    model = options.ready_for(texts.corpus)
    like, rows, blanks = model.encode([], dtype=dtype), 0, 0
    with atomic_write(output) as draft:
        plain = output.suffix.lower() == ".npy"
        with (
            npy_writer(draft, like)
            if plain
            else parquet_writer(draft, like, texts.label_types()) as write
        ):
            for batch in texts.batches("Embedding"):
                vectors = model.encode(batch.texts, dtype=dtype)
                rows += len(vectors)
                blanks += int((~vectors[vectors[:, 0] == 0].any(axis=1)).sum())
                write([batch.ids, *batch.places.values()], vectors)
        if not options.model:
            if folder.exists():
                warn(f"Replaced {folder}. To keep a model, give it as --model, or rename it first.")
            model.save(folder)

    if blanks:
        warn(
            f"{blanks:,} of {pluralise(rows, 'text')} had no known token, "
            "and got a vector of zeros."
        )
    if as_json:
        facts = {"rows": rows, "dimensions": model.dimensions, "zero_rows": blanks}
        print(json_line({"output": str(output), "model": str(folder)} | facts))
    tell(f"Wrote {pluralise(rows, 'vector')} of {model.dimensions} dimensions to {output}")
    if not options.model:
        tell(f"To embed more texts comparably, add: --model {shlex.quote(str(folder))}")
