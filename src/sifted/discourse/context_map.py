"""Theorem 1: a word's vector is a linear function of its average context."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from sifted.common.arrays import Float32s, Floats, Int64s, row_cosines, top_k, unit_rows
from sifted.common.tables import RowList
from sifted.discourse.uses import Finder
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError, checked_int, pluralise
from sifted.linear.ridge import fit_ridge
from sifted.text.inputs import Texts, as_sequence, as_text, rereadable
from sifted.words.vocabulary import Splitter, Vocabulary
from sifted.words.windows import WINDOW, ContextSums, Windows

FEWEST_WORDS = 10


class AverageContexts(NamedTuple):
    words: list[str]
    vectors: Floats  # (words, d)
    windows: Int64s  # (words,)
    means: list[Floats]  # (words, d) for each condition


def average_contexts(
    model: Embedder,
    texts: Texts,
    window: int | None,
    min_count: int,
    conditions: Sequence[tuple[bool, bool]],
    *,
    raw: bool = False,
) -> AverageContexts:
    """`u_w` for the known words in `min_count` windows or more, from two passes over the texts.

    A condition says whether the word is left out, and whether its windows are random ones.
    """
    checked_int("min_count", min_count)
    window = window if window is None else checked_int("window", window, 2)
    space, random = state_of(model).word_vectors(), np.random.default_rng(0)
    with rereadable(texts) as read:
        vocabulary = Vocabulary(read(), space.table.tokenizer)
        frequent = vocabulary.words[: int((vocabulary.counts >= min_count).sum())]
        rows = space.raw(vocabulary.words) if raw else space.weighted(vocabulary.words)
        sums = [ContextSums(rows, len(frequent), leave_out=out) for out, _ in conditions]
        for batch in read() if frequent else ():
            windows = Windows.of(batch, vocabulary, window)
            for total, (_, shuffled) in zip(sums, conditions, strict=True):
                total.add(windows, random if shuffled else None)
    vectors = rows[: len(frequent)] if raw else space.plain(frequent)
    kept = np.flatnonzero((sums[0].windows >= min_count) & vectors.any(axis=1))
    if len(kept) < FEWEST_WORDS:
        raise SiftedError(
            f"There is too little text: it takes {FEWEST_WORDS} known words in "
            f"{pluralise(min_count, 'window')} or more, and there are {len(kept)}. "
            "Give more text, or lower min_count."
        )
    words = [frequent[at] for at in kept]
    return AverageContexts(
        words, vectors[kept], sums[0].windows[kept], [x.means[kept] for x in sums]
    )


class ConditionScore(TypedDict):
    condition: str
    with_map: float
    without_map: float | None
    words: int


class ConditionScores(RowList[ConditionScore]):
    row_type = ConditionScore


class ContextMap:
    """The matrix `A` with `v_w ~ A u_w`, where `u_w` is the mean of the word's windows.

    Args:
        model: Its weights and correction make a window's average. `v_w` is the word's corrected
            vector, so an induced one can be compared with what `model.encode` gives.
        window: A longer text is cut into windows of at most this many words. None keeps it whole.
        leave_out: Whether a word is left out of its own windows.
        min_count: The fewest windows of a word that `A` is fitted on.
        strength: Of the ridge, which draws `A` towards a multiple of the identity. By default it is
            chosen by leaving out one word at a time; 0 is least squares.
    """

    def __init__(
        self,
        model: Embedder,
        *,
        window: int | None = WINDOW,
        leave_out: bool = True,
        min_count: int = 5,
        strength: float | None = None,
    ) -> None:
        if not (strength is None or 0 <= strength < np.inf):
            raise SiftedError(f"strength cannot be {strength!r}. Give a number, 0 or more.")
        self._model, self._window, self._leave_out = model, window, bool(leave_out)
        self._min_count, self._strength = min_count, strength

    def fit(self, texts: Texts) -> Self:
        """Sets `matrix`, which is `A` (d, d), and the `words` that it was fitted on."""
        found = self._averages(texts, [(self._leave_out, False)])
        ridge = fit_ridge(found.means[0], found.vectors, self._strength, near_identity=True)
        self._space, self._units = state_of(self._model).word_vectors(), unit_rows(found.vectors)
        self.words, self.matrix = found.words, ridge.matrix.T
        return self

    def evaluate(self, texts: Texts) -> ConditionScores:
        """The mean cosine on a held-out third of the words, for Theorem 1 and its controls.

        Each row has its `condition`, `with_map`, `without_map`, and the number of `words`.
        """
        conditions = {
            "word included": (False, False),
            "word included, random windows": (False, True),
            "word left out": (True, False),
            "word left out, random windows": (True, True),
        }
        found = self._averages(texts, list(conditions.values()))
        order = np.random.default_rng(0).permutation(len(found.words))
        test, train = np.split(order, [len(order) // 3])

        def score(predicted: Floats) -> float:
            return float(row_cosines(predicted, found.vectors[test]).mean())

        rows: list[tuple[str, float, float | None]] = []
        for name, means in zip(conditions, found.means, strict=True):
            ridge = fit_ridge(
                means[train], found.vectors[train], self._strength, near_identity=True
            )
            rows.append((name, score(means[test] @ ridge.matrix), score(means[test])))
        rows.append(("the mean word vector", score(found.vectors[train].mean(axis=0)), None))
        return ConditionScores(
            {"condition": name, "with_map": mapped, "without_map": plain, "words": len(order)}
            for name, mapped, plain in rows
        )

    def induce(self, contexts: str | Texts, word: str | None = None) -> Float32s:
        """`A u` (d,) from a word's or phrase's uses, or with no word from the whole contexts."""
        self._check_fitted()
        texts = (
            [contexts] if isinstance(contexts, str) else list(map(as_text, as_sequence(contexts)))
        )
        tokenizer = self._space.table.tokenizer
        if word is None:
            windows = [list(words) for words in map(Splitter(tokenizer), texts)]
        else:
            finder = Finder(word, tokenizer)
            found = (finder.context(text, self._window and self._window // 2) for text in texts)
            own = [] if self._leave_out else list(Splitter(tokenizer)(word))
            windows = [context.words + own for context in found if context]
            if not windows:
                raise SiftedError(f"{word!r} is in none of the contexts. Give at least one use.")
        known = (rows[rows.any(axis=1)] for rows in map(self._space.weighted, windows))
        means = [rows.mean(axis=0) for rows in known if len(rows)]
        if not means:
            raise SiftedError("The contexts hold no known word. Give at least one that does.")
        return np.asarray(self.matrix @ np.mean(means, axis=0), np.float32)

    def nearest(self, vector: ArrayLike, count: int = 10) -> list[str]:
        """Those of `words` that have the highest cosine with the vector."""
        self._check_fitted()
        cosines = self._units @ np.asarray(vector, np.float32)
        return [self.words[at] for at in top_k(cosines, checked_int("count", count))]

    def _averages(self, texts: Texts, conditions: list[tuple[bool, bool]]) -> AverageContexts:
        return average_contexts(self._model, texts, self._window, self._min_count, conditions)

    def _check_fitted(self) -> None:
        if not hasattr(self, "matrix"):
            raise SiftedError("The context map learns from a corpus. Call fit(texts) first.")
