"""The one normalisation that text gets before any tokenizer sees it."""

import re
import unicodedata

# Control codes, lone surrogates, and the mark that SentencePiece writes for a space.
_SPACES = "\x00-\x1f\x7f-\x9f\ud800-\udfff\u2581"
# Soft hyphen, zero-width space, direction marks, word joiner, byte order mark.
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_REPLACEMENTS = {
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys("‘’‚‛", "'"),
    **dict.fromkeys("“”„‟", '"'),
}
_REPLACED = re.compile(f"[{_SPACES}{''.join(_REPLACEMENTS)}]")


def normalise(text: str, *, lowercase: bool) -> str:
    """Straight quotes, single spaces, no invisible characters, NFC, and lower case if asked."""
    text = _REPLACED.sub(lambda found: _REPLACEMENTS.get(found[0], " "), text)
    return " ".join(unicodedata.normalize("NFC", text.lower() if lowercase else text).split())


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
