"""A word's senses, from the contexts of its uses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from sifted.common.arrays import Floats, Int64s, top_k, unit_rows
from sifted.common.tables import Tabular, arrow_table
from sifted.discourse.atoms import Atoms
from sifted.discourse.clustering import centres, cluster, neighbours_for
from sifted.discourse.context_map import ContextMap
from sifted.discourse.uses import Context, Finder
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError, checked_int, pluralise
from sifted.linear.statistics import eigen
from sifted.text.inputs import Texts, as_sequence, as_text
from sifted.words.table_words import whole_words

if TYPE_CHECKING:
    import pyarrow

USES_PER_SENSE = 3
# More uses than this are sampled, and the rest labelled as new ones are.
_MOST_USES = 5000
# Texts that stand for the whole corpus, when senses are named and atoms weighed.
_OTHER_TEXTS = 20_000
_GENERAL_WORDS = 10_000
_REACH = 40
# A context word weighs its distance to this power, times its cosine with the word plus this floor.
_DECAY, _UNRELATED = -0.35, 0.25


@dataclass(frozen=True)
class Sense:
    number: int  # from 1, the commonest first
    words: tuple[str, ...]  # nearest to `A` times the sense's average context
    uses: int
    share: float
    typical: tuple[int, ...]  # positions in the texts


class Senses(Tabular):
    """Clusters the texts that hold a word or phrase. It is a sequence of `Sense`.

    Args:
        word: The word or phrase.
        texts: A text that holds the word is one use, however often it does.
        senses: How many. By default it is chosen, from 1 to 8.
        model: By default the default table, not fitted: a fit on one word's uses would damp the
            very subjects that tell its senses apart.
        atoms: Cluster each use's posterior over the word's atoms, in place of its context.
        seed: For sampling and k-means.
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
        count = senses if senses is None else checked_int("senses", senses)
        model = model or Embedder()
        self.word, self._space = word, state_of(model).word_vectors()
        self._finder = Finder(word, self._space.table.tokenizer)
        general = whole_words(self._space.table.tokenizer)[:_GENERAL_WORDS]
        self._common = unit_rows(self._space.weighted(general).sum(axis=0))
        self._direction = unit_rows(self._rows_of([word])[0])
        texts = list(map(as_text, as_sequence(texts)))
        contexts = self._contexts(texts)
        distinct = {tuple(context.words): at for at, context in reversed(contexts.items())}
        self._spread = Counter(chain.from_iterable(map(set, distinct)))
        random = np.random.default_rng(checked_int("seed", seed, 0))
        sample = np.sort(random.permutation(np.array(list(distinct.values()), int))[:_MOST_USES])
        vectors = self._vectors([contexts[at] for at in sample])
        sample, vectors = sample[vectors.any(axis=1)], vectors[vectors.any(axis=1)]
        _check_enough(word, len(contexts), len(sample), count)

        self._route = (
            _AtomRoute(atoms, word, vectors, model.encode(_some(texts))) if atoms else unit_rows
        )
        self._rows = self._route(vectors)
        self._labels = cluster(self._rows, count, seed) + 1
        # Copies of a sampled context take its label.
        own = {tuple(contexts[at].words): x for at, x in zip(sample, self._labels, strict=True)}
        rest = {at: found for at, found in contexts.items() if tuple(found.words) not in own}
        self.labels = self._nearest_labels(rest, len(texts))  # of each text; 0 for no use
        for at in contexts.keys() - rest.keys():
            self.labels[at] = own[tuple(contexts[at].words)]
        self._renumber()

        corpus = [texts[at] for at in sorted({*sample.tolist(), *_some(range(len(texts)))})]
        names = _names(model, corpus, centres(vectors, self._labels - 1), self._finder.phrase)
        typical = self._rows @ unit_rows(centres(self._rows, self._labels - 1)).T
        uses = np.bincount(self.labels)[1:].tolist()
        self._senses: list[Sense] = []
        for number, (words, used) in enumerate(zip(names, uses, strict=True), 1):
            members = np.flatnonzero(self._labels == number)
            best = sample[members[top_k(typical[members, number - 1], 3)]]
            self._senses.append(Sense(number, words, used, used / sum(uses), tuple(best.tolist())))

    def __len__(self) -> int:
        return len(self._senses)

    def __iter__(self) -> Iterator[Sense]:
        return iter(self._senses)

    def __getitem__(self, index: int) -> Sense:
        return self._senses[index]

    def label(self, texts: str | Texts) -> Int64s:
        """Each text's sense, (n,); 0 if it lacks the word."""
        many = [texts] if isinstance(texts, str) else list(map(as_text, as_sequence(texts)))
        labels = self._nearest_labels(self._contexts(many), len(many))
        return labels[0] if isinstance(texts, str) else labels

    def to_arrow(self) -> "pyarrow.Table":
        """The senses as an Arrow table, with a column for each field of `Sense`."""
        return arrow_table(Sense, self)

    def _contexts(self, texts: Sequence[str]) -> dict[int, Context]:
        found = (self._finder.context(text, _REACH) for text in texts)
        return {at: context for at, context in enumerate(found) if context}

    def _rows_of(self, words: list[str]) -> Floats:
        """Without the direction that all words share, which would make all senses look alike."""
        rows = self._space.weighted(words)
        return rows - np.outer(rows @ self._common, self._common)

    def _vectors(self, contexts: Sequence[Context]) -> Floats:
        """Near words count more, and so do those related to the word or seen in other uses."""
        from scipy.sparse import csr_array

        used = [word for context in contexts for word in context.words]
        places = {word: at for at, word in enumerate(dict.fromkeys(used))}
        rows = self._rows_of(list(places))
        spread = np.array([self._spread[word] or 1 for word in places])
        weights = ((unit_rows(rows) @ self._direction).clip(0) + _UNRELATED) * spread / (spread + 1)
        columns = np.array([places[word] for word in used], np.int64)
        nearness = np.array([x for context in contexts for x in context.distances], "f") ** _DECAY
        offsets = np.cumsum([0, *(len(context.words) for context in contexts)])
        entries = (nearness * weights[columns]).astype("f"), columns, offsets
        return unit_rows(csr_array(entries, shape=(len(contexts), len(places))) @ rows)

    def _nearest_labels(self, contexts: dict[int, Context], texts: int) -> Int64s:
        """By a vote of the nearest uses. With no known word around it, the commonest sense."""
        labels, places = np.zeros(texts, np.int64), list(contexts)
        members = np.eye(self._labels.max() + 1)[self._labels]
        for start in range(0, len(places), 2048):
            block = places[start : start + 2048]
            vectors = self._vectors([contexts[at] for at in block])
            cosines = self._route(vectors) @ self._rows.T
            nearest = top_k(cosines, neighbours_for(len(self._rows)))
            weights = np.take_along_axis(cosines, nearest, 1).clip(1e-6)
            votes = np.einsum("ij,ijk->ik", weights, members[nearest])
            labels[block] = np.where(vectors.any(axis=1), votes.argmax(axis=1), 1)
        return labels

    def _renumber(self) -> None:
        """By all the uses, copies too, and not only the sampled ones."""
        order = np.argsort(-np.bincount(self.labels)[1:], kind="stable")
        numbers = np.append(0, np.argsort(order) + 1)
        self.labels, self._labels = numbers[self.labels], numbers[self._labels]


