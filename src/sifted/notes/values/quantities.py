"""Read one quantity: a number or a range, with any comparator and unit."""

import re
from typing import NamedTuple

from sifted.notes.values.units import NO_UNIT, Unit, unit_at

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:[.·]\d+|,\d{1,2}(?![\d/.]|,\d))?|\.\d+)"
_COMPARATORS = {
    "<=": r"<=|≤|=<|</=|less than or equal to|at most|no more than",
    ">=": r">=|≥|=>|>/=|(?:greater|more) than or equal to|at least|no less than",
    "<": r"<|(?:less|lower|fewer) than|under|below",
    ">": r">|(?:greater|more|higher) than|over|above|exceed(?:s|ed|ing)|in excess of",
}
_COMPARATOR = "|".join(f"({pattern})" for pattern in _COMPARATORS.values())
_START = re.compile(
    rf"(?:(?:{_COMPARATOR}) ?)?(?P<between>between )?(?P<sign>[-−](?=[\d.]))?(?P<number>{_NUMBER})"
)
_RANGE_END = re.compile(rf"(?: ?[-~] ?| to )(?P<number>{_NUMBER})")
_BETWEEN_END = re.compile(rf" and (?P<number>{_NUMBER})")
_PAIR_END = re.compile(rf"(?: ?/ ?| over )(?P<number>{_NUMBER})")
# "The 90s", "70s-80s" and "130s/80s".
_DECADES = re.compile(r"\d\d?0(?:'?s)?(?:(?:-| to )(?P<last>\d\d?0)|/(?P<other>\d\d?0))?'?s\b(?!/)")
_THOUSAND = re.compile(r"k\b(?! ?/)")
_ARROW = re.compile(r" ?(?:-+>|=>|→|>>?) ?")
_NOW = re.compile(
    r"(?: [a-z]+| [\d/]{4,10}){0,4}?,? (?:and |but )?(?:it )?(?:is )?"
    r"(?:now|currently|today|repeat)(?: is| was| at| (?:up|down|improved|increased|decreased) to)? "
)
_CLAUSE_END = re.compile(r" ?(?:[,;.()]|$)")
_TO = re.compile(r"(?: \([^()]{1,30}\))?(?: [a-z]+){0,4}? to (?:a (?:peak|nadir|low|high) of )?")
_NEXT_IN_LIST = re.compile(r"(?: \([^()]{1,30}\))?(?:,? and |, )")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
# In a table, the unit may have a column of its own, after any flag for high or low.
_BEFORE_UNIT = re.compile(r"(?:[\s|]+(?:\(?[hl]\)?[\s|]+)?(?=[^\s/]{0,8}/|%)|[ \u2009\u202f-]?)")
_DEGREES = re.compile(r"[°º˚]|degrees?\b")
_FEET_AND_INCHES = re.compile(
    r"([1-7]) ?(?:'|ft\.?|feet|foot)(?:,| and)? ?(\d\d?(?:\.\d)?)(?!\d)"
    r"(?: ?(?:\"|''|”|in(?:ch(?:es)?)?\b))?"
)
_POUNDS_AND_OUNCES = re.compile(
    r"(\d\d?) ?(?:lbs?\.?|pounds?)(?:,| and)? ?(\d\d?(?:\.\d)?) ?(?:oz|ounces?)\b"
)
# Each pattern, the unit of the whole, and what its two parts are worth in that unit.
_IN_TWO_UNITS = ((_FEET_AND_INCHES, "inch", 12, 1), (_POUNDS_AND_OUNCES, "lb", 1, 1 / 16))


class Quantity(NamedTuple):
    """Offsets are into the text that it was read from.

    Attributes:
        value: The number, or the lower end of a range.
        high: The upper end of a range.
        comparator: "<", "<=", ">", ">=" or "".
        others: The numbers after slashes, as in "150/90".
    """

    value: float
    unit: Unit = NO_UNIT
    high: float | None = None
    comparator: str = ""
    others: tuple[float, ...] = ()
    start: int = 0
    end: int = 0
    is_unit_assumed: bool = False


