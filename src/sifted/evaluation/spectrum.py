"""What a corpus's variance looks like, and what a conceptor does to it."""

from dataclasses import dataclass, replace

import numpy as np

from sifted.common.arrays import Floats, Int64s
from sifted.errors import SiftedError
from sifted.linear import auto
from sifted.linear.solve import conceptor_of, correlation_of, directions_of
from sifted.linear.statistics import eigen
from sifted.model import ModelState
from sifted.model.data import Setup


@dataclass(frozen=True)
class Spectrum:
    variance: Floats  # (d,) each direction's share, largest first
    soft: Floats  # (d,) how much of each direction the conceptor keeps
    removed: int  # how many directions hard removal takes out
    applied: bool  # whether the model uses this conceptor, or it is the one `auto` would
    words: list[tuple[list[str], list[str]]]  # nearest to the two ends of the first directions


def spectrum_of(state: ModelState, directions: int = 6, words: int = 5) -> Spectrum:
    setup, fit = state.setup, state.fit
    vectors, statistics, recipe = setup.table.vectors, fit.statistics, fit.recipe
    if not statistics.tokens:
        raise SiftedError("This model has seen no text, so it has no spectrum. Fit it first.")
    applied = recipe.correction == "conceptor"
    removed = (
        1 if recipe.correction in ("conceptor", "none") else directions_of(recipe, vectors.shape[1])
    )
    if not applied:
        recipe = auto.choose(vectors, statistics, setup.background)[0]
    if fit.recipe.needs_sentences and not applied:  # show the spectrum that the model cuts
        recipe = replace(recipe, learn_from="sentences", prior_tokens=0)
    correlation = correlation_of(recipe, vectors, statistics, setup.background)
    values, axes = eigen(correlation)
    soft = 1 - conceptor_of(recipe, correlation).spectrum

    ids, names = _corpus_words(setup, statistics.counts)
    rows = vectors[ids].astype(np.float64)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
    ends = []
    for cosines in (rows @ axes[:, :directions]).T:
        cosines = cosines if cosines.max() >= -cosines.min() else -cosines
        near, far = (
            [names[at] for at in np.argsort(-end, kind="stable")[:words].tolist() if end[at] > 0]
            for end in (cosines, -cosines)
        )
        ends.append((near, far))
    return Spectrum(values.clip(0) / max(values.sum(), 1e-300), soft, removed, applied, ends)


def _corpus_words(setup: Setup, counts: Int64s) -> tuple[list[int], list[str]]:
    """The corpus's 5,000 commonest tokens, less those that are only a later part of a word."""
    tokens = setup.table.tokenizer.tokens
    seen = np.argsort(-counts, kind="stable")[: min(5000, np.count_nonzero(counts))].tolist()
    starts = [at for at in seen if tokens[at].startswith(("\u2581", "\u0120")) and tokens[at][1:]]
    ids = starts or [at for at in seen if not tokens[at].startswith("##")] or seen
    return ids, [tokens[at][1:] if starts else tokens[at] for at in ids]
