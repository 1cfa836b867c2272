"""Decide whether a quantity can be the value of a concept, and in which unit."""

import re
from collections.abc import Sequence

from sifted.notes.lexicon import Lexicon
from sifted.notes.values.quantities import Quantity
from sifted.notes.values.units import NO_UNIT, UnitSystem, without_time
from sifted.notes.vocabulary.concept import DRUG
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.runtime.memo import Memo

_DOSE_DIMENSIONS = ("g", "U", "Eq", "mol", "L", "%", "puff")
# A number is part of something else before one of these: "3rd", "2+", "2 views".
_OTHER_USE = re.compile(r"[^\W\d_x]|\+(?!/)| ?x(?! ?10)\b|[ -]?(?:times|fold|views?|points|pack)\b")

_FIRST_WORD = re.compile(r"^ *(\w+)")
_EVERY_HOURS = re.compile(r"q\d")
_BLOOD = "blood"
_FLAG = re.compile(r" [hl]$")  # high or low, in a table


class QuantityRules:
    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon) -> None:
        self._concept = vocabulary.concept
        self._units: Memo[int, UnitSystem] = Memo(lambda x: UnitSystem(vocabulary.concept(x)))
        self._specimens = lexicon.heads("specimens")
        self._after_bare_doses = lexicon.word_set("dosing_words") | lexicon.word_set(
            "after_bare_doses"
        )

    def fitted(
        self, quantity: Quantity, concept: int, folded: str, *, is_direct: bool
    ) -> Quantity | None:
        """The quantity with its unit, or None. One with no unit must follow its name directly."""
        if quantity.unit == NO_UNIT and (not is_direct or _OTHER_USE.match(folded, quantity.end)):
            return None
        entry = self._concept(concept)
        if entry.kind == DRUG:
            return quantity if self._is_dose(quantity, folded) else None
        units = self._units[concept]
        is_flag = quantity.unit.text in ("h", "L") and units.in_usual_unit(1, quantity.unit) is None
        if quantity.unit == NO_UNIT or (
            is_flag and is_direct and _FLAG.search(folded, quantity.start, quantity.end)
        ):
            unit = units.unit_of_bare(quantity.value)
            return None if unit is None else quantity._replace(unit=unit, is_unit_assumed=True)
        if not (entry.unit or entry.range):  # its vocabulary gives no units
            return None if quantity.unit.dimension == "s" else quantity
        written = (quantity.unit, without_time(quantity.unit))  # urine of "500 mL/day"
        fitting = (x for x in written if units.in_usual_unit(quantity.value, x) is not None)
        return next((quantity._replace(unit=unit) for unit in fitting), None)

    def is_plausible(self, quantity: Quantity, concept: int) -> bool:
        entry = self._concept(concept)
        return not entry.range or self._units[concept].is_plausible(quantity.value, quantity.unit)

    def is_of_other_specimen(self, concept: int, before: Sequence[str]) -> bool:
        """Whether a blood test follows words such as "urine studies showed"."""
        specimen = next(
            (self._specimens[x] for x in reversed(before) if x in self._specimens), _BLOOD
        )
        entry = self._concept(concept)
        if specimen == _BLOOD or entry.kind == DRUG:
            return False
        is_own = any(self._specimens.get(word) == specimen for word in entry.name.lower().split())
        return not is_own and (self._units[concept].usual.dimension.endswith("/L"))

    def _is_dose(self, quantity: Quantity, folded: str) -> bool:
        if quantity.unit != NO_UNIT:
            is_level = (
                quantity.unit.dimension in ("g/L", "mol/L", "Eq/L")
                and quantity.unit.text[-2:] != "mL"
            )
            return quantity.unit.dimension.partition("/")[0] in _DOSE_DIMENSIONS and not is_level
        following = _FIRST_WORD.findall(folded[quantity.end : quantity.end + 12].replace(".", ""))
        return any(x in self._after_bare_doses or _EVERY_HOURS.match(x) for x in following)
