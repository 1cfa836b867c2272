"""Search inverted lists of sign bits by Hamming distance.

This is the reference implementation of kernel/native/signs.hpp. A hit is one integer, with the
distance above the row's 32 bits, so that hits sort by distance and then by row.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sifted.kernel.arrays import Array, Int64s

BITS = 256
ROW_BITS = 32


class SignLists(NamedTuple):
    """The entries of all the lists, one list after another."""

    signs: Array  # uint64, shape (BITS / 64, entries)
    rows: Array  # uint32, ascending within each list
    starts: Int64s  # where each list starts, and where the last ends


class SignQueries(NamedTuple):
    signs: Array  # uint64, shape (queries, BITS / 64)
    probes: Array  # uint32, shape (queries, probes): the distinct lists to search
    rows: Int64s  # each query finds only rows below its own


def improve_hits(lists: SignLists, queries: SignQueries, hits: Int64s, threads: int) -> None:
    """Replace each query's hits by the lowest among them and its lists, in ascending order.

    `hits` has shape (queries, depth). What it holds at the start bounds the search.
    """
    depth = hits.shape[1]
    for number, (start, end) in enumerate(pairwise(lists.starts)):
        visitors = np.flatnonzero((queries.probes == number).any(axis=1))
        rows = lists.rows[start:end]
        distances = np.zeros((len(visitors), len(rows)), np.int64)
        for own, others in zip(queries.signs[visitors].T, lists.signs[:, start:end], strict=True):
            distances += np.bitwise_count(own[:, None] ^ others)
        is_earlier = rows < queries.rows[visitors, None]
        found = np.where(is_earlier, distances << ROW_BITS | rows, np.iinfo(np.int64).max)
        hits[visitors] = np.sort(np.hstack([hits[visitors], found]))[:, :depth]
    hits.sort()
