"""Adapt a model to a corpus: give its frequent words rows, train the table, and judge the gain."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from sifted.embedding.adaptation.examples import MIN_TOKENS, Examples
from sifted.embedding.adaptation.extending import padded, with_expansions, with_rows
from sifted.embedding.adaptation.sampling import (
    MAX_TEXT_LENGTH,
    MAX_TEXTS,
    frequent_words,
    sample_of,
)
from sifted.embedding.adaptation.training import MIN_EXAMPLES, Outcome, train
from sifted.embedding.linear.statistics import Background, Statistics
from sifted.embedding.model.data import Setup
from sifted.embedding.model.fitting import fit_from_statistics
from sifted.embedding.model.state import ModelState
from sifted.errors import SiftedError, warn
from sifted.kernel.arrays import Int64s
from sifted.kernel.batches import Texts, as_text, rereadable
from sifted.kernel.tokenizers import Tokenizer, tokenizer_terms
from sifted.notes.stems import stem

# A gain counts if it is this large, in mean reciprocal rank, and this many standard errors.
_MIN_GAIN = 0.005
_MIN_STANDARD_ERRORS = 2


def adapted(
    state: ModelState, texts: Texts, pairs: Iterable[Any] | None, min_texts: int, seed: int
) -> ModelState:
    """The trained model or, with a warning, the fitted one if training does not help."""
    sides = _sides_of(pairs, seed)
    with rereadable(texts) as read:
        sample = sample_of((as_text(text) for batch in read() for text in batch), seed)
        if (sample or sides) and not (state.existing_fit and state.fit.statistics.texts):
            state = state.fitted_on(chain(chain.from_iterable(read()), sides))
    words = frequent_words([*sample, *dict.fromkeys(sides)], state.table.tokenizer, min_texts)
    start = state.with_setup(_starting_setup(state, words))
    table = start.table
    examples = Examples(
        *start.kernel.tokenize([*sample, *sides]), len(sides) // 2, len(table.vectors)
    )
    pair_count = int((examples.is_usable & examples.is_pair).sum())
    text_count = int(examples.is_usable.sum()) - pair_count
    if text_count < MIN_EXAMPLES and pair_count < 2:
        warn(
            f"The model was not adapted: that takes {MIN_EXAMPLES} distinct texts of {MIN_TOKENS} "
            f"or more tokens, or several pairs, and there are {text_count:,}. It keeps its fit. "
            "Give more texts, or split long ones."
        )
        return state

    outcome = train(table.vectors, _stem_groups(table.tokenizer), examples, min_texts, seed)
    report = {"texts": text_count, "pairs": pair_count, "words": len(words)} | _summary(outcome)
    if not _has_helped(outcome, has_pairs=pair_count > 0):
        warn(
            f"Training did not help: the mean reciprocal rank of held-out texts went from "
            f"{report['mrr_before']:.2f} to {report['mrr_after']:.2f}. The model keeps its fit. "
            "It takes many varied texts, of several sentences each."
        )
        return state
    setup = replace(start.setup, table=replace(table, vectors=outcome.table), adaptation=report)
    old = state.fit.statistics
    statistics = Statistics(old.texts, padded(old.counts, len(words)))
    return start.with_setup(setup, fit_from_statistics(setup, statistics))


def _sides_of(pairs: Iterable[Any] | None, seed: int) -> list[str]:
    """The first and second text of each pair in turn, for at most `MAX_TEXTS` pairs."""
    if pairs is None:
        return []
    checked = []
    for pair in pairs if isinstance(pairs, Iterable) else [pairs]:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise SiftedError(
                "pairs must give two texts at a time, such as [('heart attack', 'MI')]. "
                "For two columns, pass zip(left, right)."
            )
        checked.append([as_text(side)[:MAX_TEXT_LENGTH] for side in pair])
    order = np.random.default_rng(seed).permutation(len(checked))[:MAX_TEXTS]
    return [side for index in order for side in checked[index]]


def _starting_setup(state: ModelState, words: list[str]) -> Setup:
    """A table that has the fit folded into it, and the sum of its tokens' rows for each word."""
    table, fit = state.table, state.fit
    ngrams = table.ngrams
    if ngrams:  # a word is the mean of these rows, so only the linear steps can be folded in
        linear = replace(fit.correction, weights=None, length_power=1.0)
        weight = 1.0 if fit.correction.weights is None else float(fit.correction.weights.max())
        ngrams = replace(ngrams, rows=linear.fold(ngrams.rows) * np.float32(weight))
    folded = replace(table, vectors=fit.folded.to_float32(), ngrams=ngrams, nested=False)
    stops = state.setup.background.stops
    setup = Setup(folded, "mean", {}, Background(stops), state.fit.folded.cells.dtype.name)
    word_vectors = state.word_vectors()
    setup = with_rows(setup, dict(zip(words, word_vectors.weighted(words), strict=True)))
    setup = replace(
        setup, background=Background(np.append(stops, word_vectors.is_stop_word(words)))
    )
    return with_expansions(setup, state.glossary())


def _stem_groups(tokenizer: Tokenizer) -> Int64s:
    """A number for each token. Whole words with one stem have the same number."""
    groups = np.arange(tokenizer.size)
    first_with_stem: dict[str, int] = {}
    for word, meaning in tokenizer_terms(tokenizer).items():
        if meaning.expansion is None:
            groups[meaning.ids[0]] = first_with_stem.setdefault(stem(word.lower()), meaning.ids[0])
    return groups


def _summary(outcome: Outcome) -> dict[str, Any]:
    summary: dict[str, Any] = {"steps": outcome.steps, "held_out": len(outcome.ranks_before)}
    if summary["held_out"]:
        summary["mrr_before"] = round(float(outcome.ranks_before.mean()), 4)
        summary["mrr_after"] = round(float(outcome.ranks_after.mean()), 4)
    return summary


def _has_helped(outcome: Outcome, *, has_pairs: bool) -> bool:
    """Pairs are the user's own knowledge, so with them it is enough that training does no harm."""
    gains = outcome.ranks_after - outcome.ranks_before
    if not len(gains):
        return has_pairs
    margin = max(_MIN_STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)), _MIN_GAIN)
    return bool(gains.mean() > (-margin if has_pairs else margin))
