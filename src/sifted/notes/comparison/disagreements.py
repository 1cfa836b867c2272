"""Find the facts that two texts state differently, however each is worded."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sifted.kernel.arrays import Floats
from sifted.notes.comparison.numbers import is_number
from sifted.notes.comparison.rules import MergeRules
from sifted.notes.comparison.statements import MeaningUnit
from sifted.notes.lexicon import Lexicon
from sifted.notes.statuses import ASSERTED, ENDED, PRESENT
from sifted.notes.vocabulary.concept import DRUG
from sifted.notes.vocabulary.graph import Vocabulary

# `DRUG` is one too. The time and the certainty of a fact are its `QUALIFIER`.
STATUS, QUALIFIER, CONCEPT, SIDE, DIRECTION, VALUE = (
    *("status", "time or certainty", "concept", "side", "direction", "value"),
)
_MIN_MATCH = 0.5  # the cosine of two units that are about one thing
_TIE = 0.05
_WORD_STATUS_WEIGHT = 0.5  # a word's status is less sure than a concept's


class WeightedUnits(NamedTuple):
    units: list[MeaningUnit]
    weights: Floats  # each one's share of the text


class Disagreement(NamedTuple):
    kind: str
    extent: float  # from 0 to 1
    left: set[int]  # the positions of the units that show it
    right: set[int]


class DisagreementFinder:
    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon, rules: MergeRules) -> None:
        self._vocabulary = vocabulary
        self._rules = rules
        self._opposed = {frozenset(pair.split()) for pair in lexicon.words("opposed")}

    def between(
        self, left: WeightedUnits, right: WeightedUnits, cosines: Floats
    ) -> list[Disagreement]:
        """`cosines` are those of the units, (left, right)."""
        are_related = np.zeros(cosines.shape, bool)
        above = self._vocabulary.above
        right_concepts = [
            (j, y.concept) for j, y in enumerate(right.units) if y.concept is not None
        ]
        for i, x in enumerate(left.units):
            for j, other in right_concepts if x.concept is not None else ():
                are_related[i, j] = other in above(x.concept) or x.concept in above(other)
        # Siblings are near each other, but not the same thing.
        rows, columns = ([x.concept is not None for x in own.units] for own in (left, right))
        are_concepts = np.outer(rows, columns)
        matches = np.where(are_concepts, are_related * np.maximum(cosines, 1 - 3 * _TIE), cosines)
        # The cues are for clinical statements, and mislead in others.
        is_clinical = any(unit.concept is not None for unit in (*left.units, *right.units))
        found = [
            *(self._of_status(left, right, matches) if is_clinical else ()),
            *self._of_concepts(left, right, matches),
            self._opposites(SIDE, left.units, right.units, self._rules.sides),
            self._opposites(DIRECTION, left.units, right.units, self._rules.polar),
            self._of_values(left.units, right.units),
        ]
        return [x for x in found if x.left and x.right]

    def _of_status(
        self, left: WeightedUnits, right: WeightedUnits, matches: Floats
    ) -> Iterator[Disagreement]:
        """Their extent is the square root of their share of what both texts speak of."""
        rules = self._rules
        # Two denials in other words may reach different words: "no large nodes", "nodes not large".
        both_deny = all(
            any(x.status not in ASSERTED or x.text in rules.negations for x in own.units)
            for own in (left, right)
        )
        extents = dict.fromkeys((STATUS, QUALIFIER, ""), 0.0)
        places: dict[str, list[set[int]]] = {kind: [set(), set()] for kind in extents}
        for side, (own, other, rows) in enumerate(
            ((left, right, matches), (right, left, matches.T))
        ):
            best = rows.max(axis=1)
            for i in np.flatnonzero(best >= _MIN_MATCH).tolist():
                unit = own.units[i]
                if unit.is_cue or unit.text in rules.stop_words or unit.text in rules.negations:
                    continue
                nearest = np.flatnonzero(rows[i] >= best[i] - _TIE).tolist()
                kinds = {_status_difference(unit, other.units[j], both_deny): j for j in nearest}
                kind = next(x for x in ("", QUALIFIER, STATUS) if x in kinds)
                certainty = _WORD_STATUS_WEIGHT if unit.concept is None else 1
                extents[kind] += own.weights[i] * best[i] * certainty
                places[kind][side].add(i)
                places[kind][1 - side].add(kinds[kind])
        for kind in (STATUS, QUALIFIER):
            if extents[kind]:
                yield Disagreement(
                    kind, (extents[kind] / sum(extents.values())) ** 0.5, *places[kind]
                )

    def _of_concepts(
        self, left: WeightedUnits, right: WeightedUnits, matches: Floats
    ) -> Iterator[Disagreement]:
        """Where each text has a concept that the other lacks."""
        sides = ((left, matches.max(axis=1)), (right, matches.max(axis=0)))
        lone = [
            {
                i: x.concept
                for i, x in enumerate(own.units)
                if x.concept is not None and best[i] < _MIN_MATCH
            }
            for own, best in sides
        ]
        shares = (own.weights[list(x)].sum() for own, x in zip((left, right), lone, strict=True))
        yield Disagreement(CONCEPT, min(shares), *map(set, lone))
        concept = self._vocabulary.concept
        drugs = ({i for i, x in own.items() if concept(x).kind == DRUG} for own in lone)
        yield Disagreement(DRUG, 1, *drugs)

    def _opposites(
        self, kind: str, left: list[MeaningUnit], right: list[MeaningUnit], heads: Mapping[str, str]
    ) -> Disagreement:
        """Words that only one text has, and whose opposite only the other has."""
        first, second = (
            {heads.get(x.text, x.text): i for i, x in enumerate(own)} for own in (left, right)
        )
        only_first, only_second = first.keys() - second.keys(), second.keys() - first.keys()
        pairs = [
            (x, y)
            for x in only_first & heads.keys()
            for y in only_second & heads.keys()
            if frozenset((x, y)) in self._opposed
        ]
        if kind == DIRECTION:  # "stable" and "unstable"
            opposites = self._rules.opposites
            pairs += [(x, y) for x in only_first for y in only_second.intersection(opposites(x))]
            pairs += [(x, y) for y in only_second for x in only_first.intersection(opposites(y))]
        return Disagreement(kind, 1, {first[x] for x, _ in pairs}, {second[y] for _, y in pairs})

    def _of_values(self, left: list[MeaningUnit], right: list[MeaningUnit]) -> Disagreement:
        first, second = self._values(left), self._values(right)
        return Disagreement(VALUE, 1, _unmatched(first, second), _unmatched(second, first))

    def _values(self, units: list[MeaningUnit]) -> dict[int, tuple[str, str]]:
        """Each number with its unit, if it has one, by its position."""
        following = [x.text if x.text in self._rules.units else "" for x in units[1:]] + [""]
        return {i: (x.text, following[i]) for i, x in enumerate(units) if is_number(x.text)}


def _unmatched(own: dict[int, tuple[str, str]], other: dict[int, tuple[str, str]]) -> set[int]:
    known, numbers = set(other.values()), {number for number, _ in other.values()}
    return {
        position
        for position, (number, unit) in own.items()
        if (known.isdisjoint([(number, unit), (number, "")]) if unit else number not in numbers)
    }


def _status_difference(first: MeaningUnit, second: MeaningUnit, both_deny: bool) -> str:
    statuses = {first.status, second.status}
    asserted = {status in (*ASSERTED, ENDED) for status in statuses}
    if first.concept is None or second.concept is None:
        return STATUS if len(asserted) > 1 and not both_deny else ""
    if len(statuses) == 1:
        return ""
    is_opposite = len(asserted) > 1 and ENDED not in statuses
    return STATUS if is_opposite or statuses == {ENDED, PRESENT} else QUALIFIER
