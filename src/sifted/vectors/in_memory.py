"""Tables from objects in memory. They are known by their attributes, so no library is imported."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sifted.common.arrays import Float32s
from sifted.errors import SiftedError
from sifted.text import SubwordTokenizer
from sifted.vectors.ngrams import Ngrams
from sifted.vectors.spacy_vectors import vocab_table
from sifted.vectors.table import Table, checked_table, word_table

_NAME = "vectors in memory"


def memory_table(source: Any, *, lowercase: bool) -> Table:
    """The values are copied, so later changes to the source do not reach the model."""
    source = getattr(source, "wv", source)  # a whole gensim model
    if hasattr(source, "index_to_key"):
        return _gensim_table(source, lowercase)
    vocab = getattr(source, "vocab", source)  # a whole spaCy pipeline
    if hasattr(getattr(vocab, "vectors", None), "key2row"):
        return vocab_table("spaCy vectors", vocab, lowercase=lowercase)
    if isinstance(source, Mapping):
        source = list(source), list(source.values())
    if not (isinstance(source, tuple) and len(source) == 2):
        raise SiftedError(
            f"vectors cannot be a {type(source).__name__}. Give 'default', a path, a hub name, "
            "(words, array), a dict of vectors, gensim's KeyedVectors or a spaCy pipeline."
        )
    tokens, rows = source
    if hasattr(tokens, "to_str"):  # a tokenizers.Tokenizer
        tokenizer = SubwordTokenizer(tokens.to_str(), lowercase=lowercase)
        return checked_table(_NAME, _copied(rows), tokenizer)
    if isinstance(tokens, str) or not all(isinstance(word, str) for word in tokens):
        raise SiftedError("The words of the vectors must be a list of str. Give (words, array).")
    return word_table(_NAME, list(map(str, tokens)), _copied(rows), lowercase=lowercase)


def _gensim_table(keyed: Any, lowercase: bool) -> Table:
    ngrams = None
    if getattr(keyed, "bucket", 0) and keyed.max_n >= keyed.min_n:
        ngrams = Ngrams(_copied(keyed.vectors_ngrams), int(keyed.min_n), int(keyed.max_n))
    words = list(map(str, keyed.index_to_key))
    return word_table("gensim vectors", words, _copied(keyed.vectors), ngrams, lowercase=lowercase)


def _copied(rows: Any) -> Float32s:
    try:
        with np.errstate(over="ignore"):  # the table's own check names the word
            return np.array(rows, np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise SiftedError(
            f"The vectors are not an array of numbers ({error}). Give rows of equal length."
        ) from None
