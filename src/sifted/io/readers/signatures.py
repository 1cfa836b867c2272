"""Recognise a format by its first bytes, so that no structured file is read as prose."""

import re
from collections.abc import Iterable

from sifted.errors import SiftedError

HEAD_BYTES = 4096

_SIGNATURES = {
    "parquet": rb"PAR1\x15",
    "docx": rb"PK\x03\x04.*word/",
    "xlsx": rb"PK\x03\x04.*(?:xl/|\[Content_Types\])",
    "pdf": rb"\s*%PDF-\d",
    "rtf": rb"\s*\{\\rtf",
    "html": rb"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?i:!doctype\s+html|html)\b",
}
_EXPORT_NOTES = "Export its notes as CSV, or as FHIR JSON."
# For each format that is not read: its signature, its name and a remedy.
_REFUSED = [
    (rb"[\s\x0b]*(?:MSH|FHS|BHS)[|^][\^~][~|]\\", "HL7 v2", _EXPORT_NOTES),
    (rb"\s*<.*<ClinicalDocument\b|\s*<ClinicalDocument\b", "an HL7 CDA document", _EXPORT_NOTES),
    (rb"\s*<[^>]*(?:>\s*<[^>]*)?xmlns=.http://hl7.org/fhir", "FHIR XML", "Export it as JSON."),
    (rb"\s*<\?xml\s", "XML", _EXPORT_NOTES),
    (rb"ISA[*|]\d\d[*|]", "an X12 message", _EXPORT_NOTES),
    (rb".{128}DICM\x02\x00", "DICOM", _EXPORT_NOTES),
    (rb"SQLite format 3\x00", "a SQLite database", "Give it as sqlite:///PATH, with --sql."),
    (
        rb"\xd0\xcf\x11\xe0",
        "an old .doc or .xls file, or one with a password",
        "Save it as .docx or .xlsx, without a password.",
    ),
    (rb"PK\x03\x04.*opendocument", "an OpenDocument file", "Save it as .docx or .xlsx."),
    (rb"PK\x03\x04.*ppt/(?:presentation|slide|_rels)", "a PowerPoint file", "Save it as PDF."),
    (rb"Obj\x01", "Avro", "Write it as Parquet."),
    (rb"ORC[\x00-\x1f]", "ORC", "Write it as Parquet."),
    (rb"ARROW1\x00", "an Arrow file", "Write it as Parquet."),
    (rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*", "an image", "Run OCR on it first."),
    (rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf", "compressed", "Unpack it, or use gzip."),
]


def _any_of(patterns: Iterable[bytes]) -> re.Pattern[bytes]:
    """One pattern, whose `lastindex` says which of these matched, counting from 1."""
    return re.compile(b"|".join(b"(%s)" % pattern for pattern in patterns), re.DOTALL)


_ANY_SIGNATURE = _any_of(_SIGNATURES.values())
_ANY_REFUSED = _any_of(pattern for pattern, _, _ in _REFUSED)


def format_of(head: bytes) -> str | None:
    """The format that sifted reads a file in, if its first bytes tell."""
    number = _which(_ANY_SIGNATURE, head)
    return list(_SIGNATURES)[number - 1] if number else None


def check_supported(head: bytes, name: str) -> None:
    """Refuse by name a format that sifted does not read."""
    number = _which(_ANY_REFUSED, head)
    if number and format_of(head) not in ("html", "docx"):  # which may be XML, or hold slides
        _, description, remedy = _REFUSED[number - 1]
        raise SiftedError(f"{name} is {description}, which sifted does not read. {remedy}")


def _which(patterns: re.Pattern[bytes], head: bytes) -> int | None:
    """The signatures of text formats are ASCII, and also match in UTF-16 and after a BOM."""
    as_ascii = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    match = patterns.match(head) or patterns.match(as_ascii)
    return match.lastindex if match else None
