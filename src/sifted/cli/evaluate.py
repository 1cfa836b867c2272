import math
from pathlib import Path
from typing import Annotated

import typer

from sifted.cli.messages import tell
from sifted.cli.options import (
    METHOD_HELP,
    VECTORS_HELP,
    GoldColumn,
    Json,
    PairColumns,
    Reading,
    SavedModel,
    Settings,
    input_option,
    model_option,
)
from sifted.common.terminal import print_table, short_names
from sifted.errors import SiftedError
from sifted.evaluation import similarity
from sifted.evaluation.grid import evaluate_grid, rows_of
from sifted.evaluation.similarity import Result
from sifted.linear.correlation import Estimate
from sifted.linear.recipe import method_settings
from sifted.readers.pairs import ScoredPairs, read_scored_pairs, score_file_of
from sifted.reports.plots import plot_methods
from sifted.writers.figures import check_plot_output
from sifted.writers.rows import json_line


def evaluate(
    pairs: Annotated[list[Path], typer.Argument(help="Files of two texts and a gold score.")],
    settings: Settings,
    reading: Reading,
    model: SavedModel = None,
    vectors: Annotated[list[str] | None, model_option(f"{VECTORS_HELP} May be repeated.")] = None,
    method: Annotated[list[str] | None, model_option(f"{METHOD_HELP} May be repeated.")] = None,
    column: PairColumns = None,
    gold_column: GoldColumn = None,
    gold: Annotated[
        list[Path] | None, input_option("A file of one score a line; give one for each file.")
    ] = None,
    score: Annotated[
        bool, typer.Option("--score", help="Judge the model's score, not its cosine.")
    ] = False,
    resamples: Annotated[
        int, typer.Option(min=0, help="Bootstrap samples for the intervals and the paired test.")
    ] = 1000,
    plot: Annotated[
        Path | None, typer.Option(help="Draw methods by vectors to a .png, .svg or .pdf file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Correlate similarities with gold scores. Each method is fitted on each file's own texts."""
    for name in method or ():
        method_settings(name)  # refuses an unknown method before the files are read
    if plot:
        check_plot_output(plot)
    files = _read(pairs, gold, reading, column, gold_column)
    grid = evaluate_grid(
        files,
        settings.load(model, vectors, method) if model else None,
        method or [],
        list(dict.fromkeys(vectors or [])),
        settings.of_method() | {"lowercase": not settings.keep_case, "threads": settings.threads},
        score=score,
        resamples=resamples,
    )
    if as_json:
        for row in rows_of(grid):
            print(json_line(row))
    else:
        _print_table(grid)
    if plot:
        plot_methods(grid, plot)
        tell(f"Drew the chart to {plot}")


def _read(
    pairs: list[Path],
    gold: list[Path] | None,
    reading: Reading,
    columns: list[str] | None,
    gold_column: str | None,
) -> list[ScoredPairs]:
    # `raw/*` names the score files too.
    score_files = {score_file_of(path) for path in pairs}
    pairs = [path for path in pairs if path not in score_files]
    if gold and len(gold) != len(pairs):
        raise SiftedError(f"Give --gold once for each of the {len(pairs)} files, in their order.")
    return [
        read_scored_pairs(path, reading, columns or (), gold_column, gold[at] if gold else None)
        for at, path in enumerate(pairs)
    ]


def _print_table(grid: list[list[Result]]) -> None:
    """Correlations times 100, with 95% intervals, and each one's gain over the file's first."""
    if len(grid[0]) > 1:
        grid = [[*results, similarity.mean_of(results)] for results in grid]
    labels = short_names([result.file for result in grid[0]])
    tables = short_names([results[0].vectors for results in grid])
    rows = []
    for results in zip(*grid, strict=True):
        for result in results:
            gain = result.spearman - results[0].spearman
            test = f"{gain.value * 100:+.1f}"
            if not math.isnan(gain.p_value):
                test += f" (p={gain.p_value:.3f})"
            rows.append(
                {
                    "file": labels[result.file],
                    "vectors": tables[result.vectors],
                    "method": result.method,
                    "pairs": f"{result.pairs:,}",
                    "Spearman": _with_interval(result.spearman),
                    "Pearson": _with_interval(result.pearson),
                    "against first": "" if result is results[0] else test,
                }
            )
    hidden = {"vectors": len(tables) == 1, "against first": len(grid) == 1}
    names = [name for name in rows[0] if not hidden.get(name)]
    print_table(names, ([row[name] for name in names] for row in rows))


def _with_interval(estimate: Estimate) -> str:
    if math.isnan(estimate.value):
        return "undefined"
    bounds = ", ".join(f"{bound * 100:.1f}" for bound in estimate.interval or ())
    return f"{estimate.value * 100:.1f}" + (f" [{bounds}]" if bounds else "")
