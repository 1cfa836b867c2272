"""The inputs of fitting: corpus statistics and prior knowledge, and helpers to compute them."""

from dataclasses import dataclass

import numpy as np

from sifted.kernel.arrays import Floats, Int64s, row_blocks

_LENGTH_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Statistics:
    """Sums over the texts of a corpus. The statistics of two corpora can be added."""

    texts: int
    counts: Int64s  # (tokens,) occurrences of each token
    moment: Floats | None = None  # (d, d) sum of v v', where v is a text's weighted mean vector
    pooled: int = 0  # how many texts `moment` covers: those with a known token

    @property
    def tokens(self) -> int:
        return int(self.counts.sum())

    def __add__(self, other: "Statistics") -> "Statistics":
        moment = self.moment if other.moment is None else other.moment
        if self.moment is not None and other.moment is not None:
            moment = self.moment + other.moment
        return Statistics(
            texts=self.texts + other.texts,
            counts=self.counts + other.counts,
            moment=moment,
            pooled=self.pooled + other.pooled,
        )


@dataclass(frozen=True)
class Background:
    """Prior knowledge about each token, from the stop word list and the frequency file."""

    stops: Int64s  # (tokens,) occurrences in the stop word list
    frequencies: Floats | None = None  # (tokens,) probabilities from the frequency file
    listed: Floats | None = None  # probabilities of all the file's entries, in the table or not


def second_moment(rows: Floats, weights: Floats | Int64s | None = None) -> Floats:
    """The sum of `weight * row row'` over `rows` (n, d), as (d, d) in float64."""
    scales = np.ones(len(rows)) if weights is None else np.sqrt(weights)
    nonzero = np.flatnonzero(scales)
    moment = np.zeros((rows.shape[1], rows.shape[1]))
    for block in row_blocks(len(nonzero)):
        scaled = rows[nonzero[block]] * scales[nonzero[block], None]
        moment += scaled.T @ scaled
    return moment


def weighted_sum(rows: Floats, weights: Floats | Int64s) -> Floats:
    """The sum of `weight * row` over `rows` (n, d), as (d,) in float64."""
    nonzero = np.flatnonzero(weights)
    total = np.zeros(rows.shape[1])
    for block in row_blocks(len(nonzero)):
        total += weights[nonzero[block]] @ rows[nonzero[block]].astype(np.float64)
    return total


def eigen(symmetric: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues (d,), largest first, and eigenvectors as the columns of (d, d).

    Each vector's largest entry is positive, so that the signs do not depend on the machine.
    """
    values, vectors = np.linalg.eigh(symmetric)
    largest_entries = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]
    return values[::-1], (vectors * np.sign(largest_entries))[:, ::-1]


def sample_lengths(vectors: Floats) -> Floats:
    """The lengths of about 2,000 rows, spread evenly over the table."""
    sample = vectors[:: max(1, len(vectors) // _LENGTH_SAMPLE_ROWS)].astype(np.float64)
    lengths: Floats = np.linalg.norm(sample, axis=1)
    return lengths
