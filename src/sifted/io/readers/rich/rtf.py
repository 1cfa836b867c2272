"""The text of an RTF document."""

import re
from collections.abc import Iterator

from sifted.errors import SiftedError, warn
from sifted.io.files.decoding import decode
from sifted.io.readers.rich.rtf_groups import Document
from sifted.runtime.limits import check_markup

_START = re.compile(r"\{\\rtf")
_BINARY_OR_ESCAPE = re.compile(r"\\(?:bin(\d{1,10}) ?|\\)")
_PADDING = "\0\x1a\ufeff\r\n\t }"
_HIGH_BYTE = re.compile(r"[\x80-\xff]")


def extract(data: bytes, name: str, encoding: str | None) -> str:
    markup = _decoded(data, name, encoding)
    texts = []
    for document in _documents(markup, name):
        if not document.is_whole and not markup.rstrip("\0\r\n\t ").endswith("}"):
            raise SiftedError(f"{name} is not a whole RTF file: it is cut short. Export it again.")
        texts.append(_text(document, name))
    return "\n\n".join(texts) if texts else markup


def rtf_text(text: str, name: str) -> str:
    """Convert the RTF in a string, and keep any text around it."""
    text = _without_binary(text)
    pieces = []
    position = 0
    for document in _documents(text, name):
        pieces += [text[position : document.start].strip(_PADDING), _text(document, name)]
        position = document.end
    pieces.append(text[position:].strip(_PADDING))
    return "\n\n".join(filter(None, pieces))


def _documents(markup: str, name: str) -> Iterator[Document]:
    """An export may put a note and its addenda one after the other."""
    check_markup(len(markup), name)
    position = 0
    while start := _START.search(markup, position):
        document = Document(markup, start.start())
        position = document.end
        yield document


def _text(document: Document, name: str) -> str:
    if not document.is_whole:
        warn(f"{name} has RTF that is cut short, so its end may be missing. Export it again.")
    return document.text()


def _decoded(data: bytes, name: str, encoding: str | None) -> str:
    if b"\0" in data[:4]:  # UTF-16 or UTF-32
        return _without_binary(decode(data, name, encoding))
    markup = _without_binary(data.decode("latin-1"))
    body = markup[: markup.rfind("}") + 1].encode("latin-1")
    if encoding:
        return decode(body, name, encoding) + markup[len(body) :]
    try:
        return body.decode() + markup[len(body) :]
    except UnicodeDecodeError:  # the bytes are in the code page that the document declares
        return _HIGH_BYTE.sub(lambda byte: rf"\'{ord(byte[0]):x}", markup)


def _without_binary(markup: str) -> str:
    """Drop the data of pictures. After `\\binN` come N bytes, which may look like any markup."""
    pieces = []
    start = position = 0
    while match := _BINARY_OR_ESCAPE.search(markup, position):
        position = match.end()
        if match[1]:
            pieces.append(markup[start : match.start()])
            start = position = position + int(match[1])
    return "".join([*pieces, markup[start:]])
