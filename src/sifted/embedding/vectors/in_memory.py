"""Tables from objects in memory. Duck typing avoids importing gensim or spaCy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sifted.embedding.vectors.ngrams import Ngrams
from sifted.embedding.vectors.spacy_vectors import vocab_table
from sifted.embedding.vectors.table import Table, checked_table, word_table
from sifted.errors import SiftedError
from sifted.kernel.arrays import Float32s
from sifted.kernel.tokenizers import SubwordTokenizer

_NAME = "vectors in memory"


def memory_table(source: Any, *, lowercase: bool) -> Table:
    """Copy an object's vectors into a table, so that later changes to it have no effect."""
    source = getattr(source, "wv", source)  # a whole gensim model
    if hasattr(source, "index_to_key"):
        return _gensim_table(source, lowercase)
    vocab = getattr(source, "vocab", source)  # a whole spaCy pipeline
    if hasattr(getattr(vocab, "vectors", None), "key2row"):
        return vocab_table("spaCy vectors", vocab, lowercase=lowercase)
    if isinstance(source, Mapping):
        source = (list(source), list(source.values()))
    if not (isinstance(source, tuple) and len(source) == 2):
        raise SiftedError(
            f"vectors cannot be a {type(source).__name__}. Give 'default', a path, a hub name, "
            "(words, array), a dict of vectors, gensim's KeyedVectors or a spaCy pipeline."
        )
    tokens, rows = source
    if hasattr(tokens, "to_str"):  # a tokenizers.Tokenizer
        tokenizer = SubwordTokenizer(tokens.to_str(), lowercase=lowercase)
        return checked_table(_NAME, _copy_as_float32(rows), tokenizer)
    if isinstance(tokens, str) or not all(isinstance(word, str) for word in tokens):
        raise SiftedError("The words of the vectors must be a list of str. Give (words, array).")
    return word_table(_NAME, list(map(str, tokens)), _copy_as_float32(rows), lowercase=lowercase)


def _gensim_table(keyed_vectors: Any, lowercase: bool) -> Table:
    ngrams = None
    if getattr(keyed_vectors, "bucket", 0) and keyed_vectors.max_n >= keyed_vectors.min_n:
        ngrams = Ngrams(
            _copy_as_float32(keyed_vectors.vectors_ngrams),
            int(keyed_vectors.min_n),
            int(keyed_vectors.max_n),
        )
    words = list(map(str, keyed_vectors.index_to_key))
    return word_table(
        "gensim vectors",
        words,
        _copy_as_float32(keyed_vectors.vectors),
        ngrams,
        lowercase=lowercase,
    )


def _copy_as_float32(rows: Any) -> Float32s:
    try:
        with np.errstate(over="ignore"):  # `checked_table` reports the overflow, with its word
            return np.array(rows, np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise SiftedError(
            f"The vectors are not an array of numbers ({error}). Give rows of equal length."
        ) from None
