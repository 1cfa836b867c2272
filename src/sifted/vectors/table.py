"""A vector for each token, with the tokenizer that finds the tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sifted.arrays import Floats
from sifted.errors import SiftedError
from sifted.text import Tokenizer, WordTokenizer

# Beyond this, sums of squares overflow float32.
LARGEST_VALUE = 1e12


@dataclass(frozen=True)
class Table:
    name: str
    vectors: Floats  # (tokens, d), float16 or float32
    tokenizer: Tokenizer


def word_table(name: str, words: Sequence[str], vectors: Floats, *, lowercase: bool) -> Table:
    return checked_table(name, vectors, WordTokenizer(words, lowercase=lowercase))


def checked_table(name: str, vectors: Floats, tokenizer: Tokenizer) -> Table:
    """A table from arrays that came from outside."""
    if vectors.ndim != 2 or 0 in vectors.shape or len(vectors) != tokenizer.size:
        raise SiftedError(
            f"{name} has {tokenizer.size:,} tokens, but vectors of the shape {vectors.shape}. "
            "Give one row of numbers for each token."
        )
    if not max(-float(vectors.min()), float(vectors.max())) <= LARGEST_VALUE:
        row = np.argmin((np.abs(vectors, dtype=np.float64) <= LARGEST_VALUE).all(axis=1))
        raise SiftedError(
            f"{name}: the vector of {tokenizer.tokens[int(row)]!r} holds NaN or a number beyond "
            f"{LARGEST_VALUE:g}. Mend or remove that row."
        )
    dtype = np.float16 if vectors.dtype == np.float16 else np.float32
    return Table(name, np.ascontiguousarray(vectors, dtype), tokenizer)
