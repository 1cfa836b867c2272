"""The versions of a resource, and which of them is the latest."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from sifted.io.readers.fhir.elements import Resource, first, moment
from sifted.io.readers.fhir.files import Bundle, FhirFile
from sifted.io.readers.spooled import Shelf

# How far a note has come in its life. It orders versions that have no time or number.
_STAGES = {"registered": 0, "partial": 1, "preliminary": 1, "amended": 3, "corrected": 3}
_STAGES |= {"appended": 3, "entered-in-error": 4}
_FINAL_STAGE = 2
_NUMBER_IN_ETAG = re.compile(r'(?:W/)?"?(\d{1,30})"?')


class Provenance(NamedTuple):
    """Where a version was read, and the shelf that it is kept on."""

    file: FhirFile
    bundle: Bundle | None
    shelf: Shelf


@dataclass(slots=True, eq=False)
class Version:
    """One occurrence of a resource in the input, or its deletion. Its content stays on disk.

    Attributes:
        name: Its type and id, such as "DocumentReference/17".
        base: The server that its own URL names, or "".
        provenance: Where it was read.
        position: Its place on the shelf, which is also the order of reading.
        is_deletion: Whether it says that the resource was deleted.
        scope: What tells it from other resources of its name, if the input has any.
        successor: The latest version of its resource, if that is another.
    """

    name: str
    base: str
    provenance: Provenance
    position: int
    is_deletion: bool = False
    scope: str = ""
    successor: Version | None = None

    @property
    def kind(self) -> str:
        return self.name.partition("/")[0]

    @property
    def server(self) -> str:
        return self.base or self.provenance.file.server

    @property
    def id(self) -> str:
        return f"{self.scope}/{self.name}" if self.scope else self.name

    @property
    def resource(self) -> Resource:
        return self.load()[0]

    def load(self) -> tuple[Resource, Resource]:
        """The resource, and the rest of its Bundle entry."""
        resource, entry = self.provenance.shelf.get(self.position)
        return resource, entry


class _Age(NamedTuple):
    """What orders versions, the surest first. FHIR does not promise that their ids count up."""

    updated: float | None
    number: int | None
    issued: float | None
    exported: float | None


def latest(versions: Sequence[Version]) -> Version:
    """The latest of a resource's versions, which are in the order of reading."""
    stored = [version for version in versions if not version.is_deletion]
    if not stored:
        return versions[-1]
    newest = reduce(_newer, stored)
    deletions = (x for x in versions if x.is_deletion and _deletes(x, newest, stored))
    return next(deletions, newest)


def _newer(old: Version, new: Version) -> Version:
    """`new` was read after `old`, which decides only if nothing else does."""
    is_later = _is_later(new, old)
    if is_later is None:
        is_later = _stage(new.resource) >= _stage(old.resource)
    return new if is_later else old


def _deletes(deletion: Version, newest: Version, stored: Sequence[Version]) -> bool:
    """A deletion without a date is final, unless it was read between two versions."""
    is_later = _is_later(deletion, newest)
    if is_later is not None:
        return is_later
    before = [version for version in stored if version.position < deletion.position]
    if not before or newest in before:
        return True
    old, new = _age(reduce(_newer, before)), _age(newest)
    if old.number is not None and new.number is not None:
        return new.number <= old.number + 1  # a deletion between them would have had a number
    return any(new) and new == old


def _is_later(version: Version, other: Version) -> bool | None:
    """None if nothing in them tells."""
    for left, right in zip(_age(version), _age(other), strict=True):
        if left is not None and right is not None and left != right:
            return left > right
    bundle = version.provenance.bundle
    if bundle and bundle is other.provenance.bundle and bundle.get("type") == "history":
        return version.position < other.position  # it lists the newest first
    return None


def _age(version: Version) -> _Age:
    resource, entry = version.load()
    file, bundle, _ = version.provenance
    updated = first(resource, "meta.lastUpdated") or first(entry, "response.lastModified")
    if version.is_deletion and bundle is not None and bundle.get("type") != "history":
        updated = updated or first(bundle, "meta.lastUpdated", "timestamp") or file.exported
    in_url = (first(entry, "request.url") or "").partition("/_history/")[2]
    tag = first(resource, "meta.versionId") or first(entry, "response.etag") or in_url
    number = _NUMBER_IN_ETAG.fullmatch(tag)
    issued = first(resource, "date" if version.kind == "Composition" else "issued")
    return _Age(
        moment(updated), int(number[1]) if number else None, moment(issued), moment(file.exported)
    )


def _stage(resource: Resource) -> int:
    statuses = (first(resource, "status"), first(resource, "docStatus"))
    return max((_STAGES[x] for x in statuses if x in _STAGES), default=_FINAL_STAGE)
