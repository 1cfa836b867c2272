"""Notice that pages of a search or a history are missing from the input."""

from collections.abc import Iterable

from sifted.errors import warn
from sifted.io.readers.fhir.elements import first, values
from sifted.io.readers.fhir.files import Bundle

_REMEDY = "Download every page, by following the `next` links, and give them together."


def is_page(bundle: Bundle) -> bool:
    return bundle.get("type") in ("searchset", "history") or bool(_link(bundle, "next"))


def warn_of_missing_pages(name: str, bundles: Iterable[Bundle]) -> None:
    """A server may leave out the total or the links, or spell a page's URL in two ways."""
    pages = {(_link(x, "self") or id(x), _link(x, "next")): x for x in bundles}
    urls = {None, *(url for url, _ in pages)}
    by_total: dict[int, list[Bundle]] = {}
    for page in pages.values():
        written = first(page, "total") or ""
        by_total.setdefault(int(written) if written.isdecimal() else 0, []).append(page)
    without_total = by_total.pop(0, [])
    for total, group in by_total.items():
        group += without_total
        found = sum(page.match_count for page in group)
        # Several searches may have the same total. Each has one last page.
        last_count = sum(not _link(page, "next") for page in group)
        has_loose_end = any(_link(page, "next") not in urls for page in group)
        if found < total or (has_loose_end and found != total * max(last_count, 1)):
            held = f"{found:,}" if found < total else "only some"
            warn(f"{name} holds {held} of the {total:,} results of a FHIR search. {_REMEDY}")
            return
    if not by_total and _lacks_an_end(without_total):
        warn(f"{name} holds only some pages of a FHIR search, of unknown total. {_REMEDY}")


def _lacks_an_end(pages: list[Bundle]) -> bool:
    """Whether there are not as many last pages as first pages, as far as the links tell."""
    firsts = sum(not _link(page, "previous", "prev") for page in pages)
    lasts = sum(not _link(page, "next") for page in pages)
    links_back = firsts < len(pages)
    return firsts != lasts if links_back else bool(pages) and not lasts


def _link(bundle: Bundle, *relations: str) -> str | None:
    links = (x for x in values(bundle, "link") if first(x, "relation") in relations)
    return first(next(links, None), "url")
