from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import Json, OneModel, PairColumns, Raw, Reading, RowOutput
from sifted.common.arrays import Float32s
from sifted.common.tables import Columns, ColumnType, TableStream, distinct_names
from sifted.errors import pluralise
from sifted.evaluation.similarity import has_blank, warn_of_zero_pairs
from sifted.model.scoring import WordMatch
from sifted.readers.columns import pair_columns
from sifted.readers.corpus import Corpus, cells_as_texts
from sifted.readers.inputs import open_table
from sifted.writers.rows import check_row_output, json_line, write_table

# How many words --explain shows, and the cosine from which two words count as a match.
_SHOWN = 5
_MATCH = 0.3


def compare(
    pairs: Annotated[Path, typer.Argument(help="A file with two texts in each row.")],
    options: OneModel,
    reading: Reading,
    output: RowOutput = None,
    column: PairColumns = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the words that match, and those that do not.")
    ] = False,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """Give each pair of texts a similarity (the cosine) and a score."""
    check_row_output(output, [pairs, *options.files])
    table = open_table(pairs, reading, column or (), has_columns=True)
    sides, everything = pair_columns(table, column or ()), range(len(table.columns))
    model = options.ready_for(Corpus([(table, sides)]))
    added = ["similarity", "score", *(["matched", "unmatched"] if explain else [])]
    kept = [f"input_{name}" if name.lower() in added else name for name in table.columns]
    names = distinct_names([*kept, *added])
    rows = blanks = 0

    def batches() -> Iterator[Columns]:
        nonlocal rows, blanks
        for batch in table.batches(everything, "Comparing"):
            left, right = (cells_as_texts(table, side, batch[side]) for side in sides)
            cosines = model.compare(left, right)
            rows += len(left)
            blanks += int(has_blank(model, left, right, cosines).sum())
            more: list[list[Any]] = [_rounded(cosines), _rounded(model.score(left, right))]
            if explain:
                words = list(map(model.explain, left, right))
                more += [list(map(_matched, words)), list(map(_unmatched, words))]
            yield [*batch, *more]

    types: list[ColumnType] = [partial(table.arrow_type, column) for column in everything]
    types += ["float64", "float64", "string", "string"][: len(added)]
    result = TableStream(list(zip(names, types, strict=True)), batches())
    write_table(output, result, as_json=as_json, raw=raw)
    if output:
        if as_json:
            print(json_line({"output": str(output), "pairs": rows, "zero_pairs": blanks}))
        tell(f"Wrote {pluralise(rows, 'pair')} to {output}")
    warn_of_zero_pairs(blanks, rows)


def _matched(words: list[WordMatch]) -> str:
    """Such as "chest, pain ~ discomfort (0.52)", by how much each adds to the score."""
    shown: dict[frozenset[str], str] = {}
    for row in sorted(words, key=lambda row: -row["weight"] * row["cosine"]):
        if row["match"] and row["cosine"] >= _MATCH:
            left, right = (row["word"], row["match"])[:: 1 if row["side"] == "left" else -1]
            text = left if left == right else f"{left} ~ {right} ({row['cosine']:.2f})"
            shown.setdefault(frozenset((left, right)), text)
    return ", ".join(list(shown.values())[:_SHOWN])


def _unmatched(words: list[WordMatch]) -> str:
    return ", ".join([row["word"] for row in words if row["cosine"] < _MATCH][:_SHOWN])


def _rounded(values: Float32s) -> list[float]:
    """Without the digits that float32 does not have."""
    return [round(value, 7) for value in values.tolist()]
