"""The text of a document in DOCX, PDF, RTF, HTML or plain text."""

from importlib import import_module

from sifted.errors import MissingExtra, SiftedError, requires_extra
from sifted.io.files.decoding import decode
from sifted.io.readers.rich.invisible import without_invisible
from sifted.io.readers.rich.symbols import without_stray_codes
from sifted.io.readers.signatures import HEAD_BYTES, check_supported, format_of
from sifted.runtime.limits import MAX_DOCUMENT_BYTES, check_length

# Each has a module of its name, with the function `extract(data, name, encoding)`.
FORMATS = ("docx", "pdf", "rtf", "html")
FORMAT_BY_SUFFIX = {f".{name}": name for name in FORMATS} | {".htm": "html", ".xhtml": "html"}


class UnreadableDocument(SiftedError):
    """Raised for a document that is damaged, too large, or in a format that is not read."""


def rich_format(head: bytes, name: str) -> str | None:
    """One of `FORMATS`, by the content or else the suffix. A .rtf file may well be plain text."""
    by_suffix = FORMAT_BY_SUFFIX.get("." + name.lower().removesuffix(".gz").rpartition(".")[2])
    by_content = format_of(head)
    if by_content in FORMATS:
        return by_content
    if by_content == "xlsx" and by_suffix == "docx":  # its first bytes show only a zip file
        return "docx"
    return by_suffix if by_content is None and by_suffix != "rtf" else None


def document_text(
    data: bytes, name: str, encoding: str | None = None, file_format: str | None = None
) -> str:
    """A line for each paragraph, list item and table row, with a tab between cells."""
    file_format = file_format or rich_format(data[:HEAD_BYTES], name)
    try:
        if file_format != "html":
            check_supported(data[:HEAD_BYTES], name)
        if file_format is None:
            return decode(data, name, encoding)
        _check_size(len(data), name)
        with requires_extra("documents"):
            module = import_module(f"{__name__}.{file_format}")
        text = without_stray_codes(without_invisible(module.extract(data, name, encoding)))
        check_length(len(text), name)
    except (MissingExtra, MemoryError):
        raise
    except SiftedError as error:
        raise UnreadableDocument(str(error)) from None
    except Exception:  # the libraries' errors share no narrower type, and may quote the note
        raise UnreadableDocument(
            f"{name} is not a whole {str(file_format).upper()} file. Save it again without "
            "a password, or as plain text."
        ) from None
    return text


def _check_size(size: int, name: str) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise UnreadableDocument(
            f"{name} is larger than the limit of {MAX_DOCUMENT_BYTES // 10**6} MB for a document. "
            "Split it, or save it as plain text."
        )
