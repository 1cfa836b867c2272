"""Searching lists of sign bits in the compiled kernel, against the reference implementation."""

import numpy as np
import pytest

from sifted.kernel import _native
from sifted.kernel.numbering import running_sum
from sifted.kernel.signs import BITS, ROW_BITS, SignLists, SignQueries, improve_hits

LISTS = 7


def search_of(count):
    """Rows with few bits set, so that many distances tie. The last list stays empty."""
    random = np.random.default_rng(count)
    signs = np.packbits(random.random((count, BITS)) < 0.05, axis=1).view(np.uint64)
    own_lists = random.integers(LISTS - 1, size=count)
    rows = np.argsort(own_lists, kind="stable").astype(np.uint32)
    starts = running_sum(np.bincount(own_lists, minlength=LISTS))
    probes = np.argsort(random.random((count, LISTS)))[:, :3].astype(np.uint32)
    lists = SignLists(signs[rows].T.copy(), rows, starts)
    return lists, SignQueries(signs, probes, np.arange(count))


@pytest.mark.parametrize("simd", _native.instruction_sets())
@pytest.mark.parametrize("count", [0, 1, 65, 1500])
@pytest.mark.parametrize(("depth", "too_far"), [(1, BITS + 1), (16, 18), (200, BITS + 1)])
def test_the_kernel_finds_the_same_hits(simd, count, depth, too_far):
    lists, queries = search_of(count)
    expected, alone, shared = np.full((3, count, depth), too_far << ROW_BITS)
    improve_hits(lists, queries, expected, 1)
    _native.improve_hits(lists, queries, alone, simd, 1)
    _native.improve_hits(lists, queries, shared, simd, 3)
    np.testing.assert_array_equal(alone, expected)
    np.testing.assert_array_equal(shared, expected)


def test_arrays_that_do_not_fit_together_are_refused():
    lists, queries = search_of(20)
    hits = np.zeros((20, 4), np.int64)
    for arguments in [
        (lists._replace(signs=lists.signs[:3]), queries, hits),
        (lists._replace(signs=lists.signs.astype(np.uint32)), queries, hits),
        (lists._replace(starts=lists.starts + 1), queries, hits),
        (lists, queries._replace(probes=queries.probes + LISTS), hits),
        (lists, queries._replace(rows=queries.rows[1:]), hits),
        (lists, queries, hits[1:]),
        (lists, queries, hits[:, :0]),
    ]:
        with pytest.raises(ValueError, match=r"wrong|beyond|cover"):
            _native.improve_hits(*arguments, "plain", 2)
