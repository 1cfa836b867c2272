"""A finding that compares a value: "A1c >= 9", "temperature > 38 C", "warfarin > 5 mg"."""

import math
import re
from typing import NamedTuple

from sifted.errors import SiftedError
from sifted.notes.mentions import MentionReader
from sifted.notes.tokens import fold
from sifted.notes.values.quantities import Quantity, quantity_at
from sifted.notes.values.units import NO_UNIT, UnitSystem
from sifted.notes.vocabulary.concept import DRUG, MEASUREMENT, Concept

_OPERATORS = {"≤": "<=", "=<": "<=", "≥": ">=", "=>": ">=", "==": "="}
_IN_WORDS = {
    **dict.fromkeys(("under", "below", "less than", "lower than"), "<"),
    **dict.fromkeys(("over", "above", "greater than", "more than", "higher than"), ">"),
    "at least": ">=",
    "at most": "<=",
}
_OPERATOR = re.compile(rf"[<>=≤≥≠!]*[<>=≤≥≠]|\b(?:{'|'.join(_IN_WORDS)})(?= [-\d.])", re.IGNORECASE)
_EXAMPLE = "Write it like 'ejection fraction < 40%', with one of <, <=, >, >= and =."
# Conversion factors have five digits, so values this close are equal: 100.4 F is not above 38 C.
_TOLERANCE = 1e-4


class Comparison(NamedTuple):
    operator: str
    limit: float  # in the usual unit of `units`
    units: UnitSystem

    def holds_for(self, quantity: Quantity | None) -> bool | None:
        """Whether all of the quantity's range passes. None if there is nothing to compare."""
        if quantity is None:
            return None
        ends = (quantity.value, quantity.value if quantity.high is None else quantity.high)
        unit = self.units.usual if quantity.unit == NO_UNIT else quantity.unit
        low, high = (self.units.in_usual_unit(x, unit) for x in ends)
        if low is None or high is None:
            return None
        if quantity.comparator:  # "EF < 30" passes "< 40", and not "> 10"
            if quantity.comparator[0] != self.operator[0]:
                return False
            is_strict = "=" not in quantity.comparator
            return self._passes(low) or (is_strict and self._is_limit(low))
        return self._passes(low) and self._passes(high)

    def _is_limit(self, value: float) -> bool:
        return math.isclose(value, self.limit, rel_tol=_TOLERANCE)

    def _passes(self, value: float) -> bool:
        if self._is_limit(value):
            return "=" in self.operator
        return self.operator[0] == ("<" if value < self.limit else ">")


def split_comparison(finding: str, reader: MentionReader | None) -> tuple[str, Comparison | None]:
    """The name of what is compared, and the comparison. A plain finding has none."""
    match = _OPERATOR.search(finding)
    if not match:
        return finding, None
    name, written = finding[: match.start()].strip(), match[0].lower()
    concepts = reader.finder.named(name, kinds=(MEASUREMENT, DRUG)) if reader and name else []
    if written in _IN_WORDS and not concepts:
        return finding, None  # "bruise over 3rd rib"
    if reader is None:
        raise SiftedError(
            f"{finding!r} compares a value, which needs a vocabulary. Leave out --exact."
        )
    operator = _OPERATORS.get(written) or _IN_WORDS.get(written, written)
    rest = " ".join(fold(finding[match.end() :]).split())
    quantity = quantity_at(rest, 0)
    if not (name and quantity and operator in ("<", "<=", ">", ">=", "=")):
        raise SiftedError(f"The comparison {finding!r} cannot be understood. {_EXAMPLE}")
    if not concepts:
        raise SiftedError(
            f"{name!r} is no measurement or drug of the vocabulary, so {finding!r} cannot be "
            f"tested. `sifted concepts {name!r}` shows the nearest names."
        )
    concept = reader.vocabulary.concept(concepts[0])
    if quantity.others or quantity.high is not None or quantity.comparator:
        raise SiftedError(
            f"{finding!r} has more than one number. Give one comparison for each limit, such as "
            "'systolic blood pressure > 140'."
        )
    return name, _comparison(concept, operator, quantity, rest[quantity.end :].strip(), finding)


def _comparison(
    concept: Concept, operator: str, quantity: Quantity, rest: str, finding: str
) -> Comparison:
    if concept.kind == DRUG or not (concept.unit or concept.range):  # it has no usual unit
        if concept.kind == DRUG and quantity.unit == NO_UNIT:
            raise SiftedError(f"The dose in {finding!r} has no known unit. Add one, such as mg.")
        concept = Concept(concept.code, concept.name, unit=quantity.unit.text)
    units = UnitSystem(concept)
    unit = (
        quantity.unit
        if quantity.unit != NO_UNIT
        else units.unit_of_bare(quantity.value) or units.usual
    )
    limit = units.in_usual_unit(quantity.value, unit)
    if limit is None or (rest and rest != concept.unit.lower()):
        remedy = f"Use one of: {', '.join(units.known)}." if units.known else "Leave it out."
        raise SiftedError(
            f"In {finding!r}, what follows the number is no unit that {concept.name} can be "
            f"converted to. {remedy}"
        )
    return Comparison(operator, limit, units)
