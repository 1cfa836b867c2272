"""Atoms of discourse: directions of which each word's vector is a sparse sum."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from sifted.common.arrays import Float32s, Int64s, Mask, nonzero_rows, top_k, unit_rows
from sifted.common.tables import RowList
from sifted.common.terminal import progress
from sifted.discourse.sparse_coding import encode, learn_dictionary
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError, checked_int, pluralise
from sifted.files.manifest import SavedFormat
from sifted.files.streams import PathLike
from sifted.files.tensors import Tensors
from sifted.text.inputs import Texts, batches
from sifted.text.normalise import normalise
from sifted.vectors import fingerprint
from sifted.words.table_words import whole_words
from sifted.words.vocabulary import Vocabulary

ATOMS_FORMAT = SavedFormat(
    "file of atoms", 1, "{path} is not a file of atoms ({cause}). Fit them anew."
)
MOST_WORDS = 60_000
# Noisy atoms: a copy of a more used one, one that is used many times as often as the typical one
# (it is grammar, not a subject), and one without a few close words.
_COPY, _OVERUSED, _CLOSE, _CLOSE_WORDS = 0.8, 3.0, 0.3, 3


@dataclass(frozen=True)
class Atom:
    number: int  # its row in `Atoms.dictionary`
    weight: float  # in the word's vector; negative if the word has the atom's far end
    words: tuple[str, ...]  # nearest to that end


class AtomList(RowList[Atom]):
    row_type = Atom


class Atoms:
    """Make them with `fit` or `load`. They describe a model's raw word vectors, centred."""

    def __init__(
        self, model: Embedder, words: list[str], dictionary: Float32s, sparsity: int
    ) -> None:
        self._space, self.words, self.sparsity = state_of(model).word_vectors(), words, sparsity
        self.dictionary = dictionary  # (atoms, d) unit rows
        rows = self._space.raw(words)
        self._mean = rows.mean(axis=0)
        rows -= self._mean
        codes = encode(rows, dictionary, sparsity)
        left = codes.residual(rows, dictionary)
        self.error = float(np.square(left).sum(dtype=float) / np.square(rows).sum(dtype=float))
        self._units = unit_rows(rows)
        self._uses = np.bincount(codes.atoms.ravel(), minlength=len(dictionary))
        self._same_as, self._close = self._merged(), self._ends_with_close_words()
        copies = self._same_as != np.arange(len(dictionary))
        overused = self._uses > _OVERUSED * np.median(self._uses)
        self.noisy = copies | overused | ~self._close.any(axis=0)  # (atoms,)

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
        """By k-SVD, on the words of the texts or else on the table's whole words.

        By default there is one atom for every 6 words, and 2,000 at most.
        """
        space = state_of(model).word_vectors()
        tokenizer = space.table.tokenizer
        words = (
            whole_words(tokenizer) if texts is None else Vocabulary(batches(texts), tokenizer).words
        )
        words = [word for word in words if any(map(str.isalpha, word))][:MOST_WORDS]
        rows = space.raw(words)
        known = nonzero_rows(rows)
        words, rows = [word for word, has in zip(words, known, strict=True) if has], rows[known]
        sparsity = checked_int("sparsity", sparsity)
        size = max(sparsity, min(2000, len(words) // 6)) if atoms is None else atoms
        if checked_int("atoms", size, sparsity) * 2 > len(words):
            raise SiftedError(
                f"{pluralise(size, 'atom')} need at least {2 * size:,} words, and there are "
                f"{len(words):,}. Ask for fewer atoms, or give more words."
            )
        if sparsity > rows.shape[1] or not np.ptp(rows, axis=0).any():
            raise SiftedError(
                f"These vectors are too plain for {pluralise(sparsity, 'atom')} a word. "
                "Lower the sparsity, or use other vectors."
            )
        settings = checked_int("iterations", iterations), checked_int("seed", seed, 0)
        with progress("Learning atoms", iterations) as report:
            dictionary = learn_dictionary(
                rows - rows.mean(axis=0), size, sparsity, *settings, report
            )
        return cls(model, words, dictionary, sparsity)

    def of(self, word: str, *, nearest: int = 8) -> AtomList:
        """The word's atoms, the weightiest first, without the noisy ones."""
        row = self._space.raw([word])
        if not row.any():
            raise SiftedError(f"The vectors do not know {word!r}. Check it, or use other vectors.")
        codes = encode(row - self._mean, self.dictionary, self.sparsity)
        weights: dict[int, float] = {}
        for atom, weight in zip(codes.atoms[0].tolist(), codes.weights[0].tolist(), strict=True):
            head = int(self._same_as[atom])
            alike = float(self.dictionary[atom] @ self.dictionary[head])
            weights[head] = weights.get(head, 0.0) + weight * alike
        own = normalise(word, lowercase=self._space.table.tokenizer.lowercase)
        clear = (
            at for at, x in weights.items() if not self.noisy[at] and self._close[int(x < 0), at]
        )
        found = [self._atom(at, weights[at], nearest, own) for at in clear]
        return AtomList(sorted(found, key=lambda atom: -abs(atom.weight)))

    def all(self, *, nearest: int = 8) -> AtomList:
        """Every atom that is not noisy, the most used first. Its weight is only a sign."""
        order = np.argsort(-self._uses, kind="stable").tolist()
        sign = np.where(self._close[0], 1, -1)
        return AtomList(self._atom(at, sign[at], nearest) for at in order if not self.noisy[at])

    def save(self, path: PathLike) -> None:
        """One safetensors file. It holds the words, but not their vectors."""
        facts = {
            "vectors": self._space.table.name,
            "fingerprint": fingerprint(self._space.table),
            "lowercase": self._space.table.tokenizer.lowercase,
            "sparsity": self.sparsity,
            "words": self.words,
        }
        ATOMS_FORMAT.write_with_arrays(Path(path).expanduser(), facts, {"atoms": self.dictionary})

    @classmethod
    def load(cls, path: PathLike, model: Embedder) -> Self:
        """`model` must have the vectors that the atoms were fitted on."""
        table = state_of(model).word_vectors().table
        path = Path(path).expanduser()
        with ATOMS_FORMAT.reporting_damage(path):
            tensors = Tensors(path)
            facts = ATOMS_FORMAT.read_from_arrays(tensors, path)
            if (facts["fingerprint"], facts["lowercase"]) != (
                fingerprint(table),
                table.tokenizer.lowercase,
            ):
                raise SiftedError(
                    f"The atoms in {path} were fitted on the vectors {facts['vectors']}"
                    f"{'' if facts['lowercase'] else ', keeping the case'}. Use those."
                )
            dictionary = np.array(tensors["atoms"], np.float32)
            if not (np.isfinite(dictionary).all() and 0 < facts["sparsity"] <= len(dictionary)):
                raise ValueError("its numbers are out of range")
            return cls(model, list(facts["words"]), dictionary, facts["sparsity"])

    def _atom(self, number: int, weight: float, nearest: int, but: str = "") -> Atom:
        cosines = self._units @ self.dictionary[number] * (-1 if weight < 0 else 1)
        words = [self.words[at] for at in top_k(cosines, checked_int("nearest", nearest) + 1)]
        return Atom(number, float(weight), tuple(word for word in words if word != but)[:nearest])

    def _merged(self) -> Int64s:
        """The atom that each one is merged into: the most used one that is nearly the same."""
        order = np.argsort(-self._uses, kind="stable")
        ranked = self.dictionary[order]
        same_as = np.empty_like(order)
        same_as[order] = order[(np.abs(ranked @ ranked.T) > _COPY).argmax(axis=1)]
        while (same_as != same_as[same_as]).any():
            same_as = same_as[same_as]
        return same_as

    def _ends_with_close_words(self) -> Mask:
        """(2, atoms): for each atom, and for its opposite."""
        close = np.zeros((2, len(self.dictionary)), np.int64)
        for block in np.array_split(self._units, -(-len(self._units) // 2048)):
            cosines = block @ self.dictionary.T
            close += [(cosines > _CLOSE).sum(axis=0), (cosines < -_CLOSE).sum(axis=0)]
        return close >= _CLOSE_WORDS
