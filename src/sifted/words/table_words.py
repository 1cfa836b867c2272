"""The whole words among a table's tokens."""

from itertools import pairwise

from sifted.notes.lexicon import Lexicon
from sifted.text import Tokenizer, WordTokenizer, base_tokenizer, tokenizer_terms

_WORD_STARTS = ("\u2581", "\u0120")


def whole_words(tokenizer: Tokenizer) -> list[str]:
    """In the table's order. For a table of subwords it is an estimate."""
    base, terms = base_tokenizer(tokenizer), list(tokenizer_terms(tokenizer))
    if isinstance(base, WordTokenizer):
        return list(dict.fromkeys([*base.ids, *terms]))
    starts = [token[1:] for token in base.tokens if token.startswith(_WORD_STARTS)]
    words = [word for word in starts or base.tokens if len(word) > 2 and word.isalpha()]
    words = [word for word in words if word.isascii() or not starts]  # bytes may stand as letters
    words = [word for word in words if word.islower() or not base.lowercase]
    return list(dict.fromkeys([*(_without_stems(words) if starts else words), *terms]))


def _without_stems(words: list[str]) -> list[str]:
    """Merging leaves steps such as "veh" on the way to "vehicle". A word takes endings."""
    known = set(words)
    endings = [*Lexicon().words("inflections"), "d"]  # "-ed" after a silent "e" is "-d"
    continued = {word for word, later in pairwise(sorted(known)) if later.startswith(word)}
    return [
        word
        for word in words
        if (word not in continued and len(word) > 4) or any(word + x in known for x in endings)
    ]
