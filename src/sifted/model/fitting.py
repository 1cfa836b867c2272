"""The passes over a corpus: count, add, solve."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

from sifted.common.arrays import Floats, nonzero_rows
from sifted.errors import SiftedError, warn
from sifted.files.streams import PathLike
from sifted.files.wordlists import read_frequencies, read_stop_words
from sifted.kernel import Kernel
from sifted.linear import auto
from sifted.linear.correction import Correction
from sifted.linear.precision import Rows, quantise_table
from sifted.linear.recipe import Recipe, recipe_for
from sifted.linear.solve import solve, token_weights
from sifted.linear.statistics import Background, Statistics, second_moment
from sifted.model.data import Fit, Setup
from sifted.model.pooling import Pooling
from sifted.notes import lexicon
from sifted.text import WordTokenizer, base_tokenizer
from sifted.text.inputs import Batch, Texts, batches, rereadable

StopWords: TypeAlias = PathLike | Iterable[str]
Frequencies: TypeAlias = PathLike | Mapping[str, float]

# With or without the mark by which a token starts a word.
_PUNCTUATION = re.compile("[\u2581\u0120.,;:!?'\"`()/-]+")


def build_background(
    kernel: Kernel, stop_words: StopWords | None, frequencies: Frequencies | None
) -> Background:
    """Turns lists of words into arrays over tokens, so that a model needs the files no more."""
    if stop_words is None:
        stop_words = lexicon.stop_words()
    elif isinstance(stop_words, str | os.PathLike):
        stop_words = read_stop_words(stop_words)
    stops = _count(kernel, batches(stop_words), 1).counts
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
    if isinstance(base_tokenizer(kernel.tokenizer), WordTokenizer):
        return Background(stops, shares, counts / counts.sum())
    # Lists of words leave out punctuation, which a subword table has, and which is far from rare.
    marks = np.array([bool(_PUNCTUATION.fullmatch(token)) for token in kernel.tokenizer.tokens])
    return Background(
        stops, np.where(marks & (shares == 0), shares.max(), shares), shares[shares > 0]
    )


class Passes(Protocol):
    """What fitting asks of a corpus, wherever that is."""

    def counts(self) -> Statistics: ...
    def moment(self, weighted: Correction) -> Statistics: ...


@dataclass(frozen=True)
class LocalPasses:
    setup: Setup
    kernel: Kernel
    read: Callable[[], Iterable[Batch]]
    threads: int

    def counts(self) -> Statistics:
        return _count(self.kernel, self.read(), self.threads)

    def moment(self, weighted: Correction) -> Statistics:
        """Of the texts' weighted means. It leaves the counts at zero."""
        table = self.setup.table
        rows = Rows(weighted.fold(table.vectors))
        pooling = Pooling(self.kernel, table, weighted, rows, self.threads)
        size, width = table.vectors.shape
        total = Statistics(0, np.zeros(size, np.int64), np.zeros((width, width)))
        for means in map(pooling.means, self.read()):
            pooled = int(nonzero_rows(means).sum())
            total += Statistics(len(means), total.counts, second_moment(means), pooled)
        return total


def fit_texts(setup: Setup, kernel: Kernel, texts: Texts, earlier: Fit | None, threads: int) -> Fit:
    """Learn from the texts, on top of what `earlier` learned."""
    twice = recipe_for(setup.method, setup.settings).needs_sentences
    with rereadable(texts) if twice else nullcontext(lambda: batches(texts)) as read:
        return fit_passes(setup, LocalPasses(setup, kernel, read, threads), earlier)


def fit_passes(setup: Setup, passes: Passes, earlier: Fit | None) -> Fit:
    recipe, new = recipe_for(setup.method, setup.settings), passes.counts()
    if not new.tokens and (new.texts or not earlier):
        warn(
            "There was no known token to fit on. Check that these are the texts you meant, "
            "and in the language of the vectors."
        )
    statistics = earlier.statistics + new if earlier else new
    if recipe.needs_sentences:
        again = passes.moment(Correction(_weights(setup, recipe, statistics, earlier)))
        if again.texts != new.texts:
            raise SiftedError(
                f"This method reads the texts twice, but got {new.texts:,} and then "
                f"{again.texts:,}. Pass a list, or iter(texts)."
            )
        statistics += replace(again, texts=0)
    return fit_from_statistics(setup, statistics, earlier)


def fit_from_statistics(setup: Setup, statistics: Statistics, earlier: Fit | None = None) -> Fit:
    """The fit that the statistics lead to. A tuned model keeps its recipe."""
    recipe, reasons = recipe_for(setup.method, setup.settings), tuple[str, ...]()
    if earlier and earlier.tuning:
        recipe, reasons = earlier.recipe, earlier.reasons
    elif setup.method == "auto":
        recipe, reasons = auto.choose(setup.table.vectors, statistics, setup.background)
    correction = correction_for(setup, recipe, statistics, earlier)
    folded = quantise_table(setup.precision, correction.fold(setup.table.vectors))
    return Fit(recipe, reasons, statistics, correction, folded, earlier.tuning if earlier else None)


def correction_for(
    setup: Setup, recipe: Recipe, statistics: Statistics, earlier: Fit | None
) -> Correction:
    weights = _weights(setup, recipe, statistics, earlier)
    return solve(recipe, setup.table.vectors, weights, statistics, setup.background)


def _weights(
    setup: Setup, recipe: Recipe, statistics: Statistics, earlier: Fit | None
) -> Floats | None:
    # A moment so far was summed under the first fit's weights, so they have to stay.
    if earlier and earlier.statistics.pooled:
        return earlier.correction.weights
    return token_weights(recipe, statistics, setup.background)


def _count(kernel: Kernel, corpus: Iterable[Batch], threads: int) -> Statistics:
    texts, counts = 0, np.zeros(kernel.tokenizer.size, np.int64)
    for batch in corpus:
        kernel.count(batch, counts, threads)
        texts += len(batch)
    return Statistics(texts, counts)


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
