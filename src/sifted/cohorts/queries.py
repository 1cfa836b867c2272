"""What a finding stands for: concepts, phrases to match as typed, and any comparison."""

from collections.abc import Iterable
from typing import NamedTuple

from sifted.cohorts.comparisons import Comparison, split_comparison
from sifted.cohorts.findings import EXCLUSION_MARK
from sifted.notes.mentions import MentionReader
from sifted.notes.vocabulary.concept import ABBREVIATION


class Target(NamedTuple):
    """Concepts, which stand for all that is below them, and phrases that no vocabulary has."""

    concepts: tuple[int, ...] = ()
    phrases: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # by which the concepts were asked for


class FindingQuery(NamedTuple):
    wanted: Target
    excluded: Target
    comparison: Comparison | None


def query_for(phrases: Iterable[str], reader: MentionReader, *, exact: bool) -> FindingQuery:
    """`phrases` are a finding's name, its synonyms, and marked phrases that must not count."""
    name, *others = phrases
    synonyms = [x for x in others if not x.startswith(EXCLUSION_MARK)]
    excluded = [x.removeprefix(EXCLUSION_MARK) for x in others if x.startswith(EXCLUSION_MARK)]
    if exact:
        split_comparison(name, None)
        return FindingQuery(Target((), (name, *synonyms)), Target((), tuple(excluded)), None)
    name, comparison = split_comparison(name, reader)
    return FindingQuery(
        _target(reader, name, synonyms), _target(reader, None, excluded), comparison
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
    return Target(
        concepts=tuple(dict.fromkeys(x for concepts in named.values() for x in concepts)),
        phrases=tuple(phrase for phrase, concepts in named.items() if not concepts),
        names=tuple(phrase for phrase, concepts in named.items() if concepts),
    )
