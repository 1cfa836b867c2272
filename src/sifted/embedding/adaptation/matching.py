"""Match each word with known words that have the same neighbours, right before and after them.

How far to trust a match is learned from the corpus itself. Each known word's uses are split in
two, and one half is matched against the other. The right answer is then known, so these trials
can train a classifier.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sifted.embedding.words.windows import Windows
from sifted.kernel.arrays import Float32s, Floats, Int64s, Mask, row_dots, row_norms, top_k

if TYPE_CHECKING:
    from sklearn.linear_model import LogisticRegression

# On each side, neighbours are hashed into this many buckets. The last is for a window's edge.
_BUCKETS = 1024
_EDGE_BUCKET = _BUCKETS - 1
_CANDIDATES_PER_WORD = 5
_BATCH_SIZE = 1024
# Trials on fewer known words say nothing.
_MIN_TRIAL_WORDS = 20
_MAX_TRIAL_WORDS = 2000
# A bucket is divided by its total count to this power, because a common neighbour says less.
_FREQUENCY_DISCOUNT_POWER = 0.15
# Profiles are rounded to multiples of 1 / this, so that float32 holds every partial sum of a dot
# product exactly. Words with the same neighbours then tie exactly, in whichever order BLAS adds.
_QUANTISATION_SCALE = 2**11
_MIN_SELF_SIMILARITY = 0.02


class CandidateMatches(NamedTuple):
    """The candidate matches of each word. Every array is (words, candidates).

    Attributes:
        words: The candidates' word ids.
        log_odds: That the word and the candidate are used in just the same way.
        relative_similarity: Near 1 if the two are as similar to each other as each is to itself.
    """

    words: Int64s
    log_odds: Floats
    relative_similarity: Floats


class NeighbourCounts:
    """For each of the first `word_count` words, counts the words right before it and after it."""

    def __init__(self, word_count: int) -> None:
        self.counts = np.zeros((word_count, 2, _BUCKETS), np.float32)

    def add(self, windows: Windows) -> None:
        ids, offsets = windows
        buckets = ids % _EDGE_BUCKET
        before = np.roll(buckets, 1)
        before[offsets[:-1]] = _EDGE_BUCKET
        after = np.roll(buckets, -1)
        after[offsets[1:] - 1] = _EDGE_BUCKET
        is_counted = ids < len(self.counts)
        for side, neighbours in enumerate((before, after)):
            flat_positions = (2 * ids[is_counted] + side) * _BUCKETS + neighbours[is_counted]
            np.add.at(self.counts.reshape(-1), flat_positions, np.float32(1))


class _Profiles:
    """A row for each word, whose dot products say how similar neighbours are, from -1 to 1."""

    def __init__(self, counts: Float32s) -> None:
        self.use_counts = counts[:, 0].sum(axis=1, dtype=np.float64)
        # Square roots stabilise the variance of the counts.
        rows = np.sqrt(counts / np.maximum(self.use_counts, 1)[:, None, None])
        rows /= (counts.sum(axis=0, dtype=np.float64) + 1) ** _FREQUENCY_DISCOUNT_POWER
        rows -= rows.mean(axis=0)
        # Each side gets the norm sqrt(1/2), so that the two together have unit length.
        rows *= (_QUANTISATION_SCALE * 0.5**0.5 / np.maximum(row_norms(rows), 1e-30))[..., None]
        quantised = np.rint(rows, out=rows).astype(np.float32)
        self.rows = quantised.reshape(len(rows), -1) / _QUANTISATION_SCALE
        self.rows[self.use_counts == 0] = 0


def find_matches(
    first: NeighbourCounts, second: NeighbourCounts, known: Mask
) -> CandidateMatches | None:
    """Each word's best matches among the `known` words, given the counts of the corpus's halves.

    Returns None if the corpus is too small to show how far a match can be trusted.
    """
    first_half = _Profiles(first.counts)
    second_half = _Profiles(second.counts)
    classifier = _train_classifier(first_half, second_half, known)
    if classifier is None:
        return None
    whole = _Profiles(first.counts + second.counts)
    all_words = np.arange(len(known))
    candidates, features = _find_candidates(whole, whole, all_words, known, allow_self=False)
    log_odds = classifier.decision_function(features.reshape(candidates.size, -1))
    return CandidateMatches(
        candidates,
        log_odds.reshape(candidates.shape),
        _relative_similarity(first_half, second_half, candidates),
    )


def _train_classifier(
    first: _Profiles, second: _Profiles, known: Mask
) -> LogisticRegression | None:
    """Learn to tell whether a candidate from the second half is the same word as in the first."""
    from sklearn.linear_model import LogisticRegression

    words = np.flatnonzero(known & (first.use_counts > 1) & (second.use_counts > 1))
    if len(words) < _MIN_TRIAL_WORDS:
        return None
    words = words[:: math.ceil(len(words) / _MAX_TRIAL_WORDS)]
    # Each word is tried once with the right answer available, and once without.
    with_answer = _find_candidates(first, second, words, known, allow_self=True)
    without_answer = _find_candidates(first, second, words, known, allow_self=False)
    candidates = np.concatenate([with_answer.words, without_answer.words])
    features = np.concatenate([with_answer.features, without_answer.features])
    is_correct = candidates == np.tile(words, 2)[:, None]
    if not is_correct.any():
        return None
    # The features are nearly collinear, so L-BFGS stops far from the optimum, at a point that
    # depends on rounding. Newton's method reaches it.
    classifier = LogisticRegression(C=100, solver="newton-cholesky", tol=1e-10)
    return classifier.fit(features.reshape(is_correct.size, -1), is_correct.ravel())


class _Candidates(NamedTuple):
    words: Int64s  # (words, candidates), the most similar first
    features: Floats  # (words, candidates, features), for the classifier


def _find_candidates(
    queries: _Profiles, targets: _Profiles, words: Int64s, known: Mask, *, allow_self: bool
) -> _Candidates:
    """For each of `words` in `queries`, the known words in `targets` that are most similar."""
    known_ids = np.flatnonzero(known)
    known_rows = targets.rows[known_ids]
    candidate_batches = []
    similarity_batches = []
    for batch in np.array_split(words, math.ceil(len(words) / _BATCH_SIZE)):
        scores = queries.rows[batch] @ known_rows.T
        if not allow_self:
            scores[batch[:, None] == known_ids] = -1
        best = top_k(scores, _CANDIDATES_PER_WORD)
        candidate_batches.append(known_ids[best])
        similarity_batches.append(np.take_along_axis(scores, best, 1))
    candidates = np.concatenate(candidate_batches)
    similarity = np.concatenate(similarity_batches, dtype=np.float64)

    # The margin is over the best of the other candidates.
    is_best = np.arange(_CANDIDATES_PER_WORD) == 0
    margin = similarity - np.where(is_best, similarity[:, 1:2], similarity[:, :1])
    log_uses = np.log1p(np.minimum(queries.use_counts[words, None], targets.use_counts[candidates]))
    features = [similarity, margin, log_uses, margin * log_uses, similarity * log_uses]
    return _Candidates(candidates, np.stack(features, axis=-1))


def _relative_similarity(first: _Profiles, second: _Profiles, candidates: Int64s) -> Floats:
    """The similarity of a word and a candidate, relative to that of each one's own two halves."""
    within = np.maximum(row_dots(first.rows, second.rows), _MIN_SELF_SIMILARITY)
    mean = (first.rows + second.rows) / 2
    columns = [row_dots(mean, mean[column]) for column in candidates.T]
    between = np.stack(columns, axis=1)
    relative: Floats = between / np.sqrt(within[:, None] * within[candidates])
    return relative
