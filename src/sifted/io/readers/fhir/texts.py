"""Put together a note's text from its attachments, narrative and conclusion."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from sifted.errors import MALFORMED_DATA_ERRORS, MissingExtra, SiftedError
from sifted.io.readers.fhir.attachments import attachment_content, parse_content_type, true_encoding
from sifted.io.readers.fhir.elements import Resource, first, values
from sifted.io.readers.fhir.export import Export
from sifted.io.readers.fhir.versions import Version
from sifted.io.readers.rich import FORMATS, UnreadableDocument, document_text
from sifted.io.readers.signatures import HEAD_BYTES, format_of
from sifted.runtime.limits import check_length

_HTML_TYPES = ("text/html", "application/xhtml+xml")
# Of several renditions of a note, the first of these is read.
_MEDIA_TYPES = (
    "text/plain",
    "text/markdown",
    *_HTML_TYPES,
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "text/rtf",
    "application/rtf",
    "application/pdf",
    "application/octet-stream",
)
_NOT_IN_EXPORT = "with an attachment that is only a URL outside the export, which is never fetched"
_MIN_DISTINCTIVE_WORDS = 5
_MIN_RENDITION_WORDS = 20
_STARTS_AS_PROSE = re.compile(rb"\s*\w[\w\s:,./()-]{7}")  # unlike the signature of any format
_WORD = re.compile(r"\w+|[<>+]|-(?=\d)")


def attachments_of(resource: Resource) -> list[Resource]:
    path = "presentedForm" if "presentedForm" in resource else "content.attachment"
    return [x for x in values(resource, path) if isinstance(x, dict)]


class TextReader:
    """Reads notes, and keeps account of what it could not read.

    Attributes:
        skipped: How many attachments or notes had no text to read, for each reason.
        errors: The error messages of damaged attachments.
    """

    def __init__(self, export: Export) -> None:
        self._export = export
        self.skipped: Counter[str] = Counter()
        self.errors: list[str] = []

    def body(self, resource: Resource, note: Version) -> str | None:
        """The text without a report's conclusion. None if there is none."""
        name = f"{note.provenance.file.name}, {note.name},"
        attachments = attachments_of(resource)
        text = self._attachment_text(attachments, resource, note, name)
        # A DocumentReference's narrative describes the note, and the others' is the note.
        if resource["resourceType"] != "DocumentReference" and not (text and text.strip()):
            try:
                text = _narratives(resource, name) or text
            except UnreadableDocument as error:
                self.errors.append(str(error))
        if text is None and not attachments and not resource.get("conclusion"):
            self.skipped["without a text"] += 1
        return text

    def _attachment_text(
        self, attachments: list[Resource], resource: Resource, note: Version, name: str
    ) -> str | None:
        """Attachments of one format are pages. Another format is a rendition or an addendum."""
        pages: dict[str, list[str]] = {}
        missing_extra = None
        for attachment in attachments:
            try:
                if page := self._page(attachment, resource, note, name):
                    pages.setdefault(page[0], []).append(page[1])
            except MissingExtra as error:
                missing_extra = error
                self.skipped["with an attachment that needs the extra `documents`"] += 1
            except UnreadableDocument as error:
                self.errors.append(str(error))
        if missing_extra and not pages:
            raise missing_extra
        if len(pages) > 1:
            texts = {media_type: "\n\n".join(parts) for media_type, parts in pages.items()}
            return "\n\n".join(_without_renditions(texts))
        return "\n\n".join(*pages.values()) if pages else None

    def _page(
        self, attachment: Resource, resource: Resource, note: Version, name: str
    ) -> tuple[str, str] | None:
        """An attachment's media type and text."""
        try:
            content = attachment_content(attachment, resource, note, self._export)
            if content is None:
                self.skipped[_NOT_IN_EXPORT] += 1
                return None
            data, (media_type, charset) = content[0], parse_content_type(content[1])
            if media_type == "application/fhir+json":
                return _document_bundle(data, name)
        except SiftedError:
            raise
        except MALFORMED_DATA_ERRORS as error:
            cause = getattr(error, "msg", error)
            raise UnreadableDocument(
                f"{name[:-1]} is not valid FHIR R4 ({cause}). Export it again."
            ) from None
        check_length(len(data), name)
        if media_type not in _MEDIA_TYPES and not _is_readable(media_type, data):
            self.skipped[f"with an attachment in {media_type}, which sifted does not read"] += 1
            return None
        encoding = true_encoding(data, charset or note.provenance.file.source.encoding)
        return media_type, _text(data, name, media_type, encoding)


