import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.arrays import Float32s
from sifted.cli.messages import report_blanks, tell
from sifted.cli.options import FILES_HELP, Json, OneModel, Reading, input_option
from sifted.errors import SiftedError, counted, warn
from sifted.files.atomic import check_output, replacing
from sifted.files.columns import id_column as find_ids
from sifted.files.columns import text_column
from sifted.files.corpus import IdentifiedTexts
from sifted.files.inputs import open_table
from sifted.files.row_writers import json_line
from sifted.files.vector_writers import write_npy, write_parquet
from sifted.storage import check_destination


def embed(
    files: Annotated[list[Path], typer.Argument(help=FILES_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .npy or .parquet file.")],
    options: OneModel,
    reading: Reading,
    column: Annotated[str | None, input_option("The text column, by name or number.")] = None,
    id_column: Annotated[str | None, input_option("By default 'id', or else row numbers.")] = None,
    as_json: Json = False,
) -> None:
    """Write a vector for each row. Without --model, also save the model that was fitted."""
    if output.suffix.lower() not in (".npy", ".parquet"):
        raise SiftedError(f"Cannot tell the format of {output}. End it in .npy or .parquet.")
    check_output(output, [*files, *options.files])
    folder = options.model or output.with_name(f"{output.name}.model")
    if not options.model:
        check_destination(folder)
    tables = [open_table(file, reading, [column, id_column]) for file in files]
    texts = IdentifiedTexts([(t, text_column(t, column), find_ids(t, id_column)) for t in tables])
    model = options.ready_for(texts.corpus)
    rows = blanks = 0

    def batches() -> Iterator[tuple[Sequence[Any], Float32s]]:
        nonlocal rows, blanks
        for ids, batch in texts.batches("Embedding"):
            vectors = model.encode(batch)
            rows += len(vectors)
            blanks += int((~vectors[vectors[:, 0] == 0].any(axis=1)).sum())
            yield ids, vectors

    with replacing(output) as draft:
        if output.suffix.lower() == ".npy":
            write_npy(draft, model.dimensions, (vectors for _, vectors in batches()))
        else:
            write_parquet(draft, model.dimensions, texts.id_type(), batches())
        if not options.model:
            if folder.exists():
                warn(f"Replaced {folder}. To keep a model, give it as --model, or rename it first.")
            model.save(folder)

    report_blanks(blanks, rows, "text")
    if as_json:
        facts = {"rows": rows, "dimensions": model.dimensions, "zero_rows": blanks}
        print(json_line({"output": str(output), "model": str(folder)} | facts))
    tell(f"Wrote {counted(rows, 'vector')} of {model.dimensions} dimensions to {output}")
    if not options.model:
        tell(f"To embed more texts comparably, add: --model {shlex.quote(str(folder))}")
