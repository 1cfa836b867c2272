"""Find a word's senses by clustering the contexts of its uses."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import numpy as np

from sifted.embedder import Embedder, state_of
from sifted.embedding.linear.statistics import eigen
from sifted.embedding.words.table_words import whole_words
from sifted.errors import SiftedError, checked_int, pluralise
from sifted.io.rows import Rows, RowStream, fields_of
from sifted.kernel.arrays import Floats, Int64s, nonzero_rows, top_k, unit_rows
from sifted.kernel.batches import Texts, as_sequence, as_text
from sifted.research.discourse.atoms import Atoms
from sifted.research.discourse.clustering import centroids, cluster, neighbour_count
from sifted.research.discourse.context_map import ContextMap
from sifted.research.discourse.uses import ContextFinder, UseContext

Item = TypeVar("Item")

_MIN_CONTEXTS_PER_SENSE = 3
# Only a sample of this size is clustered. The other uses are labelled as new texts are.
_MAX_CLUSTERED_USES = 5000
# A sample of this size stands for the corpus when senses are named and atoms are weighted.
_MAX_BACKGROUND_TEXTS = 20_000
_BATCH_SIZE = 2048

# The direction that all words share is estimated from this many of the table's first words.
_COMMON_DIRECTION_WORDS = 10_000
_MAX_CONTEXT_DISTANCE = 40
# A context word's weight has the factors `distance ** power` and `cosine with the word + floor`.
_DISTANCE_POWER = -0.35
_RELATEDNESS_FLOOR = 0.25
# Lets a neighbour vote even if its cosine is not positive.
_MIN_VOTE = 1e-6

_TYPICAL_TEXTS_PER_SENSE = 3
_WORDS_PER_SENSE = 8
_CANDIDATE_WORDS_PER_SENSE = 60
# In a corpus of up to this many texts, a word that occurs once may name a sense.
_MAX_SMALL_CORPUS = 200


@dataclass(frozen=True)
class Sense:
    """One sense of a word, as `Senses` lists it.

    Attributes:
        number: From 1 for the commonest sense. It is the sense's label.
        words: Words that describe it: those nearest to `A` times its average context.
        uses: How many texts use the word in this sense.
        share: Their share of all the texts that use the word.
        typical: The positions of up to three of the most typical texts.

    >>> import sifted
    >>> texts = [f"bank {word} loan" for word in ("cash", "credit", "money", "debt")]
    >>> texts += [f"bank {word} river" for word in ("water", "boat", "stream")]
    >>> sense = sifted.Senses("bank", texts, senses=2)[0]
    >>> sense.number, sense.uses, round(sense.share, 2)
    (1, 4, 0.57)
    """

    number: int
    words: tuple[str, ...]
    uses: int
    share: float
    typical: tuple[int, ...]


class Senses(Rows):
    """The senses of a word or phrase in some texts: a sequence of `Sense`, the commonest first.

    Args:
        word: The word or phrase.
        texts: Each text that contains the word is one use, however often it contains it.
        senses: How many senses to find. By default the number is chosen, from 1 to 8.
        model: By default the default table, not fitted, because a fit on one word's uses would
            damp the very topics that tell its senses apart.
        atoms: If given, each use's posterior over the word's atoms is clustered, in place of its
            context.
        seed: For sampling and k-means.

    Attributes:
        labels: The sense number of each text, (n,). 0 for a text without the word.

    >>> import sifted
    >>> texts = [f"bank {word} loan" for word in ("cash", "credit", "money", "debt")]
    >>> texts += [f"bank {word} river" for word in ("water", "boat", "stream")]
    >>> sifted.Senses("bank", texts, senses=2).labels.tolist()
    [1, 1, 1, 1, 2, 2, 2]
    """

    def __init__(
        self,
        word: str,
        texts: Texts,
        *,
        senses: int | None = None,
        model: Embedder | None = None,
        atoms: Atoms | None = None,
        seed: int = 0,
    ) -> None:
        sense_count = None if senses is None else checked_int("senses", senses)
        model = model or Embedder()
        self.word = word
        self._word_vectors = state_of(model).word_vectors()
        tokenizer = self._word_vectors.table.tokenizer
        self._finder = ContextFinder(word, tokenizer)
        common_words = whole_words(tokenizer)[:_COMMON_DIRECTION_WORDS]
        self._common_direction = unit_rows(self._word_vectors.weighted(common_words).sum(axis=0))
        self._word_direction = unit_rows(self._vectors_without_common_direction([word])[0])

        texts = list(map(as_text, as_sequence(texts)))
        contexts = self._find_contexts(texts)
        # Each distinct context, with the position of its first text.
        distinct = {
            tuple(context.words): position for position, context in reversed(contexts.items())
        }
        # How many distinct contexts each word occurs in.
        self._context_counts = Counter(chain.from_iterable(map(set, distinct)))
        sample, vectors = self._sample_uses(contexts, list(distinct.values()), seed)
        _check_enough_uses(word, len(contexts), len(sample), sense_count)

        self._to_features: Callable[[Floats], Floats] = unit_rows
        if atoms:
            background = model.encode(_background_sample(texts))
            self._to_features = _AtomFeatures(atoms, word, vectors, background)
        self._sample_features = self._to_features(vectors)
        self._sample_labels = cluster(self._sample_features, sense_count, seed) + 1
        self.labels = self._label_all_uses(contexts, sample, len(texts))
        self._renumber_by_frequency()
        self._senses = self._describe_senses(model, texts, sample, vectors)

    def __len__(self) -> int:
        return len(self._senses)

    def __iter__(self) -> Iterator[Sense]:
        return iter(self._senses)

    def __getitem__(self, index: int) -> Sense:
        return self._senses[index]

    def label(self, texts: str | Texts) -> Int64s:
        """The sense number of each new text, (n,). 0 for a text without the word.

        Args:
            texts: Several texts, or one str, which gives one number.

        >>> import sifted
        >>> texts = [f"bank {word} loan" for word in ("cash", "credit", "money", "debt")]
        >>> texts += [f"bank {word} river" for word in ("water", "boat", "stream")]
        >>> senses = sifted.Senses("bank", texts, senses=2)
        >>> senses.label(["A boat by the river bank.", "A bank loan.", "No such word."]).tolist()
        [2, 1, 0]
        """
        batch = [texts] if isinstance(texts, str) else list(map(as_text, as_sequence(texts)))
        labels = self._label_by_neighbours(self._find_contexts(batch), len(batch))
        return labels[0] if isinstance(texts, str) else labels

    def _stream(self) -> RowStream:
        return RowStream.of(self, fields_of(Sense))

    def _find_contexts(self, texts: Sequence[str]) -> dict[int, UseContext]:
        """The context of each text that uses the word, by the text's position."""
        contexts = (self._finder.context(text, _MAX_CONTEXT_DISTANCE) for text in texts)
        return {i: context for i, context in enumerate(contexts) if context is not None}

    def _sample_uses(
        self, contexts: dict[int, UseContext], positions: list[int], seed: int
    ) -> tuple[Int64s, Floats]:
        """Choose the uses to cluster, and return their positions and context vectors."""
        random = np.random.default_rng(checked_int("seed", seed, 0))
        shuffled = random.permutation(np.array(positions, int))
        sample = np.sort(shuffled[:_MAX_CLUSTERED_USES])
        vectors = self._context_vectors([contexts[position] for position in sample])
        has_known_word = nonzero_rows(vectors)
        return sample[has_known_word], vectors[has_known_word]

    def _vectors_without_common_direction(self, words: list[str]) -> Floats:
        """The direction that all words share would make all senses look alike."""
        rows = self._word_vectors.weighted(words)
        return rows - np.outer(rows @ self._common_direction, self._common_direction)

    def _context_vectors(self, contexts: Sequence[UseContext]) -> Floats:
        """The weighted sum of each context's words, at unit length.

        A word weighs more if it is near the use, is related to the word, or is in other contexts.
        """
        from scipy.sparse import csr_array

        occurrences = [word for context in contexts for word in context.words]
        words = list(dict.fromkeys(occurrences))
        rows = self._vectors_without_common_direction(words)
        relatedness = (unit_rows(rows) @ self._word_direction).clip(0) + _RELATEDNESS_FLOOR
        context_counts = np.array([self._context_counts[word] or 1 for word in words])
        word_weights = relatedness * context_counts / (context_counts + 1)

        column_of = {word: column for column, word in enumerate(words)}
        columns = np.array([column_of[word] for word in occurrences], np.int64)
        distances = [distance for context in contexts for distance in context.distances]
        distance_weights = np.array(distances, np.float32) ** _DISTANCE_POWER
        weights = (distance_weights * word_weights[columns]).astype(np.float32)
        offsets = np.cumsum([0, *(len(context.words) for context in contexts)])
        matrix = csr_array((weights, columns, offsets), shape=(len(contexts), len(words)))
        return unit_rows(matrix @ rows)

    def _label_all_uses(
        self, contexts: dict[int, UseContext], sample: Int64s, text_count: int
    ) -> Int64s:
        """Copies of a clustered context take its label. Other uses take their neighbours'."""
        clustered = {
            tuple(contexts[position].words): label
            for position, label in zip(sample, self._sample_labels, strict=True)
        }
        others = {
            position: context
            for position, context in contexts.items()
            if tuple(context.words) not in clustered
        }
        labels = self._label_by_neighbours(others, text_count)
        for position in contexts.keys() - others.keys():
            labels[position] = clustered[tuple(contexts[position].words)]
        return labels

    def _label_by_neighbours(self, contexts: dict[int, UseContext], text_count: int) -> Int64s:
        """Label each use by a vote of the nearest clustered uses.

        A use with no known word around it gets sense 1, and a text without a use gets 0.
        """
        labels = np.zeros(text_count, np.int64)
        positions = list(contexts)
        membership = np.eye(self._sample_labels.max() + 1)[self._sample_labels]
        for start in range(0, len(positions), _BATCH_SIZE):
            batch = positions[start : start + _BATCH_SIZE]
            vectors = self._context_vectors([contexts[position] for position in batch])
            cosines = self._to_features(vectors) @ self._sample_features.T
            neighbours = top_k(cosines, neighbour_count(len(self._sample_features)))
            weights = np.take_along_axis(cosines, neighbours, 1).clip(_MIN_VOTE)
            votes = np.einsum("ij,ijk->ik", weights, membership[neighbours])
            labels[batch] = np.where(nonzero_rows(vectors), votes.argmax(axis=1), 1)
        return labels

    def _renumber_by_frequency(self) -> None:
        """Number the senses by their counts among all uses, which the sample's may not match."""
        commonest_first = np.argsort(-np.bincount(self.labels)[1:], kind="stable")
        new_numbers = np.append(0, np.argsort(commonest_first) + 1)
        self.labels = new_numbers[self.labels]
        self._sample_labels = new_numbers[self._sample_labels]

    def _describe_senses(
        self, model: Embedder, texts: list[str], sample: Int64s, sample_vectors: Floats
    ) -> list[Sense]:
        clusters = self._sample_labels - 1
        corpus_positions = {*sample.tolist(), *_background_sample(range(len(texts)))}
        corpus = [texts[position] for position in sorted(corpus_positions)]
        mean_contexts = centroids(sample_vectors, clusters)
        sense_words = _describing_words(model, corpus, mean_contexts, self._finder.phrase)

        features = self._sample_features
        centroid_cosines = features @ unit_rows(centroids(features, clusters)).T
        use_counts = np.bincount(self.labels)[1:].tolist()
        senses = []
        for index, (words, uses) in enumerate(zip(sense_words, use_counts, strict=True)):
            members = np.flatnonzero(clusters == index)
            most_typical = top_k(centroid_cosines[members, index], _TYPICAL_TEXTS_PER_SENSE)
            typical = tuple(sample[members[most_typical]].tolist())
            senses.append(Sense(index + 1, words, uses, uses / sum(use_counts), typical))
        return senses


