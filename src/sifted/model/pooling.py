"""A corrected table at work: the vectors of a batch of texts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sifted.common.arrays import Array, Float32s, Int64s, unit_rows
from sifted.kernel import Kernel
from sifted.linear.correction import Correction
from sifted.linear.precision import Rows, empty_output, quantise_vectors
from sifted.text import TermTokenizer, WordTokenizer, base_tokenizer
from sifted.text.inputs import BATCH_TEXTS, Batch, Texts, as_text, batches
from sifted.vectors import Table


@dataclass(frozen=True)
class Pooling:
    """The kernel does it all, except for words that only a fastText table's n-grams know."""

    kernel: Kernel
    table: Table
    correction: Correction
    folded: Rows
    threads: int

    def encode(self, texts: str | Texts, dtype: Any) -> Array:
        width = self.folded.cells.shape[1]
        if isinstance(texts, str):
            one: Array = self.units((texts,), empty_output(1, width, dtype))[0]
            return one
        size = BATCH_TEXTS if self.table.ngrams else self.kernel.batch_texts
        parts, done = list(batches(texts, size)), 0
        out = empty_output(sum(map(len, parts)), width, dtype)
        for batch in parts:
            self.units(batch, out[done : (done := done + len(batch))])
        return out

    def single_text_encoder(self) -> Callable[[str], Array] | None:
        """The kernel's shortcut from one text to its float32 vector."""
        return None if self.table.ngrams else self.kernel.single(self.folded)

    def units(self, texts: Batch, out: Array | None = None) -> Array:
        """Each text's sum of rows at unit length, (texts, d)."""
        out = self._room(texts) if out is None else out
        if self.table.ngrams is None:
            self.kernel.pool(texts, self.folded, out, True, self.threads)
        else:
            out[:] = quantise_vectors(
                unit_rows(self.sums(texts).astype(np.float64)).astype("f"), out.dtype
            )
        return out

    def means(self, texts: Batch) -> Float32s:
        if self.table.ngrams is None:
            return self._known_means(texts)
        sums, counts = self.sums_and_counts(texts)
        return np.divide(sums, np.maximum(counts, 1)[:, None], dtype=np.float32)

    def sums(self, texts: Batch) -> Float32s:
        return self.sums_and_counts(texts)[0]

    def _room(self, texts: Batch) -> Float32s:
        return np.empty((len(texts), self.folded.cells.shape[1]), np.float32)

    def _known_means(self, texts: Batch) -> Float32s:
        out = self._room(texts)
        self.kernel.pool(texts, self.folded, out, False, self.threads)
        return out

    def sums_and_counts(self, texts: Batch) -> tuple[Float32s, Int64s]:
        counts = np.diff(self.kernel.tokenize(texts)[1])
        sums = np.multiply(self._known_means(texts), counts[:, None], dtype=np.float32)
        ngrams, tokenizer = self.table.ngrams, self.table.tokenizer
        if ngrams and isinstance(base := base_tokenizer(tokenizer), WordTokenizer):
            rests = map(as_text, texts)
            if isinstance(tokenizer, TermTokenizer):
                rests = map(tokenizer.without_terms, rests)
            unknown = list(map(base.unknown_words, rests))
            words = list({word for found in unknown for word in found})
            corrected = self.correction.fold_unknown(ngrams.vectors_of(words))
            rows = dict(zip(words, corrected, strict=True))
            for index, found in enumerate(unknown):
                counts[index] += len(found)
                for word in found:
                    sums[index] += rows[word]
        return sums, counts
