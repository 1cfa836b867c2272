import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.messages import tell
from sifted.cli.options import Json, ModelOptions, TextInputOptions, input_argument
from sifted.embedding.model.storage import check_destination
from sifted.errors import SiftedError, pluralise, warn
from sifted.io.files.atomic import atomic_write, check_output, uninterrupted
from sifted.io.readers.urls import Input
from sifted.io.writers.rows import json_line
from sifted.io.writers.vectors import npy_writer, parquet_writer
from sifted.kernel.arrays import Array
from sifted.kernel.precision import checked_dtype


def embed(
    files: Annotated[list[Input], input_argument()],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Write to a .npy or .parquet file.")
    ],
    model_options: ModelOptions,
    input_options: TextInputOptions,
    dtype: Annotated[
        str, typer.Option(help="The vectors' type: float32, float16, int8 or binary.")
    ] = "float32",
    as_json: Json = False,
) -> None:
    """Write a vector for each row. Without --model, also save the model that was fitted."""
    suffix = output.suffix.lower()
    if suffix not in (".npy", ".parquet"):
        raise SiftedError(f"{output} is in no format for vectors. End it in .npy or .parquet.")
    if input_options.sentences and suffix == ".npy":
        warn("A .npy file cannot say where each sentence is from. Write .parquet to keep that.")
    checked_dtype(dtype)
    check_output(output, [*files, *model_options.files])
    model_folder = model_options.model or output.with_name(f"{output.name}.model")
    saves_model = not model_options.model
    if saves_model:
        check_destination(model_folder)
    texts = input_options.open(files)
    model = model_options.load_or_fit(texts)
    template = model.encode([], dtype=dtype)  # gives the writer the vectors' width and type
    row_count = 0
    zero_rows = 0
    with ExitStack() as last_steps, atomic_write(output) as draft:
        if suffix == ".npy":
            writer = npy_writer(draft, template)
        else:
            writer = parquet_writer(draft, template, texts.label_types())
        with writer as write:
            for batch in texts.batches("Embedding"):
                vectors = model.encode(batch.texts, dtype=dtype)
                row_count += len(vectors)
                zero_rows += _count_zero_rows(vectors)
                write([batch.ids, *batch.places.values()], vectors)
        if saves_model:
            if model_folder.exists():
                warn(
                    f"Replaced {model_folder}. "
                    "To keep a model, give it as --model, or rename it first."
                )
            last_steps.enter_context(uninterrupted())  # until the vectors are in place too
            model.save(model_folder)

    if zero_rows:
        warn(
            f"{zero_rows:,} of {pluralise(row_count, 'text')} had no known token, "
            "and got a vector of zeros."
        )
    if as_json:
        summary = {
            "output": str(output),
            "model": str(model_folder),
            "rows": row_count,
            "dimensions": model.dimensions,
            "zero_rows": zero_rows,
        }
        print(json_line(summary))
    tell(f"Wrote {pluralise(row_count, 'vector')} of {model.dimensions} dimensions to {output}")
    if saves_model:
        tell(f"To embed more texts comparably, add: --model {shlex.quote(str(model_folder))}")


def _count_zero_rows(vectors: Array) -> int:
    candidates = vectors[vectors[:, 0] == 0]  # far faster than reading every column of every row
    return int((~candidates.any(axis=1)).sum())
