"""Choose the sense of an ambiguous abbreviation by the discourse vector of its context."""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from sifted.embedding.model.data import Setup
from sifted.embedding.model.fitting import build_background
from sifted.embedding.model.state import ModelState
from sifted.embedding.model.word_vectors import WordVectors
from sifted.embedding.vectors import load_table
from sifted.kernel import kernel_for
from sifted.kernel.arrays import Floats, row_norms, unit_rows
from sifted.notes.lexicon import Lexicon
from sifted.notes.mentions import MentionReader
from sifted.notes.vocabulary.graph import Vocabulary

_SHARED_WORD_BONUS = 0.3
_TEMPERATURE = 0.05
_ESTIMATION_STEPS = 10

WordsAround = tuple[Sequence[str], Sequence[str]]  # the words before a use, and after it


def sense_scores(
    contexts: Sequence[WordsAround],
    descriptions: Sequence[str],
    vectors_of: Callable[[list[str]], Floats],
) -> Floats:
    """How well each context suits each sense's description, (contexts, senses).

    That is their cosine, and more if the context has a word of the description. A word's weight
    falls with its distance from the abbreviation.
    """
    words = list({word: None for context in contexts for side in context for word in side})
    column = {word: index for index, word in enumerate(words)}
    weights = np.zeros((len(contexts), len(words)))
    for row, (before, after) in enumerate(contexts):
        for side in (reversed(before), after):
            for distance, word in enumerate(filter(str.isalnum, side), 1):
                weights[row, column[word]] += 1 / distance
    vectors = vectors_of([*words, *descriptions])
    sums, targets = weights @ vectors[: len(words)], vectors[len(words) :]
    # The cosines of a context with little content shrink towards 0.
    word_length = _word_length(targets, descriptions)
    cosines = sums @ unit_rows(targets).T / (row_norms(sums) + word_length / 2 + 1e-9)[:, None]
    is_in_description = np.array(
        [[word in own for word in words] for own in map(str.split, descriptions)]
    )
    scores: Floats = cosines + _SHARED_WORD_BONUS * weights @ is_in_description.T
    return scores


def score_senses(before: list[str], after: list[str], descriptions: list[str]) -> list[float]:
    """`sense_scores` for one use in a note, by the default table. It is five times as fast."""
    weights: dict[str, float] = {}
    for side in (reversed(before), after):
        for distance, word in enumerate(side, 1):
            weights[word] = weights.get(word, 0) + 1 / distance
    context = np.fromiter(weights.values(), np.float32) @ default_vectors().weighted(list(weights))
    directions, word_length, own_words = _targets(tuple(descriptions))
    cosines = directions @ context / (math.sqrt(context @ context) + word_length / 2 + 1e-9)
    shared = (sum([weights[x] for x in weights if x in own]) for own in own_words)
    return [x + _SHARED_WORD_BONUS * y for x, y in zip(cosines.tolist(), shared, strict=True)]


@lru_cache(maxsize=4096)
def _targets(descriptions: tuple[str, ...]) -> tuple[Floats, float, list[set[str]]]:
    targets = default_vectors().weighted(descriptions)
    return (
        unit_rows(targets),
        _word_length(targets, descriptions),
        [set(x.split()) for x in descriptions],
    )


def _word_length(targets: Floats, descriptions: Sequence[str]) -> float:
    return float(np.mean(row_norms(targets) / np.sqrt([len(x.split()) for x in descriptions])))


@lru_cache(maxsize=4)
def mention_reader(vocabulary: Vocabulary, lexicon: Lexicon) -> MentionReader:
    """A reader of concepts that chooses their senses by the default table."""
    return MentionReader(vocabulary, lexicon, score_senses)


@cache
def default_vectors() -> WordVectors:
    """Unfitted, so that a note is read alike in any corpus and any index."""
    table = load_table("default", lowercase=True)
    kernel = kernel_for(table.tokenizer)
    setup = Setup(table, "auto", {}, build_background(kernel, None, None))
    return ModelState(setup, None, 1, kernel).word_vectors()


def sense_shares(scores: Floats) -> Floats:
    """The share of the contexts that each sense has, by expectation maximisation."""
    likelihoods = np.exp(scores / _TEMPERATURE)
    shares = np.ones(scores.shape[1])
    for _ in range(_ESTIMATION_STEPS):
        posteriors = likelihoods * shares
        shares = (posteriors / posteriors.sum(axis=1, keepdims=True)).mean(axis=0)
    return shares
