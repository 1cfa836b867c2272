"""The model itself: a window's discourse is Gaussian, and its words are log-linear in it."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sifted.common.arrays import Floats, Int64s
from sifted.discourse.context_map import average_contexts
from sifted.embedder import Embedder
from sifted.errors import SiftedError, checked_int
from sifted.linear.statistics import eigen
from sifted.text.inputs import Texts
from sifted.words.windows import ContextSums, Windows


class DiscourseModel:
    """`c ~ N(0, prior)`, and each word of a window has `p(w | c) = exp(c . v_w) / Z_c`.

    Args:
        vectors: (words, d). The closed forms take them to be centred and isotropic.
        prior: (d, d), the covariance of the discourse.
    """

    def __init__(self, vectors: ArrayLike, prior: ArrayLike) -> None:
        self.vectors, self.prior = _checked_vectors(vectors), np.asarray(prior, np.float64)
        width = self.vectors.shape[1]
        if not (
            self.prior.shape == (width, width)
            and np.allclose(self.prior, self.prior.T)
            and np.linalg.eigvalsh(self.prior)[0] > 0
        ):
            raise SiftedError(
                f"The prior must be a symmetric, positive definite {width} x {width} matrix, "
                f"such as 0.1 * np.eye({width})."
            )
        self.variance = float(self.vectors.var(axis=0).mean())  # the paper's 2

    @classmethod
    def from_windows(cls, vectors: ArrayLike, windows: ArrayLike) -> Self:
        """Estimate the prior from windows of word ids, (windows, n)."""
        rows = _checked_vectors(vectors)
        ids = _checked_ids(windows, len(rows))
        if ids.ndim != 2 or ids.shape[1] < 2:
            raise SiftedError("Give the windows as rows of two or more word ids.")
        sums = ContextSums(rows, len(rows), leave_out=True)
        sums.add(Windows(ids.ravel(), np.arange(0, ids.size + 1, ids.shape[1])))
        return cls._from_contexts(rows, sums.means, sums.windows)

    @classmethod
    def from_corpus(
        cls, model: Embedder, texts: Texts, *, window: int | None = 10, min_count: int = 5
    ) -> Self:
        """Estimate the prior from text. `vectors` are its frequent words' raw ones, centred."""
        found = average_contexts(model, texts, window, min_count, [(True, False)], raw=True)
        rows, contexts = found.vectors.astype(np.float64), found.means[0]
        rows, contexts = (x - x.mean(axis=0) for x in (rows, contexts))
        return cls._from_contexts(rows, contexts, found.windows)

    @classmethod
    def _from_contexts(cls, vectors: Floats, contexts: Floats, windows: Int64s) -> Self:
        """`u = variance B_1 v`. Noise in `u` would shrink a regression of `v` on it."""
        width, seen = vectors.shape[1], int(np.count_nonzero(windows))
        if seen <= width:
            raise SiftedError(
                f"The prior of {width} dimensions needs contexts for more than {width} words, and "
                f"there are {seen}. Give more text."
            )
        weights = np.sqrt(windows)[:, None]
        gain = np.linalg.lstsq(vectors * weights, contexts * weights)[0]
        values, axes = eigen((gain + gain.T) / 2)
        values = values.clip(1e-6, 1 - 1e-6)
        return cls(vectors, (axes * (values / (1 - values))) @ axes.T / vectors.var(axis=0).mean())

    def sample(self, windows: int, size: int = 10, *, seed: int = 0) -> tuple[Floats, Int64s]:
        """Discourses (windows, d), and the ids of their words (windows, size)."""
        shape = checked_int("windows", windows), checked_int("size", size)
        random = np.random.default_rng(seed)
        noise = random.standard_normal((windows, len(self.prior)))
        discourses, draws = noise @ np.linalg.cholesky(self.prior).T, random.random(shape)
        words, step = np.empty(shape, np.int64), max(1, 2**20 // len(self.vectors))
        for start in range(0, windows, step):
            logits = discourses[start : start + step] @ self.vectors.T
            totals = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
            for at, total in enumerate(totals, start):
                words[at] = total.searchsorted(draws[at] * total[-1])
        return discourses, words

    def posterior(self, words: ArrayLike) -> tuple[Floats, Floats]:
        """The mean (..., d) and covariance (d, d) of the discourse, given word ids (..., n)."""
        ids = np.atleast_1d(_checked_ids(words, len(self.vectors)))
        covariance = self._covariance(ids.shape[-1])
        return self.vectors[ids].sum(axis=-2) @ covariance, covariance

    def context_map(self, size: int = 10, *, leave_out: bool = True) -> Floats:
        """Theorem 1's `A` (d, d), with `v_w ~ A u_w`, for windows of `size` words."""
        inverse = np.linalg.inv(self._covariance(1))
        if leave_out:
            return inverse / self.variance
        return checked_int("size", size) * inverse @ self._covariance(size)

    def _covariance(self, words: int) -> Floats:
        """`B_n`."""
        precision = np.linalg.inv(self.prior) + words * self.variance * np.eye(len(self.prior))
        return np.linalg.inv(precision)


def _checked_vectors(vectors: ArrayLike) -> Floats:
    rows = np.asarray(vectors, np.float64)
    if rows.ndim != 2 or not (rows.size and np.isfinite(rows).all() and rows.var(axis=0).any()):
        raise SiftedError("Give the vectors as differing rows of finite numbers, (words, d).")
    return rows


def _checked_ids(words: ArrayLike, count: int) -> Int64s:
    ids = np.asarray(words)
    if ids.size and (ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= count):
        raise SiftedError(f"Give words as their rows in the vectors, from 0 to {count - 1}.")
    return ids.astype(np.int64)
