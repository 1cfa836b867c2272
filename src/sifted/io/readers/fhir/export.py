"""The resources of all the FHIR input together, each in its latest version."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from sifted.io.readers.fhir.elements import (
    Address,
    Identifier,
    Resource,
    first,
    identifiers,
    parse_reference,
)
from sifted.io.readers.fhir.files import Bundle, FhirFile, apply_manifests, entries
from sifted.io.readers.fhir.pages import is_page
from sifted.io.readers.fhir.scopes import link_versions, name_unknown_servers
from sifted.io.readers.fhir.versions import Provenance, Version
from sifted.io.readers.names import normalise_name
from sifted.io.readers.spooled import Shelf

NOTE_TYPES = ("DocumentReference", "DiagnosticReport", "Composition")
_NEEDED_TYPES = (*NOTE_TYPES, "Patient", "Binary")
_FULL_URL = "fullUrl"  # the system under which an entry's URL is indexed as an identifier


class Export:
    """It reads every file once. Only the resources' names stay in memory.

    Attributes:
        kinds: The types of the resources that are kept.
        pages: The Bundles that are pages of a search or a history.
        relating: The versions that may replace other resources.
        field_names: For each normalised name of `fields`, each resource type's name for it.
    """

    def __init__(
        self, files: Sequence[FhirFile], fields: Collection[str], every_type: bool
    ) -> None:
        """Without `every_type`, only notes are kept, with the resources that they refer to."""
        self.kinds: set[str] = set()
        self.pages: list[Bundle] = []
        self.relating: list[Version] = []
        self.field_names: dict[str, dict[str, str]] = {normalise_name(x): {} for x in fields}
        self._every_type = every_type
        self._shelf = Shelf()
        self._versions: dict[str, list[Version]] = defaultdict(list)
        self._indexes: dict[str, dict[Identifier, list[Version]]] = {}
        self._seen_keys: dict[str, set[str]] = defaultdict(set)
        self._conditional_deletions: list[tuple[Identifier, Version]] = []
        apply_manifests(files)
        for file in {file.path or file: file for file in files if not file.manifest}.values():
            self._read(file)
        self._apply_conditional_deletions()
        repeated = [versions for versions in self._versions.values() if len(versions) > 1]
        name_unknown_servers(repeated, files)
        for versions in repeated:
            link_versions(versions)

    def versions(self, kinds: Collection[str]) -> Iterator[Version]:
        """Every version of these types, with each resource where it first occurs."""
        prefixes = tuple(f"{kind}/" for kind in kinds)
        for name, versions in self._versions.items():
            if name.startswith(prefixes):
                yield from versions

    def find(self, target: str | Identifier, kind: str, referrer: Version) -> list[Version]:
        """The latest version of each resource that a URL or an identifier may mean."""
        parsed = parse_reference(target, referrer.server) if isinstance(target, str) else target
        found: list[Version] = []
        if isinstance(parsed, Identifier):
            found = self._index(kind).get(parsed, [])
        elif parsed:
            named = self._versions.get(parsed.name, [])
            found = [x for x in named if x.server == parsed.server]
            found = found or [x for x in named if not (x.server and parsed.server)]
        if isinstance(target, str) and not isinstance(parsed, Identifier):
            found = found or self._index(kind).get(Identifier(_FULL_URL, target), [])
            found = [x for x in found if x.provenance.bundle is referrer.provenance.bundle] or found
        return list(dict.fromkeys(x.successor or x for x in found))

    def _read(self, file: FhirFile) -> None:
        provenance = Provenance(file, None, self._shelf)
        number = 0
        for resource, entry, bundle in entries(file.source, "Reading"):
            if bundle is not provenance.bundle:
                provenance = Provenance(file, bundle, self._shelf)
            if not resource:
                self._add_deletion(entry, provenance)
                continue
            number += 1
            kind = resource.get("resourceType")
            if isinstance(resource, Bundle):
                self.pages += [resource] if is_page(resource) else []
            elif kind in _NEEDED_TYPES or (self._every_type and isinstance(kind, str)):
                self._add(kind, resource, entry, provenance, number)

    def _add(
        self, kind: str, resource: Resource, entry: Resource, provenance: Provenance, number: int
    ) -> None:
        base, id = "", resource.get("id")
        if entry:
            base, id = _base_and_id(kind, id, entry)
        name = f"{kind}/{id or f'{provenance.file.name}:{number}'}"
        version = Version(name, base, provenance, self._shelf.put((resource, entry)))
        self._versions[name].append(version)
        self.kinds.add(kind)
        if "relatesTo" in resource or ("request" in entry and conditional_update(entry)):
            self.relating.append(version)
        if self.field_names:
            self._note_fields(kind, resource)

    def _note_fields(self, kind: str, resource: Resource) -> None:
        for key in resource.keys() - self._seen_keys[kind]:
            self._seen_keys[kind].add(key)
            self.field_names.get(normalise_name(key), {})[kind] = key

    def _add_deletion(self, entry: Resource, provenance: Provenance) -> None:
        url = first(entry, "request.url") or ""
        own = parse_reference(first(entry, "fullUrl") or "")
        target = parse_reference(url, own.server if isinstance(own, Address) else "") or own
        if isinstance(target, Address):
            name, base = target.name, target.server
        else:
            name, base = url.partition("?")[0].rstrip("/").rpartition("/")[2], ""
        if target and (self._every_type or name.partition("/")[0] in _NEEDED_TYPES):
            deletion = Version(
                name, base, provenance, self._shelf.put(({}, entry)), is_deletion=True
            )
            if isinstance(target, Address):
                self._versions[name].append(deletion)
            else:
                self._conditional_deletions.append((target, deletion))

    def _apply_conditional_deletions(self) -> None:
        for identifier, deletion in self._conditional_deletions:
            for match in self.find(identifier, deletion.kind, deletion):
                versions = self._versions[match.name]
                versions.append(replace(deletion, name=match.name, base=match.base))
                versions.sort(key=lambda version: version.position)

    def _index(self, kind: str) -> dict[Identifier, list[Version]]:
        """The versions of a type by identifier and URL. Most exports never need it."""
        if kind not in self._indexes:
            index = self._indexes[kind] = defaultdict(list)
            for version in self.versions([kind]):
                resource, entry = version.load()
                keys = identifiers(resource, "identifier", "masterIdentifier")
                if kind == "Composition":  # a document is known by its Bundle's identifier
                    keys += identifiers(version.provenance.bundle, "identifier")
                keys += [Identifier("", key.value) for key in keys]
                for key in {*keys, Identifier(_FULL_URL, first(entry, "fullUrl") or "")}:
                    index[key].append(version)
        return self._indexes[kind]


def conditional_update(entry: Resource) -> Identifier | None:
    """The identifier of the resource that a request such as `PUT Type?identifier=x` overwrites."""
    is_put = first(entry, "request.method") == "PUT"
    target = parse_reference(first(entry, "request.url") or "") if is_put else None
    return target if isinstance(target, Identifier) else None


def _base_and_id(kind: str, id: object, entry: Resource) -> tuple[str, object]:
    """The server and id of an entry's resource. One that is yet to be stored has only a URN."""
    url = str(entry.get("fullUrl") or "")
    for candidate in (url, first(entry, "request.url") or "") if "request" in entry else (url,):
        base, found, rest = f"/{candidate}".rpartition(f"/{kind}/")
        if found and "?" not in base:
            return base[1:], id or rest.partition("/")[0]
    return "", id or url.removeprefix("urn:uuid:")
