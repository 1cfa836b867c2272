from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import typer

from sifted.cli.messages import tell
from sifted.cli.options import (
    InputOptions,
    ModelOptions,
    OutputOptions,
    PairColumns,
    input_argument,
)
from sifted.embedding.model.scoring import WordMatch
from sifted.errors import pluralise
from sifted.io.arrow import Columns, ColumnType
from sifted.io.readers.columns import pair_columns
from sifted.io.readers.inputs import open_table
from sifted.io.readers.texts import ColumnTexts, cells_as_texts
from sifted.io.readers.urls import Input
from sifted.io.rows import RowStream
from sifted.kernel.arrays import Float32s
from sifted.research.evaluation.similarity import find_zero_pairs, warn_of_zero_pairs

# For --explain.
_MAX_WORDS_SHOWN = 5
_MIN_MATCH_COSINE = 0.3


def compare(
    pairs: Annotated[Input, input_argument("A file with two texts in each row.")],
    model_options: ModelOptions,
    input_options: InputOptions,
    output: OutputOptions,
    column: PairColumns = None,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="Add the matches, the rest, and the facts that differ."),
    ] = False,
) -> None:
    """Give each pair of texts a similarity (the cosine) and a score."""
    output.check([pairs, *model_options.files])
    table = open_table(pairs, input_options, column or (), has_columns=True)
    text_columns = pair_columns(table, column or ())
    left_column, right_column = text_columns
    all_columns = range(len(table.columns))
    model = model_options.load_or_fit(ColumnTexts([(table, text_columns)]))

    added: dict[str, ColumnType] = {"similarity": "float64", "score": "float64"}
    if explain:
        added |= {"matched": "string", "unmatched": "string", "differences": "string"}
    input_names = [f"input_{name}" if name.lower() in added else name for name in table.columns]
    names = [*input_names, *added]
    types: list[ColumnType] = [partial(table.arrow_type, position) for position in all_columns]
    types += added.values()
    pair_count = 0
    zero_pairs = 0

    def batches() -> Iterator[Columns]:
        nonlocal pair_count, zero_pairs
        for batch in table.batches(all_columns, "Comparing"):
            left = cells_as_texts(table, left_column, batch[left_column])
            right = cells_as_texts(table, right_column, batch[right_column])
            cosines = model.compare(left, right)
            pair_count += len(left)
            zero_pairs += int(find_zero_pairs(model, left, right, cosines).sum())
            results: list[list[Any]] = [_rounded(cosines), _rounded(model.score(left, right))]
            if explain:
                explanations = list(map(model.explain, left, right))
                results.append([_matched_words(words) for words in explanations])
                results.append([_unmatched_words(words) for words in explanations])
                results.append([_differences(words) for words in explanations])
            yield [*batch, *results]

    result = RowStream(zip(names, types, strict=True), batches(), [pairs])
    result.write(output)
    output.summarise({"output": str(output.path), "pairs": pair_count, "zero_pairs": zero_pairs})
    if output.path:
        tell(f"Wrote {pluralise(pair_count, 'pair')} to {output.path}")
    warn_of_zero_pairs(zero_pairs, pair_count)


def _matched_words(words: list[WordMatch]) -> str:
    """The matches that add most to the score, such as "chest, pain ~ discomfort (0.52)"."""
    labels: dict[frozenset[str], str] = {}  # a match is listed once, though both sides report it
    for row in sorted(words, key=lambda row: -row["weight"] * row["cosine"]):
        if row["match"] and row["cosine"] >= _MIN_MATCH_COSINE:
            if row["side"] == "left":
                left, right = row["word"], row["match"]
            else:
                left, right = row["match"], row["word"]
            label = left if left == right else f"{left} ~ {right} ({row['cosine']:.2f})"
            labels.setdefault(frozenset((left, right)), label)
    return ", ".join(list(labels.values())[:_MAX_WORDS_SHOWN])


def _unmatched_words(words: list[WordMatch]) -> str:
    unmatched = [row["word"] for row in words if row["cosine"] < _MIN_MATCH_COSINE]
    return ", ".join(unmatched[:_MAX_WORDS_SHOWN])


def _differences(words: list[WordMatch]) -> str:
    """Such as "drug: tylenol, warfarin; value: 5, 10"."""
    by_kind: dict[str, dict[str, None]] = {}
    for row in sorted(words, key=lambda row: row["side"]):
        for kind in filter(None, row["difference"].split(", ")):
            by_kind.setdefault(kind, {})[row["word"]] = None
    return "; ".join(f"{kind}: {', '.join(own)}" for kind, own in by_kind.items())


def _rounded(values: Float32s) -> list[float]:
    """Round to seven decimals, which is all the precision that float32 has."""
    return [round(value, 7) for value in values.tolist()]
