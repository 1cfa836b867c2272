import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import inv, pinv
from scipy.linalg import null_space

from sifted import Conceptor, SiftedError

D = 6
EYE = np.eye(D)
SEEDS = st.integers(0, 2**32 - 1)
APERTURES = st.floats(0.2, 5)


@st.composite
def data(draw, ranks=range(1, D + 1)):
    random, rank = np.random.default_rng(draw(SEEDS)), draw(st.sampled_from(ranks))
    basis = np.linalg.qr(random.normal(size=(D, D)))[0][:rank]
    return random.normal(size=(30, rank)) * random.uniform(0.3, 3, rank) @ basis


@st.composite
def conceptors(draw):
    """With any mix of eigenvalues that are 0, 1 or in between."""
    values = draw(st.lists(st.sampled_from([0, 1]) | st.floats(0.02, 0.98), min_size=D, max_size=D))
    basis = np.linalg.qr(np.random.default_rng(draw(SEEDS)).normal(size=(D, D)))[0]
    return Conceptor(basis * values @ basis.T)


def same(left, right):
    matrices = (getattr(side, "matrix", side) for side in (left, right))
    np.testing.assert_allclose(*matrices, atol=1e-6)


@given(data(), APERTURES, SEEDS)
def test_it_is_the_minimiser(rows, alpha, seed):
    def loss(c):
        return np.sum((rows - rows @ c.T) ** 2) / len(rows) + np.sum(c**2) / alpha**2

    c, r = Conceptor.from_data(rows, alpha=alpha).matrix, rows.T @ rows / len(rows)
    same(c, r @ inv(r + EYE / alpha**2))
    step = 1e-3 * np.random.default_rng(seed).normal(size=(D, D))
    assert loss(c) < min(loss(c + step), loss(c - step))


@given(data(), data(), APERTURES)
def test_or_is_the_conceptor_of_the_summed_correlations(x, y, alpha):
    r, q = x.T @ x / len(x), y.T @ y / len(y)
    first, second, both = (Conceptor.from_correlation(m, alpha=alpha) for m in (r, q, r + q))
    same(first | second, both)


@given(conceptors(), conceptors())
def test_and_is_jaegers_formula_also_when_singular(c, b):
    nulls = [x.directions[x.spectrum < 1e-9] for x in (c, b)]
    w = null_space(np.vstack([*nulls, np.zeros((1, D))]), rcond=1e-9)
    inverses = sum(pinv(x.matrix, rcond=1e-9) for x in (c, b))
    same(c & b, w @ inv(w.T @ (inverses - EYE) @ w) @ w.T)


@given(conceptors(), conceptors(), conceptors())
def test_laws(a, b, c):
    nothing, everything = Conceptor(0 * EYE), Conceptor(EYE)
    same(~~a, a)
    same(~a, EYE - a.matrix)
    same(a & b, b & a)
    same(a | b, b | a)
    same((a & b) & c, a & (b & c))
    same((a | b) | c, a | (b | c))
    same(~(a & b), ~a | ~b)
    same(a & everything, a)
    same(a | nothing, a)
    same(a & nothing, nothing)
    same(a | everything, everything)
    same(a | a, a.scale_aperture(2**0.5))
    same(a & a, a.scale_aperture(2**-0.5))
    assert np.linalg.eigvalsh(a.matrix - (a & b).matrix).min() > -1e-8
    assert np.linalg.eigvalsh((a | b).matrix - a.matrix).min() > -1e-8


@given(data(), APERTURES, APERTURES)
def test_scaling_the_aperture_is_learning_at_the_product(rows, alpha, factor):
    scaled = Conceptor.from_data(rows, alpha=alpha).scale_aperture(factor)
    same(scaled, Conceptor.from_data(rows, alpha=alpha * factor))


def test_spectrum_quota_and_directions():
    c = Conceptor.from_correlation(np.diag([1.0, 0.0, 3.0]))
    same(c.spectrum, [0.75, 0.5, 0])
    same((~c).spectrum, [1, 0.5, 0.25])
    same(c.directions, np.eye(3)[[2, 0, 1]])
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
def test_bad_input(make, message):
    with pytest.raises(SiftedError, match=message):
        make()
