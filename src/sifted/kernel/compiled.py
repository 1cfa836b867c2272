"""The compiled kernel, behind the twin's interface."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np

from sifted.common.arrays import Array, Int64s, TokenIds
from sifted.errors import SiftedError, suggest_choices
from sifted.kernel import _native
from sifted.kernel.twin import Twin
from sifted.linear.precision import Rows
from sifted.text import SubwordTokenizer, Tokenizer, WordTokenizer, base_tokenizer, tokenizer_terms
from sifted.text.inputs import Batch, as_text
from sifted.text.normalise import bounded_chunks, depends_on_neighbours
from sifted.text.packed import PackedTexts


class Speller:
    """Answers the kernel's questions about everything beyond ASCII."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._spell = tokenizer.spell

    def character(self, code_point: int) -> str | None:
        """What the character becomes in any text, or None if that depends on the text."""
        if depends_on_neighbours(chr(code_point)):
            return None
        # Between two digits, the spaces that set a character apart are kept.
        return self._spell(f"0{chr(code_point)}0")[1:-1]

    def text(self, item: object) -> bytes:
        return b" ".join(self._spell(part).encode() for part in bounded_chunks(as_text(item)))


class Pooler(Twin):
    """Compiled sums after `tokenizers`, for a tokenizer that the kernel does not model."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.simd = _instruction_set()
        self.name = f"compiled ({self.simd}), with tokens from the tokenizers library"

    def pool(self, texts: Batch, table: Rows, out: Array, unit: bool, threads: int) -> None:
        _native.pool_ids(*self.tokenize(texts), _native.Table(table, self.simd), out, unit, threads)


class Scanner(Twin):
    """Compiled all the way from the str to the vector."""

    batch_texts = 1 << 19  # it keeps nothing for a text, so only the wait for Ctrl-C limits this

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.simd = _instruction_set()
        self.name = f"compiled ({self.simd})"
        self._scanner = _native_scanner(base_tokenizer(tokenizer), tokenizer.size)
        if terms := tokenizer_terms(tokenizer):
            places = {term: at for at, term in enumerate(terms)}
            self._scanner.add_terms(places, [meaning.ids for meaning in terms.values()])

    def tokenize(self, texts: Batch) -> tuple[TokenIds, Int64s]:
        ids, offsets = self._scanner.tokenize(_fixed(texts))
        return np.frombuffer(ids, np.uint32), np.frombuffer(offsets, np.int64)

    def count(self, texts: Batch, counts: Int64s, threads: int) -> None:
        self._scanner.count(_fixed(texts), counts, threads)

    def pool(self, texts: Batch, table: Rows, out: Array, unit: bool, threads: int) -> None:
        self._scanner.pool(_fixed(texts), _native.Table(table, self.simd), out, unit, threads)

    def single(self, table: Rows) -> Callable[[str], Array]:
        empty = partial(np.empty, table.cells.shape[1], np.dtype(np.float32))
        return partial(self._scanner.pool_one, _native.Table(table, self.simd), empty)


def fastest(tokenizer: Tokenizer) -> Twin:
    base = base_tokenizer(tokenizer)
    modelled = isinstance(base, WordTokenizer) or base.family is not None
    return Scanner(tokenizer) if modelled else Pooler(tokenizer)


def _fixed(texts: Batch) -> tuple[object, ...] | PackedTexts:
    """Another thread could change a list while the kernel reads it."""
    return texts if type(texts) is PackedTexts else tuple(texts)


def _native_scanner(tokenizer: SubwordTokenizer | WordTokenizer, rows: int) -> _native.Scanner:
    ids, speller = tokenizer.ids, Speller(tokenizer)
    if isinstance(tokenizer, WordTokenizer):
        return _native.treebank(ids, rows, tokenizer.lowercase, speller)
    model = tokenizer.spec["model"]
    if tokenizer.family == "wordpiece":
        lowercase = tokenizer.lowercase or tokenizer.spec["normalizer"]["lowercase"]
        prefix, longest = model["continuing_subword_prefix"], model["max_input_chars_per_word"]
        return _native.wordpiece(ids, rows, lowercase, speller, prefix, longest)
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
    return _native.bpe(ids, rows, tokenizer.lowercase, speller, merges)


def _instruction_set() -> str:
    usable = _native.instruction_sets()
    chosen = os.environ.get("SIFTED_SIMD") or usable[0]
    if chosen not in usable:
        raise SiftedError(
            f"SIFTED_SIMD={chosen} cannot run here. {suggest_choices(chosen, usable)}"
        )
    return chosen
