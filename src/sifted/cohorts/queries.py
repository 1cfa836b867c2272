"""What a finding stands for: concepts, phrases to match as typed, and any comparison."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sifted.cohorts.comparisons import Comparison, split_comparison
from sifted.cohorts.findings import EXCLUSION_MARK
from sifted.notes.mentions import MentionReader
from sifted.notes.vocabulary.concept import ABBREVIATION, DRUG, OTHER

_ALLERGY = re.compile(r"(.+?)[ -]allerg(?:y|ies|ic)|allerg(?:y|ies|ic) to (.+)", re.IGNORECASE)
_ANY_DRUG = ("drug", "medication")


class Target(NamedTuple):
    """Concepts, which stand for all that is below them, and phrases that no vocabulary has."""

    concepts: tuple[int, ...] = ()
    phrases: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # by which the concepts were asked for


class FindingQuery(NamedTuple):
    wanted: Target
    excluded: Target
    allergens: Target  # a mention of one counts where it is named as an allergy
    comparison: Comparison | None


def query_for(phrases: Iterable[str], reader: MentionReader, *, exact: bool) -> FindingQuery:
    """`phrases` are a finding's name, its synonyms, and marked phrases that must not count."""
    name, *others = phrases
    synonyms = [x for x in others if not x.startswith(EXCLUSION_MARK)]
    excluded = [x.removeprefix(EXCLUSION_MARK) for x in others if x.startswith(EXCLUSION_MARK)]
    if exact:
        split_comparison(name, None)
        return FindingQuery(
            Target((), (name, *synonyms)), Target((), tuple(excluded)), Target(), None
        )
    name, comparison = split_comparison(name, reader)
    wanted = _target(reader, name, synonyms)
    allergens = _allergens(reader, wanted)
    unwanted = _target(reader, None, excluded)
    if name in wanted.phrases:
        masks = reader.finder.named(name, kinds=[OTHER])  # "infiltrated with lidocaine"
        unwanted = unwanted._replace(concepts=(*unwanted.concepts, *masks))
    return FindingQuery(wanted, unwanted, allergens, comparison)


def _allergens(reader: MentionReader, wanted: Target) -> Target:
    """The finding "penicillin allergy" is there if penicillin is listed under Allergies."""
    vocabulary = reader.vocabulary
    own = (*wanted.phrases, *wanted.names, *(vocabulary.concept(x).name for x in wanted.concepts))
    if not any("allerg" in name.lower() for name in own):
        return Target()
    below = (vocabulary.concept(x).name for x in vocabulary.below(wanted.concepts).nonzero()[0])
    things = [x[1] or x[2] for x in map(_ALLERGY.fullmatch, dict.fromkeys([*own, *below])) if x]
    named = {x: reader.finder.named(x, kinds=[DRUG]) for x in things if x not in _ANY_DRUG}
    concepts = [concept for found in named.values() for concept in found]
    if not set(things).isdisjoint(_ANY_DRUG):
        concepts = [number for number, x in enumerate(vocabulary.concepts()) if x.kind == DRUG]
    # Of the subtypes' words, only the finding's own are certain to name a substance.
    asked = {x[1] or x[2] for x in map(_ALLERGY.fullmatch, own) if x}
    return Target(
        tuple(concepts), tuple(x for x, found in named.items() if x in asked and not found)
    )


def concepts_of(phrase: str, reader: MentionReader, *, if_unambiguous: bool = False) -> list[int]:
    """The concepts with this name, or else the broadest ones with this code."""
    vocabulary = reader.vocabulary
    named = reader.finder.named(phrase, if_unambiguous=if_unambiguous)
    if named := [x for x in named if vocabulary.concept(x).kind != ABBREVIATION]:
        return named
    coded = set(vocabulary.with_code(phrase))
    above = vocabulary.above
    return [x for x in sorted(coded) if all(x in above(y) for y in coded & above(x))]


def _target(reader: MentionReader, name: str | None, synonyms: list[str]) -> Target:
    """The user says what a synonym means, so an ambiguous one counts as it is typed."""
    named = {x: concepts_of(x, reader, if_unambiguous=True) for x in synonyms}
    if name:
        named = {name: concepts_of(name, reader)} | {x: y for x, y in named.items() if x != name}
    typed = [phrase for phrase, concepts in named.items() if not concepts]
    if name and name not in typed and reader.finder.is_broad_term(name):
        typed.append(name)
        if len(name.split()) == 1:  # an opacity may be of any organ, so the word itself is meant
            del named[name]
    return Target(
        concepts=tuple(dict.fromkeys(x for concepts in named.values() for x in concepts)),
        phrases=tuple(typed),
        names=tuple(phrase for phrase, concepts in named.items() if concepts),
    )
