"""The generative model: a window has a Gaussian discourse vector, which emits its words."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sifted.embedder import Embedder
from sifted.embedding.linear.statistics import eigen
from sifted.embedding.words.windows import ContextSums, Windows
from sifted.errors import SiftedError, checked_int
from sifted.kernel.arrays import Floats, Int64s
from sifted.kernel.batches import Texts
from sifted.research.discourse.context_map import Condition, average_contexts

# Bounds the memory that sampling takes.
_MAX_LOGITS_PER_BATCH = 2**20
# Keeping eigenvalues this far inside (0, 1) makes the estimated prior finite and positive definite.
_EIGENVALUE_MARGIN = 1e-6


class DiscourseModel:
    """A window's discourse is `c ~ N(0, prior)`, and its words have `p(w | c) ~ exp(c . v_w)`.

    Args:
        vectors: The word vectors, (words, d). The closed forms assume that they are centred and
            isotropic. A word's id is its row.
        prior: The covariance of the discourse, (d, d).

    Attributes:
        variance: The vectors' variance in a dimension, on average. The paper assumes 2.

    >>> import sifted
    >>> vectors = [[2, 0], [-2, 0], [0, 2], [0, -2]]
    >>> sifted.DiscourseModel(vectors, prior=[[0.5, 0], [0, 0.5]]).variance
    2.0
    """

    def __init__(self, vectors: ArrayLike, prior: ArrayLike) -> None:
        self.vectors = _checked_vectors(vectors)
        self.prior = np.asarray(prior, np.float64)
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
        self.variance = float(self.vectors.var(axis=0).mean())

    @classmethod
    def from_windows(cls, vectors: ArrayLike, windows: ArrayLike) -> Self:
        """Make a model whose prior is estimated from windows of word ids.

        Args:
            vectors: The word vectors, (words, d).
            windows: Word ids, (windows, n), with at least two in each window.

        >>> import sifted
        >>> vectors = [[2, 0], [-2, 0], [0, 2], [0, -2]]
        >>> windows = [[0, 0, 2], [1, 1, 3], [2, 2, 1], [3, 3, 0]]
        >>> sifted.DiscourseModel.from_windows(vectors, windows).prior.shape
        (2, 2)
        """
        rows = _checked_vectors(vectors)
        ids = _checked_ids(windows, len(rows))
        if ids.ndim != 2 or ids.shape[1] < 2:
            raise SiftedError("Give the windows as rows of two or more word ids.")
        offsets = np.arange(0, ids.size + 1, ids.shape[1])
        sums = ContextSums(rows, len(rows), leave_out=True)
        sums.add(Windows(ids.ravel(), offsets))
        return cls._from_contexts(rows, sums.means, sums.window_counts)

    @classmethod
    def from_corpus(
        cls, model: Embedder, texts: Texts, *, window: int | None = 10, min_count: int = 5
    ) -> Self:
        """Make a model of a corpus's frequent words, with the prior estimated from the corpus.

        Args:
            model: Supplies the word vectors, which are used raw and then centred.
            texts: The corpus. It needs more frequent words than the vectors have dimensions.
            window: A longer text is cut into windows of at most this many words. None keeps it
                whole.
            min_count: A word is frequent if it occurs in at least this many windows.

        >>> import sifted
        >>> model = sifted.Embedder(dimensions=4)
        >>> texts = ["She has chest pain and a mild fever.", "He has a dry cough and back pain."]
        >>> sifted.DiscourseModel.from_corpus(model, texts, min_count=1).vectors.shape
        (12, 4)
        """
        conditions = [Condition(leave_out=True)]
        averages = average_contexts(model, texts, window, min_count, conditions, raw=True)
        vectors = averages.vectors.astype(np.float64)
        contexts = averages.means[0]
        return cls._from_contexts(
            vectors - vectors.mean(axis=0), contexts - contexts.mean(axis=0), averages.window_counts
        )

    @classmethod
    def _from_contexts(cls, vectors: Floats, contexts: Floats, window_counts: Int64s) -> Self:
        """Fit `u = variance B_1 v`, where `u` is a word's average context, and solve for the prior.

        `u` is regressed on `v`, because the noise in `u` would shrink the opposite regression.
        """
        width = vectors.shape[1]
        seen_words = int(np.count_nonzero(window_counts))
        if seen_words <= width:
            raise SiftedError(
                f"The prior of {width} dimensions needs contexts for more than {width} words, and "
                f"there are {seen_words}. Give more text."
            )
        weights = np.sqrt(window_counts)[:, None]
        slope = np.linalg.lstsq(vectors * weights, contexts * weights)[0]
        eigenvalues, axes = eigen((slope + slope.T) / 2)
        eigenvalues = eigenvalues.clip(_EIGENVALUE_MARGIN, 1 - _EIGENVALUE_MARGIN)
        variance = vectors.var(axis=0).mean()
        prior = (axes * (eigenvalues / (1 - eigenvalues))) @ axes.T / variance
        return cls(vectors, prior)

    def sample(self, windows: int, size: int = 10, *, seed: int = 0) -> tuple[Floats, Int64s]:
        """Draw discourses, (windows, d), and the word ids that they emit, (windows, size).

        Args:
            windows: How many windows to draw.
            size: How many words each window has.
            seed: For the random draws.

        >>> import sifted
        >>> model = sifted.DiscourseModel([[2, 0], [-2, 0], [0, 2], [0, -2]], [[1, 0], [0, 1]])
        >>> discourses, words = model.sample(100, size=5)
        >>> discourses.shape, words.shape
        ((100, 2), (100, 5))
        """
        shape = (checked_int("windows", windows), checked_int("size", size))
        random = np.random.default_rng(seed)
        noise = random.standard_normal((windows, len(self.prior)))
        discourses = noise @ np.linalg.cholesky(self.prior).T
        uniform_draws = random.random(shape)

        words = np.empty(shape, np.int64)
        batch_size = max(1, _MAX_LOGITS_PER_BATCH // len(self.vectors))
        for start in range(0, windows, batch_size):
            logits = discourses[start : start + batch_size] @ self.vectors.T
            cumulative_weights = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
            for window, cumulative in enumerate(cumulative_weights, start):
                words[window] = cumulative.searchsorted(uniform_draws[window] * cumulative[-1])
        return discourses, words

    def posterior(self, words: ArrayLike) -> tuple[Floats, Floats]:
        """The mean, (..., d), and covariance, (d, d), of the discourse that emitted these words.

        Args:
            words: The word ids of one window or of several, (..., n).

        >>> import sifted
        >>> model = sifted.DiscourseModel([[2, 0], [-2, 0], [0, 2], [0, -2]], [[0.5, 0], [0, 0.5]])
        >>> mean, covariance = model.posterior([0, 0, 2])
        >>> mean.round(2).tolist()
        [0.5, 0.25]
        """
        ids = np.atleast_1d(_checked_ids(words, len(self.vectors)))
        covariance = self._posterior_covariance(ids.shape[-1])
        return self.vectors[ids].sum(axis=-2) @ covariance, covariance

    def context_map(self, size: int = 10, *, leave_out: bool = True) -> Floats:
        """The closed form of Theorem 1's matrix `A`, (d, d), for which `v_w ~ A u_w`.

        Args:
            size: How many words a window has. It matters only if the word is not left out.
            leave_out: Whether a word is left out of its own windows.

        >>> import sifted
        >>> model = sifted.DiscourseModel([[2, 0], [-2, 0], [0, 2], [0, -2]], [[0.5, 0], [0, 0.5]])
        >>> model.context_map().diagonal().round(2).tolist()
        [2.0, 2.0]
        """
        one_word_precision = np.linalg.inv(self._posterior_covariance(1))
        if leave_out:
            return one_word_precision / self.variance
        return checked_int("size", size) * one_word_precision @ self._posterior_covariance(size)

    def _posterior_covariance(self, word_count: int) -> Floats:
        """`B_n`, the covariance of the discourse once `n` words have been seen."""
        precision = np.linalg.inv(self.prior) + word_count * self.variance * np.eye(len(self.prior))
        return np.linalg.inv(precision)


def _checked_vectors(vectors: ArrayLike) -> Floats:
    rows = np.asarray(vectors, np.float64)
    if rows.ndim != 2 or not (rows.size and np.isfinite(rows).all() and rows.var(axis=0).any()):
        raise SiftedError("Give the vectors as differing rows of finite numbers, (words, d).")
    return rows


def _checked_ids(words: ArrayLike, word_count: int) -> Int64s:
    ids = np.asarray(words)
    if ids.size and (ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= word_count):
        raise SiftedError(f"Give words as their rows in the vectors, from 0 to {word_count - 1}.")
    return ids.astype(np.int64)
