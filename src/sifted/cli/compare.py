from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.arrays import Float32s
from sifted.cli.messages import report_blanks, tell
from sifted.cli.options import Json, OneModel, PairColumns, Reading
from sifted.errors import counted
from sifted.evaluation.similarity import has_blank
from sifted.files.atomic import check_output
from sifted.files.columns import pair_columns
from sifted.files.corpus import Corpus, texts_in
from sifted.files.inputs import open_table
from sifted.files.names import distinct
from sifted.files.row_writers import check_row_output, json_line, print_rows, write_rows
from sifted.files.table import Columns


def compare(
    pairs: Annotated[Path, typer.Argument(help="A file with two texts in each row.")],
    options: OneModel,
    reading: Reading,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .csv, .tsv, .jsonl or .parquet file.")
    ] = None,
    column: PairColumns = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Do not escape text that a spreadsheet would run.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Give each pair of texts a similarity (the cosine) and a score."""
    if output:
        check_row_output(output)
        check_output(output, [pairs, *options.files])
    table = open_table(pairs, reading, has_columns=True)
    sides, everything = pair_columns(table, column or ()), range(len(table.columns))
    model = options.ready_for(Corpus([(table, sides)]))
    added = ["similarity", "score"]
    kept = [f"input_{name}" if name.lower() in added else name for name in table.columns]
    names = distinct([*kept, *added])
    rows = blanks = 0

    def batches() -> Iterator[Columns]:
        nonlocal rows, blanks
        for batch in table.batches(everything, "Comparing"):
            left, right = (texts_in(table, side, batch[side]) for side in sides)
            cosines = model.compare(left, right)
            rows += len(left)
            blanks += int(has_blank(model, left, right, cosines).sum())
            yield [*batch, _rounded(cosines), _rounded(model.score(left, right))]

    def types() -> list[Any]:
        import pyarrow

        return [*map(table.arrow_type, everything), pyarrow.float64(), pyarrow.float64()]

    if output:
        write_rows(output, names, types, batches(), raw=raw)
        if as_json:
            print(json_line({"output": str(output), "pairs": rows, "zero_pairs": blanks}))
        tell(f"Wrote {counted(rows, 'pair')} to {output}")
    else:
        print_rows(names, batches(), as_json=as_json, raw=raw)
    report_blanks(blanks, rows, "pair")


def _rounded(values: Float32s) -> list[float]:
    """Without the digits that float32 does not have."""
    return [round(value, 7) for value in values.tolist()]