def project_uses(senses: Senses) -> tuple[Floats, Int64s]:
    """The clustered uses in the plane that best separates the senses, (n, 2), and their labels."""
    rows = senses._sample_features - senses._sample_features.mean(axis=0)
    means = centroids(rows, senses._sample_labels - 1)
    # Fewer than three centroids span no plane, so a little of the uses' covariance is added.
    _, axes = eigen(means.T @ means + 1e-3 * rows.T @ rows / len(rows))
    return rows @ axes[:, :2], senses._sample_labels


class _AtomFeatures:
    """Maps a context `c` to the posterior mean of the word's atoms: the atom route.

    That mean is `sum p(a | c, w) a`, with `p(a | c, w) ~ p(a | w) exp(a . c) / p(a)`.
    """

    def __init__(self, atoms: Atoms, word: str, contexts: Floats, background: Floats) -> None:
        word_atoms = atoms.of(word)
        if len(word_atoms) < 2:
            raise SiftedError(
                f"{word!r} has {pluralise(len(word_atoms), 'atom')} that is not noisy, and senses "
                "take two. Use more atoms or a higher sparsity, or leave the atoms out."
            )
        weights = np.array([atom.weight for atom in word_atoms], np.float32)
        numbers = [atom.number for atom in word_atoms]
        self._atoms = atoms.dictionary[numbers] * np.sign(weights)[:, None]
        # Contexts have unit length here, so they are scaled to give `a . c` a variance of 1.
        self._scale = 1 / ((contexts @ self._atoms.T).std() or 1)
        self._prior = np.abs(weights) / self._likelihoods(background).mean(axis=0)

    def __call__(self, contexts: Floats) -> Floats:
        return unit_rows(self._prior * self._likelihoods(contexts) @ self._atoms)

    def _likelihoods(self, contexts: Floats) -> Floats:
        """`exp(a . c)`, (contexts, atoms)."""
        likelihoods: Floats = np.exp(self._scale * contexts @ self._atoms.T)
        return likelihoods


