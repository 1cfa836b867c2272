"""Give each patient one name, however the notes refer to them."""

from collections import defaultdict
from typing import NamedTuple

from sifted.io.readers.fhir.elements import (
    Address,
    Identifier,
    Resource,
    contained,
    first,
    identifiers,
    parse_reference,
    values,
)
from sifted.io.readers.fhir.export import Export
from sifted.io.readers.fhir.versions import Version


class _Key(NamedTuple):
    """A patient's id on a server, or an identifier in a system. An unknown scope is ""."""

    is_identifier: bool
    scope: str
    value: str


class _Subject(NamedTuple):
    """Who a note is about. `literal` is set if the note gives no more than an identifier."""

    key: _Key
    literal: _Key | None = None


class Patients:
    """Number the subject of every note, and then ask for their `names`."""

    def __init__(self, export: Export) -> None:
        self._export = export
        self._numbers: dict[_Subject, int] = {}
        self._subjects: dict[tuple[str, str, int], _Subject] = {}  # a cache, by reference
        # A reference may give an identifier too, which explains notes that give only that.
        self._owners: dict[_Key, set[_Key]] = defaultdict(set)
        self._merged_into: dict[_Key, _Key] = {}
        self._find_merges()

    def number(self, resource: Resource, note: Version) -> int | None:
        """The subject's index in `names`, or None if the note has no subject."""
        url = first(resource, "subject.reference")
        if url is None or url.startswith("#"):
            subject = self._unreferenced(resource, url, note)
            return self._numbers.setdefault(subject, len(self._numbers)) if subject else None
        reference = (url, note.server, id(note.provenance.bundle))
        if reference not in self._subjects:
            self._subjects[reference] = _Subject(self._referenced(url, note))
        subject = self._subjects[reference]
        if "identifier" in resource["subject"]:
            for identifier in identifiers(resource, "subject.identifier"):
                self._owners[_Key(True, *identifier)].add(subject.key)
        return self._numbers.setdefault(subject, len(self._numbers))

    def names(self) -> list[str]:
        """The bare id or identifier, with its server or system only where it is ambiguous."""
        keys = [self._survivor(self._owner(subject.key)) for subject in self._numbers]
        literals = defaultdict(set)
        for subject, key in zip(self._numbers, keys, strict=True):
            literals[key].add(subject.literal)
        # A patient whom all notes call by one identifier keeps it. A later export of only the
        # new notes may lack the Patient, and must give the same name.
        keys = [(len(literals[x]) == 1 and next(iter(literals[x]))) or x for x in keys]
        namesakes = defaultdict(set)
        for key in keys:
            namesakes[key.value].add(key)
        return [_name(key, namesakes[key.value]) for key in keys]

    def _referenced(self, url: str, referrer: Version) -> _Key:
        target = parse_reference(url, referrer.server)
        if isinstance(target, Address) and not target.name.startswith("Patient/"):
            return _Key(False, "", url)
        key = self._find(url, referrer)
        if isinstance(target, Address):
            named = _Key(False, target.server, target.name.removeprefix("Patient/"))
            # The reference may know the server where the Patient itself does not.
            return key if key and key != named._replace(scope="") else named
        if key:
            return key
        return _Key(True, *target) if target else _Key(False, "", url.removeprefix("urn:uuid:"))

    def _unreferenced(self, resource: Resource, url: str | None, note: Version) -> _Subject | None:
        """A subject that is given by its identifier, or is contained in the note."""
        known = identifiers(resource, "subject.identifier")
        known += identifiers(contained(resource, url), "identifier") if url else []
        if not known:  # the id of a contained patient holds only in its note
            return _Subject(_Key(False, "", note.id + url)) if url else None
        literal = _Key(True, *known[0])
        key = next(filter(None, (self._find(x, note) for x in known)), literal)
        return _Subject(key, None if url else literal)

    def _find(self, target: str | Identifier, referrer: Version) -> _Key | None:
        """The Patient in the export that is meant, unless there are several."""
        found = self._export.find(target, "Patient", referrer)
        keys = {self._survivor(_key(patient)) for patient in found}
        return keys.pop() if len(keys) == 1 else None

    def _owner(self, key: _Key) -> _Key:
        owners = self._owners.get(key, ())
        return next(iter(owners)) if len(owners) == 1 else key

    def _find_merges(self) -> None:
        """A duplicate record is linked to the record that it was merged into."""
        merges: dict[_Key, _Key] = {}
        for patient in self._export.versions(["Patient"]):
            for link in () if patient.successor else values(patient.resource, "link"):
                url, relation = first(link, "other.reference"), first(link, "type")
                if url and relation == "replaced-by":
                    merges[_key(patient)] = self._referenced(url, patient)
                elif url and relation == "replaces":
                    merges.setdefault(self._referenced(url, patient), _key(patient))
        self._merged_into = merges

    def _survivor(self, key: _Key) -> _Key:
        seen = []
        while key in self._merged_into and key not in seen:
            seen.append(key)
            key = self._merged_into[key]
        return min(seen[seen.index(key) :]) if key in seen else key


def _key(patient: Version) -> _Key:
    return _Key(False, patient.scope or patient.server, patient.name.removeprefix("Patient/"))


def _name(key: _Key, namesakes: set[_Key]) -> str:
    """A key of unknown scope means the same patient as the only one of a known scope."""
    scopes = {x.scope for x in namesakes if x.is_identifier == key.is_identifier} - {""}
    scope = key.scope if len(scopes) > 1 else next(iter(scopes), "")
    if key.is_identifier:
        is_ambiguous = len(scopes) > 1 or not all(x.is_identifier for x in namesakes)
        return f"{scope}|{key.value}" if is_ambiguous else key.value
    return f"{scope}/Patient/{key.value}" if len(scopes) > 1 and scope else key.value
