"""Score pairs of texts by their cosine and by the alignment of their words."""

import re
from collections.abc import Callable
from itertools import chain
from typing import TypedDict

import numpy as np

from sifted.embedding.model.pooling import Pooling
from sifted.io.rows import RowList
from sifted.kernel import word_numbers
from sifted.kernel.alignment import PairedTexts, best_matches
from sifted.kernel.arrays import Float32s, TokenIds, row_dots, row_norms
from sifted.kernel.batches import Batch
from sifted.kernel.normalise import normalise
from sifted.kernel.numbering import running_sum, take_lists
from sifted.kernel.tokenizers import Tokenizer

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
    difference: str


class WordPairs:
    """Pairs of texts, split into words once, so that they can be scored with several fits.

    Attributes:
        left: The first text of each pair.
        right: The second text of each pair.
        words: The distinct words of all the texts.
    """

    def __init__(self, left: Batch, right: Batch, tokenizer: Tokenizer) -> None:
        self.left = left
        self.right = right
        # Each distinct run between spaces is cut into words only once.
        distinct_runs, distinct_words = word_numbers(), word_numbers()
        runs, run_offsets = distinct_runs.number(chain(left, right))
        split_runs = map(_word_splitter(tokenizer.lowercase), distinct_runs.words())
        words_of_runs, starts = distinct_words.number(split_runs)
        self._ids, ends = take_lists(words_of_runs, starts, runs)
        self._offsets = ends[run_offsets]
        self.words = distinct_words.words()

    @property
    def encoded_texts(self) -> list[object]:
        """All that scoring needs vectors of."""
        return [*self.left, *self.right, *self.words]

    def cosines_and_alignments(self, pooling: Pooling) -> tuple[Float32s, Float32s]:
        """Each pair's cosine and alignment. If a text has no known word, both are the cosine."""
        cosines = pair_cosines(pooling, self.left, self.right)
        unit_vectors, lengths = self._word_vectors(pooling)
        texts = self._known_words(lengths)
        best_cosines = pooling.kernel.best_cosines(unit_vectors, texts, pooling.threads)
        alignments = texts.alignments(best_cosines, lengths).astype(np.float32)
        return cosines, np.where(np.isnan(alignments), cosines, alignments)

    def _known_words(self, lengths: Float32s) -> PairedTexts:
        """The texts, without the words that have no vector."""
        is_known = (lengths > 0)[self._ids]
        return PairedTexts(self._ids[is_known], running_sum(is_known)[self._offsets])

    def matches(self, pooling: Pooling, pair: int) -> RowList[WordMatch]:
        """One pair's distinct words and their best matches in the other text, by falling weight."""
        unit_vectors, lengths = self._word_vectors(pooling)
        texts = self._known_words(lengths)
        left, right = (texts.words[side] for side in texts.sides(pair))
        rows = self._matches_of_side("left", left, right, unit_vectors, lengths)
        rows += self._matches_of_side("right", right, left, unit_vectors, lengths)
        return RowList(WordMatch, sorted(rows, key=lambda row: -row["weight"]))

    def _matches_of_side(
        self,
        side: str,
        ids: TokenIds,
        other_ids: TokenIds,
        unit_vectors: Float32s,
        lengths: Float32s,
    ) -> list[WordMatch]:
        ids, occurrences = np.unique(ids, return_counts=True)
        other_ids = np.unique(other_ids)
        weights = occurrences * lengths[ids] / (occurrences @ lengths[ids])
        rows = [
            WordMatch(
                side=side,
                word=self.words[word_id],
                weight=weight,
                match=None,
                cosine=0.0,
                difference="",
            )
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
        lengths = row_norms(vectors)
        vectors /= np.where(lengths > 0, lengths, 1)[:, None]
        return vectors, lengths


def _word_splitter(lowercase: bool) -> Callable[[str], str]:
    """A function that gives the normalised words of a run, between spaces."""
    pattern = re.compile(_WORD)  # not at import: compiling takes longer than opening a model

    def split(run: str) -> str:
        bare = run.rstrip(".,")
        if bare.isascii() and bare.isalnum():
            return bare.lower() if lowercase else bare
        return " ".join(pattern.findall(normalise(run, lowercase=lowercase)))

    return split


def pair_cosines(pooling: Pooling, left: Batch, right: Batch) -> Float32s:
    left_vectors = pooling.unit_vectors(left)
    right_vectors = pooling.unit_vectors(right)
    cosines: Float32s = row_dots(left_vectors, right_vectors)
    return cosines.clip(-1, 1)


def blend(cosines: Float32s, alignments: Float32s, alignment_share: float) -> Float32s:
    return cosines + np.float32(alignment_share) * (alignments - cosines)
