"""Fit a model: gather statistics in one or two passes over a corpus, then solve for the fit."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

from sifted.embedding.linear import auto
from sifted.embedding.linear.correction import Correction
from sifted.embedding.linear.recipe import Recipe, recipe_for
from sifted.embedding.linear.solve import solve, token_weights
from sifted.embedding.linear.statistics import Background, Statistics, second_moment
from sifted.embedding.model.data import Fit, Setup
from sifted.embedding.model.pooling import Pooling
from sifted.errors import SiftedError, warn
from sifted.io.files.streams import PathLike
from sifted.io.files.wordlists import read_frequencies, read_stop_words
from sifted.kernel import Kernel
from sifted.kernel.arrays import Floats, Int64s, nonzero_rows
from sifted.kernel.batches import Batch, Texts, batches, rereadable
from sifted.kernel.precision import FoldedRows, quantise_table
from sifted.kernel.tokenizers import Tokenizer, WordTokenizer, base_tokenizer
from sifted.notes import lexicon

StopWords: TypeAlias = PathLike | Iterable[str]
Frequencies: TypeAlias = PathLike | Mapping[str, float]

# A punctuation token, with or without the marker that SentencePiece or GPT-2 puts before a word.
_PUNCTUATION = re.compile("[\u2581\u0120.,;:!?'\"`()/-]+")
_NO_LETTER = re.compile("[\\W\\d_\u0120]")


def build_background(
    kernel: Kernel, stop_words: StopWords | None, frequencies: Frequencies | None
) -> Background:
    """Convert the word lists to arrays over tokens, so that the model no longer needs the files."""
    if stop_words is None:
        stop_words = lexicon.stop_words()
    elif isinstance(stop_words, str | os.PathLike):
        stop_words = read_stop_words(stop_words)
    stops = _count_tokens(kernel, batches(stop_words), threads=1).counts
    if frequencies is None:
        return Background(stops)

    if isinstance(frequencies, str | os.PathLike):
        frequencies = read_frequencies(frequencies)
    token_probabilities, listed_probabilities = _probabilities_from(frequencies, kernel)
    return Background(stops, token_probabilities, listed_probabilities)


def _probabilities_from(frequencies: Mapping[str, float], kernel: Kernel) -> tuple[Floats, Floats]:
    """Compute `Background.frequencies` and `Background.listed` from word counts."""
    word_counts = _checked_counts(frequencies)
    ids, offsets = kernel.tokenize(list(frequencies))
    tokens_per_word = np.diff(offsets)
    # A word's count goes to each of its tokens. A word that the table lacks adds to the total only.
    total = word_counts @ np.maximum(tokens_per_word, 1)
    token_counts = np.bincount(ids, np.repeat(word_counts, tokens_per_word), kernel.tokenizer.size)
    probabilities = token_counts / total
    if not probabilities.any():
        raise SiftedError("The frequencies hold no word that the vectors have. Check the file.")
    if isinstance(base_tokenizer(kernel.tokenizer), WordTokenizer):
        return probabilities, word_counts / word_counts.sum()

    # Word lists leave out punctuation. A subword table has tokens for it, and they are frequent.
    tokens = kernel.tokenizer.tokens
    is_punctuation = np.array([bool(_PUNCTUATION.fullmatch(token)) for token in tokens])
    is_unlisted = probabilities == 0
    with_punctuation = np.where(is_punctuation & is_unlisted, probabilities.max(), probabilities)
    return with_punctuation, probabilities[probabilities > 0]


class Passes(Protocol):
    """The two passes that fitting makes over a corpus, in this process or on a cluster."""

    def counts(self) -> Statistics:
        """Count the texts and their tokens."""

    def moment(self, weighted: Correction) -> Statistics:
        """Sum the second moment of the texts' weighted mean vectors. Token counts stay at zero."""


@dataclass(frozen=True)
class LocalPasses:
    """`Passes` in this process. Each call to `read` gives the corpus's batches from the start."""

    setup: Setup
    kernel: Kernel
    read: Callable[[], Iterable[Batch]]
    threads: int

    def counts(self) -> Statistics:
        return _count_tokens(self.kernel, self.read(), self.threads)

    def moment(self, weighted: Correction) -> Statistics:
        table = self.setup.table
        folded = FoldedRows(weighted.fold(table.vectors))
        pooling = Pooling(self.kernel, table, weighted, folded, self.threads)
        vocabulary_size, width = table.vectors.shape
        zero_counts = np.zeros(vocabulary_size, np.int64)
        total = Statistics(0, zero_counts, np.zeros((width, width)))
        for batch in self.read():
            means = pooling.means(batch)
            pooled = int(nonzero_rows(means).sum())
            total += Statistics(len(means), zero_counts, second_moment(means), pooled)
        return total


