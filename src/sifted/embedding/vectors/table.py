"""A vector for each token, with the tokenizer that finds the tokens."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sifted.embedding.linear.statistics import eigen, second_moment
from sifted.embedding.vectors.ngrams import Ngrams
from sifted.errors import SiftedError, checked_int
from sifted.kernel.arrays import Floats
from sifted.kernel.tokenizers import Tokenizer, WordTokenizer, base_tokenizer
from sifted.runtime.limits import check_table

# Beyond this, sums of squares overflow float32.
MAX_MAGNITUDE = 1e12
_FINGERPRINT_ROWS = 1000


@dataclass(frozen=True)
class Table:
    name: str
    vectors: Floats  # (tokens, d), float16 or float32
    tokenizer: Tokenizer
    ngrams: Ngrams | None = None  # for words that have no row
    nested: bool = False  # trained so that its first columns work alone (Matryoshka)


def word_table(
    name: str,
    words: Sequence[str],
    vectors: Floats,
    ngrams: Ngrams | None = None,
    *,
    lowercase: bool,
) -> Table:
    """Validate the vectors of whole words, and build their table."""
    if ngrams and not _in_range(ngrams.rows):
        raise SiftedError(f"{name} has NaN or huge numbers in its n-grams. Get the file again.")
    table = checked_table(name, vectors, WordTokenizer(words, lowercase=lowercase))
    return replace(table, ngrams=ngrams)


def checked_table(name: str, vectors: Floats, tokenizer: Tokenizer) -> Table:
    """Validate the shape and values of a user's vectors, and build their table."""
    if vectors.ndim != 2 or 0 in vectors.shape or len(vectors) != tokenizer.size:
        raise SiftedError(
            f"{name} has {tokenizer.size:,} tokens, but vectors of the shape {vectors.shape}. "
            "Give one row of numbers for each token."
        )
    check_table(name, *vectors.shape)
    if not _in_range(vectors):
        row_is_valid = (np.abs(vectors, dtype=np.float64) <= MAX_MAGNITUDE).all(axis=1)
        bad_token = tokenizer.tokens[int(np.argmin(row_is_valid))]
        raise SiftedError(
            f"{name}: the vector of {bad_token!r} holds NaN or a number beyond "
            f"{MAX_MAGNITUDE:g}. Mend or remove that row."
        )
    dtype = np.float16 if vectors.dtype == np.float16 else np.float32
    return Table(name, np.ascontiguousarray(vectors, dtype), tokenizer)


def reduce_dimensions(table: Table, dimensions: int) -> Table:
    """Project a table onto its top principal directions, or truncate it if it is `nested`."""
    width = table.vectors.shape[1]
    if checked_int("dimensions", dimensions) > width:
        raise SiftedError(f"{table.name} has {width} dimensions. Ask for no more than those.")
    if dimensions == width:
        return table
    axes = np.eye(width) if table.nested else eigen(second_moment(table.vectors))[1]
    projection = axes[:, :dimensions].astype(np.float32)
    ngrams = replace(table.ngrams, rows=table.ngrams.rows @ projection) if table.ngrams else None
    return replace(table, vectors=table.vectors @ projection, ngrams=ngrams)


def fingerprint(table: Table) -> str:
    """A hash of the table's first rows only, so that adding terms does not change it."""
    rows = min(_FINGERPRINT_ROWS, base_tokenizer(table.tokenizer).size)
    return hashlib.sha256(table.vectors[:rows].astype("<f4").tobytes()).hexdigest()[:16]


def _in_range(values: Floats) -> bool:
    return max(-float(values.min()), float(values.max())) <= MAX_MAGNITUDE  # false for NaN
