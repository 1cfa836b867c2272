"""Find the few texts that may hold markup, at about the speed of copying them all."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from sifted.io.readers.rich.html_fragments import ELEMENTS
from sifted.kernel.arrays import Int64s
from sifted.kernel.packed import PackedTexts

# Grouped by their first letter, since `re` tries alternatives one by one.
_ELEMENT = "|".join(
    f"{letter}(?:{'|'.join(name[1:] for name in names)})"
    for letter, names in groupby(sorted(ELEMENTS), itemgetter(0))
)
# A byte of UTF-8, and what follows it in markup. Texts are screened end to end, so a pattern may
# match too much but must not rule a match out by its neighbours.
_MARKUP = {
    b"<": rb"!|/?(?=\w)(?i:%s)[\s/>]" % _ELEMENT.encode(),
    b"&": rb"#\w|\w{2,31};|nbsp",
    b"{": rb"\\rtf",
    b"*": rb"(?=[^\s*\],/%])(?:(?<!\[\*\*)|(?![^*\n]{0,100}+\*\*\]))",  # not [**Name**]
    b"_": rb"[A-Za-z0-9\x80-\xff]",
    b"~": rb"~[^\s~]",
    b"]": rb"\([hmw]",
    b"\x1b": rb"\[",
    b"\0": rb"(?<!\0\0)",
    b"|": rb" *+:?-|(?<=-\|)",
}
_BEYOND_ASCII = {
    b"\xc2": rb"\xad",
    b"\xcd": rb"\x8f",
    b"\xd8": rb"\x9c",
    b"\xe2": rb"\x80[\x8b-\x8f\xaa-\xae]|\x81[\xa0-\xaf]",
    b"\xef": rb"\xbb\xbf|[\x80-\x83]",  # also the codes of symbol fonts
}
_SIGNS = [
    (byte, re.compile(b"%s(?:%s)" % (re.escape(byte), rest)))
    for byte, rest in (_MARKUP | _BEYOND_ASCII).items()
]
_WINDOW_BYTES = 512
_OVERLAP_BYTES = 128
_BLOCK_BYTES = 2**18  # small enough to stay in the processor's cache
_FIRST_BLOCK_TEXTS = 16


def may_hold_markup(text: str) -> bool:
    return next(_signs(_utf8(text)), None) is not None


def suspects(texts: Sequence[str]) -> Iterator[int]:
    """The index of each text that may hold markup, in order."""
    start, size = 0, _FIRST_BLOCK_TEXTS
    while start < len(texts):
        block = texts[start : start + size]
        if isinstance(block, PackedTexts):
            data = block.data[block.offsets[0] : block.offsets[-1]].tobytes()
        else:
            block = _as_bytes(block)
            data = "".join(block).encode("latin-1")
        if signs := list(_signs(data)):
            found = np.searchsorted(_ends(block), signs, "right")
            yield from (start + np.unique(found)).tolist()
        start += size
        size = max(1, min(4 * size, size * _BLOCK_BYTES // (len(data) + 1)))


def _as_bytes(texts: Sequence[str]) -> Sequence[str]:
    """Give each text a character for each byte. One wider character would slow the whole join."""
    return [text if text.isascii() else _utf8(text).decode("latin-1") for text in texts]


def _ends(texts: Sequence[str]) -> Int64s:
    if isinstance(texts, PackedTexts):
        return texts.offsets[1:] - int(texts.offsets[0])
    return np.fromiter(map(len, texts), np.int64, len(texts)).cumsum()


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _signs(data: bytes) -> Iterator[int]:
    """`find` is many times faster than `re`, which is left the windows that start with a sign."""
    for byte, pattern in _SIGNS[: len(_MARKUP)] if data.isascii() else _SIGNS:
        start = data.find(byte)
        while start >= 0:
            end = start + _WINDOW_BYTES
            for match in pattern.finditer(data, start, end + _OVERLAP_BYTES):
                if match.start() < end:
                    yield match.start()
            start = data.find(byte, end)
