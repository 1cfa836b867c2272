"""Finds the word that another word stands in for, by the words right before and after them.

How far to trust a match is learned from the corpus itself. Each known word's uses are split in
two, which makes a term whose answer is known, and the matching is tried on those.
"""

from typing import NamedTuple

import numpy as np

from sifted.common.arrays import Float32s, Floats, Int64s, Mask, row_norms, top_k
from sifted.words.windows import Windows

# Neighbours share this many columns on each side; the last is for a window's edge.
_COLUMNS = 1024
_CANDIDATES = 5
_GRID = 2**11
_TRIAL_WORDS = 2000
# With fewer known words in each half, the trial says nothing.
FEWEST_TRIAL_WORDS = 20


class Matches(NamedTuple):
    words: Int64s  # (words, candidates)
    log_odds: Floats  # (words, candidates) that the two are used in just the same way
    sameness: Floats  # (words, candidates) near 1 if each is no more like itself than the other


class Neighbours:
    """For each of the first `words` words, counts of the words before it and after it."""

    def __init__(self, words: int) -> None:
        self.counts = np.zeros((words, 2, _COLUMNS), np.float32)

    def add(self, windows: Windows) -> None:
        ids, offsets = windows
        columns = ids % (_COLUMNS - 1)
        before, after = np.roll(columns, 1), np.roll(columns, -1)
        before[offsets[:-1]] = after[offsets[1:] - 1] = _COLUMNS - 1
        counted = ids < len(self.counts)
        for side, beside in enumerate((before, after)):
            places = (2 * ids[counted] + side) * _COLUMNS + beside[counted]
            np.add.at(self.counts.reshape(-1), places, np.float32(1))


def match(first: Neighbours, second: Neighbours, known: Mask) -> Matches | None:
    """Each word's likeliest partners among the `known` ones, given the corpus's two halves."""
    from sklearn.linear_model import LogisticRegression

    halves = _Profiles(first.counts), _Profiles(second.counts)
    tried = np.flatnonzero(known & (halves[0].uses > 1) & (halves[1].uses > 1))
    if len(tried) < FEWEST_TRIAL_WORDS:
        return None
    tried = tried[:: -(-len(tried) // _TRIAL_WORDS)]
    # Once with the answer among the candidates, and once without.
    trials = [_candidates(*halves, tried, known, itself=itself) for itself in (True, False)]
    words, evidence = map(np.concatenate, zip(*trials, strict=True))
    right = words == np.tile(tried, 2)[:, None]
    if not right.any():
        return None
    # The features are nearly collinear, so L-BFGS stops far from the optimum, at a point that
    # depends on rounding. Newton's method reaches it.
    judge = LogisticRegression(C=100, solver="newton-cholesky", tol=1e-10)
    judge.fit(evidence.reshape(right.size, -1), right.ravel())

    whole = _Profiles(first.counts + second.counts)
    words, evidence = _candidates(whole, whole, np.arange(len(known)), known, itself=False)
    log_odds = judge.decision_function(evidence.reshape(words.size, -1))
    return Matches(words, log_odds.reshape(words.shape), _sameness(*halves, words))


def _sameness(first: "_Profiles", second: "_Profiles", partners: Int64s) -> Floats:
    """The likeness of two words' halves, over that of each word's own two."""
    own = np.maximum(np.einsum("ij,ij->i", first.rows, second.rows), 0.02)
    mean = (first.rows + second.rows) / 2
    across = np.stack([np.einsum("ij,ij->i", mean, mean[column]) for column in partners.T], axis=1)
    sameness: Floats = across / np.sqrt(own[:, None] * own[partners])
    return sameness


class _Profiles:
    """Rows whose dot product says how alike two words' neighbours are, from -1 to 1."""

    def __init__(self, counts: Float32s) -> None:
        self.uses = counts[:, 0].sum(axis=1, dtype=np.float64)
        # Square roots steady the counts' noise, and a common neighbour says a little less.
        rows = np.sqrt(counts / np.maximum(self.uses, 1)[:, None, None])
        rows /= (counts.sum(axis=0, dtype=np.float64) + 1) ** 0.15
        rows -= rows.mean(axis=0)
        # On this grid, float32 holds every partial sum of a dot product exactly. So words with
        # the same neighbours tie exactly, in whichever order BLAS adds.
        rows *= (_GRID * 0.5**0.5 / np.maximum(row_norms(rows), 1e-30))[..., None]
        self.rows = np.rint(rows, out=rows).astype(np.float32).reshape(len(rows), -1) / _GRID
        self.rows[self.uses == 0] = 0


def _candidates(
    own: _Profiles, other: _Profiles, words: Int64s, known: Mask, *, itself: bool
) -> tuple[Int64s, Floats]:
    """The nearest known words (words, candidates), and the evidence for each on a last axis."""
    pool = np.flatnonzero(known)
    pool_rows, found, scores = other.rows[pool], [], []
    for block in np.array_split(words, -(-len(words) // 1024)):
        similar = own.rows[block] @ pool_rows.T
        if not itself:
            similar[block[:, None] == pool] = -1
        best = top_k(similar, _CANDIDATES)
        found.append(pool[best])
        scores.append(np.take_along_axis(similar, best, 1))
    nearest, similarity = np.concatenate(found), np.concatenate(scores, dtype=np.float64)
    rival = np.where(np.arange(_CANDIDATES) == 0, similarity[:, 1:2], similarity[:, :1])
    uses = np.log1p(np.minimum(own.uses[words, None], other.uses[nearest]))
    lead = similarity - rival
    return nearest, np.stack([similarity, lead, uses, lead * uses, similarity * uses], axis=-1)
