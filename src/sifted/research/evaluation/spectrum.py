"""A corpus's variance along its principal directions, and how much of each a conceptor keeps."""

from dataclasses import dataclass, replace

import numpy as np

from sifted.embedding.linear.solve import conceptor_of, correlation_matrix, directions_to_remove
from sifted.embedding.linear.statistics import eigen
from sifted.embedding.model.data import Setup
from sifted.embedding.model.fitting import auto_recipe
from sifted.embedding.model.state import ModelState
from sifted.embedding.vectors.phrases import WORD_START_MARKS
from sifted.errors import SiftedError
from sifted.kernel.arrays import Floats, Int64s, unit_rows

_MAX_CANDIDATE_TOKENS = 5000  # a direction is described by words from the most frequent tokens
_CONTINUATION_PREFIX = "##"  # of WordPiece


@dataclass(frozen=True)
class Spectrum:
    """The principal directions of a corpus, from the largest variance to the smallest.

    Attributes:
        variance: Each direction's share of the variance, (d,).
        conceptor_gains: How much of each direction the conceptor keeps, (d,).
        removed_directions: How many directions hard removal takes out.
        uses_conceptor: Whether the model uses this conceptor. If not, "auto" would use it.
        words: For each of the first directions, the words nearest to each of its two ends.
    """

    variance: Floats
    conceptor_gains: Floats
    removed_directions: int
    uses_conceptor: bool
    words: list[tuple[list[str], list[str]]]


def spectrum_of(state: ModelState, directions: int = 6, words: int = 5) -> Spectrum:
    """Return a model's spectrum, with `words` words for each end of the first `directions`."""
    setup = state.setup
    vectors = setup.table.vectors
    statistics = state.fit.statistics
    recipe = state.fit.recipe
    if not statistics.tokens:
        raise SiftedError("This model has seen no text, so it has no spectrum. Fit it first.")

    removes_directions = recipe.correction not in ("conceptor", "none")
    removed_directions = directions_to_remove(recipe, vectors.shape[1]) if removes_directions else 1
    uses_conceptor = recipe.correction == "conceptor"
    if not uses_conceptor:
        recipe = auto_recipe(setup, statistics)[0]
        if state.fit.recipe.needs_sentences:
            # The model removes directions of sentence vectors, so show the sentences' spectrum.
            recipe = replace(recipe, learn_from="sentences", prior_tokens=0)

    correlation = correlation_matrix(recipe, vectors, statistics, setup.background)
    eigenvalues, eigenvectors = eigen(correlation)
    return Spectrum(
        variance=eigenvalues.clip(0) / max(eigenvalues.sum(), 1e-300),
        conceptor_gains=1 - conceptor_of(recipe, correlation).spectrum,
        removed_directions=removed_directions,
        uses_conceptor=uses_conceptor,
        words=_words_at_ends(setup, statistics.counts, eigenvectors[:, :directions], words),
    )


def _words_at_ends(
    setup: Setup, counts: Int64s, directions: Floats, limit: int
) -> list[tuple[list[str], list[str]]]:
    """For each column of `directions`, return the words nearest to each of its two ends."""
    ids, words = _frequent_words(setup, counts)
    rows = unit_rows(setup.table.vectors[ids].astype(np.float64))
    ends = []
    for cosines in (rows @ directions).T:
        # A direction's sign is arbitrary, so the end with the closest word is put first.
        if cosines.max() < -cosines.min():
            cosines = -cosines
        ends.append((_nearest_words(words, cosines, limit), _nearest_words(words, -cosines, limit)))
    return ends


def _nearest_words(words: list[str], cosines: Floats, limit: int) -> list[str]:
    nearest = np.argsort(-cosines, kind="stable")[:limit].tolist()
    return [words[i] for i in nearest if cosines[i] > 0]


def _frequent_words(setup: Setup, counts: Int64s) -> tuple[list[int], list[str]]:
    """Return the ids and spellings of the corpus's most frequent tokens that start a word."""
    tokens = setup.table.tokenizer.tokens
    limit = min(_MAX_CANDIDATE_TOKENS, np.count_nonzero(counts))
    frequent = np.argsort(-counts, kind="stable")[:limit].tolist()
    ids = [i for i in frequent if tokens[i].startswith(WORD_START_MARKS) and len(tokens[i]) > 1]
    if ids:
        return ids, [tokens[i][1:] for i in ids]
    ids = [i for i in frequent if not tokens[i].startswith(_CONTINUATION_PREFIX)] or frequent
    return ids, [tokens[i] for i in ids]
