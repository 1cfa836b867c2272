"""Wrap the C++ kernel in the interface of the NumPy reference implementation."""

import os
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from sifted.errors import SiftedError, suggest_choices
from sifted.kernel import _native
from sifted.kernel.alignment import PairedTexts
from sifted.kernel.arrays import Array, Float32s, Int64s, TokenIds
from sifted.kernel.batches import Batch, as_text
from sifted.kernel.normalise import bounded_chunks, combines_with_previous, depends_on_neighbours
from sifted.kernel.numbering import WordNumbers
from sifted.kernel.packed import PackedTexts
from sifted.kernel.precision import FoldedRows
from sifted.kernel.reference import ReferenceKernel
from sifted.kernel.signs import SignLists, SignQueries
from sifted.kernel.tokenizers import (
    SubwordTokenizer,
    Tokenizer,
    WordTokenizer,
    base_tokenizer,
    tokenizer_phrases,
    tokenizer_terms,
)

# The words of longer texts are matched faster by a matrix product.
_MAX_MATCHED_WORDS = 100


class KernelSpeller:
    """Normalises non-ASCII text for the C++ kernel, which calls these methods by name."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._spell = tokenizer.spell

    def cluster(self, code_points: list[int]) -> str | None:
        """The normalised form of a character and any marks, or None if it depends on more."""
        first, *marks = map(chr, code_points)
        if depends_on_neighbours(first) or not all(map(combines_with_previous, marks)):
            return None
        # The marks of a character that is dropped go to the one before it.
        if marks and not self._spelled(first):
            return None
        return self._spelled("".join([first, *marks]))

    def _spelled(self, text: str) -> str:
        # The digits keep any spaces that are added around the text from being stripped.
        return self._spell(f"0{text}0")[1:-1]

    def text(self, item: object) -> bytes:
        """The whole text, normalised, in UTF-8."""
        return b" ".join(self._spell(part).encode() for part in bounded_chunks(as_text(item)))


class CompiledWordNumbers(WordNumbers):
    def __init__(self) -> None:
        self._native = _native.WordNumbers()

    def number(self, texts: Iterable[object]) -> tuple[TokenIds, Int64s]:
        return _ids_and_offsets(*self._native.number(tuple(texts), as_text))

    def words(self) -> list[str]:
        return self._native.words()


class CompiledSumKernel(ReferenceKernel):
    """Tokenizes with `tokenizers` and sums in C++, for tokenizers that the C++ code lacks."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.simd = _instruction_set()
        self.name = f"compiled ({self.simd}), with tokens from the tokenizers library"

    def best_cosines(self, unit_vectors: Float32s, texts: PairedTexts, threads: int) -> Float32s:
        best = np.empty(len(texts.words), np.float32)
        _native.match_words(unit_vectors, *texts, _MAX_MATCHED_WORDS, best, threads)
        long_pairs = np.flatnonzero(texts.counts().max(axis=0) > _MAX_MATCHED_WORDS)
        texts.write_best_cosines(unit_vectors, long_pairs.tolist(), best)
        return best

    def pool(self, texts: Batch, table: FoldedRows, out: Array, unit: bool, threads: int) -> None:
        ids, offsets = self.tokenize(texts)
        _native.pool_ids(ids, offsets, _native.Table(table, self.simd), out, unit, threads)


class CompiledKernel(CompiledSumKernel):
    """Tokenizes and sums in C++."""

    # It needs no memory for each text, so only the delay in responding to Ctrl-C limits a batch.
    batch_size = 1 << 19

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.name = f"compiled ({self.simd})"
        self._scanner = _native_scanner(base_tokenizer(tokenizer), tokenizer.size)
        terms = tokenizer_terms(tokenizer)
        if terms:
            term_indices = {term: index for index, term in enumerate(terms)}
            self._scanner.add_terms(term_indices, [meaning.ids for meaning in terms.values()])
        if phrases := tokenizer_phrases(tokenizer):
            self._scanner.add_phrases(phrases.ids, phrases.offsets, phrases.rows, phrases.joins)

    def tokenize(self, texts: Batch) -> tuple[TokenIds, Int64s]:
        return _ids_and_offsets(*self._scanner.tokenize(_immutable(texts)))

    def count(self, texts: Batch, counts: Int64s, threads: int) -> None:
        self._scanner.count(_immutable(texts), counts, threads)

    def pool(self, texts: Batch, table: FoldedRows, out: Array, unit: bool, threads: int) -> None:
        self._scanner.pool(_immutable(texts), _native.Table(table, self.simd), out, unit, threads)

    def single_text_encoder(self, table: FoldedRows) -> Callable[[str], Array]:
        allocate = partial(np.empty, table.cells.shape[1], np.dtype(np.float32))
        return partial(self._scanner.pool_one, _native.Table(table, self.simd), allocate)


def fastest_kernel(tokenizer: Tokenizer) -> ReferenceKernel:
    base = base_tokenizer(tokenizer)
    has_native_tokenizer = isinstance(base, WordTokenizer) or base.family is not None
    return CompiledKernel(tokenizer) if has_native_tokenizer else CompiledSumKernel(tokenizer)


def compiled_improve_hits(
    lists: SignLists, queries: SignQueries, hits: Int64s, threads: int
) -> None:
    _native.improve_hits(lists, queries, hits, _instruction_set(), threads)


def _ids_and_offsets(ids: bytes, offsets: bytes) -> tuple[TokenIds, Int64s]:
    return np.frombuffer(ids, np.uint32), np.frombuffer(offsets, np.int64)


def _immutable(texts: Batch) -> tuple[object, ...] | PackedTexts:
    """Copy a list to a tuple, since another thread could change it while the kernel reads it."""
    return texts if type(texts) is PackedTexts else tuple(texts)


def _native_scanner(tokenizer: SubwordTokenizer | WordTokenizer, rows: int) -> _native.Scanner:
    ids = tokenizer.ids
    speller = KernelSpeller(tokenizer)
    if isinstance(tokenizer, WordTokenizer):
        return _native.treebank(ids, rows, tokenizer.lowercase, speller)
    model = tokenizer.spec["model"]
    if tokenizer.family == "wordpiece":
        lowercase = tokenizer.lowercase or tokenizer.spec["normalizer"]["lowercase"]
        prefix = model["continuing_subword_prefix"]
        max_word_length = model["max_input_chars_per_word"]
        return _native.wordpiece(ids, rows, lowercase, speller, prefix, max_word_length)
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
    return _native.bpe(ids, rows, tokenizer.lowercase, speller, merges)


def _instruction_set() -> str:
    supported = _native.instruction_sets()
    chosen = os.environ.get("SIFTED_SIMD") or supported[0]
    if chosen not in supported:
        raise SiftedError(
            f"SIFTED_SIMD={chosen} cannot run here. {suggest_choices(chosen, supported)}"
        )
    return chosen
