import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from sifted.cli.messages import report_blanks, tell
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
from sifted.embedder import Embedder
from sifted.errors import SiftedError
from sifted.evaluation import similarity
from sifted.evaluation.similarity import Result
from sifted.files.pairs import ScoredPairs, read_scored_pairs, score_file_of
from sifted.files.row_writers import json_line
from sifted.linear.correlation import Estimate
from sifted.linear.recipe import settings_of
from sifted.reports.plots import check_plot_output, plot_methods
from sifted.terminal import print_table, progress, short_names
from sifted.vectors import Table, load_table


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
    methods = list(dict.fromkeys(method or ["auto"]))
    own_settings = _by_method(settings.of_method(), methods)
    if plot:
        check_plot_output(plot)
    files = _read(pairs, gold, reading, column, gold_column)

    def candidates() -> Iterator[tuple[Embedder, Table | None]]:
        """Each model, with its table if it is still to be fitted."""
        if model:
            yield settings.load(model, vectors, method), None
            return
        for source in dict.fromkeys(vectors or ["default"]):
            table = load_table(source, lowercase=not settings.keep_case)
            for name in methods:
                yield Embedder(table, name, threads=settings.threads, **own_settings[name]), table

    grid: list[list[Result]] = []  # by model, then by file
    with progress("Evaluating", len(files) * len(methods) * len(vectors or [""])) as report:
        for embedder, table in candidates():
            grid.append([])
            for file in files:
                if table:
                    embedder.fit(similarity.corpus_for(file, table))
                result = similarity.evaluate(embedder, file, score=score, resamples=resamples)
                report_blanks(result.blanks, result.pairs, "pair", f"{file.name}: ")
                grid[-1].append(result)
                report(sum(map(len, grid)))
    if as_json:
        _print_json(grid)
    else:
        _print_table(grid)
    if plot:
        plot_methods(grid, plot)
        tell(f"Drew the chart to {plot}")


def _by_method(given: dict[str, Any], methods: list[str]) -> dict[str, dict[str, Any]]:
    """Each method gets the settings that it reads. One that none reads goes on, to be warned of."""
    read = {name for method in methods for name in settings_of(method)}
    return {
        method: {
            name: given[name] for name in given if name in settings_of(method) or name not in read
        }
        for method in methods
    }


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


def _print_json(grid: list[list[Result]]) -> None:
    for results in zip(*grid, strict=True):
        first = results[0]
        for result in results:
            record = {
                "file": result.file,
                "method": result.method,
                "vectors": result.vectors,
                "pairs": result.pairs,
                "zero_pairs": result.blanks,
                "spearman": result.spearman.value,
                "pearson": result.pearson.value,
                "spearman_interval": result.spearman.interval,
                "pearson_interval": result.pearson.interval,
            }
            if result is not first:
                gain = result.spearman - first.spearman
                record |= {
                    "baseline": {"method": first.method, "vectors": first.vectors},
                    "difference": gain.value,
                    "difference_interval": gain.interval,
                    "p_value": gain.p_value,
                }
            print(json_line(record))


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
