"""Scores for pairs of texts: the cosine, and the alignment of their words."""

import re
from collections import defaultdict
from itertools import count
from typing import TypedDict

import numpy as np

from sifted.common.arrays import Float32s, Int64s
from sifted.common.tables import RowList
from sifted.linear.alignment import alignment, best_matches
from sifted.model.pooling import Pooling
from sifted.text import Tokenizer
from sifted.text.inputs import Batch, as_text
from sifted.text.normalise import normalise

# The alignment's part in `score`; the rest is the cosine.
ALIGNMENT_SHARE = 0.5

# Chinese and Japanese have no spaces, so each of their characters is a word here.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_PUNCTUATION = (
    r"!-/:-@\[-`{-\xa9\xab-\xb1\xbb\xbf\u2010-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f"
)
_LETTERS = rf"[^\s{_PUNCTUATION}{_UNSPACED}]+"
_WORD = rf"{_LETTERS}(?:(?:'|(?<=\d)[.,](?=\d)){_LETTERS})*|[{_UNSPACED}]"


class WordMatch(TypedDict):
    side: str
    word: str
    weight: float
    match: str | None
    cosine: float


class WordMatches(RowList[WordMatch]):
    row_type = WordMatch


class WordPairs:
    """Pairs of texts as indices into one list of words, ready to be aligned under any fit."""

    def __init__(self, left: Batch, right: Batch, tokenizer: Tokenizer) -> None:
        lowercase = tokenizer.lowercase
        places: dict[str, int] = defaultdict(count().__next__)
        pattern = re.compile(_WORD)  # only now, as it takes longer than opening a model

        def indices(text: object) -> Int64s:
            words = pattern.findall(normalise(as_text(text), lowercase=lowercase))
            return np.array([places[word] for word in words], np.int64)

        self.left, self.right = left, right
        self._pairs = [(indices(a), indices(b)) for a, b in zip(left, right, strict=True)]
        self.words = list(places)

    def signals(self, pooling: Pooling) -> tuple[Float32s, Float32s]:
        """Each pair's cosine and alignment. Without words to align, both are the cosine."""
        plain = cosines(pooling, self.left, self.right)
        aligned = plain.copy()
        units, lengths = self._vectors(pooling)
        known = lengths > 0
        for index, (left, right) in enumerate(self._pairs):
            left, right = left[known[left]], right[known[right]]
            if len(left) and len(right):
                aligned[index] = alignment(units, lengths, left, right)
        return plain, aligned

    def matches(self, pooling: Pooling, pair: int) -> WordMatches:
        """A pair's distinct words, weightiest first, each with its best match in the other text."""
        units, lengths = self._vectors(pooling)
        left, right = (side[lengths[side] > 0] for side in self._pairs[pair])
        found: list[WordMatch] = []
        for side, own, other in (("left", left, right), ("right", right, left)):
            (own, times), other = np.unique(own, return_counts=True), np.unique(other)
            weights = times * lengths[own] / (times @ lengths[own])
            if len(other):
                nearest, best = best_matches(units[own], units[other])
            for at, word in enumerate(own.tolist()):
                found.append(
                    {
                        "side": side,
                        "word": self.words[word],
                        "weight": float(weights[at]),
                        "match": self.words[other[nearest[at]]] if len(other) else None,
                        "cosine": min(1.0, float(best[at])) if len(other) else 0.0,
                    }
                )
        return WordMatches(sorted(found, key=lambda row: -row["weight"]))

    def _vectors(self, pooling: Pooling) -> tuple[Float32s, Float32s]:
        sums = pooling.sums(self.words)
        lengths = np.linalg.norm(sums, axis=1)
        sums /= np.where(lengths > 0, lengths, 1)[:, None]
        return sums, lengths


def cosines(pooling: Pooling, left: Batch, right: Batch) -> Float32s:
    found: Float32s = np.einsum("ij,ij->i", pooling.units(left), pooling.units(right))
    return found.clip(-1, 1)


def blend(plain: Float32s, aligned: Float32s, share: float) -> Float32s:
    return plain + np.float32(share) * (aligned - plain)
