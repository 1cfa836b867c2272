"""Tell the senses of an ambiguous abbreviation apart, for cohorts and search."""

from functools import cache

from sifted.adaptation.senses import sense_scores
from sifted.embedder import Embedder, state_of
from sifted.model.word_vectors import WordVectors


def score_senses(before: list[str], after: list[str], descriptions: list[str]) -> list[float]:
    (scores,) = sense_scores([(before, after)], descriptions, _default_vectors().weighted)
    return list(scores)


@cache
def _default_vectors() -> WordVectors:
    """Unfitted, so that a note is read alike in any corpus and any index."""
    return state_of(Embedder(threads=1)).word_vectors()
