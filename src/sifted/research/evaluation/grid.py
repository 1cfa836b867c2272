"""`evaluate`: every method and table, on every set of scored pairs."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NotRequired, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from sifted.embedder import Embedder
from sifted.embedding.linear.recipe import method_settings
from sifted.embedding.vectors import Table, load_table
from sifted.errors import SiftedError, checked_int
from sifted.io.files.streams import PathLike
from sifted.io.readers.inputs import ReadOptions
from sifted.io.readers.pairs import ScoredPairs, read_scored_pairs, scored_pairs_from_columns
from sifted.io.rows import RowList
from sifted.io.values import as_list
from sifted.kernel.batches import Texts
from sifted.research.evaluation import similarity
from sifted.research.evaluation.similarity import Correlations
from sifted.runtime.terminal import progress

PairSet: TypeAlias = PathLike | tuple[Texts, Texts, ArrayLike]
# `grid[i][j]` is the result of model `i` on set `j`.
Grid: TypeAlias = list[list[Correlations]]


class Baseline(TypedDict):
    method: str
    vectors: str


class EvaluationRow(TypedDict):
    file: str
    method: str
    vectors: str
    pairs: int
    zero_pairs: int
    spearman: float
    pearson: float
    spearman_interval: list[float] | None
    pearson_interval: list[float] | None
    baseline: NotRequired[Baseline]
    difference: NotRequired[float]
    difference_interval: NotRequired[list[float] | None]
    p_value: NotRequired[float]


def evaluate(
    pairs: PairSet | list[PathLike] | Mapping[str, PairSet],
    *,
    methods: str | Iterable[str] | None = None,
    vectors: object = None,
    model: Embedder | None = None,
    score: bool = False,
    resamples: int = 1000,
    **settings: Any,
) -> RowList[EvaluationRow]:
    """Correlate similarities with gold scores. Each method is fitted on each set's own texts.

    Args:
        pairs: A file of scored pairs or a tuple `(left, right, scores)`; or several, as a list of
            files or a dict by name.
        methods: One or more of `Embedder`'s methods. By default, "auto".
        vectors: What `Embedder` takes as `vectors`, or a list of them. By default, "default".
        model: Evaluate this model as it is, in place of `methods` and `vectors`.
        score: Evaluate `Embedder.score`, not the cosine.
        resamples: Bootstrap samples for the 95% intervals and the paired test.
        **settings: `Embedder`'s other keywords. Each goes to the methods that use it.

    Returns:
        A list with a dict for each set, table and method, as `sifted evaluate --json` prints them.

    >>> import sifted
    >>> left = ["She has a fever."] * 3
    >>> right = ["She has a fever today.", "He has a cough.", "Stocks fell."]
    >>> rows = sifted.evaluate((left, right, [5, 2, 0]), methods="mean")
    >>> round(rows[0]["spearman"], 2)
    1.0
    """
    if model is not None and (methods is not None or vectors is not None or settings):
        raise SiftedError("A given model has its own vectors, method and settings. Leave them out.")
    resamples = checked_int("resamples", resamples, 0)
    if vectors is None:
        vectors = []
    sources = vectors if isinstance(vectors, list) else [vectors]
    grid = evaluate_grid(
        _pair_sets(pairs),
        model,
        as_list(methods),
        sources,
        settings,
        score=score,
        resamples=resamples,
    )
    return rows_of(grid)


def evaluate_grid(
    sets: Sequence[ScoredPairs],
    model: Embedder | None,
    methods: Sequence[str],
    vectors: Sequence[object],
    settings: dict[str, Any],
    *,
    score: bool,
    resamples: int,
) -> Grid:
    """Evaluate `model` on each set or, without a model, every method with every table."""
    methods = list(dict.fromkeys(methods or ["auto"]))
    vectors = vectors or ["default"]
    candidates = [(model, None)] if model else _unfitted_models(methods, vectors, settings)
    grid: Grid = []
    with progress("Evaluating", len(sets) * len(methods) * len(vectors)) as report:
        for candidate, table in candidates:
            grid.append([])
            for pairs in sets:
                if table:
                    candidate.fit(similarity.corpus_for(pairs, table))
                result = similarity.evaluate(candidate, pairs, score=score, resamples=resamples)
                similarity.warn_of_zero_pairs(result.zero_pairs, result.pairs, f"{pairs.name}: ")
                grid[-1].append(result)
                report(sum(map(len, grid)))
    return grid


def rows_of(grid: Grid) -> RowList[EvaluationRow]:
    """Flatten the grid, set by set. Each model after the first is compared with the first."""
    rows = RowList(EvaluationRow)
    for results in zip(*grid, strict=True):
        first = results[0]
        for result in results:
            row: EvaluationRow = {
                "file": result.file,
                "method": result.method,
                "vectors": result.vectors,
                "pairs": result.pairs,
                "zero_pairs": result.zero_pairs,
                "spearman": result.spearman.value,
                "pearson": result.pearson.value,
                "spearman_interval": result.spearman.interval,
                "pearson_interval": result.pearson.interval,
            }
            if result is not first:
                gain = result.spearman - first.spearman
                row["baseline"] = {"method": first.method, "vectors": first.vectors}
                row["difference"] = gain.value
                row["difference_interval"] = gain.interval
                row["p_value"] = gain.p_value
            rows.append(row)
    return rows


def _unfitted_models(
    methods: Sequence[str], vectors: Sequence[object], settings: dict[str, Any]
) -> Iterator[tuple[Embedder, Table | None]]:
    """Yield a model for each table and method, with the settings that its method uses.

    A setting that none of the methods uses goes to every model. Either it is a general one, such
    as `precision`, or `Embedder` warns about it.
    """
    used = {name for method in methods for name in method_settings(method)}
    for source in vectors:
        table = load_table(source, lowercase=bool(settings.get("lowercase", True)))
        for method in methods:
            model_settings = {
                name: value
                for name, value in settings.items()
                if name in method_settings(method) or name not in used
            }
            yield Embedder(table, method, **model_settings), table


def _pair_sets(pairs: Any) -> list[ScoredPairs]:
    if isinstance(pairs, Mapping):
        named = list(pairs.items())
    elif isinstance(pairs, list):
        named = [(None, item) for item in pairs]
    else:
        named = [(None, pairs)]
    sets = []
    for name, item in named:
        if isinstance(item, str | os.PathLike):
            pair_set = read_scored_pairs(item, ReadOptions())
            sets.append(pair_set if name is None else replace(pair_set, name=str(name)))
        elif isinstance(item, tuple) and len(item) == 3:
            sets.append(scored_pairs_from_columns("pairs" if name is None else str(name), *item))
        else:
            raise SiftedError("Give scored pairs as a file, or as a tuple (left, right, scores).")
    if not sets:
        raise SiftedError("There are no pairs to evaluate on. Give at least one set.")
    return sets
