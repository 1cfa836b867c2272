"""Read the notes in FHIR R4 JSON: bulk NDJSON, Bundles or single resources. Nothing is fetched."""

import base64
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from email.message import Message
from functools import lru_cache
from typing import Any, TypeAlias

from sifted.errors import MALFORMED_DATA_ERRORS, SiftedError, pluralise, warn
from sifted.io.files.streams import Source
from sifted.io.readers.json_cursor import JsonCursor
from sifted.io.readers.names import TEXT, normalise_name
from sifted.io.readers.rich import UnreadableDocument, document_text
from sifted.io.readers.spooled import SpooledTable

Resource: TypeAlias = dict[str, Any]

COLUMNS = ("id", "text", "patient", "date", "type", "status")
_NOTE_TYPES = ("DocumentReference", "DiagnosticReport")
# A resource may hold one note in several formats. These are read, in order of preference. None
# means that the content shows the format.
_FORMAT_BY_MEDIA_TYPE = {
    "text/plain": None,
    "text/markdown": None,
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": None,
    "text/rtf": None,
    "application/rtf": None,
    "application/pdf": None,
    "application/octet-stream": None,
}
# In order of preference. The first three are a DiagnosticReport's.
_DATE_PATHS = (
    "effectiveDateTime",
    "effectivePeriod.start",
    "issued",
    "date",
    "content.attachment.creation",
    "context.period.start",
)
_MAX_COVER_CHARACTERS = 200
_MIN_DISTINCTIVE_WORDS = 5
_PATIENT_REFERENCE = re.compile(r"(?:^|/)Patient/([^/]+)|^urn:uuid:(.+)")
_RESOURCE_TYPE = re.compile(r'"resourceType"\s*:\s*"[A-Z]')


def first_resource(source: Source) -> Resource | None:
    """None if the file is not FHIR. A row that was flattened from it has a plain text column."""
    try:
        resource = next(_resources(source, None), {})
    except SiftedError:
        if _RESOURCE_TYPE.search(next(source.blocks(), "")):
            raise
        return None
    values = (value for key, value in resource.items() if normalise_name(key) in TEXT)
    is_flat = any(isinstance(value, str | None) for value in values)
    return resource if "resourceType" in resource and not is_flat else None


class FhirTable(SpooledTable):
    """A row for each DocumentReference and DiagnosticReport."""

    def __init__(self, name: str, sources: Iterable[Source]) -> None:
        self._skipped: Counter[str] = Counter()
        super().__init__(name, COLUMNS, (row for x in sources for row in self._rows_of(x)))
        for reason, count in self._skipped.items():
            warn(f"{name}: skipped {count:,} {reason}.")

    def _rows_of(self, source: Source) -> Iterator[Sequence[Any]]:
        for number, resource in enumerate(_resources(source, "Reading"), 1):
            kind = resource.get("resourceType")
            if kind not in _NOTE_TYPES:
                continue
            if "entered-in-error" in (resource.get("status"), resource.get("docStatus")):
                self._skipped["entered in error"] += 1
                continue
            id = f"{kind}/{resource.get('id') or f'{source.name}:{number}'}"
            try:
                text = self._text(resource, f"{source.name}, {id}", source.encoding)
                details = [_patient(resource, id), _first(resource, *_DATE_PATHS), _type(resource)]
            except SiftedError:
                raise
            except MALFORMED_DATA_ERRORS as error:
                raise SiftedError(
                    f"{source.name}: {id} is not valid FHIR R4 ({error}). Export it again."
                ) from None
            if text is not None:
                yield id, text, *details, _first(resource, "status")

    def _text(self, resource: Resource, name: str, encoding: str | None) -> str | None:
        """The attachments, and any conclusion that they lack. None if there is no text."""
        attachments = [*_all(resource, "content.attachment"), *_all(resource, "presentedForm")]
        inline = [attachment for attachment in attachments if attachment.get("data")]
        if len(inline) < len(attachments):
            self._skipped["with an attachment that is only a URL, which is never fetched"] += 1
        text = self._attachment_text(inline, name, encoding)
        # A DocumentReference's narrative describes the note, and a DiagnosticReport's is the note.
        narrative = _first(resource, "text.div")
        if not text and narrative and resource["resourceType"] == "DiagnosticReport":
            text = document_text(narrative.encode(errors="replace"), name, "utf-8", "html")
        conclusion = _first(resource, "conclusion")
        if conclusion and not _holds_sentences(text or "", conclusion):
            text = f"{text}\n\nConclusion: {conclusion}" if text else conclusion
        if text is None and not attachments:
            self._skipped["without a text"] += 1
        return text

    def _attachment_text(
        self, attachments: list[Resource], name: str, encoding: str | None
    ) -> str | None:
        """The text in the best format that has one. Attachments of one format are its pages."""
        by_type = defaultdict(list)
        for attachment in attachments:
            media_type, charset = _parse_content_type(attachment.get("contentType", "text/plain"))
            data = base64.b64decode("".join(attachment["data"].split()), validate=True)
            by_type[media_type].append((data, charset or encoding))
        text = None
        for media_type, file_format in _FORMAT_BY_MEDIA_TYPE.items():
            # A short text may be no more than "See the attached report."
            if media_type in by_type and len((text or "").strip()) < _MAX_COVER_CHARACTERS:
                try:
                    other = "\n\n".join(
                        document_text(data, name, charset, file_format)
                        for data, charset in by_type[media_type]
                    )
                except UnreadableDocument as error:
                    warn(f"Skipped an attachment: {error}")
                    continue
                if not (text and text.strip()):
                    text = other
                elif other.strip() and other.split() != text.split():
                    text += f"\n\n{other}"
        for media_type in sorted(by_type.keys() - _FORMAT_BY_MEDIA_TYPE.keys()):
            self._skipped[f"with an attachment in {media_type}, which sifted does not read"] += 1
        return text


