"""Atoms of discourse: unit vectors such that each word's vector is a weighted sum of a few."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from sifted.embedder import Embedder, state_of
from sifted.embedding.model.word_vectors import WordVectors
from sifted.embedding.vectors import fingerprint
from sifted.embedding.words.counts import WordCounts
from sifted.embedding.words.table_words import whole_words
from sifted.errors import SiftedError, checked_int, pluralise
from sifted.io.files.manifest import SavedFormat
from sifted.io.files.streams import PathLike
from sifted.io.files.tensors import Tensors
from sifted.io.rows import RowList
from sifted.kernel.arrays import Float32s, Int64s, Mask, nonzero_rows, top_k, unit_rows
from sifted.kernel.batches import Texts, batches
from sifted.kernel.normalise import normalise
from sifted.research.discourse.sparse_coding import learn_dictionary, sparse_encode
from sifted.runtime.terminal import progress

ATOMS_FORMAT = SavedFormat(
    "file of atoms", 1, "{path} is not a file of atoms ({cause}). Fit them anew."
)
_MAX_WORDS = 60_000
_MAX_DEFAULT_ATOMS = 2000
_DEFAULT_WORDS_PER_ATOM = 6
_MIN_WORDS_PER_ATOM = 2
_BATCH_SIZE = 2048

# An atom is noisy if it has a higher cosine than this with a more used atom,
_MAX_ATOM_COSINE = 0.8
# or is used more than this many times as often as the median (it is grammar, not a topic),
_MAX_RELATIVE_USAGE = 3.0
# or has too few words close to it.
_MIN_CLOSE_WORDS = 3
_MIN_CLOSE_COSINE = 0.3


@dataclass(frozen=True)
class Atom:
    """One atom, as `Atoms.of` and `Atoms.all` return it.

    Attributes:
        number: Its row in `Atoms.dictionary`.
        weight: Its coefficient in the word's vector. Negative if the word points the opposite way.
        words: The words nearest to the atom or, if `weight` is negative, to its opposite.

    >>> import sifted
    >>> texts = ["big large huge", "car vehicle automobile"]
    >>> atom = sifted.Atoms.fit(sifted.Embedder(), texts, sparsity=1).of("car", nearest=2)[0]
    >>> atom.number, sorted(atom.words)
    (0, ['automobile', 'vehicle'])
    """

    number: int
    weight: float
    words: tuple[str, ...]


class Atoms:
    """A dictionary of atoms for a model's raw word vectors, centred. Use `fit` or `load`.

    Args:
        model: Supplies the word vectors.
        words: The words that the atoms were fitted on.
        dictionary: The atoms as unit rows, (atoms, d).
        sparsity: How many atoms make up each word.

    Attributes:
        error: The share of the words' squared norm that the atoms leave unexplained.
        noisy: (atoms,), true for an atom that is a duplicate, is overused, or has few close words.

    >>> import sifted
    >>> texts = ["big large huge", "car vehicle automobile"]
    >>> atoms = sifted.Atoms.fit(sifted.Embedder(), texts, sparsity=1)
    >>> len(atoms.words), atoms.noisy.tolist()
    (6, [False])
    """

    def __init__(
        self, model: Embedder, words: list[str], dictionary: Float32s, sparsity: int
    ) -> None:
        self.words = words
        self.dictionary = dictionary
        self.sparsity = sparsity
        self._word_vectors = state_of(model).word_vectors()

        rows = self._word_vectors.raw(words)
        self._mean = rows.mean(axis=0)
        rows -= self._mean
        self._word_directions = unit_rows(rows)
        codes = sparse_encode(rows, dictionary, sparsity)
        residual = codes.residual(rows, dictionary)
        self.error = float(np.square(residual).sum(dtype=float) / np.square(rows).sum(dtype=float))

        usage_counts = codes.usage_counts(len(dictionary))
        self._most_used_first = np.argsort(-usage_counts, kind="stable")
        self._merged_into = _merge_duplicates(dictionary, self._most_used_first)
        self._has_close_words, self._opposite_has_close_words = _find_close_words(
            dictionary, self._word_directions
        )
        is_duplicate = self._merged_into != np.arange(len(dictionary))
        is_overused = usage_counts > _MAX_RELATIVE_USAGE * np.median(usage_counts)
        is_isolated = ~(self._has_close_words | self._opposite_has_close_words)
        self.noisy = is_duplicate | is_overused | is_isolated

    @classmethod
    def fit(
        cls,
        model: Embedder,
        texts: Texts | None = None,
        *,
        atoms: int | None = None,
        sparsity: int = 5,
        iterations: int = 20,
        seed: int = 0,
    ) -> Self:
        """Learn atoms by k-SVD, from up to 60,000 words.

        Args:
            model: Supplies the word vectors.
            texts: The corpus whose words are used. By default, the table's whole words are.
            atoms: How many atoms to learn. By default one for every 6 words, and at most 2,000.
            sparsity: How many atoms make up each word.
            iterations: How many rounds of k-SVD to run.
            seed: Chooses the words that the atoms start from.

        >>> import sifted
        >>> texts = ["big large huge", "car vehicle automobile"]
        >>> sifted.Atoms.fit(sifted.Embedder(), texts, atoms=3, sparsity=2).dictionary.shape
        (3, 256)
        """
        words, rows = _training_words(state_of(model).word_vectors(), texts)
        sparsity = checked_int("sparsity", sparsity)
        if atoms is None:
            atoms = max(sparsity, min(_MAX_DEFAULT_ATOMS, len(words) // _DEFAULT_WORDS_PER_ATOM))
        atoms = checked_int("atoms", atoms, sparsity)
        words_needed = _MIN_WORDS_PER_ATOM * atoms
        if len(words) < words_needed:
            raise SiftedError(
                f"{pluralise(atoms, 'atom')} need at least {words_needed:,} words, and there are "
                f"{len(words):,}. Ask for fewer atoms, or give more words."
            )
        if sparsity > rows.shape[1] or not np.ptp(rows, axis=0).any():
            raise SiftedError(
                f"These vectors are too plain for {pluralise(sparsity, 'atom')} a word. "
                "Lower the sparsity, or use other vectors."
            )
        iterations = checked_int("iterations", iterations)
        seed = checked_int("seed", seed, 0)
        with progress("Learning atoms", iterations) as report:
            dictionary = learn_dictionary(
                rows - rows.mean(axis=0), atoms, sparsity, iterations, seed, report
            )
        return cls(model, words, dictionary, sparsity)

    def of(self, word: str, *, nearest: int = 8) -> RowList[Atom]:
        """The atoms that make up a word, by falling absolute weight. Noisy ones are left out.

        Args:
            word: Any word that has a vector. It need not be among `words`.
            nearest: How many words to list for each atom. The word itself is not listed.

        >>> import sifted
        >>> texts = ["big large huge", "car vehicle automobile"]
        >>> atoms = sifted.Atoms.fit(sifted.Embedder(), texts, sparsity=1)
        >>> [sorted(atom.words) for atom in atoms.of("big", nearest=2)]
        [['huge', 'large']]
        """
        row = self._word_vectors.raw([word])
        if not row.any():
            raise SiftedError(f"The vectors do not know {word!r}. Check it, or use other vectors.")
        normalised = normalise(word, lowercase=self._word_vectors.table.tokenizer.lowercase)
        atoms = []
        for number, weight in self._merged_weights(row).items():
            has_close = self._opposite_has_close_words if weight < 0 else self._has_close_words
            if has_close[number] and not self.noisy[number]:
                atoms.append(self._describe(number, weight, nearest, exclude=normalised))
        return RowList(Atom, sorted(atoms, key=lambda atom: -abs(atom.weight)))

    def all(self, *, nearest: int = 8) -> RowList[Atom]:
        """Every atom that is not noisy, the most used first.

        Each weight is 1, or -1 if only the atom's opposite has close words.

        Args:
            nearest: How many words to list for each atom.

        >>> import sifted
        >>> texts = ["big large huge", "car vehicle automobile"]
        >>> atoms = sifted.Atoms.fit(sifted.Embedder(), texts, sparsity=1)
        >>> [(atom.number, len(atom.words)) for atom in atoms.all(nearest=3)]
        [(0, 3)]
        """
        signs = np.where(self._has_close_words, 1, -1)
        return RowList(
            Atom,
            [
                self._describe(number, signs[number], nearest)
                for number in self._most_used_first.tolist()
                if not self.noisy[number]
            ],
        )

    def save(self, path: PathLike) -> None:
        """Write the atoms to one safetensors file. It holds the words, but not their vectors.

        Args:
            path: The file to write.

        >>> import sifted
        >>> texts = ["big large huge", "car vehicle automobile"]
        >>> sifted.Atoms.fit(sifted.Embedder(), texts, sparsity=1).save("saved.atoms")
        """
        table = self._word_vectors.table
        manifest = {
            "vectors": table.name,
            "fingerprint": fingerprint(table),
            "lowercase": table.tokenizer.lowercase,
            "sparsity": self.sparsity,
            "words": self.words,
        }
        arrays = {"atoms": self.dictionary}
        ATOMS_FORMAT.write_with_arrays(Path(path).expanduser(), manifest, arrays)

    @classmethod
    def load(cls, path: PathLike, model: Embedder) -> Self:
        """Read atoms that `save` wrote.

        Args:
            path: The file to read.
            model: Must have the vectors that the atoms were fitted on.

        >>> import sifted
        >>> model = sifted.Embedder()
        >>> sifted.Atoms.fit(model, ["red green blue"], sparsity=1).save("colours.atoms")
        >>> sifted.Atoms.load("colours.atoms", model).words
        ['red', 'green', 'blue']
        """
        table = state_of(model).word_vectors().table
        path = Path(path).expanduser()
        with ATOMS_FORMAT.reporting_damage(path):
            tensors = Tensors(path)
            manifest = ATOMS_FORMAT.read_from_arrays(tensors, path)
            same_vectors = manifest["fingerprint"] == fingerprint(table)
            same_case = manifest["lowercase"] == table.tokenizer.lowercase
            if not (same_vectors and same_case):
                case_note = "" if manifest["lowercase"] else ", keeping the case"
                raise SiftedError(
                    f"The atoms in {path} were fitted on the vectors {manifest['vectors']}"
                    f"{case_note}. Use those."
                )
            dictionary = np.array(tensors["atoms"], np.float32)
            if not (np.isfinite(dictionary).all() and 0 < manifest["sparsity"] <= len(dictionary)):
                raise ValueError("its numbers are out of range")
            return cls(model, list(manifest["words"]), dictionary, manifest["sparsity"])

    def _merged_weights(self, row: Float32s) -> dict[int, float]:
        """The weight of each atom in `row` (1, d), with duplicate atoms merged."""
        codes = sparse_encode(row - self._mean, self.dictionary, self.sparsity)
        weights: dict[int, float] = {}
        for atom, weight in zip(codes.atoms[0].tolist(), codes.weights[0].tolist(), strict=True):
            original = int(self._merged_into[atom])
            cosine = float(self.dictionary[atom] @ self.dictionary[original])
            weights[original] = weights.get(original, 0.0) + weight * cosine
        return weights

    def _describe(self, number: int, weight: float, nearest: int, exclude: str = "") -> Atom:
        sign = -1 if weight < 0 else 1
        cosines = self._word_directions @ self.dictionary[number] * sign
        closest = top_k(cosines, checked_int("nearest", nearest) + 1)
        words = [self.words[i] for i in closest if self.words[i] != exclude]
        return Atom(number, float(weight), tuple(words[:nearest]))


def _training_words(word_vectors: WordVectors, texts: Texts | None) -> tuple[list[str], Float32s]:
    """The words to fit on and their raw vectors. Each word has a letter and a nonzero vector."""
    tokenizer = word_vectors.table.tokenizer
    words = whole_words(tokenizer) if texts is None else WordCounts(batches(texts), tokenizer).words
    words = [word for word in words if any(map(str.isalpha, word))][:_MAX_WORDS]
    rows = word_vectors.raw(words)
    known = np.flatnonzero(nonzero_rows(rows))
    return [words[i] for i in known], rows[known]


def _merge_duplicates(dictionary: Float32s, most_used_first: Int64s) -> Int64s:
    """For each atom, the most used atom that is nearly the same, which may be itself."""
    ranked = dictionary[most_used_first]
    first_similar = (np.abs(ranked @ ranked.T) > _MAX_ATOM_COSINE).argmax(axis=1)
    merged_into = np.empty_like(most_used_first)
    merged_into[most_used_first] = most_used_first[first_similar]
    # Follow chains of duplicates to their ends.
    while (merged_into != merged_into[merged_into]).any():
        merged_into = merged_into[merged_into]
    return merged_into


def _find_close_words(dictionary: Float32s, word_directions: Float32s) -> tuple[Mask, Mask]:
    """Whether each atom has enough close words, and whether its opposite has."""
    close_to_atom = np.zeros(len(dictionary), np.int64)
    close_to_opposite = np.zeros(len(dictionary), np.int64)
    for batch in np.array_split(word_directions, math.ceil(len(word_directions) / _BATCH_SIZE)):
        cosines = batch @ dictionary.T
        close_to_atom += (cosines > _MIN_CLOSE_COSINE).sum(axis=0)
        close_to_opposite += (cosines < -_MIN_CLOSE_COSINE).sum(axis=0)
    return close_to_atom >= _MIN_CLOSE_WORDS, close_to_opposite >= _MIN_CLOSE_WORDS
