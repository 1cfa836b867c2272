"""The paper's Theorem 1: a word's vector is a linear function of its average context."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from sifted.embedder import Embedder, state_of
from sifted.embedding.linear.ridge import fit_ridge
from sifted.embedding.words.counts import WordCounts, WordSplitter
from sifted.embedding.words.windows import DEFAULT_WINDOW_SIZE, ContextSums, Windows
from sifted.errors import SiftedError, checked_int, pluralise
from sifted.io.rows import RowList
from sifted.kernel.arrays import Float32s, Floats, Int64s, row_cosines, top_k, unit_rows
from sifted.kernel.batches import Texts, as_sequence, as_text, rereadable
from sifted.research.discourse.uses import ContextFinder

_MIN_WORDS = 10


class Condition(NamedTuple):
    """A way to compute a word's average context."""

    leave_out: bool  # whether the word is left out of its own windows
    random_windows: bool = False  # whether it gets other words' windows, as a control


_EVALUATED_CONDITIONS = {
    "word included": Condition(leave_out=False),
    "word included, random windows": Condition(leave_out=False, random_windows=True),
    "word left out": Condition(leave_out=True),
    "word left out, random windows": Condition(leave_out=True, random_windows=True),
}


class AverageContexts(NamedTuple):
    words: list[str]
    vectors: Floats  # (words, d)
    window_counts: Int64s  # (words,)
    means: list[Floats]  # the average contexts (words, d) under each condition


def average_contexts(
    model: Embedder,
    texts: Texts,
    window: int | None,
    min_count: int,
    conditions: Sequence[Condition],
    *,
    raw: bool = False,
) -> AverageContexts:
    """Compute `u_w` for each known word that occurs in at least `min_count` windows.

    The texts are read twice. With `raw`, the table's vectors are used without the correction.
    """
    checked_int("min_count", min_count)
    if window is not None:
        window = checked_int("window", window, 2)
    word_vectors = state_of(model).word_vectors()
    random = np.random.default_rng(0)
    with rereadable(texts) as read:
        vocabulary = WordCounts(read(), word_vectors.table.tokenizer)
        frequent = vocabulary.frequent_words(min_count)
        vectors_of = word_vectors.raw if raw else word_vectors.weighted
        rows = vectors_of(vocabulary.words)
        context_sums = [
            ContextSums(rows, len(frequent), leave_out=condition.leave_out)
            for condition in conditions
        ]
        if frequent:
            for batch in read():
                windows = Windows.from_texts(batch, vocabulary, window)
                for sums, condition in zip(context_sums, conditions, strict=True):
                    sums.add(windows, shuffle=random if condition.random_windows else None)

    vectors = rows[: len(frequent)] if raw else word_vectors.unweighted(frequent)
    window_counts = context_sums[0].window_counts
    kept = np.flatnonzero((window_counts >= min_count) & vectors.any(axis=1))
    if len(kept) < _MIN_WORDS:
        raise SiftedError(
            f"There is too little text: it takes {_MIN_WORDS} known words in "
            f"{pluralise(min_count, 'window')} or more, and there are {len(kept)}. "
            "Give more text, or lower min_count."
        )
    return AverageContexts(
        words=[frequent[i] for i in kept],
        vectors=vectors[kept],
        window_counts=window_counts[kept],
        means=[sums.means[kept] for sums in context_sums],
    )


class ConditionScore(TypedDict):
    condition: str
    with_map: float
    without_map: float | None
    words: int