def project_uses(senses: Senses) -> tuple[Floats, Int64s]:
    """The sampled uses in the plane that best separates the senses, (n, 2), and their labels."""
    rows = senses._rows - senses._rows.mean(axis=0)
    means = centres(rows, senses._labels - 1)
    # The spread of the uses supplies the axes that fewer than three centres lack.
    axes = eigen(means.T @ means + 1e-3 * rows.T @ rows / len(rows))[1]
    return rows @ axes[:, :2], senses._labels


class _AtomRoute:
    """`sum p(a | c, w) a`, with `p(a | c, w) ~ p(a | w) exp(a . c) / p(a)`."""

    def __init__(self, atoms: Atoms, word: str, uses: Floats, others: Floats) -> None:
        found = atoms.of(word)
        if len(found) < 2:
            raise SiftedError(
                f"{word!r} has {pluralise(len(found), 'atom')} that is not noisy, and senses take "
                "two. Use more atoms or a higher sparsity, or leave the atoms out."
            )
        weights = np.array([atom.weight for atom in found], np.float32)
        self._atoms = atoms.dictionary[[atom.number for atom in found]] * np.sign(weights)[:, None]
        # Contexts have unit length here, so their scale is set to give `a . c` a variance of 1.
        self._scale = 1 / ((uses @ self._atoms.T).std() or 1)
        self._prior = np.abs(weights) / np.exp(self._scale * others @ self._atoms.T).mean(axis=0)

    def __call__(self, contexts: Floats) -> Floats:
        return unit_rows(self._prior * np.exp(self._scale * contexts @ self._atoms.T) @ self._atoms)


def _some(items: Sequence[Any]) -> Sequence[Any]:
    return items[:: -(-len(items) // _OTHER_TEXTS)]


def _check_enough(word: str, uses: int, distinct: int, senses: int | None) -> None:
    if not uses:
        raise SiftedError(f"{word!r} does not occur in the texts. Check its spelling and its form.")
    if distinct < (needed := USES_PER_SENSE * (senses or 2)):
        asked = "senses" if senses is None else pluralise(senses, "sense")
        raise SiftedError(
            f"{word!r} has {pluralise(distinct, 'distinct context')}, and finding {asked} takes "
            f"at least {needed}. Give more text{', or ask for fewer' if senses else ''}."
        )


def _names(model: Embedder, texts: list[str], means: Floats, word: str) -> list[tuple[str, ...]]:
    """For each sense, the texts' words nearest to `A u`, less what the senses have in common."""
    try:
        mapping = ContextMap(model, min_count=2 if len(texts) > 200 else 1).fit(texts)
    except SiftedError:  # too few known words
        return [()] * len(means)
    vectors = unit_rows(means @ mapping.matrix.T)
    if len(vectors) > 1:
        vectors = vectors - (vectors.sum(axis=0) - vectors) / (len(vectors) - 1) / 2
    names = []
    for vector in vectors:
        near = mapping.nearest(vector, 60)
        fit = ~state_of(model).word_vectors().is_stop_word(near) & [
            x != word and x[0].isalpha() for x in near
        ]
        names.append(tuple(name for name, good in zip(near, fit, strict=True) if good)[:8])
    return names
