"""Clusters of unit vectors, of any sizes: a word's rare sense is as real as its common one."""

import warnings
from collections.abc import Iterator

import numpy as np

from sifted.common.arrays import Floats, Int64s, top_k, unit_rows

NEIGHBOURS = 8
MOST_CLUSTERS = 8
_SMOOTHINGS = 4
_LEAST_SHARE = 0.02
# Without a given number, clusters whose centres have a higher cosine than this are one.
_ALIKE = 0.4
# And each further cluster must add this much to the silhouette.
_COST = 0.06


def _smoothed(rows: Floats) -> Floats:
    """Each row moved to the middle of its neighbours, a few times over, which evens out noise."""
    nearest = top_k(rows @ rows.T, neighbours_for(len(rows)))
    for _ in range(_SMOOTHINGS):
        rows = unit_rows(rows[nearest].mean(axis=1))
    return rows


def neighbours_for(rows: int) -> int:
    return max(1, min(NEIGHBOURS, rows // 6))


def cluster(rows: Floats, count: int | None, seed: int) -> Int64s:
    """A label for each row: the proposal with the best silhouette. The largest cluster is 0."""
    smooth = _smoothed(rows)
    least = max(neighbours_for(len(rows)), 2, _LEAST_SHARE * len(rows))
    counts = range(2, min(MOST_CLUSTERS, len(rows) // 3) + 1) if count is None else [count]
    proposals = [np.zeros(len(rows), np.int64)] if count in (None, 1) else []
    proposals += _proposals(smooth, [k for k in counts if k > 1], seed)
    if count is None:
        proposals = [labels for labels in proposals if _are_apart(rows, labels)]
    elif not (proposals := [labels for labels in proposals if labels.max() + 1 == count]):
        proposals = [_k_means(rows, count, seed)]  # smoothing made too many rows equal

    def merit(labels: Int64s) -> tuple[bool, float]:
        score = _silhouette(smooth, labels) - _COST * int(labels.max())
        return bool(np.bincount(labels).min() >= least), score

    best = max(proposals, key=merit)
    ranks: Int64s = np.argsort(np.argsort(-np.bincount(best), kind="stable"))[best]
    return ranks


def centres(rows: Floats, labels: Int64s) -> Floats:
    members = np.eye(labels.max() + 1, dtype=rows.dtype)[labels]
    means: Floats = members.T @ rows / members.sum(axis=0)[:, None]
    return means


def _proposals(rows: Floats, counts: list[int], seed: int) -> Iterator[Int64s]:
    """k-means prefers equal sizes. Merging many small clusters by their direction does not."""
    for attempt in range(6 if counts else 0):
        yield from (_k_means(rows, count, seed + attempt) for count in counts)
        fine = _k_means(rows, max(*counts, min(8 + 4 * attempt, len(rows) // 12)), seed + attempt)
        for size_power in (0.0, 0.3):
            yield from (x for x in _merges(rows, fine, size_power) if x.max() + 1 in counts)


def _k_means(rows: Floats, count: int, seed: int) -> Int64s:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # equal rows
        labels = KMeans(count, n_init=1, random_state=seed).fit_predict(rows)
    return np.unique(labels, return_inverse=True)[1]


def _merges(rows: Floats, labels: Int64s, size_power: float) -> Iterator[Int64s]:
    """The labels after each merge of the two nearest clusters. A power of 1 would be Ward's."""
    while labels.max() > 1:
        directions, sizes = unit_rows(centres(rows, labels)), np.bincount(labels)
        mass = np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
        costs = (1 - directions @ directions.T) * mass**size_power
        np.fill_diagonal(costs, np.inf)
        kept, gone = np.unravel_index(costs.argmin(), costs.shape)
        labels = np.unique(np.where(labels == gone, kept, labels), return_inverse=True)[1]
        yield labels


def _are_apart(rows: Floats, labels: Int64s) -> bool:
    directions = unit_rows(centres(rows, labels))
    return bool(np.triu(directions @ directions.T, 1).max() <= _ALIKE)


def _silhouette(rows: Floats, labels: Int64s) -> float:
    """The mean silhouette by cosine distance, from the clusters' sums: linear in the rows."""
    if not labels.any():
        return 0.0
    members = np.eye(labels.max() + 1, dtype=rows.dtype)[labels]
    others = np.maximum(members.sum(axis=0) - members, 1)
    distances = 1 - (rows @ (rows.T @ members) - members) / others
    own = distances[members > 0]
    nearest = np.where(members > 0, np.inf, distances).min(axis=1)
    return float(np.mean((nearest - own) / np.maximum(np.maximum(own, nearest), 1e-9)))
