import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import inv, pinv
from scipy.linalg import null_space

from sifted import Conceptor, SiftedError

DIMENSIONS = 6
EYE = np.eye(DIMENSIONS)
SEEDS = st.integers(0, 2**32 - 1)
APERTURES = st.floats(0.2, 5)


@st.composite
def data(draw, ranks=range(1, DIMENSIONS + 1)):
    random = np.random.default_rng(draw(SEEDS))
    rank = draw(st.sampled_from(ranks))
    basis = np.linalg.qr(random.normal(size=(DIMENSIONS, DIMENSIONS)))[0][:rank]
    return random.normal(size=(30, rank)) * random.uniform(0.3, 3, rank) @ basis


@st.composite
def conceptors(draw):
    """Conceptors with any mix of eigenvalues that are 0, 1 or in between."""
    values = draw(
        st.lists(
            st.sampled_from([0, 1]) | st.floats(0.02, 0.98),
            min_size=DIMENSIONS,
            max_size=DIMENSIONS,
        )
    )
    basis = np.linalg.qr(np.random.default_rng(draw(SEEDS)).normal(size=(DIMENSIONS, DIMENSIONS)))[
        0
    ]
    return Conceptor(basis * values @ basis.T)


def assert_close(left, right):
    matrices = (getattr(side, "matrix", side) for side in (left, right))
    np.testing.assert_allclose(*matrices, atol=1e-6)


@given(data(), APERTURES, SEEDS)
def test_from_data_minimises_the_regularised_loss(rows, alpha, seed):
    def loss(c):
        return np.sum((rows - rows @ c.T) ** 2) / len(rows) + np.sum(c**2) / alpha**2

    c = Conceptor.from_data(rows, alpha=alpha).matrix
    r = rows.T @ rows / len(rows)
    assert_close(c, r @ inv(r + EYE / alpha**2))
    step = 1e-3 * np.random.default_rng(seed).normal(size=(DIMENSIONS, DIMENSIONS))
    assert loss(c) < min(loss(c + step), loss(c - step))


@given(data(), data(), APERTURES)
def test_or_is_the_conceptor_of_the_summed_correlations(x, y, alpha):
    r, q = x.T @ x / len(x), y.T @ y / len(y)
    first, second, both = (Conceptor.from_correlation(m, alpha=alpha) for m in (r, q, r + q))
    assert_close(first | second, both)


@given(conceptors(), conceptors())
def test_and_is_jaegers_formula_also_when_singular(c, b):
    nulls = [side.directions[side.spectrum < 1e-9] for side in (c, b)]
    w = null_space(np.vstack([*nulls, np.zeros((1, DIMENSIONS))]), rcond=1e-9)
    inverses = sum(pinv(side.matrix, rcond=1e-9) for side in (c, b))
    assert_close(c & b, w @ inv(w.T @ (inverses - EYE) @ w) @ w.T)


@given(conceptors(), conceptors(), conceptors())
def test_the_laws_of_conceptor_algebra(a, b, c):
    nothing, everything = Conceptor(0 * EYE), Conceptor(EYE)
    assert_close(~~a, a)
    assert_close(~a, EYE - a.matrix)
    assert_close(a & b, b & a)
    assert_close(a | b, b | a)
    assert_close((a & b) & c, a & (b & c))
    assert_close((a | b) | c, a | (b | c))
    assert_close(~(a & b), ~a | ~b)
    assert_close(a & everything, a)
    assert_close(a | nothing, a)
    assert_close(a & nothing, nothing)
    assert_close(a | everything, everything)
    assert_close(a | a, a.scale_aperture(2**0.5))
    assert_close(a & a, a.scale_aperture(2**-0.5))
    assert np.linalg.eigvalsh(a.matrix - (a & b).matrix).min() > -1e-8
    assert np.linalg.eigvalsh((a | b).matrix - a.matrix).min() > -1e-8


@given(data(), APERTURES, APERTURES)
def test_scale_aperture_equals_learning_with_the_scaled_aperture(rows, alpha, factor):
    scaled = Conceptor.from_data(rows, alpha=alpha).scale_aperture(factor)
    assert_close(scaled, Conceptor.from_data(rows, alpha=alpha * factor))


def test_spectrum_quota_and_directions():
    c = Conceptor.from_correlation(np.diag([1.0, 0.0, 3.0]))
    assert_close(c.spectrum, [0.75, 0.5, 0])
    assert_close((~c).spectrum, [1, 0.5, 0.25])
    assert_close(c.directions, np.eye(3)[[2, 0, 1]])
    assert c.quota == pytest.approx(1.25 / 3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Conceptor(2 * EYE), "from_correlation"),
        (lambda: Conceptor.from_correlation(-EYE), "negative eigenvalue"),
        (lambda: Conceptor.from_correlation(np.ones((3, 2))), "symmetric"),
        (lambda: Conceptor.from_data([1.0, 2.0]), "rows and columns"),
        (lambda: Conceptor.from_data([[np.nan]]), "NaN"),
        (lambda: Conceptor.from_data(EYE, alpha=0), "positive"),
        (lambda: Conceptor(EYE) | Conceptor(np.eye(2)), "6 and 2 dimensions"),
    ],
)
def test_bad_input_gives_a_clear_error(make, message):
    with pytest.raises(SiftedError, match=message):
        make()
