"""The text that a string shows, if it holds HTML, RTF, Markdown or invisible characters."""

import re
from collections.abc import Sequence

from sifted.errors import MALFORMED_DATA_ERRORS, SiftedError
from sifted.io.readers.rich.html_fragments import fragment_text
from sifted.io.readers.rich.invisible import without_invisible
from sifted.io.readers.rich.markdown import markdown_text
from sifted.io.readers.rich.screening import may_hold_markup, suspects
from sifted.io.readers.rich.symbols import without_stray_codes
from sifted.kernel.packed import PackedTexts

_RTF = re.compile(r"\{\\rtf(?:\d|\\)")
# Markup may be escaped within markup, as in "&lt;br&gt;". Reading it all at once means that a
# converted text is not changed when it is read again.
_MAX_LAYERS = 6


def visible_text(text: str, name: str) -> str:
    """Convert a string to what its reader would see. Plain text is returned as the same object.

    `name` says in a message where the string is from.

    >>> visible_text("**Fever:** No<br>EF <40%", "a note")
    'Fever: No\\nEF <40%'
    """
    for _ in range(_MAX_LAYERS):
        if not may_hold_markup(text) or (shown := _without_layer(text, name)) == text:
            break
        text = shown
    return text


def visible_texts(texts: Sequence[str], name: str) -> Sequence[str]:
    """Convert each string. If all are plain text, the sequence is returned as the same object."""
    converted = {}
    for index in suspects(texts):
        text = texts[index]
        if (shown := visible_text(text, name)) is not text:
            converted[index] = shown
    if not converted:
        return texts
    if isinstance(texts, PackedTexts):
        return texts.replacing(converted)
    return [converted.get(index, text) for index, text in enumerate(texts)]


def _without_layer(text: str, name: str) -> str:
    try:
        if _RTF.search(text):
            from sifted.io.readers.rich.rtf import rtf_text

            return rtf_text(text, name)
        visible = without_stray_codes(without_invisible(text))
        shown = fragment_text(visible, name)
        return markdown_text(shown) if shown == visible else shown
    except SiftedError:
        raise
    except MALFORMED_DATA_ERRORS:  # a library's message may quote the note
        raise SiftedError(
            f"{name} has HTML or RTF that is damaged or nested too deeply. Export it as plain text."
        ) from None
