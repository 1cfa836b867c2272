import math
from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.evaluate_search import JudgementOptions, print_search_evaluation
from sifted.cli.messages import tell
from sifted.cli.options import (
    METHOD_HELP,
    VECTORS_HELP,
    EmbedderOptions,
    GoldColumn,
    InputOptions,
    Json,
    ModelOptions,
    PairColumns,
    SavedModel,
    TextInputOptions,
    input_argument,
    input_option,
    model_option,
)
from sifted.embedding.linear.correlation import Estimate
from sifted.embedding.linear.recipe import method_settings
from sifted.errors import SiftedError
from sifted.io.readers.pairs import ScoredPairs, find_score_file, read_scored_pairs
from sifted.io.readers.urls import Input
from sifted.io.writers.figures import check_plot_output
from sifted.io.writers.rows import json_line
from sifted.research.evaluation import similarity
from sifted.research.evaluation.grid import Grid, evaluate_grid, rows_of
from sifted.research.plots import plot_methods
from sifted.runtime.terminal import print_table, short_names


def evaluate(
    pairs: Annotated[
        list[Input],
        input_argument(
            "Files with two texts and a gold score in each row. To evaluate search: a "
            "corpus, an index, or a folder in BEIR's layout."
        ),
    ],
    embedder_options: EmbedderOptions,
    input_options: InputOptions,
    judgement_options: JudgementOptions,
    model: SavedModel = None,
    vectors: Annotated[list[str] | None, model_option(f"{VECTORS_HELP} May be repeated.")] = None,
    method: Annotated[list[str] | None, model_option(f"{METHOD_HELP} May be repeated.")] = None,
    column: PairColumns = None,
    gold_column: GoldColumn = None,
    gold: Annotated[
        list[Path] | None,
        input_option("A file with one gold score on each line. Give one for each input."),
    ] = None,
    score: Annotated[
        bool, typer.Option("--score", help="Evaluate the model's score instead of its cosine.")
    ] = False,
    resamples: Annotated[
        int, typer.Option(min=0, help="Bootstrap samples for the intervals and the paired test.")
    ] = 1000,
    plot: Annotated[
        Path | None,
        typer.Option(help="Draw a bar chart of the results to a .png, .svg or .pdf file."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Correlate similarities with gold scores, or compare the modes of search on judgements.

    Each method is fitted on each file's own texts.
    """
    if judgement_options.apply_to(pairs):
        if gold or gold_column or score or plot:
            raise SiftedError("--gold, --gold-column, --score and --plot are for scored pairs.")
        one = {"vectors": vectors, "method": method}
        if any(values and len(values) > 1 for values in one.values()):
            raise SiftedError("To evaluate search, give --vectors and --method once each.")
        table, method_name = (values[0] if values else None for values in one.values())
        print_search_evaluation(
            pairs,
            judgement_options,
            TextInputOptions(
                **vars(input_options), column=column, id_column=judgement_options.id_column
            ),
            ModelOptions(**vars(embedder_options), model=model, vectors=table, method=method_name),
            resamples,
            as_json,
        )
        return
    for name in method or ():
        method_settings(name)  # refuses an unknown method before the files are read
    if plot:
        check_plot_output(plot, [*pairs, model])
    pair_sets = _read_pair_sets(pairs, gold, input_options, column, gold_column)
    saved_model = embedder_options.load(model, vectors, method) if model else None
    distinct_vectors = list(dict.fromkeys(vectors or []))
    settings = embedder_options.method_keywords() | {
        "lowercase": not embedder_options.keep_case,
        "threads": embedder_options.threads,
    }
    grid = evaluate_grid(
        pair_sets,
        saved_model,
        method or [],
        distinct_vectors,
        settings,
        score=score,
        resamples=resamples,
    )
    if plot:  # first, as printing ends the command if its pipe is closed
        plot_methods(grid, plot)
        tell(f"Drew the chart to {plot}")
    if as_json:
        for row in rows_of(grid):
            print(json_line(row))
    else:
        _print_table(grid)


def _read_pair_sets(
    pairs: list[Input],
    gold: list[Path] | None,
    input_options: InputOptions,
    columns: list[str] | None,
    gold_column: str | None,
) -> list[ScoredPairs]:
    # A pattern such as `raw/*` also matches the score files that belong to the pair files.
    score_files = {find_score_file(path) for path in pairs}
    pairs = [path for path in pairs if path not in score_files]
    if gold and len(gold) != len(pairs):
        raise SiftedError(f"Give --gold once for each of the {len(pairs)} files, in their order.")
    return [
        read_scored_pairs(
            path, input_options, columns or (), gold_column, gold[i] if gold else None
        )
        for i, path in enumerate(pairs)
    ]


def _print_table(grid: Grid) -> None:
    """Print correlations times 100, with 95% intervals and the gain over the first model."""
    if len(grid[0]) > 1:  # several files, so add their mean
        grid = [[*results, similarity.mean_of(results)] for results in grid]
    file_names = short_names([result.file for result in grid[0]])
    table_names = short_names([results[0].vectors for results in grid])
    rows = []
    for results in zip(*grid, strict=True):
        first = results[0]
        for result in results:
            gain = "" if result is first else _with_p_value(result.spearman - first.spearman)
            rows.append(
                {
                    "file": file_names[result.file],
                    "vectors": table_names[result.vectors],
                    "method": result.method,
                    "pairs": f"{result.pairs:,}",
                    "Spearman": _with_interval(result.spearman),
                    "Pearson": _with_interval(result.pearson),
                    "against first": gain,
                }
            )
    columns = list(rows[0])
    if len(table_names) == 1:
        columns.remove("vectors")
    if len(grid) == 1:
        columns.remove("against first")
    print_table(columns, ([row[column] for column in columns] for row in rows))


def _with_p_value(gain: Estimate) -> str:
    text = f"{gain.value * 100:+.1f}"
    if not math.isnan(gain.p_value):
        text += f" (p={gain.p_value:.3f})"
    return text


def _with_interval(estimate: Estimate) -> str:
    if math.isnan(estimate.value):
        return "undefined"
    text = f"{estimate.value * 100:.1f}"
    if estimate.interval:
        low, high = estimate.interval
        text += f" [{low * 100:.1f}, {high * 100:.1f}]"
    return text
