"""Score pairs of texts by their cosine and by the alignment of their words."""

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

# The default weight of the alignment in `score`. The cosine gets the rest.
ALIGNMENT_SHARE = 0.5

# Chinese and Japanese have no spaces, so each of their characters is a word here.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_PUNCTUATION = (
    r"!-/:-@\[-`{-\xa9\xab-\xb1\xbb\xbf\u2010-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f"
)
_LETTERS = rf"[^\s{_PUNCTUATION}{_UNSPACED}]+"
# A word may contain apostrophes, and a full stop or comma between digits.
_WORD = rf"{_LETTERS}(?:(?:'|(?<=\d)[.,](?=\d)){_LETTERS})*|[{_UNSPACED}]"


class WordMatch(TypedDict):
    """One row of the result of `Embedder.explain`."""

    side: str
    word: str
    weight: float
    match: str | None
    cosine: float


class WordMatches(RowList[WordMatch]):
    row_type = WordMatch


class WordPairs:
    """Pairs of texts, split into words once, so that they can be scored with several fits.

    Attributes:
        left: The first text of each pair.
        right: The second text of each pair.
        words: The distinct words of all the texts.
    """

    def __init__(self, left: Batch, right: Batch, tokenizer: Tokenizer) -> None:
        lowercase = tokenizer.lowercase
        word_ids: dict[str, int] = defaultdict(count().__next__)  # a new word gets the next id
        pattern = re.compile(_WORD)  # not at import: compiling takes longer than opening a model

        def to_word_ids(text: object) -> Int64s:
            words = pattern.findall(normalise(as_text(text), lowercase=lowercase))
            return np.array([word_ids[word] for word in words], np.int64)

        self.left = left
        self.right = right
        self._pairs = [
            (to_word_ids(left_text), to_word_ids(right_text))
            for left_text, right_text in zip(left, right, strict=True)
        ]
        self.words = list(word_ids)

    def cosines_and_alignments(self, pooling: Pooling) -> tuple[Float32s, Float32s]:
        """Each pair's cosine and alignment. If a text has no known word, both are the cosine."""
        cosines = pair_cosines(pooling, self.left, self.right)
        alignments = cosines.copy()
        unit_vectors, lengths = self._word_vectors(pooling)
        is_known = lengths > 0
        for index, (left, right) in enumerate(self._pairs):
            known_left = left[is_known[left]]
            known_right = right[is_known[right]]
            if len(known_left) and len(known_right):
                alignments[index] = alignment(unit_vectors, lengths, known_left, known_right)
        return cosines, alignments

    def matches(self, pooling: Pooling, pair: int) -> WordMatches:
        """One pair's distinct words and their best matches in the other text, by falling weight."""
        unit_vectors, lengths = self._word_vectors(pooling)
        left, right = self._pairs[pair]
        left = left[lengths[left] > 0]
        right = right[lengths[right] > 0]
        rows = self._matches_of_side("left", left, right, unit_vectors, lengths)
        rows += self._matches_of_side("right", right, left, unit_vectors, lengths)
        return WordMatches(sorted(rows, key=lambda row: -row["weight"]))

    def _matches_of_side(
        self, side: str, ids: Int64s, other_ids: Int64s, unit_vectors: Float32s, lengths: Float32s
    ) -> list[WordMatch]:
        ids, occurrences = np.unique(ids, return_counts=True)
        other_ids = np.unique(other_ids)
        weights = occurrences * lengths[ids] / (occurrences @ lengths[ids])
        rows = [
            WordMatch(side=side, word=self.words[word_id], weight=weight, match=None, cosine=0.0)
            for word_id, weight in zip(ids.tolist(), weights.tolist(), strict=True)
        ]
        if len(other_ids):
            nearest, cosines = best_matches(unit_vectors[ids], unit_vectors[other_ids])
            for row, match_id, cosine in zip(rows, other_ids[nearest], cosines, strict=True):
                row["match"] = self.words[match_id]
                row["cosine"] = min(1.0, float(cosine))
        return rows

    def _word_vectors(self, pooling: Pooling) -> tuple[Float32s, Float32s]:
        """The words' vectors at unit length, (words, d), and their original lengths, (words,)."""
        vectors = pooling.sums(self.words)
        lengths = np.linalg.norm(vectors, axis=1)
        vectors /= np.where(lengths > 0, lengths, 1)[:, None]
        return vectors, lengths


def pair_cosines(pooling: Pooling, left: Batch, right: Batch) -> Float32s:
    left_vectors = pooling.unit_vectors(left)
    right_vectors = pooling.unit_vectors(right)
    cosines: Float32s = np.einsum("ij,ij->i", left_vectors, right_vectors)
    return cosines.clip(-1, 1)


def blend(cosines: Float32s, alignments: Float32s, alignment_share: float) -> Float32s:
    return cosines + np.float32(alignment_share) * (alignments - cosines)
