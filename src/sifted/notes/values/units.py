"""Read a unit as notes write it, and convert between the units of one measurement."""

import re
from functools import lru_cache
from typing import NamedTuple

from sifted.errors import SiftedError
from sifted.notes.vocabulary.concept import Concept


class Unit(NamedTuple):
    text: str  # its standard spelling
    dimension: str  # two units of one dimension differ only in scale
    scale: float = 1


NO_UNIT = Unit("", "")

# Each unit's spelling, dimension and scale, and a pattern for it in lower case.
_SIMPLE = [
    ("kg", "g", 1e3, "kgs?|kilo(?:gram)?s?"),
    ("g", "g", 1, "gr?ms?|g|grams?"),
    ("mg", "g", 1e-3, "mgs?|milligrams?"),
    ("mcg", "g", 1e-6, "[uµμ]g|mcg|micro ?g(?:rams?)?"),
    ("ng", "g", 1e-9, "ng"),
    ("pg", "g", 1e-12, "pg"),
    ("lb", "g", 453.592, "lbs?|pounds?"),
    ("oz", "g", 28.3495, "oz|ounces?"),
    ("stone", "g", 6350.29, "stone"),
    ("L", "L", 1, "l|lit(?:er|re)s?"),
    ("dL", "L", 0.1, "dl|100 ?ml|decilit(?:er|re)"),
    ("mL", "L", 1e-3, "mls?|cc|millilit(?:er|re)s?"),
    (
        "uL",
        "L",
        1e-6,
        r"[uµμ]l|mcl|microl(?:it(?:er|re))?|mm\^?[3³]|cu\.? ?mm|cmm|cubic millimeter",
    ),
    ("fL", "L", 1e-15, "fl"),
    ("mmol", "mol", 1e-3, "mmols?|mmoles?|millimoles?"),
    ("umol", "mol", 1e-6, "[uµμ]mol|mcmol|micromol(?:es?)?"),
    ("nmol", "mol", 1e-9, "nmol"),
    ("pmol", "mol", 1e-12, "pmol"),
    ("mol", "mol", 1, "mol"),
    ("mEq", "Eq", 1e-3, "meq|milliequivalents?"),
    ("mOsm", "Osm", 1e-3, "mosm(?:ol)?"),
    ("U", "U", 1, "i?u|ui|(?:international )?units?"),
    ("kU", "U", 1e3, "ki?u"),
    ("mU", "U", 1e-3, "mi?u"),
    ("uU", "U", 1e-6, "[uµμ]i?u"),
    ("ukat", "U", 60, "[uµμ]kat"),
    ("1.73m2", "1.73m2", 1, r"1\.73(?: ?m\^?[2²])?"),
    ("m2", "m2", 1, r"m\^?[2²]"),
    ("cm2", "m2", 1e-4, r"cm\^?[2²]|sq cm"),
    ("mmHg", "mmHg", 1, "mm ?(?:of )?hg|mm/hg|torr"),
    ("kPa", "mmHg", 7.50062, "kpa"),
    ("cmH2O", "mmHg", 0.73556, "cm ?h[2₂][o0]|cm of water"),
    ("mmH2O", "mmHg", 0.073556, "mm ?h[2₂]o"),
    ("m", "m", 1, "m|met(?:er|re)s?"),
    ("cm", "m", 1e-2, "cms?|centimet(?:er|re)s?"),
    ("mm", "m", 1e-3, "mm|millimet(?:er|re)s?"),
    ("ft", "m", 0.3048, "ft|feet|foot"),
    ("in", "m", 0.0254, r"inch(?:es)?|in(?! ?\w)"),
    ("ms", "s", 1e-3, "ms|msec|milliseconds?"),
    ("s", "s", 1, "s(?!/)|secs?|seconds?"),
    ("min", "s", 60, "mins?|minutes?"),
    ("h", "s", 3600, "h(?!/o)|hrs?|hours?"),
    ("day", "s", 86400, "d(?!/c)|days?|24 ?h(?:rs?|ours?)?"),
    ("week", "s", 604800, "wks?|weeks?"),
    ("month", "s", 2629800, "months?"),
    ("year", "s", 31557600, "yrs?|years?"),
    ("C", "C", 1, "(?:[°ºo˚] ?|degrees? |deg )?(?:c(?!/)|celsius|centigrade)|℃"),
    ("F", "F", 1, "(?:[°ºo˚] ?|degrees? |deg )?(?:f(?!/)|fahrenheit)|℉"),
    ("%", "%", 1, "%|percent"),
    ("/min", "/s", 1 / 60, "bpm|(?:beats|breaths)(?! ?(?:/|per|a min))"),
    ("hpf", "hpf", 1, "hpf|high[- ]power(?:ed)? field"),
    ("puff", "puff", 1, "puffs?"),
]
_SUPERSCRIPTS = str.maketrans("³⁴⁵⁶⁹¹²", "3456912")
# What is counted needs no name: "x10^9 cells/L", "K/uL", "beats/min".
_COUNT = (
    r"(?:(?:[x×*] ?)?10 ?(?:\^|\*\*?|e)? ?\(?(?P<power>[3-69³⁴⁵⁶⁹]|12|¹²)\)?(?!\d)"
    r"|(?P<thousand>k|thousand|thou)|(?P<million>m|million))?"
    r" ?(?:cells?|beats?|breaths?|b|copies|events|times|respirations|cycles)?"
)
_TERM = "|".join(pattern for *_, pattern in _SIMPLE)
_PER = r"(?: ?/ ?| per | a (?=min))"
_END = r"(?![^\W_]|\^)"
_UNIT = re.compile(
    rf"(?:(?P<first>{_TERM})(?:{_END}|(?<=%))(?<!/m)(?!(?<=\bm)/[uµμm])|{_COUNT}(?={_PER}))"
    rf"(?P<rest>(?:{_PER}(?:{_TERM}){_END})*)"
)
_DIVISOR = re.compile(rf"{_PER}({_TERM}){_END}")
_CONVERSION = re.compile(r"(.+)=([\d.]+)([-+][\d.]+)?")
_RANGE = re.compile(r"(-?[\d.]+)-(-?[\d.]+)")