@lru_cache(64)
def _parse_content_type(content_type: str) -> tuple[str, str | None]:
    header = Message()
    header["Content-Type"] = content_type
    return header.get_content_type(), header.get_content_charset()


def no_notes_error(names: Sequence[str]) -> SiftedError:
    subject = names[0] if len(names) == 1 else f"The input of {pluralise(len(names), 'file')}"
    return SiftedError(
        f"{subject} is FHIR, but holds no DocumentReference or DiagnosticReport with a text. "
        "Export those, with their attachments inline."
    )


def _resources(source: Source, activity: str | None) -> Iterator[Resource]:
    cursor = JsonCursor(source.blocks(activity), source.name)
    try:
        while cursor.peek():
            for _ in cursor.items() if cursor.peek() == "[" else [None]:
                yield from _next_resources(cursor)
    except (json.JSONDecodeError, RecursionError) as error:
        raise SiftedError(
            f"{source.name}, line {cursor.line} is not FHIR JSON ({getattr(error, 'msg', error)}). "
            "Check that the file is whole."
        ) from None


def _next_resources(cursor: JsonCursor) -> Iterator[Resource]:
    """The resource at the cursor, after its entries if it is a Bundle. They come one at a time."""
    resource = cursor.short_object()
    if resource is not None:
        yield from _with_entries(resource)
        return
    resource = {}
    for key in cursor.keys():  # noqa: SIM118
        if key == "entry" and cursor.peek() == "[":
            for _ in cursor.items():
                yield from _in_entry(cursor.value())
        else:
            resource[key] = cursor.value()
    yield resource


def _in_entry(entry: Any) -> Iterator[Resource]:
    for resource in _all(entry, "resource"):
        if isinstance(resource, dict):
            url = str(entry.get("fullUrl", ""))  # a resource that is yet to be stored has no id
            yield from _with_entries({"id": url.removeprefix("urn:uuid:"), **resource})


def _with_entries(resource: Resource) -> Iterator[Resource]:
    for entry in _all(resource, "entry"):
        yield from _in_entry(entry)
    yield resource


def _all(element: Any, path: str) -> list[Any]:
    """The values at a dotted path, as in FHIRPath: any step may lead to none, one or a list."""
    key, _, rest = path.partition(".")
    child = element.get(key) if isinstance(element, dict) else None
    if child is None:
        return []
    children = child if isinstance(child, list) else [child]
    return [value for child in children for value in _all(child, rest)] if rest else children


def _first(element: Any, *paths: str) -> str | None:
    return next((str(value) for path in paths for value in _all(element, path)), None)


def _patient(resource: Resource, id: str) -> str | None:
    """The patient's bare id, so that absolute, relative and versioned references are equal."""
    reference = _first(resource, "subject.reference")
    if reference is None:
        return _first(resource, "subject.identifier.value")
    if reference.startswith("#"):  # a contained patient, whose id holds only in this resource
        return id + reference
    match = _PATIENT_REFERENCE.search(reference)
    return (match[1] or match[2]) if match else reference


def _type(resource: Resource) -> str | None:
    concept = resource.get("type") or resource.get("code")
    return _first(concept, "text", "coding.display", "coding.code")


def _holds_sentences(text: str, part: str) -> bool:
    """Whether `part` is whole sentences of `text`: "No effusion" does not hold "effusion"."""
    if len(part.split()) < _MIN_DISTINCTIVE_WORDS:  # it may be under "Family history:"
        return text.split() == part.split()
    words = r"\s+".join(map(re.escape, part.split()))
    return re.search(rf"(?:^|[.:\t])\s*{words}(?:(?<=\W)|\s*$|\.)", text, re.MULTILINE) is not None
