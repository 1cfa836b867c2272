"""Recognise a file of FHIR JSON, and stream its resources: NDJSON, Bundles or a single one."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from sifted.errors import SiftedError
from sifted.io.files.streams import Source
from sifted.io.readers.fhir.elements import Resource, first, values
from sifted.io.readers.json_cursor import JsonCursor
from sifted.io.readers.names import TEXT, normalise_name

_RESOURCE_TYPE = re.compile(r'"resourceType"\s*:\s*"[A-Z]')
_EXPORT_OPERATION = re.compile(r"(?:/Patient|/Group/[^/]+)?/(?:\$|%24)export.*")


class Bundle(dict[str, Any]):
    """A Bundle without its entries. It is whole only once they have all been read."""

    match_count = 0  # the entries that count towards its `total`


# A resource, which is empty for a deletion; the rest of its Bundle entry; and that Bundle.
Entry: TypeAlias = tuple[Resource, Resource, Bundle | None]


@dataclass(eq=False)
class FhirFile:
    """A file of an export.

    Attributes:
        source: Its content.
        path: Where it is, or None for a pipe or a member of a zip file.
        folder: The export's folder, if the file was found in one.
        has_documents: Whether that folder also holds documents, which may be attachments.
        manifest: Its content, if it is a bulk export's manifest.
        server: The base URL of the server that it came from, or "" if unknown.
        exported: When it was exported, if known.
    """

    source: Source
    path: Path | None
    folder: Path | None = None
    has_documents: bool = False
    manifest: Resource | None = None
    server: str = ""
    exported: str | None = None

    @property
    def name(self) -> str:
        return self.source.name

    def is_under(self, folder: Path) -> bool:
        return self.path is not None and folder in self.path.parents


def fhir_file(source: Source, folder: Path | None = None) -> FhirFile | None:
    """None if the file is not FHIR. A row that was flattened from it has a plain text column."""
    try:
        resource, _, bundle = next(entries(source), ({}, {}, None))
    except SiftedError:
        if _RESOURCE_TYPE.search(next(source.blocks(), "")):
            raise
        return None
    name = Path(source.name)
    path = (name.parent.resolve() / name.name) if name.is_file() else None
    if "transactionTime" in resource and "output" in resource:
        return FhirFile(source, path, folder, manifest=resource)
    texts = (value for key, value in resource.items() if normalise_name(key) in TEXT)
    is_flat = any(isinstance(value, str | None) for value in texts)
    is_deletion = bundle is not None and not resource
    is_fhir = is_deletion or ("resourceType" in resource and not is_flat)
    return FhirFile(source, path, folder) if is_fhir else None


def apply_manifests(files: Sequence[FhirFile]) -> None:
    """Give each file the server and time of the nearest manifest, unless there are several."""
    manifests: dict[Path, list[Resource]] = {}
    for file in files:
        if file.manifest and file.path:
            manifests.setdefault(file.path.parent, []).append(file.manifest)
    for file in files if manifests else ():
        parents = file.path.parents if file.path else ()
        nearest = next((manifests[x] for x in parents if x in manifests), [])
        if len(nearest) == 1:
            server, is_export = _EXPORT_OPERATION.subn("", first(nearest[0], "request") or "")
            file.server = server if is_export else ""
            file.exported = first(nearest[0], "transactionTime")


def entries(source: Source, activity: str | None = None) -> Iterator[Entry]:
    """Each resource and deletion, one at a time. A Bundle comes after its entries."""
    cursor = JsonCursor(source.blocks(activity), source.name)
    try:
        while start := cursor.peek():
            for _ in cursor.items() if start == "[" else [None]:
                resource = cursor.short_object()
                if resource is None:
                    yield from _streamed(cursor)
                else:
                    yield from _unpacked(resource, {}, None)
    except (json.JSONDecodeError, RecursionError) as error:
        raise SiftedError(
            f"{source.name}, line {cursor.line} is not FHIR JSON ({getattr(error, 'msg', error)}). "
            "Check that the file is whole."
        ) from None


def _streamed(cursor: JsonCursor) -> Iterator[Entry]:
    """The entries of a resource that may be larger than the memory."""
    bundle = Bundle()
    for key in cursor.keys():  # noqa: SIM118
        if key == "entry" and cursor.peek() == "[":
            for _ in cursor.items():
                yield from _in_entry(cursor.value(), bundle)
        else:
            bundle[key] = cursor.value()
    yield bundle if bundle.get("resourceType") == "Bundle" else dict(bundle), {}, None


def _unpacked(resource: Resource, entry: Resource, parent: Bundle | None) -> Iterator[Entry]:
    if resource.get("resourceType") == "Bundle":
        resource = bundle = Bundle(resource)
        for child in values(bundle, "entry"):
            yield from _in_entry(child, bundle)
        bundle.pop("entry", None)
    yield resource, entry, parent


def _in_entry(entry: Any, bundle: Bundle) -> Iterator[Entry]:
    if not isinstance(entry, dict):
        return
    resource = entry.pop("resource", None)
    bundle.match_count += "search" not in entry or first(entry, "search.mode") in (None, "match")
    if "request" in entry and (first(entry, "request.method") or "").upper() == "DELETE":
        yield {}, entry, bundle
    elif resource and isinstance(resource, dict):
        yield from _unpacked(resource, entry, bundle)
