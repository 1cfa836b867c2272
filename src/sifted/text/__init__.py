"""From text to token ids."""

from typing import TypeAlias

from sifted.text.subwords import SubwordTokenizer
from sifted.text.words import WordTokenizer

Tokenizer: TypeAlias = SubwordTokenizer | WordTokenizer

__all__ = ["SubwordTokenizer", "Tokenizer", "WordTokenizer"]
