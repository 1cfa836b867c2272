"""Get values from a resource, and parse FHIR's references, identifiers and times."""

import datetime
import re
from functools import cache
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote

Resource: TypeAlias = dict[str, Any]

_ADDRESS = re.compile(r"(?:([^?]*?)/)??([A-Z][A-Za-z]+/[^/?#]+)(?:/_history/[^/]+)?/?")
_SEARCH = re.compile(r"(?:([^?]*?)/)??([A-Z][A-Za-z]+)/?\?(?:.*&)?(identifier|_id)=([^&]+).*")


class Address(NamedTuple):
    """Where a resource is: its server's base URL, or "" if unknown, and a name like Patient/7."""

    server: str
    name: str


class Identifier(NamedTuple):
    """A business identifier, such as a medical record number. Its system is "" if unknown."""

    system: str
    value: str


def values(element: Any, path: str) -> list[Any]:
    """The values at a dotted path, as in FHIRPath: any step may lead to none, one or a list."""
    found = [element]
    for key in _steps(path):
        parents, found = found, []
        for parent in parents:
            child = parent.get(key) if isinstance(parent, dict) else None
            if isinstance(child, list):
                found += child
            elif child is not None:
                found.append(child)
        if not found:
            break
    return found


def first(element: Any, *paths: str) -> str | None:
    """The first value that is not empty, as text."""
    for path in paths:
        value = element
        try:  # a shortcut for elements that do not repeat, which is far faster
            for key in _steps(path):
                value = value.get(key)
                if value is None:
                    break
                if type(value) is list:
                    (value,) = value
        except (AttributeError, ValueError):
            value = next(filter(None, values(element, path)), None)
        if value:
            return str(value)
    return None


@cache
def _steps(path: str) -> list[str]:
    return path.split(".")


def identifiers(element: Any, *paths: str) -> list[Identifier]:
    return [
        Identifier(first(identifier, "system") or "", value)
        for path in paths
        for identifier in values(element, path)
        if (value := first(identifier, "value"))
    ]


def contained(resource: Resource, reference: str) -> Resource:
    """The resource that a reference such as "#p" means, or an empty one."""
    return next((x for x in values(resource, "contained") if first(x, "id") == reference[1:]), {})


def patient_id(resource: Resource) -> str | None:
    """The subject's id or identifier, as the resource gives it."""
    target = parse_reference(first(resource, "subject.reference") or "")
    if isinstance(target, Address):
        return target.name.partition("/")[2]
    return first(resource, "subject.identifier.value")


def parse_reference(url: str, server: str = "") -> Address | Identifier | None:
    """What a literal or conditional reference names. A relative one is on `server`.

    None for any other URL, such as a urn:uuid, which only a Bundle's `fullUrl` explains.
    """
    if match := _ADDRESS.fullmatch(url):
        return Address(match[1] or server, match[2])
    if match := _SEARCH.fullmatch(url):
        base, kind, parameter, token = match.groups()
        if parameter == "_id":
            return Address(base or server, f"{kind}/{token}")
        system, _, value = unquote(token).rpartition("|")
        return Identifier(system, value)
    return None


def moment(text: str | None) -> float | None:
    """A date or time as a timestamp, in UTC if it has no offset. None if it names no day."""
    try:
        parsed = datetime.datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or datetime.UTC).timestamp()
