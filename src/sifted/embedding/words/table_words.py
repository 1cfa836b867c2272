"""Find the whole words among a table's tokens."""

from itertools import pairwise

from sifted.embedding.vectors.phrases import WORD_START_MARKS
from sifted.kernel.tokenizers import Tokenizer, WordTokenizer, base_tokenizer, tokenizer_terms
from sifted.notes.lexicon import Lexicon

_MIN_WORD_LENGTH = 3
# A shorter token counts as a word only if the table also has an inflected form of it.
_MIN_UNINFLECTED_LENGTH = 5


def whole_words(tokenizer: Tokenizer) -> list[str]:
    """The table's words in its own order, then its terms. For subwords this is an estimate."""
    base = base_tokenizer(tokenizer)
    terms = list(tokenizer_terms(tokenizer))
    if isinstance(base, WordTokenizer):
        return list(dict.fromkeys([*base.ids, *terms]))

    word_starts = [token[1:] for token in base.tokens if token.startswith(WORD_START_MARKS)]
    candidates = word_starts or base.tokens
    words = [word for word in candidates if len(word) >= _MIN_WORD_LENGTH and word.isalpha()]
    if base.lowercase:
        words = [word for word in words if word.islower()]
    if word_starts:
        # Byte-level BPE writes raw bytes as non-ASCII letters.
        words = _without_fragments([word for word in words if word.isascii()])
    return list(dict.fromkeys([*words, *terms]))


def _without_fragments(words: list[str]) -> list[str]:
    """Drop the intermediate merges of BPE, such as "veh" on the way to "vehicle".

    A token is kept if it has an inflected form, or if it is long and no prefix of another.
    """
    known = set(words)
    endings = [*Lexicon().words("inflections"), "d"]  # "-ed" after a silent "e" is "-d"
    prefixes = {word for word, following in pairwise(sorted(known)) if following.startswith(word)}
    return [
        word
        for word in words
        if (word not in prefixes and len(word) >= _MIN_UNINFLECTED_LENGTH)
        or any(word + ending in known for ending in endings)
    ]