def with_conclusion(body: str | None, resource: Resource) -> str | None:
    conclusion = "conclusion" in resource and first(resource, "conclusion")
    if not conclusion or _holds_sentences(body or "", conclusion):
        return body
    return f"{body}\n\nConclusion: {conclusion}" if body else conclusion


def _text(data: bytes, name: str, media_type: str, encoding: str | None) -> str:
    if media_type in _HTML_TYPES:  # a fragment has no signature, but the label may be wrong
        return document_text(data, name, encoding, None if format_of(data[:HEAD_BYTES]) else "html")
    is_utf8 = encoding == "utf-8" or (encoding is None and data.isascii())
    if is_utf8 and _STARTS_AS_PROSE.match(data):  # most notes, for which this is far faster
        return data.decode()
    return document_text(data, name, encoding)


def _is_readable(media_type: str, data: bytes) -> bool:
    """RTF and DOCX often come as application/msword, and plain text under many labels."""
    is_text = media_type.startswith("text/") and not media_type.endswith("xml")
    return is_text or format_of(data[:HEAD_BYTES]) in FORMATS


def _document_bundle(data: bytes, name: str) -> tuple[str, str]:
    """A FHIR document as an attachment. Its first entry is its Composition."""
    document = json.loads(data)
    composition = next(iter(values(document, "entry.resource")), document)
    return "text/html", _narratives(composition, name)


def _narratives(resource: Resource, name: str) -> str:
    """The resource's narrative, and then those of its sections, each under its title."""
    own = _narrative(resource, name)
    sections = list(_sections(resource, name))
    if sections and own.startswith("Generated Narrative"):  # which lists the resource's fields
        own = ""
    return "\n\n".join(filter(None, [own, *sections]))


def _sections(parent: Resource, name: str) -> Iterator[str]:
    for section in values(parent, "section"):
        title = first(section, "title", "code.text", "code.coding.display")
        text = "\n\n".join(filter(None, [_narrative(section, name), *_sections(section, name)]))
        if text:
            yield f"{title.rstrip(': ')}:\n{text}" if title else text


def _narrative(element: Resource, name: str) -> str:
    markup = first(element, "text.div")
    return document_text(markup.encode(errors="replace"), name, "utf-8", "html") if markup else ""


def _without_renditions(texts: dict[str, str]) -> list[str]:
    """The texts of several media types, less each one that another repeats."""
    words = {media_type: _WORD.findall(text.casefold()) for media_type, text in texts.items()}
    ranks = {media_type: rank for rank, media_type in enumerate(_MEDIA_TYPES)}
    kept: list[str] = []
    for media_type in sorted(texts, key=lambda x: (-len(words[x]), ranks.get(x, len(ranks)))):
        if not any(_repeats(words[other], words[media_type]) for other in kept):
            kept.append(media_type)
    return [text for media_type, text in texts.items() if media_type in kept and text.strip()]


def _repeats(longer: list[str], shorter: list[str]) -> bool:
    """Whether `longer` has all the words in their order, with little more than a letterhead."""
    if len(shorter) < max(_MIN_RENDITION_WORDS, len(longer) / 2):
        return shorter == longer
    rest = iter(longer)
    return all(word in rest for word in shorter)


def _holds_sentences(text: str, part: str) -> bool:
    """Whether `part` is whole sentences of `text`: "No effusion" does not hold "effusion"."""
    if len(part.split()) < _MIN_DISTINCTIVE_WORDS:  # it may be under "Family history:"
        return text.split() == part.split()
    words = r"\s+".join(map(re.escape, part.split()))
    return re.search(rf"(?:^|[.:\t])\s*{words}(?:(?<=\W)|\s*$|\.)", text, re.MULTILINE) is not None
