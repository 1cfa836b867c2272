"""The index of sign bits."""

import numpy as np
import pytest

from sifted.common.arrays import unit_rows
from sifted.duplicates.sign_index import SignIndex

LISTS = 40


@pytest.mark.parametrize("count", [1, LISTS - 1, LISTS, 3 * LISTS + 1, 2000])
def test_results_do_not_depend_on_how_the_queries_are_shared_out(count):
    vectors = unit_rows(np.random.default_rng(0).normal(size=(2000, 32))).astype(np.float32)
    index = SignIndex(vectors, LISTS)
    codes = index.encode(vectors)
    index.add(codes)
    queries = codes.take(np.arange(count))
    estimates, numbers = index.search(queries, 5, threads=1)
    assert numbers[:, 0].tolist() == list(range(count))
    np.testing.assert_array_equal(estimates, index.search(codes, 5, threads=1)[0][:count])
    np.testing.assert_array_equal(numbers, index.search(queries, 5, threads=3)[1])