def fit_texts(setup: Setup, kernel: Kernel, texts: Texts, earlier: Fit | None, threads: int) -> Fit:
    """Fit on the texts, in addition to what `earlier` learned."""
    if recipe_for(setup.method, setup.settings).needs_sentences:
        with rereadable(texts) as read:
            return fit_passes(setup, LocalPasses(setup, kernel, read, threads), earlier)
    return fit_passes(setup, LocalPasses(setup, kernel, lambda: batches(texts), threads), earlier)


def fit_passes(setup: Setup, passes: Passes, earlier: Fit | None) -> Fit:
    """Run the passes that the method needs, and fit on their statistics plus those of `earlier`."""
    recipe = recipe_for(setup.method, setup.settings)
    first_pass = passes.counts()
    if not first_pass.tokens and (first_pass.texts or not earlier):
        warn(
            "There was no known token to fit on. Check that these are the texts you meant, "
            "and in the language of the vectors."
        )
    statistics = earlier.statistics + first_pass if earlier else first_pass
    if recipe.needs_sentences:
        weights = _token_weights(setup, recipe, statistics, earlier)
        second_pass = passes.moment(Correction(weights))
        if second_pass.texts != first_pass.texts:
            raise SiftedError(
                f"This method reads the texts twice, but got {first_pass.texts:,} and then "
                f"{second_pass.texts:,}. Pass a list, or iter(texts), "
                "which sifted copies to a temporary file."
            )
        statistics += replace(second_pass, texts=0)  # the first pass has counted them
    return fit_from_statistics(setup, statistics, earlier)


def fit_from_statistics(setup: Setup, statistics: Statistics, earlier: Fit | None = None) -> Fit:
    """Solve for the correction and fold it into the table. A tuned model keeps its recipe."""
    recipe = recipe_for(setup.method, setup.settings)
    reasons: tuple[str, ...] = ()
    tuning = None
    if earlier and earlier.tuning:
        recipe = earlier.recipe
        reasons = earlier.reasons
        tuning = earlier.tuning
    elif setup.method == "auto":
        recipe, reasons = auto_recipe(setup, statistics)
    correction = correction_for(setup, recipe, statistics, earlier)
    folded = quantise_table(setup.precision, correction.fold(setup.table.vectors))
    return Fit(recipe, reasons, statistics, correction, folded, tuning)


def auto_recipe(setup: Setup, statistics: Statistics) -> tuple[Recipe, tuple[str, ...]]:
    token_length = _mean_token_length(setup.table.tokenizer, statistics.counts)
    return auto.choose_recipe(setup.table.vectors, statistics, setup.background, token_length)


def _mean_token_length(tokenizer: Tokenizer, counts: Int64s) -> float | None:
    """The mean number of letters in the tokens that have any. None for a table of whole words."""
    used = np.flatnonzero(counts)
    if isinstance(base_tokenizer(tokenizer), WordTokenizer) or not len(used):
        return None
    tokens = (tokenizer.tokens[index] for index in used.tolist())
    lengths = np.array([1 if x.startswith("<0x") else len(_NO_LETTER.sub("", x)) for x in tokens])
    total = counts[used] @ (lengths > 0)
    return float(counts[used] @ lengths / total) if total else None


def correction_for(
    setup: Setup, recipe: Recipe, statistics: Statistics, earlier: Fit | None
) -> Correction:
    weights = _token_weights(setup, recipe, statistics, earlier)
    return solve(recipe, setup.table.vectors, weights, statistics, setup.background)


def _token_weights(
    setup: Setup, recipe: Recipe, statistics: Statistics, earlier: Fit | None
) -> Floats | None:
    # `pooled` counts the texts in the earlier second moment. They were summed with the first fit's
    # weights, so those cannot change.
    if earlier and earlier.statistics.pooled:
        return earlier.correction.weights
    return token_weights(recipe, statistics, setup.background)


def _count_tokens(kernel: Kernel, corpus: Iterable[Batch], threads: int) -> Statistics:
    texts = 0
    counts = np.zeros(kernel.tokenizer.size, np.int64)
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
