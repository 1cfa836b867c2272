"""The normalisation that is applied to every text before it is tokenized."""

import re
import unicodedata
from collections.abc import Iterator

# Control codes, lone surrogates, and the mark that SentencePiece writes for a space.
_SPACES = "\x00-\x1f\x7f-\x9f\ud800-\udfff\u2581"
# Soft hyphen, zero-width space, direction marks, word joiner, byte order mark.
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
REPLACEMENTS = {
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys("‘’‚‛", "'"),
    **dict.fromkeys("“”„‟", '"'),
}
_REPLACED = re.compile(f"[{_SPACES}{''.join(REPLACEMENTS)}]")
# A longer text is processed in chunks, to limit memory.
_MAX_CHUNK_LENGTH = 1 << 18


def normalise(text: str, *, lowercase: bool) -> str:
    """Straighten quotes, collapse spaces, drop invisible characters, and convert to NFC."""
    if len(text) > _MAX_CHUNK_LENGTH:
        chunks = (normalise(chunk, lowercase=lowercase) for chunk in bounded_chunks(text))
        return " ".join(filter(None, chunks))
    text = _REPLACED.sub(lambda match: REPLACEMENTS.get(match[0], " "), text)
    if lowercase:
        text = text.lower()
    return " ".join(unicodedata.normalize("NFC", text).split())


def bounded_chunks(text: str) -> Iterator[str]:
    """Split the text into chunks of limited length, cutting before white space where possible."""
    start = 0
    while len(text) - start > _MAX_CHUNK_LENGTH:
        limit = start + _MAX_CHUNK_LENGTH
        last_space = max(text.rfind(space, start + 1, limit) for space in " \n\t")
        end = last_space if last_space > 0 else limit
        yield text[start:end]
        start = end
    yield text[start:]


def depends_on_neighbours(character: str) -> bool:
    """Whether normalising the character alone may differ from normalising it within a text."""
    return (
        combines_with_previous(character)
        or unicodedata.category(character) == "Cn"  # `tokenizers` may know a newer Unicode
        or character == "Σ"  # its lower case differs at the end of a word
    )


def combines_with_previous(character: str) -> bool:
    first = unicodedata.normalize("NFD", character)[0]
    return (
        unicodedata.category(first).startswith("M")  # marks compose and reorder
        or "\u1160" <= first <= "\u11ff"  # Hangul vowels and finals compose
        or first == "\U00016d67"  # and so does this Kirat Rai vowel
    )
