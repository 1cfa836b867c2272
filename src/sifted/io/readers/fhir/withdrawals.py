"""Find the notes that no longer count: those that are in error, cancelled or replaced."""

from collections.abc import Iterator

from sifted.io.readers.fhir.elements import (
    Address,
    Identifier,
    Resource,
    first,
    identifiers,
    moment,
    parse_reference,
    values,
)
from sifted.io.readers.fhir.export import NOTE_TYPES, Export, conditional_update
from sifted.io.readers.fhir.versions import Version


def withdrawal(resource: Resource) -> str | None:
    """Why a resource's own status withdraws it, if it does.

    The status `superseded` does not: some systems give it to every note but a patient's last.
    """
    status = resource.get("status")
    if "entered-in-error" in (status, resource.get("docStatus")):
        return "entered in error"
    return "cancelled" if status == "cancelled" else None


class Replacements:
    """What the valid notes of an export replace.

    Attributes:
        replaced: The replaced notes that are in the export.
        absent_ids: The ids of those that are not.
    """

    def __init__(self, export: Export) -> None:
        self.absent_ids: set[str] = set()
        pairs = set()
        for note in export.relating:
            resource, entry = note.load()
            if note.successor or withdrawal(resource):
                continue
            for targets in _replaced_by(resource, entry):
                matches = (export.find(x, kind, note) for x in targets for kind in _kinds(note))
                found = next(filter(None, matches), [])
                pairs |= {(note, old) for old in found if old is not note}
                if not found:
                    self.absent_ids.update(_absent_ids(targets, note))
        # Notes that share an identifier may seem to replace each other.
        self.replaced = {
            old for new, old in pairs if (old, new) not in pairs or _order(old) < _order(new)
        }


def _replaced_by(resource: Resource, entry: Resource) -> Iterator[list[str | Identifier]]:
    """For each note that a resource replaces, the ways in which it is named."""
    for relation in values(resource, "relatesTo"):
        if first(relation, "code", "type") == "replaces":
            url = first(relation, "target.reference", "targetReference.reference")
            paths = ("target.identifier", "targetReference.identifier", "targetIdentifier")
            yield [*filter(None, [url]), *identifiers(relation, *paths)]
    if identifier := conditional_update(entry):
        yield [identifier]


def _kinds(note: Version) -> list[str]:
    return sorted(NOTE_TYPES, key=lambda kind: kind != note.kind)


def _absent_ids(targets: list[str | Identifier], note: Version) -> Iterator[str]:
    for url in (target for target in targets if isinstance(target, str)):
        address = parse_reference(url, note.server)
        if isinstance(address, Address):
            is_elsewhere = note.server not in ("", address.server)
            yield f"{address.server}/{address.name}" if is_elsewhere else address.name
        elif url.startswith("urn:uuid:"):
            yield f"{note.kind}/{url.removeprefix('urn:uuid:')}"


def _order(note: Version) -> tuple[float, int]:
    return moment(first(note.resource, "date", "issued")) or 0, note.position
