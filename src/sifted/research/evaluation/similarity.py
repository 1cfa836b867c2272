"""Correlate a model's similarities with the gold scores of text pairs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sifted.embedder import Embedder
from sifted.embedding.linear.correlation import Estimate, correlations
from sifted.embedding.vectors import Table
from sifted.errors import pluralise, warn
from sifted.io.readers.pairs import ScoredPairs
from sifted.kernel.arrays import Float32s

# One word in Latin, Greek or Cyrillic letters.
_SINGLE_WORD = re.compile(r"[A-Za-z\u00c0-\u052f'-]+")
# What WordPiece, SentencePiece and byte-level BPE put before a token to show its place in a word.
_TOKEN_PREFIX_CHARACTERS = "#\u2581\u0120"


@dataclass(frozen=True)
class Correlations:
    """The correlations of one model on one set of pairs."""

    file: str
    vectors: str
    method: str
    pairs: int
    zero_pairs: int  # pairs in which a text has no known token; they count, with similarity 0
    spearman: Estimate
    pearson: Estimate


def evaluate(model: Embedder, pairs: ScoredPairs, *, score: bool, resamples: int) -> Correlations:
    """Correlate the model's cosine, or its `score`, with the gold scores."""
    cosines = model.compare(pairs.left, pairs.right)
    predicted = model.score(pairs.left, pairs.right) if score else cosines
    zero_pairs = int(find_zero_pairs(model, pairs.left, pairs.right, cosines).sum())
    info = model.info()
    spearman, pearson = correlations(predicted, pairs.gold, resamples)
    return Correlations(
        file=pairs.name,
        vectors=info["vectors"],
        method=info["method"],
        pairs=len(cosines),
        zero_pairs=zero_pairs,
        spearman=spearman,
        pearson=pearson,
    )


def corpus_for(pairs: ScoredPairs, table: Table) -> list[str]:
    """Return the texts to fit on: the set's sentences or, for word pairs, the whole vocabulary."""
    texts = pairs.left + pairs.right
    if all(_SINGLE_WORD.fullmatch(text) for text in texts):
        return [token.lstrip(_TOKEN_PREFIX_CHARACTERS) for token in table.tokenizer.tokens]
    return texts


def find_zero_pairs(
    model: Embedder, left: Sequence[str], right: Sequence[str], cosines: Float32s
) -> NDArray[np.bool_]:
    """Return, for each pair, whether one of its texts has no known token."""
    # Such a pair has a cosine of exactly 0, so only those pairs are encoded again to check.
    is_zero_pair: NDArray[np.bool_] = cosines == 0
    candidates = np.flatnonzero(is_zero_pair).tolist()
    left_is_known = model.encode([left[i] for i in candidates]).any(axis=1)
    right_is_known = model.encode([right[i] for i in candidates]).any(axis=1)
    is_zero_pair[candidates] = ~(left_is_known & right_is_known)
    return is_zero_pair


def warn_of_zero_pairs(zero_pairs: int, pairs: int, prefix: str = "") -> None:
    if zero_pairs:
        warn(
            f"{prefix}{zero_pairs:,} of {pluralise(pairs, 'pair')} had a text with no known token, "
            "and got similarity 0."
        )


def mean_of(results: Sequence[Correlations]) -> Correlations:
    """Average one model's results over several files, giving each file the same weight."""
    return Correlations(
        file="mean",
        vectors=results[0].vectors,
        method=results[0].method,
        pairs=sum(result.pairs for result in results),
        zero_pairs=sum(result.zero_pairs for result in results),
        spearman=Estimate.mean([result.spearman for result in results]),
        pearson=Estimate.mean([result.pearson for result in results]),
    )
