"""The NumPy reference implementation, which defines the results of the compiled kernel."""

from collections.abc import Callable
from itertools import chain, pairwise

import numpy as np

from sifted.kernel.alignment import PairedTexts
from sifted.kernel.arrays import Array, Float32s, Int64s, TokenIds
from sifted.kernel.batches import MAX_BATCH_TEXTS, Batch, as_text
from sifted.kernel.precision import FoldedRows, quantise_vectors
from sifted.kernel.tokenizers import Tokenizer

# A long text is summed in chunks, because one float32 sum would round its later tokens away.
MAX_TOKENS_PER_SUM = 4096
# Limits the memory of a call to `tokenizers`, which needs about a hundred bytes for each token.
_MAX_TEXTS_PER_CALL = 2048


class ReferenceKernel:
    """Tokenizes, counts and pools batches of texts, and matches the words of pairs."""

    name = "NumPy"
    batch_size = MAX_BATCH_TEXTS

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    def tokenize(self, texts: Batch) -> tuple[TokenIds, Int64s]:
        """Return all token ids and offsets. Text `i` has `ids[offsets[i]:offsets[i + 1]]`."""
        ids = [np.zeros(0, np.uint32)]
        lengths = [0]
        for start in range(0, len(texts), _MAX_TEXTS_PER_CALL):
            strings = list(map(as_text, texts[start : start + _MAX_TEXTS_PER_CALL]))
            ids_by_text = self.tokenizer.tokenize(strings)
            ids.append(np.fromiter(chain.from_iterable(ids_by_text), np.uint32))
            lengths += map(len, ids_by_text)
        return np.concatenate(ids), np.cumsum(lengths, dtype=np.int64)

    def count(self, texts: Batch, counts: Int64s, threads: int) -> None:
        """Add each token's occurrences to `counts` (tokens,)."""
        ids, _ = self.tokenize(texts)
        counts += np.bincount(ids, minlength=len(counts))

    def single_text_encoder(self, table: FoldedRows) -> Callable[[str], Array] | None:
        """A fast function from one text to its float32 unit vector, if this kernel has one."""
        return None

    def pool(self, texts: Batch, table: FoldedRows, out: Array, unit: bool, threads: int) -> None:
        """Fill `out` (texts, d) with the sum of each text's rows of `table` (tokens, d).

        With `unit`, the sum is scaled to unit length; otherwise it is divided by the token count.
        A text without tokens gives zeros. `out.dtype` selects the output of `quantise_vectors`.
        """
        ids, offsets = self.tokenize(texts)
        for index, (start, end) in enumerate(pairwise(offsets)):
            row = np.zeros(table.cells.shape[1], np.float32)
            for chunk_start in range(start, end, MAX_TOKENS_PER_SUM):
                chunk_end = min(chunk_start + MAX_TOKENS_PER_SUM, end)
                row += table.to_float32(ids[chunk_start:chunk_end]).sum(axis=0)
            total = row.astype(np.float64)
            divisor = np.linalg.norm(total) if unit else end - start
            if divisor > 0:
                row[:] = total * (1 / divisor)
            out[index] = quantise_vectors(row, out.dtype)

    def best_cosines(self, unit_vectors: Float32s, texts: PairedTexts, threads: int) -> Float32s:
        """For each word, its highest cosine with a word of the other text, or -1 if it has none."""
        best = np.empty(len(texts.words), np.float32)
        texts.write_best_cosines(unit_vectors, range(texts.pair_count), best)
        return best