class ContextMap:
    """The matrix `A` that predicts a word's vector from its average context: `v_w ~ A u_w`.

    Args:
        model: Its weights and correction give each window's average. `v_w` is the word's corrected
            vector, so an induced vector can be compared with those of `model.encode`.
        window: A longer text is cut into windows of at most this many words. None keeps it whole.
        leave_out: Whether a word is left out of its own windows.
        min_count: `A` is fitted on the words that occur in at least this many windows.
        strength: The ridge penalty, which pulls `A` towards a multiple of the identity. By default
            it is chosen by leave-one-out cross-validation. 0 gives least squares.

    Attributes:
        matrix: `A`, (d, d). Set by `fit`.
        words: The words that `A` was fitted on. Set by `fit`.

    >>> import sifted
    >>> texts = ["She has chest pain and a mild fever.", "He has a dry cough and back pain."]
    >>> sifted.ContextMap(sifted.Embedder(), min_count=1).fit(texts).matrix.shape
    (256, 256)
    """

    def __init__(
        self,
        model: Embedder,
        *,
        window: int | None = DEFAULT_WINDOW_SIZE,
        leave_out: bool = True,
        min_count: int = 5,
        strength: float | None = None,
    ) -> None:
        if not (strength is None or 0 <= strength < np.inf):
            raise SiftedError(f"strength cannot be {strength!r}. Give a number, 0 or more.")
        self._model = model
        self._window = window
        self._leave_out = bool(leave_out)
        self._min_count = min_count
        self._strength = strength

    def fit(self, texts: Texts) -> Self:
        """Learn `matrix` by ridge regression of the words' vectors on their average contexts.

        Args:
            texts: The corpus. It is streamed twice.

        >>> import sifted
        >>> texts = ["She has chest pain and a mild fever.", "He has a dry cough and back pain."]
        >>> len(sifted.ContextMap(sifted.Embedder(), min_count=1).fit(texts).words)
        12
        """
        contexts = self._average_contexts(texts, [Condition(self._leave_out)])
        ridge = fit_ridge(contexts.means[0], contexts.vectors, self._strength, near_identity=True)
        self._space = state_of(self._model).word_vectors()
        self._units = unit_rows(contexts.vectors)
        self.words = contexts.words
        self.matrix = ridge.matrix.T
        return self

    def evaluate(self, texts: Texts) -> RowList[ConditionScore]:
        """Test Theorem 1 and its controls on a held-out third of the words. It needs no `fit`.

        Args:
            texts: The corpus. It is streamed twice.

        Returns:
            A dict for each `condition`. `with_map` and `without_map` are the mean cosine of a
            word's vector with `A u_w` and with `u_w`. `words` counts all words, held out or not.

        >>> import sifted
        >>> texts = ["She has chest pain and a mild fever.", "He has a dry cough and back pain."]
        >>> scores = sifted.ContextMap(sifted.Embedder(), min_count=1).evaluate(texts)
        >>> [score["condition"] for score in scores[2:]]
        ['word left out', 'word left out, random windows', 'the mean word vector']
        """
        contexts = self._average_contexts(texts, list(_EVALUATED_CONDITIONS.values()))
        vectors = contexts.vectors
        word_count = len(contexts.words)
        shuffled = np.random.default_rng(0).permutation(word_count)
        test, train = np.split(shuffled, [word_count // 3])

        def mean_cosine(predicted: Floats) -> float:
            return float(row_cosines(predicted, vectors[test]).mean())

        scores = RowList(ConditionScore)
        for name, means in zip(_EVALUATED_CONDITIONS, contexts.means, strict=True):
            ridge = fit_ridge(means[train], vectors[train], self._strength, near_identity=True)
            score = ConditionScore(
                condition=name,
                with_map=mean_cosine(means[test] @ ridge.matrix),
                without_map=mean_cosine(means[test]),
                words=word_count,
            )
            scores.append(score)
        baseline = ConditionScore(
            condition="the mean word vector",
            with_map=mean_cosine(vectors[train].mean(axis=0)),
            without_map=None,
            words=word_count,
        )
        scores.append(baseline)
        return scores

    def induce(self, contexts: str | Texts, word: str | None = None) -> Float32s:
        """Predict a word's vector, (d,), as `A` times the average of its contexts.

        Args:
            contexts: One text or several.
            word: The word or phrase. Only the words around its uses count. With no word, each
                whole text is a context.

        >>> import sifted
        >>> texts = ["She has chest pain and a mild fever.", "He has a dry cough and back pain."]
        >>> context_map = sifted.ContextMap(sifted.Embedder(), min_count=1).fit(texts)
        >>> context_map.induce("She has a dry URTI and fever.", "URTI").shape
        (256,)
        """
        self._check_fitted()
        if isinstance(contexts, str):
            texts = [contexts]
        else:
            texts = list(map(as_text, as_sequence(contexts)))
        if word is None:
            split = WordSplitter(self._space.table.tokenizer)
            windows = [list(split(text)) for text in texts]
        else:
            windows = self._windows_around(word, texts)

        means = []
        for window in windows:
            rows = self._space.weighted(window)
            known_rows = rows[rows.any(axis=1)]
            if len(known_rows):
                means.append(known_rows.mean(axis=0))
        if not means:
            raise SiftedError("The contexts hold no known word. Give at least one that does.")
        return np.asarray(self.matrix @ np.mean(means, axis=0), np.float32)

    def nearest(self, vector: ArrayLike, count: int = 10) -> list[str]:
        """The words, out of `words`, that have the highest cosine with a vector.

        Args:
            vector: (d,), as from `induce` or the model's `encode`.
            count: How many words to return.

        >>> import sifted
        >>> model = sifted.Embedder()
        >>> texts = ["She has chest pain and a mild fever.", "He has a dry cough and back pain."]
        >>> sifted.ContextMap(model, min_count=1).fit(texts).nearest(model.encode("coughing"), 1)
        ['cough']
        """
        self._check_fitted()
        cosines = self._units @ np.asarray(vector, np.float32)
        return [self.words[i] for i in top_k(cosines, checked_int("count", count))]

    def _windows_around(self, word: str, texts: list[str]) -> list[list[str]]:
        """For each text that uses the word, the words within half a window of it."""
        tokenizer = self._space.table.tokenizer
        finder = ContextFinder(word, tokenizer)
        max_distance = None if self._window is None else self._window // 2
        word_itself = [] if self._leave_out else list(WordSplitter(tokenizer)(word))
        contexts = (finder.context(text, max_distance) for text in texts)
        windows = [context.words + word_itself for context in contexts if context is not None]
        if not windows:
            raise SiftedError(f"{word!r} is in none of the contexts. Give at least one use.")
        return windows

    def _average_contexts(self, texts: Texts, conditions: list[Condition]) -> AverageContexts:
        return average_contexts(self._model, texts, self._window, self._min_count, conditions)

    def _check_fitted(self) -> None:
        if not hasattr(self, "matrix"):
            raise SiftedError("The context map learns from a corpus. Call fit(texts) first.")
