"""The index of sign bits."""

import numpy as np
import pytest

from sifted.duplicates.sign_index import SignIndex
from sifted.kernel.arrays import unit_rows


def index_of(vectors, targets):
    return SignIndex(vectors, 40, np.array_split(vectors, 3), targets)


def random_vectors(count, width):
    return unit_rows(np.random.default_rng(0).normal(size=(count, width))).astype(np.float32)


@pytest.mark.parametrize("width", [100, 256, 300])
def test_a_row_finds_its_earlier_copy_and_no_later_one(width):
    vectors = np.tile(random_vectors(1000, width), (2, 1))
    estimates, found = index_of(vectors, np.arange(2000)).search(np.arange(2000), 2, 0.8)
    assert found.tolist() == [[-1, -1]] * 1000 + [[row, -1] for row in range(1000)]
    assert (estimates[1000:, 0] > 0.99).all()
    assert (estimates[found < 0] == -1).all()


def test_only_targets_are_found_and_a_row_of_zeros_takes_no_part():
    vectors = np.tile(random_vectors(100, 64), (2, 1))
    vectors[[4, 104]] = 0
    _, found = index_of(vectors, np.arange(0, 200, 2)).search(np.arange(200), 200, -2)
    assert (found[found >= 0] % 2 == 0).all()
    assert found[106, 0] == 6
    assert 4 not in found
    assert (found[104] == -1).all()
