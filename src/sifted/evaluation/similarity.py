"""Scores a model against pairs that people have scored."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sifted.common.arrays import Float32s
from sifted.embedder import Embedder
from sifted.errors import pluralise, warn
from sifted.linear.correlation import Estimate, correlations
from sifted.readers.pairs import ScoredPairs
from sifted.vectors import Table


@dataclass(frozen=True)
class Result:
    file: str
    vectors: str
    method: str
    pairs: int
    blanks: int  # pairs in which a text has no known token; they count, with similarity 0
    spearman: Estimate
    pearson: Estimate


def evaluate(model: Embedder, pairs: ScoredPairs, *, score: bool, resamples: int) -> Result:
    """The correlation of the model's cosine, or of its `score`, with the gold scores."""
    cosines = model.compare(pairs.left, pairs.right)
    predicted = model.score(pairs.left, pairs.right) if score else cosines
    blanks = int(has_blank(model, pairs.left, pairs.right, cosines).sum())
    facts = model.info()
    estimates = correlations(predicted, pairs.gold, resamples)
    return Result(pairs.name, facts["vectors"], facts["method"], len(cosines), blanks, *estimates)


def corpus_for(pairs: ScoredPairs, table: Table) -> list[str]:
    """What to fit on: the file's own sentences, or for pairs of words the whole vocabulary."""
    texts = pairs.left + pairs.right
    if all(re.fullmatch(r"[A-Za-z\u00c0-\u052f'-]+", text) for text in texts):
        return [token.lstrip("#\u2581\u0120") for token in table.tokenizer.tokens]
    return texts


def has_blank(
    model: Embedder, left: Sequence[str], right: Sequence[str], cosines: Float32s
) -> NDArray[np.bool_]:
    """For each pair, whether one of its texts has no known token."""
    blank: NDArray[np.bool_] = cosines == 0
    lefts, rights = ([side[at] for at in np.flatnonzero(blank).tolist()] for side in (left, right))
    blank[blank.copy()] = ~(model.encode(lefts).any(axis=1) & model.encode(rights).any(axis=1))
    return blank


def warn_of_zero_pairs(zero_pairs: int, pairs: int, prefix: str = "") -> None:
    if zero_pairs:
        warn(
            f"{prefix}{zero_pairs:,} of {pluralise(pairs, 'pair')} had a text with no known token, "
            "and got similarity 0."
        )


def mean_of(results: Sequence[Result]) -> Result:
    """One model's results on several files, with each file counting the same."""
    return Result(
        "mean",
        results[0].vectors,
        results[0].method,
        sum(result.pairs for result in results),
        sum(result.blanks for result in results),
        Estimate.mean([result.spearman for result in results]),
        Estimate.mean([result.pearson for result in results]),
    )
