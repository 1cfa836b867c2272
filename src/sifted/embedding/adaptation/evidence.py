"""Gather what the table and the corpus say about each frequent word."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from sifted.embedding.adaptation.matching import NeighbourCounts, find_matches
from sifted.embedding.linear.ridge import fit_ridge
from sifted.embedding.model.word_vectors import WordVectors
from sifted.embedding.words.counts import WordCounts
from sifted.embedding.words.windows import DEFAULT_WINDOW_SIZE, ContextSums, Windows
from sifted.errors import SiftedError, pluralise
from sifted.kernel.arrays import (
    Floats,
    Int64s,
    Mask,
    nonzero_rows,
    row_cosines,
    row_norms,
    top_k,
    unit_rows,
)
from sifted.kernel.batches import Batch

MAX_EXAMINED_WORDS = 10_000
_MIN_KNOWN_WORDS = 40
# A subword table cuts many ordinary words into this many tokens, and still knows them.
_MAX_ORDINARY_TOKENS = 3
# A word is an acronym if this share of its occurrences is in upper case,
_MIN_ACRONYM_UPPERCASE_SHARE = 0.8
# unless more than this share of the whole corpus is.
_MAX_CORPUS_UPPERCASE_SHARE = 0.3
_MAX_WORD_LIKE_ACRONYM = 4  # letters
# Turns a median absolute deviation into a normal distribution's standard deviation.
_MAD_TO_STANDARD_DEVIATION = 1.48
# Only letters, with a vowel or a non-ASCII letter among them.
PRONOUNCEABLE = re.compile(r"(?=.*(?:[aeiouyAEIOUY]|[^\x00-\x7f]))[^\W\d_]+")


class TooLittleText(SiftedError):
    pass


class WordEvidence:
    """What one pass over the corpus shows. Every array has an entry for each of `words`.

    Attributes:
        words: The examined words, the most frequent first.
        counts: How often each occurs.
        vectors: The table's corrected vectors, without their weights.
        directions: Those vectors, centred and at unit length.
        induced: The direction that the context map predicts from the word's contexts.
        context_counts: How many distinct windows the word occurs in.
        matches: The known words that are used most like it. None if the corpus is too small.
        is_missing: The table has no vector for it.
        is_shattered: The tokenizer cuts it into very short tokens.
        is_ordinary: It can be pronounced, and is no acronym.
        is_known: Its vector is good enough to learn from, and to give to another word.
        is_doubtful: It is not known, is an acronym, or is shattered into many tokens.
    """

    def __init__(
        self,
        word_vectors: WordVectors,
        vocabulary: WordCounts,
        read: Callable[[], Iterator[Batch]],
        min_count: int,
    ) -> None:
        self.words = vocabulary.frequent_words(min_count)[:MAX_EXAMINED_WORDS]
        self.counts = vocabulary.counts[: len(self.words)]
        self.vectors = word_vectors.unweighted(self.words)
        self._classify_words(word_vectors, vocabulary)
        known_count = int(self.is_known.sum())
        if known_count < _MIN_KNOWN_WORDS:
            raise TooLittleText(
                f"There is too little text to learn terms from: it takes {_MIN_KNOWN_WORDS} "
                f"known words that occur {pluralise(min_count, 'time')} or more, and "
                f"there are {known_count}. Give a few hundred sentences or more, or a glossary."
            )
        self._read_contexts(word_vectors, vocabulary, read())
        centred = self._centred(unit_rows(self.vectors))
        self.directions = unit_rows(centred * ~self.is_missing[:, None])
        self.induced = self._induce_directions()

    @cached_property
    def reliability(self) -> Floats:
        """The split-half reliability of each word's average context, from 0 to 1."""
        first, second = self._half_sums
        in_both_halves = np.minimum(first.window_counts, second.window_counts) > 1
        first_contexts = self._centred(unit_rows(first.sums))
        second_contexts = self._centred(unit_rows(second.sums))
        cosines = row_cosines(first_contexts, second_contexts).clip(0) * in_both_halves
        reliability: Floats = 2 * cosines / (1 + cosines)  # the Spearman-Brown formula
        return reliability

    @cached_property
    def cosine_noise(self) -> float:
        """The standard deviation of the cosine between two unrelated words."""
        rows = self.directions[self.is_known]
        unrelated = np.roll(rows, len(rows) // 2, axis=0)
        return float(_MAD_TO_STANDARD_DEVIATION * np.median(np.abs(row_cosines(rows, unrelated))))

    @cached_property
    def typical_norm(self) -> float:
        """The median norm of the known content words' vectors."""
        is_content_word = self.is_known & ~self.is_stop_word
        selected = is_content_word if is_content_word.any() else self.is_known
        return float(np.median(row_norms(self.vectors[selected])))

    def nearest_to_contexts(self, index: int, count: int) -> list[str]:
        """The other known content words that are nearest to this word's induced direction."""
        is_content_word = self.is_known & ~self.is_stop_word
        cosines = np.where(is_content_word, self.directions @ self.induced[index], -np.inf)
        cosines[index] = -np.inf
        return [self.words[i] for i in top_k(cosines, count)]

    def _classify_words(self, word_vectors: WordVectors, vocabulary: WordCounts) -> None:
        token_counts = word_vectors.token_counts(self.words)
        self.is_stop_word = word_vectors.is_stop_word(self.words)
        self.is_missing = ~nonzero_rows(self.vectors)
        self.starts_with_letter = np.array([word[0].isalpha() for word in self.words], bool)
        self.is_shattered = _find_shattered(self.words, token_counts)

        # A shattered word that looks like an ordinary one is usually known all the same.
        pronounceable = np.array([bool(PRONOUNCEABLE.fullmatch(word)) for word in self.words], bool)
        # A longer word that the table knows is in capitals because it is a heading.
        is_short = np.array([len(word) <= _MAX_WORD_LIKE_ACRONYM for word in self.words], bool)
        self.is_acronym = _find_acronyms(vocabulary)[: len(self.words)]
        self.is_acronym &= is_short | self.is_shattered | self.is_missing
        self.is_ordinary = pronounceable & ~self.is_acronym
        looks_like_shorthand = self.is_shattered & ~self.is_ordinary
        self.is_known = self.starts_with_letter & ~self.is_missing & ~looks_like_shorthand
        badly_shattered = self.is_shattered & (token_counts > _MAX_ORDINARY_TOKENS)
        self.is_doubtful = ~self.is_known | self.is_acronym | badly_shattered

    def _read_contexts(
        self, word_vectors: WordVectors, vocabulary: WordCounts, corpus: Iterable[Batch]
    ) -> None:
        """Count each word's neighbours and sum its contexts, in each half of the corpus."""
        rows = word_vectors.weighted(vocabulary.words)
        neighbours = [NeighbourCounts(len(self.words)) for _ in range(2)]
        self._half_sums = [ContextSums(rows, len(self.words), leave_out=True) for _ in range(2)]
        for batch in corpus:
            windows = Windows.from_texts(batch, vocabulary, DEFAULT_WINDOW_SIZE)
            for half, half_windows in enumerate(windows.distinct_halves()):
                neighbours[half].add(half_windows)
                self._half_sums[half].add(half_windows)
        first, second = self._half_sums
        self.context_counts = first.window_counts + second.window_counts
        self.matches = find_matches(neighbours[0], neighbours[1], self.is_known)

    def _induce_directions(self) -> Floats:
        """Fit a context map on the known words, and apply it to every word's contexts."""
        first, second = self._half_sums
        contexts = self._centred(unit_rows(first.sums + second.sums))
        known = self.is_known
        ridge = fit_ridge(contexts[known], self.directions[known], near_identity=True)
        induced = contexts @ ridge.matrix
        induced[known] = ridge.leave_one_out  # a word's vector must not help to predict itself
        return unit_rows(induced)

    def _centred(self, rows: Floats) -> Floats:
        centred: Floats = rows - rows[self.is_known].mean(axis=0)
        return centred


def _find_shattered(words: list[str], token_counts: Int64s) -> Mask:
    """Whether each word has several tokens that average at most 2 letters, or 3 if it has many."""
    lengths = np.array([len(word) for word in words])
    max_token_length = np.where(token_counts <= _MAX_ORDINARY_TOKENS, 2, 3)
    is_shattered: Mask = (token_counts > 1) & (lengths <= max_token_length * token_counts)
    return is_shattered


def _find_acronyms(vocabulary: WordCounts) -> Mask:
    if vocabulary.uppercase_counts.sum() > _MAX_CORPUS_UPPERCASE_SHARE * vocabulary.counts.sum():
        return np.zeros(len(vocabulary), bool)
    return vocabulary.uppercase_counts >= _MIN_ACRONYM_UPPERCASE_SHARE * vocabulary.counts
