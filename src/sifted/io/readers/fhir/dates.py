"""The dates of a note. The first says when the care took place, and the last when it was filed."""

from collections.abc import Iterable

from sifted.io.readers.fhir.elements import Resource, first, moment

_REPORT_PATHS = ("effectiveDateTime", "effectivePeriod.start", "effectivePeriod.end", "issued")
_PATHS = {
    "DocumentReference": (
        "context.period.start",
        "context.period.end",
        "content.attachment.creation",
        "date",
    ),
    "DiagnosticReport": (*_REPORT_PATHS, "presentedForm.creation"),
    "Composition": ("event.period.start", "event.period.end", "date"),
}
_CARE_PATHS = [
    path for paths in _PATHS.values() for path in paths if "period" in path or "effective" in path
]


def clinical_date(resource: Resource) -> str | None:
    return first(resource, *_PATHS.get(resource["resourceType"], _REPORT_PATHS))


def shared_date(twins: list[Resource]) -> str | None:
    """The date of a note that is several resources. The time of care wins over that of filing."""
    dates = [*(first(x, *_CARE_PATHS) for x in twins), *map(clinical_date, twins)]
    return next(filter(None, dates), None)


def may_be_same_day(one: Resource, other: Resource) -> bool:
    """Whether their care overlaps and they share a day, as far as their dates tell."""
    care, other_care = _dates(one, _CARE_PATHS), _dates(other, _CARE_PATHS)
    if care and other_care:
        if not _days(care).isdisjoint(_days(other_care)):
            return True
        if max(care) < min(other_care) or max(other_care) < min(care):
            return False
    days, other_days = (_days(_dates(x, _PATHS[x["resourceType"]])) for x in (one, other))
    return not (days and other_days and days.isdisjoint(other_days))


def _dates(resource: Resource, paths: Iterable[str]) -> list[str]:
    return [date for path in paths if (date := first(resource, path))]


def _days(dates: list[str]) -> set[object]:
    """The days as they are written, and the times, which may be written in another zone."""
    return {x for date in dates for x in (date[:10], moment(date)) if x}