def quantity_at(folded: str, position: int) -> Quantity | None:
    """The quantity that starts here in a folded text."""
    start = _START.match(folded, position)
    if not start:
        return None
    comparator = next(
        (x for x, found in zip(_COMPARATORS, start.groups(), strict=False) if found), ""
    )
    for pattern, name, first, second in _IN_TWO_UNITS:
        if parts := pattern.match(folded, start.start("number")):
            value = float(parts[1]) * first + float(parts[2]) * second
            return Quantity(value, unit_at(name, 0)[0], None, comparator, (), position, parts.end())
    value, high, others = _number(start) * (-1 if start["sign"] else 1), None, []
    end = start.end()
    if decades := _DECADES.match(folded, start.start("number")):
        lower = (float(decades["other"]),) if decades["other"] else ()
        high = None if lower else float(decades["last"] or value) + 9
        return Quantity(value, NO_UNIT, high, comparator, lower, position, decades.end())
    if _THOUSAND.match(folded, end):
        return Quantity(value * 1000, NO_UNIT, None, comparator, (), position, end + 1)
    while pair := _PAIR_END.match(folded, end):
        others.append(_number(pair))
        end = pair.end()
    unit, end = _unit_after(folded, end)
    upper = (_BETWEEN_END if start["between"] else _RANGE_END).match(folded, end)
    if upper and not others and _number(upper) > value:
        upper_unit, upper_end = _unit_after(folded, upper.end())
        if unit in (NO_UNIT, upper_unit) or upper_unit == NO_UNIT:
            high, end, unit = _number(upper), upper_end, upper_unit if unit == NO_UNIT else unit
    return Quantity(value, unit, high, comparator, tuple(others), position, end)


def last_of_trend(folded: str, first: Quantity, *, is_origin: bool) -> Quantity | None:
    """The new value in "1.1 -> 2.3" or "55%, now 30%". After "from", that of its "to", or None."""
    latest = first
    if is_origin and first.high is not None and " to " in folded[first.start : first.end]:
        latest = first._replace(value=first.high, high=None)
    elif is_origin:
        to = _TO.match(folded, first.end)
        if not (to and (later := quantity_at(folded, to.end()))):
            return None
        latest = later
    while (arrow := _ARROW.match(folded, latest.end)) and (
        later := quantity_at(folded, arrow.end())
    ):
        latest = later
    if (now := _NOW.match(folded, latest.end)) and (later := quantity_at(folded, now.end())):
        is_alike = NO_UNIT in (first.unit, later.unit) and later.unit.dimension != "s"
        if later.unit == first.unit != NO_UNIT or (
            is_alike and _CLAUSE_END.match(folded, later.end)
        ):
            latest = later
    return latest._replace(unit=first.unit) if latest.unit == NO_UNIT else latest


def listed_from(folded: str, first: Quantity) -> list[Quantity]:
    """The quantities of "134/4.1", or of "40, 52 and 110"."""
    if first.others:
        return [first._replace(value=x, others=()) for x in (first.value, *first.others)]
    listed = [first]
    while (gap := _NEXT_IN_LIST.match(folded, listed[-1].end)) and (
        later := quantity_at(folded, gap.end())
    ):
        listed.append(later)
    return listed


def _number(match: re.Match[str]) -> float:
    text = match["number"].replace("·", ".")
    return float(text.replace(",", "" if _THOUSANDS.fullmatch(text) else "."))


def _unit_after(folded: str, end: int) -> tuple[Unit, int]:
    gap = _BEFORE_UNIT.match(folded, end)
    assert gap  # the pattern matches the empty string too
    unit, unit_end = unit_at(folded, gap.end())
    if unit != NO_UNIT:
        return unit, unit_end
    degrees = _DEGREES.match(folded, gap.end())  # of either scale
    return NO_UNIT, degrees.end() if degrees else end
