"""Normalise and tokenize texts.

Every tokenizer has a method `spell`, which returns the text in the form that is split into tokens:
normalised, with words separated by spaces. Such text is called "spelled" here and in the kernel.
"""

from typing import TypeAlias

from sifted.kernel.tokenizers.phrases import Phrases
from sifted.kernel.tokenizers.subwords import SubwordTokenizer
from sifted.kernel.tokenizers.terms import Meaning, TermTokenizer
from sifted.kernel.tokenizers.words import WordTokenizer

__all__ = [
    "SubwordTokenizer",
    "TermTokenizer",
    "Tokenizer",
    "WordTokenizer",
    "base_tokenizer",
    "tokenizer_phrases",
    "tokenizer_terms",
]

Tokenizer: TypeAlias = SubwordTokenizer | WordTokenizer | TermTokenizer


def base_tokenizer(tokenizer: Tokenizer) -> SubwordTokenizer | WordTokenizer:
    """The table's own tokenizer, without terms."""
    return tokenizer.base if isinstance(tokenizer, TermTokenizer) else tokenizer


def tokenizer_terms(tokenizer: Tokenizer) -> dict[str, Meaning]:
    return tokenizer.terms if isinstance(tokenizer, TermTokenizer) else {}


def tokenizer_phrases(tokenizer: Tokenizer) -> Phrases | None:
    return tokenizer.phrases if isinstance(tokenizer, TermTokenizer) else None
