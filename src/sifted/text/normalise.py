"""The one normalisation that text gets before any tokenizer sees it."""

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
_STRETCH = 1 << 18


def normalise(text: str, *, lowercase: bool) -> str:
    """Straight quotes, single spaces, no invisible characters, NFC, and lower case if asked."""
    if len(text) > _STRETCH:
        parts = (normalise(part, lowercase=lowercase) for part in bounded_chunks(text))
        return " ".join(filter(None, parts))
    text = _REPLACED.sub(lambda found: REPLACEMENTS.get(found[0], " "), text)
    return " ".join(unicodedata.normalize("NFC", text.lower() if lowercase else text).split())


def bounded_chunks(text: str) -> Iterator[str]:
    """The text in parts of bounded length. They are cut before white space, if there is any."""
    start = 0
    while len(text) - start > _STRETCH:
        end = max(text.rfind(space, start + 1, start + _STRETCH) for space in " \n\t")
        end = end if end > 0 else start + _STRETCH
        yield text[start:end]
        start = end
    yield text[start:]


def depends_on_neighbours(character: str) -> bool:
    """Whether normalising the character alone may differ from normalising it within a text."""
    first = unicodedata.normalize("NFD", character)[0]
    category = unicodedata.category(first)
    return (
        category.startswith("M")  # marks compose and reorder
        or category == "Cn"  # unassigned here, but `tokenizers` may know a newer Unicode
        or "\u1160" <= first <= "\u11ff"  # Hangul vowels and finals compose
        or first == "\U00016d67"  # and so does this Kirat Rai vowel
        or first == "Σ"  # its lower case differs at the end of a word
    )
