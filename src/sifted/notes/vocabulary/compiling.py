"""Turn concepts into the arrays of a `Vocabulary`."""

import json
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import partial
from math import isfinite
from operator import attrgetter

import numpy as np

from sifted.kernel.arrays import Array
from sifted.kernel.numbering import running_sum
from sifted.notes.lexicon import Lexicon, stop_words
from sifted.notes.names.definitions import cost_of_spelling, letters_of
from sifted.notes.names.index import compile_names, packed_lines
from sifted.notes.names.spellings import Freedom, NameSpeller, is_abbreviation, words_of
from sifted.notes.vocabulary.concept import (
    ABBREVIATION,
    AMBIGUOUS_MARK,
    CONDITION,
    PROCEDURE,
    Concept,
)

_MAX_NAME_WORDS = 12  # no note has a longer name word for word
_COMMON_WORDS = 15_000  # "sob" and "doe" are among these, and "cad" and "tia" are not
_values_of = attrgetter(*(field.name for field in fields(Concept)))


def compile_vocabulary(sources: Sequence[Sequence[Concept]]) -> dict[str, Array]:
    """Concepts are numbered in order, and so are all their names."""
    concepts = [concept for source in sources for concept in source]
    for concept in concepts:
        concept.synonyms = [x for x in dict.fromkeys(concept.synonyms) if x != concept.name]
    children, parents, unknown = _links(sources)
    all_codes = [[concept.code, *concept.other_codes] for concept in concepts]
    return {
        "concepts": packed_lines(json.dumps(_values_of(x)) for x in concepts),
        "source_offsets": running_sum(np.array(list(map(len, sources)))),
        "name_offsets": running_sum(np.array([len(x.names) for x in concepts])),
        "codes": packed_lines(code for codes in all_codes for code in codes),
        "code_offsets": running_sum(np.array(list(map(len, all_codes)))),
        "unknown_parents": packed_lines(unknown),
        **_adjacency("parent", children, parents, len(concepts)),
        **_adjacency("child", parents, children, len(concepts)),
        **compile_names(_spellings(concepts)),
        **_english_words(),
    }


def _links(sources: Sequence[Sequence[Concept]]) -> tuple[Array, Array, list[str]]:
    """The child and the parent of each link, and the parents that no source has."""
    numbers: list[dict[str, int]] = []
    first = 0
    for source in sources:
        numbered = list(enumerate(source, first))
        by_name = {concept.name.lower(): number for number, concept in numbered}
        by_old_code = {code: number for number, x in numbered for code in x.other_codes}
        numbers.append(by_name | by_old_code | {x.code: number for number, x in numbered})
        first += len(source)

    children, parents = array("i"), array("i")
    unknown: dict[str, None] = {}
    number = 0
    for source, own in zip(sources, numbers, strict=True):
        others = [known for known in numbers if known is not own]
        for concept in source:
            for parent in concept.parents:
                keys = (parent, parent.lower())
                found = next((x[key] for x in (own, *others) for key in keys if key in x), None)
                if found is None:
                    unknown[parent] = None
                else:
                    children.append(number)
                    parents.append(found)
            # Two sources' concepts of one name are the same, so each is below the other.
            for same in _namesakes(concept, others):
                children.extend((number, same))
                parents.extend((same, number))
            number += 1
    return np.asarray(children), np.asarray(parents), list(unknown)


def _namesakes(concept: Concept, others: list[dict[str, int]]) -> Iterator[int]:
    return (x[concept.name.lower()] for x in others if concept.name.lower() in x)


def _adjacency(name: str, sources: Array, targets: Array, size: int) -> dict[str, Array]:
    return {
        f"{name}_offsets": running_sum(np.bincount(sources, minlength=size)),
        f"{name}_numbers": targets[np.argsort(sources, kind="stable")],
    }


def _spellings(concepts: list[Concept]) -> Iterator[tuple[int, tuple[str, ...], Freedom]]:
    speller, stop = NameSpeller(Lexicon()), frozenset(stop_words())
    named = ((concept, name) for concept in concepts for name in concept.names)
    for number, (concept, marked) in enumerate(named):
        name = marked.rstrip(AMBIGUOUS_MARK)
        if is_abbreviation(name):
            freedom = Freedom.NONE
        elif concept.kind == ABBREVIATION or name.lower() in stop:
            continue
        else:
            freedom = Freedom.ANY if concept.kind in (CONDITION, PROCEDURE) else Freedom.INFLECTION
        for words, own in speller.spellings(name, freedom).items():
            if len(words) <= _MAX_NAME_WORDS and any(map(str.isalpha, name)) and words:
                yield number, words, own


def compile_abbreviations(concepts: list[Concept]) -> Array:
    """A row for each sense of an abbreviation. The name that it spells best comes first."""
    rows = []
    for concept in concepts:
        names = {x.rstrip(AMBIGUOUS_MARK): x.endswith(AMBIGUOUS_MARK) for x in concept.names}
        phrases = [" ".join(words_of(name)) for name in names if not is_abbreviation(name)]
        for name in filter(is_abbreviation, names):
            if phrases and len(name) > 1:
                cost = partial(cost_of_spelling, letters_of(name))
                spelled = [x for x in phrases if x == phrases[0] or isfinite(cost(x))]
                # "Pap" is not short for "Pap smear", as far as a text's words go.
                spelled = [x for x in spelled if name.lower() not in x.split()] or spelled
                traits = [concept.kind == CONDITION, names[name], concept.context.lower()]
                rows.append([name.lower(), sorted(spelled, key=cost), *traits])
    return packed_lines(map(json.dumps, rows))


def _english_words() -> dict[str, Array]:
    """An ordinary word is no misspelling, and an abbreviation that spells one needs capitals."""
    from spellchecker import SpellChecker

    counts = SpellChecker(distance=1).word_frequency.dictionary
    commonest_first = sorted(filter(str.isalpha, counts), key=counts.__getitem__, reverse=True)
    return {
        "english_words": packed_lines(commonest_first),
        "common_words": packed_lines(commonest_first[:_COMMON_WORDS]),
    }
