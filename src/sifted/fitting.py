"""The passes over a corpus: count, add, solve."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from sifted.arrays import Counts, Floats
from sifted.errors import SiftedError, warn
from sifted.files.streams import PathLike
from sifted.files.wordlists import OWN_STOP_WORDS, read_frequencies, read_stop_words
from sifted.kernel import Kernel
from sifted.linear import auto
from sifted.linear.correction import Correction
from sifted.linear.recipe import Recipe, recipe_for
from sifted.linear.solve import solve, token_weights
from sifted.linear.statistics import Background, Statistics, moment_of
from sifted.model import Fit, Setup
from sifted.text import WordTokenizer
from sifted.text.inputs import Batch, Texts, batches, rereadable

StopWords: TypeAlias = PathLike | Iterable[str]
Frequencies: TypeAlias = PathLike | Mapping[str, float]


def background_of(
    kernel: Kernel, stop_words: StopWords | None, frequencies: Frequencies | None
) -> Background:
    """Turns lists of words into arrays over tokens, so that a model needs the files no more."""
    if stop_words is None or isinstance(stop_words, str | os.PathLike):
        stop_words = read_stop_words(OWN_STOP_WORDS if stop_words is None else stop_words)
    stops = _count(kernel, batches(stop_words), 1)[1]
    if frequencies is None:
        return Background(stops)

    if isinstance(frequencies, str | os.PathLike):
        frequencies = read_frequencies(frequencies)
    counts = _checked_counts(frequencies)
    ids, offsets = kernel.tokenize(list(frequencies))
    pieces = np.diff(offsets)
    # A word's count goes to each of its pieces. A word that the table lacks is still text.
    total = counts @ np.maximum(pieces, 1)
    shares = np.bincount(ids, np.repeat(counts, pieces), len(stops)) / total
    if not shares.any():
        raise SiftedError("The frequencies hold no word that the vectors have. Check the file.")
    whole_words = isinstance(kernel.tokenizer, WordTokenizer)
    return Background(stops, shares, counts / counts.sum() if whole_words else shares[shares > 0])


def fit_on(setup: Setup, kernel: Kernel, texts: Texts, earlier: Fit | None, threads: int) -> Fit:
    """Learn from the texts, on top of what `earlier` learned."""
    recipe = recipe_for(setup.method, setup.settings)
    passes = rereadable(texts) if recipe.needs_sentences else nullcontext(lambda: batches(texts))
    with passes as read:
        count, counts = _count(kernel, read(), threads)
        if not counts.any() and (count or not earlier):
            warn(
                "There was no known token to fit on. Check that these are the texts you meant, "
                "and in the language of the vectors."
            )
        before = earlier.statistics if earlier else Statistics(0, np.zeros_like(counts))
        statistics = replace(before, texts=before.texts + count, counts=before.counts + counts)
        if not recipe.needs_sentences:
            return solved(setup, statistics)

        # The moment so far was summed under the first fit's weights, so they have to stay.
        if earlier:
            weights = earlier.correction.weights
        else:
            weights = token_weights(recipe, statistics, setup.background)
        statistics = _add_moment(statistics, setup, kernel, read(), count, weights, threads)
    return _fit_with(recipe, (), setup, weights, statistics)


def solved(setup: Setup, statistics: Statistics) -> Fit:
    """The fit of a method that needs only token counts."""
    recipe, reasons = recipe_for(setup.method, setup.settings), tuple[str, ...]()
    if setup.method == "auto":
        recipe, reasons = auto.choose(setup.table.vectors, statistics, setup.background)
    weights = token_weights(recipe, statistics, setup.background)
    return _fit_with(recipe, reasons, setup, weights, statistics)


def _fit_with(
    recipe: Recipe,
    reasons: tuple[str, ...],
    setup: Setup,
    weights: Floats | None,
    statistics: Statistics,
) -> Fit:
    vectors = setup.table.vectors
    correction = solve(recipe, vectors, weights, statistics, setup.background)
    return Fit(recipe, reasons, statistics, correction, correction.fold(vectors))


def _count(kernel: Kernel, corpus: Iterable[Batch], threads: int) -> tuple[int, Counts]:
    texts, counts = 0, np.zeros(kernel.tokenizer.size, np.int64)
    for batch in corpus:
        kernel.count(batch, counts, threads)
        texts += len(batch)
    return texts, counts


def _add_moment(
    statistics: Statistics,
    setup: Setup,
    kernel: Kernel,
    corpus: Iterable[Batch],
    expected: int,
    weights: Floats | None,
    threads: int,
) -> Statistics:
    table = Correction(weights).fold(setup.table.vectors)
    width = table.shape[1]
    moment = np.zeros((width, width)) if statistics.moment is None else statistics.moment.copy()
    pooled, seen = statistics.pooled, 0
    for batch in corpus:
        means = np.empty((len(batch), width), np.float32)
        kernel.pool(batch, table, means, False, threads)
        moment += moment_of(means)
        pooled += int(means.any(axis=1).sum())
        seen += len(batch)
    if seen != expected:
        raise SiftedError(
            f"This method reads the texts twice, but got {expected:,} and then {seen:,}. "
            "Pass a list, or iter(texts)."
        )
    return replace(statistics, moment=moment, pooled=pooled)


def _checked_counts(frequencies: Mapping[str, float]) -> Floats:
    try:
        counts = np.fromiter(frequencies.values(), np.float64)
    except (AttributeError, TypeError, ValueError):
        counts = np.zeros(0)
    if not (counts.any() and np.isfinite(counts).all() and (counts >= 0).all()):
        raise SiftedError(
            "frequencies must be a file, or a dict from words to counts of zero or more, "
            "such as {'fever': 1520}."
        )
    return counts
