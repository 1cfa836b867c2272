"""`concepts`: what a finding will match, and the nearest names to one that matches nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sifted.cohorts.criteria import Criteria
from sifted.cohorts.findings import synonyms_of
from sifted.embedding.adaptation.senses import default_vectors
from sifted.errors import warn
from sifted.io.rows import RowList
from sifted.io.sources import input_paths
from sifted.kernel.arrays import row_blocks, unit_rows
from sifted.notes.lexicon import Lexicon, Rules
from sifted.notes.names.spellings import is_abbreviation
from sifted.notes.vocabulary.concept import AMBIGUOUS_MARK, REPORTED_KINDS
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.notes.vocabulary.loading import Vocabularies, load_vocabulary

_NEAREST = 3  # by spelling, and as many by vector
_MIN_SPELLING_SIMILARITY = 72  # of 100
_MIN_COSINE = 0.45


@dataclass(frozen=True)
class ConceptRow:
    code: str
    name: str
    kind: str
    level: int  # 0 for the finding's own concept, 1 for its children, and so on
    synonyms: str
    parents: str


def concepts(
    finding: str, vocabulary: Vocabularies = None, *, rules: Rules | None = None
) -> RowList[ConceptRow]:
    """List the concepts that a finding stands for: its own, and everything below it.

    Args:
        finding: A name or a code, as `cohort` takes it. One that is unknown gives no rows, and a
            warning with the nearest names.
        vocabulary, rules: As `cohort` takes them.

    Returns:
        A list of rows, each before those below it: `code`, `name`, `kind`, its `level` below the
        finding, and its `synonyms` and `parents`, with "|" between them.

    >>> import sifted
    >>> [row.name for row in sifted.concepts("Coumadin")]
    ['warfarin']
    """
    known = load_vocabulary(vocabulary)
    criteria = Criteria(synonyms_of(finding), {}, Lexicon(rules), known)
    query = criteria.queries[0]
    for phrase in () if query.wanted.concepts else query.wanted.phrases:
        hint = _nearest(phrase, known)
        warn(f"{phrase!r} names no one concept, so only its own words match. {hint}".strip())
    is_excluded = known.below(query.excluded.concepts)
    rows = (
        ConceptRow(
            concept.code,
            concept.name,
            concept.kind,
            level,
            "|".join(concept.synonyms),
            "|".join(known.concept(parent).name for parent in known.parents(number)),
        )
        for number, level in _depth_first(known, query.wanted.concepts)
        if not is_excluded[number]
        for concept in [known.concept(number)]
    )
    return RowList(ConceptRow, rows, input_paths(*known.sources, rules))


def _depth_first(vocabulary: Vocabulary, tops: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    seen = set(tops)
    waiting = [(concept, 0) for concept in reversed(tops)]
    while waiting:
        concept, level = waiting.pop()
        yield concept, level
        children = [child for child in vocabulary.children(concept) if child not in seen]
        seen.update(children)
        waiting += [(child, level + 1) for child in reversed(children)]


def hint_for(criteria: Criteria, finding: int) -> str:
    """For a finding that no text mentions."""
    name, query = criteria.names[finding], criteria.queries[finding]
    if query.comparison:
        return f"No text has a value for {name!r}."
    if criteria.plan.exact:
        return f"No text has the words {name!r}. Without --exact, its other names count too."
    vocabulary = criteria.plan.vocabulary
    own = [vocabulary.concept(x).name for x in query.wanted.concepts]
    known = f"It stands for {' and '.join(own)}." if own else "It is not in the vocabulary."
    return f"No text mentions {name!r}. {known} {_nearest(name, vocabulary, *own)}".strip()


def _nearest(phrase: str, vocabulary: Vocabulary, *but_not: str) -> str:
    """A sentence with the concepts whose names are nearest, by spelling and then by vector."""
    from rapidfuzz import fuzz, process

    concept_of = {
        name.rstrip(AMBIGUOUS_MARK).lower(): concept.name
        for concept in vocabulary.concepts()
        if concept.kind in REPORTED_KINDS and concept.name not in but_not
        for name in concept.names
        if not is_abbreviation(name) or name == concept.name
    }
    names, phrase = list(concept_of), phrase.lower()
    spelled = process.extract(
        phrase, names, scorer=fuzz.ratio, limit=_NEAREST, score_cutoff=_MIN_SPELLING_SIMILARITY
    )
    vectors = default_vectors().weighted
    target = unit_rows(vectors([phrase]))[0]
    cosines = np.concatenate(
        [[], *(unit_rows(vectors(names[x])) @ target for x in row_blocks(len(names)))]
    )
    best = np.argsort(-cosines.round(4), kind="stable")[:_NEAREST]
    near = [name for name, _, _ in spelled] + [names[x] for x in best if cosines[x] >= _MIN_COSINE]
    listed = dict.fromkeys(concept_of[name] for name in near)
    return f"The nearest names are: {', '.join(listed)}." if listed else ""
