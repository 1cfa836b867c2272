"""Find notes that are exported as two resources, as US Core asks for reports."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from sifted.io.readers.fhir.dates import clinical_date, may_be_same_day
from sifted.io.readers.fhir.elements import Resource, first, identifiers, moment, values
from sifted.io.readers.fhir.export import NOTE_TYPES
from sifted.io.readers.fhir.texts import attachments_of
from sifted.io.readers.fhir.versions import Version


class Twins:
    """Twins have different types, the same patient and text, and the same day or a link."""

    def __init__(self) -> None:
        self._notes: list[tuple[bytes, int, Version]] = []

    def add(self, note: Version, patient: int, text: str) -> None:
        letters = "".join(text.split()).encode(errors="replace")
        if letters:
            self._notes.append((hashlib.sha256(letters).digest(), patient, note))

    def pairs(
        self, patient_names: Sequence[str], withdrawn: set[Version]
    ) -> Iterator[tuple[Version, Version]]:
        """Each note to keep, with its twin. Valid notes are paired first, and close dates."""
        groups = defaultdict(list)
        for digest, patient, note in self._notes:
            groups[digest, patient_names[patient]].append(note)
        for notes in groups.values():
            if len({note.kind for note in notes}) > 1:
                yield from _pairs(notes, withdrawn)


def _pairs(notes: list[Version], withdrawn: set[Version]) -> Iterator[tuple[Version, Version]]:
    # The DocumentReference is kept, since it is what a later note would replace.
    notes.sort(key=lambda note: NOTE_TYPES.index(note.kind))
    resources = {note: note.resource for note in notes}
    links = {note: _links(note, resources[note]) for note in notes}
    ranks = {
        (one, other): (
            len({one, other} & withdrawn),
            links[one].isdisjoint(links[other]),
            _gap(resources[one], resources[other]),
        )
        for one, other in combinations(notes, 2)
        if one.kind != other.kind
        and (links[one] & links[other] or may_be_same_day(resources[one], resources[other]))
    }
    paired = set()
    for one, other in sorted(ranks, key=ranks.__getitem__):
        if (one, other.kind) not in paired and (other, one.kind) not in paired:
            paired |= {(one, other.kind), (other, one.kind)}
            yield one, other


def _links(note: Version, resource: Resource) -> set[object]:
    """What it has in common only with another resource of the same note."""
    urls = [first(attachment, "url") or "#" for attachment in attachments_of(resource)]
    urls += map(str, values(resource, "context.related.reference"))
    ids = [x.value for x in identifiers(resource, "identifier", "masterIdentifier")]
    names = ["/".join(url.split("/")[-2:]) for url in urls if not url.startswith(("#", "data:"))]
    return {*names, *ids, note.name, f"urn:uuid:{note.name.partition('/')[2]}"}


def _gap(one: Resource, other: Resource) -> float:
    start, end = moment(clinical_date(one)), moment(clinical_date(other))
    return abs(end - start) if start and end else float("inf")
