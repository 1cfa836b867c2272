"""Tell the versions of one resource from other resources that have the same id."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from sifted.io.readers.fhir.dates import clinical_date
from sifted.io.readers.fhir.elements import Resource, first, patient_id
from sifted.io.readers.fhir.files import FhirFile
from sifted.io.readers.fhir.versions import Version, latest


def name_unknown_servers(repeated: list[list[Version]], files: Sequence[FhirFile]) -> None:
    """Folders that disagree on what an id means come from different servers, and stand for them."""
    folders = set()
    for versions in repeated:
        by_folder = {
            path.parent: x for x in versions if (path := x.provenance.file.path) and not x.server
        }
        for (folder, one), (other_folder, other) in combinations(by_folder.items(), 2):
            if _are_unrelated(one.resource, other.resource):
                folders |= {folder, other_folder}
    for folder in sorted(folders, reverse=True):  # the deepest first
        for file in files:
            if not file.server and file.is_under(folder):
                file.server = folder.as_posix()


def _are_unrelated(one: Resource, other: Resource) -> bool:
    """A later version may correct the patient, but has a new number, and keeps the date."""
    if len({patient_id(one), patient_id(other)} - {None}) < 2:
        return False
    numbers = {first(one, "meta.versionId"), first(other, "meta.versionId")}
    return clinical_date(one) != clinical_date(other) if numbers == {None} else len(numbers) == 1


def link_versions(versions: list[Version]) -> None:
    """Sort the versions of one name into resources, and point each to its latest version."""
    by_scope = defaultdict(list)
    local_scopes: dict[object, str] = {}
    for version in versions:
        by_scope[version.server or _local_scope(version, local_scopes)].append(version)
    is_one_resource = len(by_scope.keys() - {""}) <= 1
    groups = {"": versions} if is_one_resource else by_scope
    newest = {scope: latest(group) for scope, group in groups.items()}
    live_count = sum(not version.is_deletion for version in newest.values())
    for scope, group in groups.items():
        if live_count > 1 or newest[scope].is_deletion:
            newest[scope].scope = scope
        for version in group:
            version.successor = None if version is newest[scope] else newest[scope]


def _local_scope(version: Version, known: dict[object, str]) -> str:
    """An id that no server gave, such as "1", may recur in Bundles that have nothing in common."""
    resource, entry = version.load()
    url = first(entry, "fullUrl") or ""
    is_stored = first(resource, "meta.versionId", "meta.lastUpdated")
    if (
        is_stored
        or not url.startswith("urn:")
        or first(entry, "request.method") in ("PUT", "DELETE")
    ):
        return ""
    if version.kind == "Patient":
        born = first(resource, "birthDate")
        return first(resource, "identifier.value") or (known.setdefault(born, url) if born else "")
    date = clinical_date(resource)
    return known.setdefault((date, first(resource, "subject.reference")), url) if date else url
