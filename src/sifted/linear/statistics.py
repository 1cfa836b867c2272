"""What fitting reads: sums over the corpus, and what is known before it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sifted.common.arrays import Floats, Int64s

# Rows handled at once, so that a large table is never copied whole.
BLOCK = 4096


@dataclass(frozen=True)
class Statistics:
    """Sums over texts, so those of two corpora add."""

    texts: int
    counts: Int64s  # (tokens,) occurrences of each token
    moment: Floats | None = None  # (d, d) sum of v v' over the texts' weighted means
    pooled: int = 0  # texts in `moment`: those with a known token

    @property
    def tokens(self) -> int:
        return int(self.counts.sum())

    def __add__(self, other: "Statistics") -> "Statistics":
        moments = [x.moment for x in (self, other) if x.moment is not None]
        moment = sum(moments[1:], moments[0]) if moments else None
        counts, pooled = self.counts + other.counts, self.pooled + other.pooled
        return Statistics(self.texts + other.texts, counts, moment, pooled)


@dataclass(frozen=True)
class Background:
    """What the stop word list and the frequency file say of each token."""

    stops: Int64s  # (tokens,) occurrences in the stop word list
    frequencies: Floats | None = None  # (tokens,) probabilities by the frequency file
    listed: Floats | None = None  # the probabilities of all that the file lists, known or not


def row_blocks(size: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, size, BLOCK))


def second_moment(rows: Floats, weights: Floats | Int64s | None = None) -> Floats:
    """The sum of `weight * row row'` over `rows` (n, d), as (d, d) in float64."""
    scales = np.ones(len(rows)) if weights is None else np.sqrt(weights)
    used = np.flatnonzero(scales)
    moment = np.zeros((rows.shape[1], rows.shape[1]))
    for block in row_blocks(len(used)):
        scaled = rows[used[block]] * scales[used[block], None]
        moment += scaled.T @ scaled
    return moment


def weighted_sum(rows: Floats, weights: Floats | Int64s) -> Floats:
    """The sum of `weight * row` over `rows` (n, d), as (d,) in float64."""
    used = np.flatnonzero(weights)
    total = np.zeros(rows.shape[1])
    for block in row_blocks(len(used)):
        total += weights[used[block]] @ rows[used[block]].astype(np.float64)
    return total


def eigen(symmetric: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues (d,), largest first, and eigenvectors as the columns of (d, d).

    Each vector's largest entry is positive, so that the signs do not depend on the machine.
    """
    values, vectors = np.linalg.eigh(symmetric)
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]
    return values[::-1], (vectors * np.sign(largest))[:, ::-1]


def sample_lengths(vectors: Floats) -> Floats:
    """The lengths of about 2,000 rows, spread evenly over the table."""
    sample = vectors[:: max(1, len(vectors) // 2000)].astype(np.float64)
    lengths: Floats = np.linalg.norm(sample, axis=1)
    return lengths
