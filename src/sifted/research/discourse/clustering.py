"""Cluster unit vectors without favouring equal sizes, so that a word's rare sense is kept."""

import warnings
from collections.abc import Iterator

import numpy as np

from sifted.kernel.arrays import Floats, Int64s, top_k, unit_rows

_MAX_CLUSTERS = 8
_MIN_ROWS_PER_CLUSTER = 3
_MAX_NEIGHBOURS = 8
_ROWS_PER_NEIGHBOUR = 6
_SMOOTHING_ROUNDS = 4
_RESTARTS = 6
# A clustering with a smaller cluster than this is chosen only if there is no other.
_MIN_CLUSTER_SHARE = 0.02
# Unless the number of clusters is given, no two centroids may have a higher cosine than this.
_MAX_CENTROID_COSINE = 0.4
# Each further cluster must add this much to the silhouette.
_PENALTY_PER_CLUSTER = 0.06
# Agglomeration starts from small k-means clusters, and from more of them at each restart.
_INITIAL_SMALL_CLUSTERS = 8
_SMALL_CLUSTERS_PER_RESTART = 4
_MIN_ROWS_PER_SMALL_CLUSTER = 12
# How much the clusters' sizes add to the cost of merging them. 1 would be Ward's method.
_SIZE_POWERS = (0.0, 0.3)


def cluster(rows: Floats, count: int | None, seed: int) -> Int64s:
    """Label each row with its cluster, from 0 for the largest. With no `count`, it is chosen.

    Many candidate clusterings are made, and the one with the best silhouette wins.
    """
    smoothed = _smoothed(rows)
    if count is None:
        candidates = _candidates_of_any_count(rows, smoothed, seed)
    else:
        candidates = _candidates_of_count(rows, smoothed, count, seed)
    min_cluster_size = max(neighbour_count(len(rows)), 2, _MIN_CLUSTER_SHARE * len(rows))

    def quality(labels: Int64s) -> tuple[bool, float]:
        large_enough = bool(np.bincount(labels).min() >= min_cluster_size)
        penalty = _PENALTY_PER_CLUSTER * int(labels.max())
        return large_enough, _silhouette(smoothed, labels) - penalty

    best = max(candidates, key=quality)
    largest_first = np.argsort(-np.bincount(best), kind="stable")
    renumbered: Int64s = np.argsort(largest_first)[best]
    return renumbered


def neighbour_count(row_count: int) -> int:
    """How many nearest neighbours to use among this many rows."""
    return max(1, min(_MAX_NEIGHBOURS, row_count // _ROWS_PER_NEIGHBOUR))


def centroids(rows: Floats, labels: Int64s) -> Floats:
    """The mean row of each cluster, (clusters, d)."""
    membership = np.eye(labels.max() + 1, dtype=rows.dtype)[labels]
    means: Floats = membership.T @ rows / membership.sum(axis=0)[:, None]
    return means


def _smoothed(rows: Floats) -> Floats:
    """Reduce noise by repeatedly replacing each row with the mean of its nearest neighbours."""
    neighbours = top_k(rows @ rows.T, neighbour_count(len(rows)))
    for _ in range(_SMOOTHING_ROUNDS):
        rows = unit_rows(rows[neighbours].mean(axis=1))
    return rows


def _candidates_of_any_count(rows: Floats, smoothed: Floats, seed: int) -> list[Int64s]:
    max_count = min(_MAX_CLUSTERS, len(rows) // _MIN_ROWS_PER_CLUSTER)
    one_cluster = np.zeros(len(rows), np.int64)
    candidates = [one_cluster, *_clusterings(smoothed, list(range(2, max_count + 1)), seed)]
    return [labels for labels in candidates if _centroids_are_separated(rows, labels)]


def _candidates_of_count(rows: Floats, smoothed: Floats, count: int, seed: int) -> list[Int64s]:
    if count == 1:
        return [np.zeros(len(rows), np.int64)]
    clusterings = _clusterings(smoothed, [count], seed)
    candidates = [labels for labels in clusterings if labels.max() + 1 == count]
    # There is none if smoothing made too many rows equal.
    return candidates or [_k_means(rows, count, seed)]


def _clusterings(rows: Floats, counts: list[int], seed: int) -> Iterator[Int64s]:
    """Yield labellings by k-means, which favours equal sizes, and by agglomeration."""
    if not counts:
        return
    for restart in range(_RESTARTS):
        for count in counts:
            yield _k_means(rows, count, seed + restart)
        small_count = min(
            _INITIAL_SMALL_CLUSTERS + _SMALL_CLUSTERS_PER_RESTART * restart,
            len(rows) // _MIN_ROWS_PER_SMALL_CLUSTER,
        )
        small_clusters = _k_means(rows, max(*counts, small_count), seed + restart)
        for size_power in _SIZE_POWERS:
            for labels in _agglomerate(rows, small_clusters, size_power):
                if labels.max() + 1 in counts:
                    yield labels


def _k_means(rows: Floats, count: int, seed: int) -> Int64s:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # scikit-learn warns if equal rows leave a cluster empty.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        labels = KMeans(count, n_init=1, random_state=seed).fit_predict(rows)
    return _without_gaps(labels)


def _agglomerate(rows: Floats, labels: Int64s, size_power: float) -> Iterator[Int64s]:
    """Merge the two nearest clusters until two are left, and yield the labels after each merge."""
    while labels.max() > 1:
        directions = unit_rows(centroids(rows, labels))
        sizes = np.bincount(labels)
        ward_weights = np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
        costs = (1 - directions @ directions.T) * ward_weights**size_power
        np.fill_diagonal(costs, np.inf)
        kept, absorbed = np.unravel_index(costs.argmin(), costs.shape)
        labels = _without_gaps(np.where(labels == absorbed, kept, labels))
        yield labels


def _without_gaps(labels: Int64s) -> Int64s:
    return np.unique(labels, return_inverse=True)[1]


def _centroids_are_separated(rows: Floats, labels: Int64s) -> bool:
    directions = unit_rows(centroids(rows, labels))
    return bool(np.triu(directions @ directions.T, 1).max() <= _MAX_CENTROID_COSINE)


def _silhouette(rows: Floats, labels: Int64s) -> float:
    """The mean silhouette by cosine distance. Using the clusters' sums makes it linear in time."""
    if not labels.any():
        return 0.0
    membership = np.eye(labels.max() + 1, dtype=rows.dtype)[labels]
    # Each row's mean distance to each cluster's members, apart from itself.
    other_members = np.maximum(membership.sum(axis=0) - membership, 1)
    distances = 1 - (rows @ (rows.T @ membership) - membership) / other_members
    within = distances[membership > 0]
    between = np.where(membership > 0, np.inf, distances).min(axis=1)
    return float(np.mean((between - within) / np.maximum(np.maximum(within, between), 1e-9)))