def _background_sample(items: Sequence[Item]) -> Sequence[Item]:
    """Evenly spaced items, at most `_MAX_BACKGROUND_TEXTS` of them."""
    return items[:: math.ceil(len(items) / _MAX_BACKGROUND_TEXTS)]


def _check_enough_uses(
    word: str, use_count: int, distinct_count: int, sense_count: int | None
) -> None:
    if not use_count:
        raise SiftedError(f"{word!r} does not occur in the texts. Check its spelling and its form.")
    needed = _MIN_CONTEXTS_PER_SENSE * (sense_count or 2)
    if distinct_count < needed:
        goal = pluralise(sense_count, "sense") if sense_count else "senses"
        advice = "Give more text, or ask for fewer" if sense_count else "Give more text"
        raise SiftedError(
            f"{word!r} has {pluralise(distinct_count, 'distinct context')}, and finding {goal} "
            f"takes at least {needed}. {advice}."
        )


def _describing_words(
    model: Embedder, texts: list[str], mean_contexts: Floats, phrase: str
) -> list[tuple[str, ...]]:
    """For each sense, the content words of the texts that are nearest to its induced vector."""
    min_count = 1 if len(texts) <= _MAX_SMALL_CORPUS else 2
    try:
        context_map = ContextMap(model, min_count=min_count).fit(texts)
    except SiftedError:  # too few known words
        return [()] * len(mean_contexts)
    vectors = unit_rows(mean_contexts @ context_map.matrix.T)
    if len(vectors) > 1:
        # This plays down what the senses have in common.
        mean_of_other_senses = (vectors.sum(axis=0) - vectors) / (len(vectors) - 1)
        vectors = vectors - mean_of_other_senses / 2

    word_vectors = state_of(model).word_vectors()
    descriptions = []
    for vector in vectors:
        candidates = context_map.nearest(vector, _CANDIDATE_WORDS_PER_SENSE)
        stop_flags = word_vectors.is_stop_word(candidates)
        words = [
            word
            for word, is_stop_word in zip(candidates, stop_flags, strict=True)
            if not is_stop_word and word != phrase and word[0].isalpha()
        ]
        descriptions.append(tuple(words[:_WORDS_PER_SENSE]))
    return descriptions
