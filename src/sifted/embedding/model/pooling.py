"""Encode texts by summing their token vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sifted.embedding.linear.correction import Correction
from sifted.embedding.vectors import Table
from sifted.kernel import Kernel
from sifted.kernel.arrays import Array, Float32s, Int64s, unit_rows
from sifted.kernel.batches import MAX_BATCH_TEXTS, Batch, Texts, as_text, batches
from sifted.kernel.precision import FoldedRows, empty_output, quantise_vectors
from sifted.kernel.tokenizers import TermTokenizer, WordTokenizer, base_tokenizer


@dataclass(frozen=True)
class Pooling:
    """Sums the rows of a folded table for batches of texts.

    The kernel does the work. Only the words that are missing from a fastText table are added here,
    from their character n-grams.
    """

    kernel: Kernel
    table: Table
    correction: Correction
    folded: FoldedRows
    threads: int

    def encode(self, texts: str | Texts, dtype: Any) -> Array:
        """Unit vectors of the given output type: (texts, d), or (d,) for one str."""
        width = self.folded.cells.shape[1]
        if isinstance(texts, str):
            vector: Array = self.unit_vectors((texts,), empty_output(1, width, dtype))[0]
            return vector
        batch_size = MAX_BATCH_TEXTS if self.table.ngrams else self.kernel.batch_size
        all_batches = list(batches(texts, batch_size))
        out = empty_output(sum(map(len, all_batches)), width, dtype)
        start = 0
        for batch in all_batches:
            end = start + len(batch)
            self.unit_vectors(batch, out[start:end])
            start = end
        return out

    def single_text_encoder(self) -> Callable[[str], Array] | None:
        """The kernel's fast path from one text to its float32 vector, if it can be used."""
        return None if self.table.ngrams else self.kernel.single_text_encoder(self.folded)

    def unit_vectors(self, texts: Batch, out: Array | None = None) -> Array:
        """Each text's sum of token vectors, scaled to unit length, (texts, d)."""
        if out is None:
            out = self._allocate(texts)
        if self.table.ngrams is None:
            self.kernel.pool(texts, self.folded, out, unit=True, threads=self.threads)
        else:
            vectors = unit_rows(self.sums(texts).astype(np.float64))
            out[:] = quantise_vectors(vectors.astype(np.float32), out.dtype)
        return out

    def means(self, texts: Batch) -> Float32s:
        """Each text's mean token vector, (texts, d)."""
        if self.table.ngrams is None:
            return self._means_of_known_tokens(texts)
        sums, counts = self.sums_and_counts(texts)
        return np.divide(sums, np.maximum(counts, 1)[:, None], dtype=np.float32)

    def sums(self, texts: Batch) -> Float32s:
        sums, _ = self.sums_and_counts(texts)
        return sums

    def sums_and_counts(self, texts: Batch) -> tuple[Float32s, Int64s]:
        """Each text's sum of token vectors, (texts, d), and its number of tokens, (texts,)."""
        _, offsets = self.kernel.tokenize(texts)
        counts = np.diff(offsets)
        sums = np.multiply(self._means_of_known_tokens(texts), counts[:, None], dtype=np.float32)
        self._add_unknown_words(texts, sums, counts)
        return sums, counts

    def _add_unknown_words(self, texts: Batch, sums: Float32s, counts: Int64s) -> None:
        """Add the words that the table lacks to `sums` and `counts`, if it has n-grams for them."""
        ngrams = self.table.ngrams
        tokenizer = self.table.tokenizer
        base = base_tokenizer(tokenizer)
        if ngrams is None or not isinstance(base, WordTokenizer):
            return
        strings = map(as_text, texts)
        if isinstance(tokenizer, TermTokenizer):
            strings = map(tokenizer.without_terms, strings)
        unknown_by_text = list(map(base.unknown_words, strings))
        distinct_words = list({word for words in unknown_by_text for word in words})
        vectors = self.correction.fold_unknown(ngrams.vectors_of(distinct_words))
        vector_by_word = dict(zip(distinct_words, vectors, strict=True))
        for row, words in enumerate(unknown_by_text):
            counts[row] += len(words)
            for word in words:
                sums[row] += vector_by_word[word]

    def _means_of_known_tokens(self, texts: Batch) -> Float32s:
        out = self._allocate(texts)
        self.kernel.pool(texts, self.folded, out, unit=False, threads=self.threads)
        return out

    def _allocate(self, texts: Batch) -> Float32s:
        return np.empty((len(texts), self.folded.cells.shape[1]), np.float32)
