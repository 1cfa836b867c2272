"""Search for a concept by all its names, and by those of its subtypes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tantivy import Query

from sifted.notes.names.spellings import is_abbreviation
from sifted.notes.vocabulary.concept import AMBIGUOUS_MARK
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.search.keywords import queries
from sifted.search.keywords.analyser import parts_of, words_in
from sifted.search.keywords.store import Keywords

_MAX_CONCEPTS = 5000  # below one that is searched for
_MAX_NAMES = 500  # of those that the texts have. Synonyms come first.
# How much a name counts, against the words that were typed.
_SYNONYM_WEIGHT, _SUBTYPE_WEIGHT = 0.8, 0.6
_UNSEEN_IDF_SHARE = 0.6  # of the highest idf, for typed words that no text has


class IndexedName(NamedTuple):
    way: queries.Way
    weight: float  # which brings its BM25 score to that of a term of idf 1. It is 0 if ambiguous.


def indexed_names(concept: int, vocabulary: Vocabulary, keywords: Keywords) -> list[IndexedName]:
    """Those whose words the index has. One that has another within it adds nothing."""
    kept: dict[tuple[str, ...], IndexedName] = {}
    for name, weight in _weighted_names(concept, vocabulary):
        words = [word for _, _, word in words_in(name) if word.parts]
        parts = tuple(parts_of(name).split())
        runs = (parts[a:b] for a in range(len(parts)) for b in range(a + 1, len(parts) + 1))
        if not parts or any(x in kept and kept[x].weight for x in runs):
            continue
        needs_capitals = is_abbreviation(name) and words[0].spelling in vocabulary.english_words
        terms = [words[0].acronym] if needs_capitals and words[0].acronym else parts
        if parts in kept or not all(map(keywords.count, terms)):
            continue
        has_name = queries.with_terms(terms)
        way = queries.Way(has_name, queries.never_asserting(parts[-1]))
        kept[parts] = IndexedName(way, weight / sum(idf(term, keywords) for term in terms))
        if len(kept) == _MAX_NAMES:
            break
    return list(kept.values())


def idf(term: str, keywords: Keywords) -> float:
    """As in Tantivy's BM25."""
    count = keywords.count(term)
    return math.log(1 + (max(len(keywords) - count, 0) + 0.5) / (count + 0.5))


def with_other_name(typed: str, names: list[IndexedName], keywords: Keywords) -> Query:
    """The texts without the typed words, each scored by its best name as if they stood there."""
    terms = _content_terms(typed)
    typed_idf = sum(idf(term, keywords) for term in terms if keywords.count(term))
    typed_idf = typed_idf or _UNSEEN_IDF_SHARE * idf("", keywords)
    boosted = (Query.boost_query(x.way.has_words, x.weight * typed_idf) for x in names if x.weight)
    return queries.but_not(Query.disjunction_max_query(list(boosted)), _with_all(terms))


def with_all_words(typed: str) -> Query:
    """Scores only the texts that have every word, so the "up" of "throwing up" ranks none."""
    own = queries.scoring_of(typed)
    return queries.scored_among(_with_all(_content_terms(typed)), [*own.terms, *own.phrases])


def _content_terms(text: str) -> list[str]:
    words = (word for _, _, word in words_in(text) if not queries.is_stop_word(word))
    return [part for word in words for part in word.parts]


def _with_all(terms: list[str]) -> Query:
    return queries.all_of(queries.with_terms([term]) for term in terms)


def _weighted_names(concept: int, vocabulary: Vocabulary) -> Iterator[tuple[str, float]]:
    below = vocabulary.below([concept]).nonzero()[0][:_MAX_CONCEPTS].tolist()
    for numbers, weight in (([concept], _SYNONYM_WEIGHT), (below, _SUBTYPE_WEIGHT)):
        names = {name: None for x in numbers for name in vocabulary.concept(x).names}
        for name in sorted(names, key=len):
            is_ambiguous = name.endswith(AMBIGUOUS_MARK) or name + AMBIGUOUS_MARK in names
            yield name.rstrip(AMBIGUOUS_MARK), 0 if is_ambiguous else weight
