"""Get an attachment's bytes: inline, from a Binary, or from a file in the export's folder."""

import binascii
import codecs
import re
from contextlib import suppress
from email.message import Message
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from sifted.io.readers.fhir.elements import Resource, contained, first
from sifted.io.readers.fhir.export import Export
from sifted.io.readers.fhir.files import FhirFile
from sifted.io.readers.fhir.versions import Version
from sifted.runtime.limits import MAX_DOCUMENT_BYTES

_DATA_URL = re.compile(r"data:([^,]*?)(;base64)?,(.*)", re.DOTALL)
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*:|/")
_FROM_URL_SAFE = str.maketrans("-_", "+/", " \t\r\n")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# Text with these labels is mostly Windows-1252, which is how browsers read it too.
_WESTERN = ("ascii", "iso8859-1", "cp1252")


def attachment_content(
    attachment: Resource, resource: Resource, note: Version, export: Export
) -> tuple[bytes, str | None] | None:
    """The bytes and content type, or None if the export lacks them. Bad base64 is a ValueError."""
    content_type = attachment.get("contentType")
    if data := attachment.get("data"):
        return _from_base64(data), content_type
    url = first(attachment, "url")
    if url is None:
        return None
    if match := _DATA_URL.fullmatch(url):
        data = _from_base64(unquote(match[3])) if match[2] else unquote_to_bytes(match[3])
        return data, match[1] or content_type
    if url.startswith("#"):
        binary = contained(resource, url)
    else:
        found = export.find(url, "Binary", note)
        binary = found[0].resource if len(found) == 1 else {}
    if data := first(binary, "data"):
        return _from_base64(data), first(binary, "contentType") or content_type
    if path := attached_file(url, note.provenance.file):
        with suppress(OSError), path.open("rb") as file:
            return file.read(MAX_DOCUMENT_BYTES + 1), content_type
    return None


def attached_file(url: str, file: FhirFile) -> Path | None:
    """The file that a relative URL names, if it is in the export's folder and is not hidden."""
    relative = unquote(url).replace("\\", "/")
    if file.path is None or _NOT_RELATIVE.match(relative):
        return None
    # A file that is given alone may be a link, as /dev/stdin is.
    here = (file.path if file.folder else file.path.resolve()).parent
    with suppress(OSError, ValueError, RuntimeError):  # too long, with a NUL, or a loop of links
        path = (here / relative).resolve()
        for root in (here, (file.folder or here).resolve()):
            if path.is_relative_to(root) and path.is_file():
                is_hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
                return None if is_hidden else path
    return None


def _from_base64(text: str) -> bytes:
    """It may lack its padding, be in lines or in padded pieces, or use the alphabet for URLs."""
    try:
        return binascii.a2b_base64(text, strict_mode=True)
    except ValueError:
        pieces = text.rpartition(";base64,")[2].translate(_FROM_URL_SAFE).split("=")
        return b"".join(
            binascii.a2b_base64(piece + "=" * (-len(piece) % 4), strict_mode=True)
            for piece in pieces
        )


@lru_cache(64)
def parse_content_type(content_type: str | None) -> tuple[str, str | None]:
    """The media type, and Python's name for the charset if it has one."""
    header = Message()
    header["Content-Type"] = content_type or "text/plain"
    try:
        charset = codecs.lookup(header.get_content_charset() or "?").name
    except LookupError:
        charset = None
    return header.get_content_type(), charset


def true_encoding(data: bytes, declared: str | None) -> str | None:
    """The declared encoding, unless the bytes contradict it. None leaves it to detection."""
    is_wide = declared is not None and declared.startswith(("utf-16", "utf-32"))
    if is_wide and declared not in ("utf-16", "utf-32"):  # with its byte order
        return declared
    if data.startswith(_WIDE_MARKS) or b"\0" in data[:4]:
        return None
    if data.isascii():
        return None if is_wide else declared
    if declared in _WESTERN:
        candidates = ["utf-8", "cp1252", "latin-1"]
    elif declared is None or is_wide or data.startswith(codecs.BOM_UTF8):
        candidates = ["utf-8"]
    else:
        candidates = [declared, "utf-8"]
    for encoding in candidates:
        with suppress(UnicodeError, LookupError):
            data.decode(encoding)
            return encoding
    return None