def unit_at(folded: str, position: int) -> tuple[Unit, int]:
    """The unit that starts here in a folded text, and its end. Or else `NO_UNIT`."""
    match = _UNIT.match(folded, position)
    if not match or not (match["first"] or match["rest"]):
        return NO_UNIT, position
    power = int((match["power"] or "0").translate(_SUPERSCRIPTS))
    power += 3 * bool(match["thousand"]) + 6 * bool(match["million"])
    unit = (
        _simple(match["first"])
        if match["first"]
        else Unit(f"10^{power}" * bool(power), "", 10**power)
    )
    for divisor in map(_simple, _DIVISOR.findall(match["rest"])):
        text, dimension = f"{unit.text}/{divisor.text}", f"{unit.dimension}/{divisor.dimension}"
        unit = Unit(text, dimension, unit.scale / divisor.scale)
    return unit, match.end()


def without_time(unit: Unit) -> Unit:
    """The unit of the amount in a rate per day. Any other unit stays."""
    return unit_named(unit.text.removesuffix("/day")) or unit


def unit_named(text: str) -> Unit | None:
    """The unit that is all of this text, if it is one."""
    unit, end = unit_at(text.lower(), 0)
    return unit if end == len(text) else None


@lru_cache(maxsize=1024)
def _simple(written: str) -> Unit:
    return next(Unit(*row[:3]) for row in _SIMPLE if re.fullmatch(row[3], written))


class _Conversion(NamedTuple):
    unit: Unit
    factor: float = 1  # and `offset`, which turn a value into the usual unit
    offset: float = 0


class UnitSystem:
    """The units of one measurement, as its vocabulary states them."""

    def __init__(self, concept: Concept) -> None:
        try:
            self._conversions = [
                _Conversion(_stated(concept.unit)),
                *map(_conversion, concept.conversions),
            ]
            bounds = _RANGE.fullmatch(concept.range) if concept.range else None
            self._range = (float(bounds[1]), float(bounds[2])) if bounds else None
            if concept.range and not bounds:
                raise ValueError(concept.range)
        except ValueError as error:
            raise SiftedError(
                f"The vocabulary's {concept.name} has the units or range {str(error)!r}. Write a "
                "range as 0.1-30, and a conversion as umol/L=0.0113."
            ) from None
        self.usual = self._conversions[0].unit

    @property
    def known(self) -> list[str]:
        return list(dict.fromkeys(x.unit.text for x in self._conversions if x.unit.text))

    def in_usual_unit(self, value: float, unit: Unit) -> float | None:
        """None if the unit is of another dimension."""
        same = [x for x in self._conversions if x.unit.dimension == unit.dimension]
        if not same:
            return None
        own = next((x for x in same if x.unit.scale == unit.scale), same[0])
        return value * unit.scale / own.unit.scale * own.factor + own.offset

    def is_plausible(self, value: float, unit: Unit) -> bool:
        usual = self.in_usual_unit(value, unit)
        return usual is not None and (not self._range or self._range[0] <= usual <= self._range[1])

    def unit_of_bare(self, value: float) -> Unit | None:
        """The usual unit if the number is plausible in it, or else the first other one that is."""
        return next((x.unit for x in self._conversions if self.is_plausible(value, x.unit)), None)


def _stated(text: str) -> Unit:
    """A unit that sifted does not know is a dimension of its own."""
    return unit_named(text) or Unit(text, text.lower())


def _conversion(text: str) -> _Conversion:
    match = _CONVERSION.fullmatch(text.replace(" ", ""))
    if not match:
        raise ValueError(text)
    return _Conversion(_stated(match[1]), float(match[2]), float(match[3] or 0))
