"""The kernel in Python and NumPy. It defines the result that the compiled one must give."""

from collections.abc import Callable
from itertools import chain, pairwise

import numpy as np

from sifted.common.arrays import Array, Int64s, TokenIds
from sifted.linear.precision import Rows, quantise_vectors
from sifted.text import Tokenizer
from sifted.text.inputs import BATCH_TEXTS, Batch, as_text

# A long text is summed in stretches of this many tokens, or float32 would lose its late ones.
STRETCH = 4096
# Texts tokenized at once: `tokenizers` holds about a hundred bytes for each token.
_SLICE = 2048


class Twin:
    """Tokenizes, counts and pools batches of texts."""

    name = "NumPy"
    batch_texts = BATCH_TEXTS

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    def tokenize(self, texts: Batch) -> tuple[TokenIds, Int64s]:
        """All ids, and offsets: text `i` has `ids[offsets[i]:offsets[i + 1]]`."""
        ids, lengths = [np.zeros(0, np.uint32)], [0]
        for start in range(0, len(texts), _SLICE):
            lists = self.tokenizer.tokenize(list(map(as_text, texts[start : start + _SLICE])))
            ids.append(np.fromiter(chain.from_iterable(lists), np.uint32))
            lengths += map(len, lists)
        return np.concatenate(ids), np.cumsum(lengths, dtype=np.int64)

    def count(self, texts: Batch, counts: Int64s, threads: int) -> None:
        """Add each token's occurrences to `counts` (tokens,)."""
        counts += np.bincount(self.tokenize(texts)[0], minlength=len(counts))

    def single(self, table: Rows) -> Callable[[str], Array] | None:
        """A quicker way to one text's unit float32 vector, if there is one."""
        return None

    def pool(self, texts: Batch, table: Rows, out: Array, unit: bool, threads: int) -> None:
        """Fill `out` (texts, d) with the sum of each text's rows of `table` (tokens, d).

        The sum is scaled to unit length, or else to the mean. A text without tokens gives zeros.
        The type of `out` says how it is written: see `quantise_vectors`.
        """
        ids, offsets = self.tokenize(texts)
        for index, (start, end) in enumerate(pairwise(offsets)):
            row = np.zeros(table.cells.shape[1], np.float32)
            for at in range(start, end, STRETCH):
                row += table.floats(ids[at : min(at + STRETCH, end)]).sum(axis=0)
            total = row.astype(np.float64)
            divisor = np.linalg.norm(total) if unit else end - start
            if divisor > 0:
                row[:] = total * (1 / divisor)
            out[index] = quantise_vectors(row, out.dtype)
