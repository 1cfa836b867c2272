"""Build Tantivy's queries from the analyser's terms. No text of a user's is ever parsed by it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from tantivy import Occur, Query

from sifted.notes.lexicon import Lexicon, stop_words
from sifted.notes.names.findings import Forms, Pattern
from sifted.search.keywords.analyser import Word, is_unspaced, parts_of, words_in
from sifted.search.keywords.store import SCHEMA, SECTIONS, SLOT, UNASSERTED_WORDS, WORDS

# A shorter part of a code, such as the "FU" of "5-FU", means nothing alone.
_MIN_LONE_PART = 4
_MAX_SHORT_QUERY = 3  # spaces
# For an acronym, the weight of the same letters in lower case: "ct" for "CT". It is less where they
# spell another word, as "aid" for "AIDS" and "all" for "ALL".
_LOWER_CASE_WEIGHT = 0.5
_OTHER_WORD_WEIGHT = 0.1
_NEIGHBOUR_WEIGHT = 0.15  # of two words that are also next to each other in the text
_KIND_WEIGHT = 2  # of a phrase such as "type 2", which must outweigh a stray "type" and "2"


class Scoring(NamedTuple):
    """The clauses whose BM25 scores add up to a text's keyword score."""

    terms: list[Query]
    phrases: list[Query]


class Way(NamedTuple):
    """The texts that may write a finding in one way."""

    has_words: Query
    never_asserts: Query  # its head


def scoring_of(text: str) -> Scoring:
    """Stop words are left out, unless the query has no others."""
    words = [word for _, _, word in words_in(text) if word.parts]
    if len(words) > 1 and text.isupper():  # capitals mark no acronym here
        words = [word._replace(acronym="") for word in words]
    content = [word for word in words if word.acronym or not is_stop_word(word)]
    weights: dict[str, float] = defaultdict(float)
    phrases: dict[tuple[str, ...], float] = {}
    for word in content or words:
        for term, weight in _weighted_terms(word).items():
            weights[term] += weight
        if _is_code(word):
            phrases[word.parts] = 1
    # A letter or number names a kind of the word before it: "vitamin A", "type 2".
    for position, (previous, word) in enumerate(pairwise(words), 2):
        if previous in content and word in content and not is_unspaced(word.spelling[0]):
            phrases.setdefault((previous.parts[-1], word.parts[0]), _NEIGHBOUR_WEIGHT)
        if _names_a_kind(word, text=text, is_last=position == len(words)) and not is_stop_word(
            previous
        ):
            phrases[(previous.parts[-1], *word.parts)] = _KIND_WEIGHT
    terms = [Query.boost_query(_term(term), weight) for term, weight in weights.items()]
    return Scoring(
        terms, [Query.boost_query(with_terms(x), weight) for x, weight in phrases.items()]
    )


def _weighted_terms(word: Word) -> dict[str, float]:
    if word.acronym:
        is_other_word = word.parts[0] != word.acronym.lower() or word.spelling in _ordinary_words()
        weight = _OTHER_WORD_WEIGHT if is_other_word else _LOWER_CASE_WEIGHT
        return {word.parts[0]: weight, word.acronym: 1 - weight}
    if is_unspaced(word.spelling[0]):
        return dict.fromkeys(word.joined or word.parts, 1)
    parts = list(word.parts)
    if _is_code(word):
        parts = [part for part in parts if len(part) >= _MIN_LONE_PART]
    elif len(parts) > 1:
        parts = [part for part in parts if part not in _stop_words()]
    return dict.fromkeys([*parts, *word.joined], 1)


def _is_code(word: Word) -> bool:
    """Such as "5-FU", "B12" or "x-ray", whose parts count only together."""
    if len(word.parts) < 2 or is_unspaced(word.spelling[0]):
        return False
    return any(len(part) == 1 or part[0].isdigit() for part in word.parts)


def _names_a_kind(word: Word, *, is_last: bool, text: str) -> bool:
    """In a longer query, an "a" in lower case is the article, unless it is the last word."""
    if len(word.spelling) != 1 or is_unspaced(word.spelling):
        return False
    is_article = word.spelling == "a" and " a " in text and text.count(" ") > _MAX_SHORT_QUERY
    return is_last or not is_article


def is_stop_word(word: Word) -> bool:
    return word.spelling in _stop_words()


def with_phrase(text: str) -> Query:
    """The texts that have these words in a row, or a single code in any of its spellings."""
    words = [word for _, _, word in words_in(text) if word.parts]
    if len(words) != 1:
        return with_terms([part for word in words for part in word.parts])
    (word,) = words
    if word.acronym and _weighted_terms(word)[word.parts[0]] == _OTHER_WORD_WEIGHT:
        return _term(word.acronym)
    joined = () if is_unspaced(word.spelling[0]) else word.joined
    return any_of([with_terms(word.parts), *map(_term, joined)])


def may_mention(finding: str, patterns: Iterable[Pattern], *, compounds: bool = False) -> list[Way]:
    """The texts that may mention a finding, for each way to write it.

    With `compounds`, a head may be the end of a longer word. That takes a pass over all terms.
    """
    ways = []
    for pattern in patterns:
        heads = _last_parts(pattern.head)
        if not heads:
            continue
        has_head = _any_term(heads)
        if compounds:
            stems = "|".join(head for head in heads if head.isalnum())
            has_head = any_of(
                [has_head, Query.regex_query(SCHEMA, WORDS, f"[a-z]*({stems})(less)?")]
            )
        modifiers = [_any_term(terms) for terms in map(_last_parts, pattern.modifiers) if terms]
        ways.append(Way(all_of([has_head, *modifiers]), _any_term(heads, UNASSERTED_WORDS)))
    words = [word for _, _, word in words_in(finding) if word.parts]
    if words:
        spelled = all_of(
            with_phrase(finding[start:end]) for start, end, x in words_in(finding) if x.parts
        )
        ways.append(Way(spelled, never_asserting(words[-1].parts[-1])))
    return ways


def never_asserting(term: str) -> Query:
    return _any_term([term], UNASSERTED_WORDS)


def in_section(name: str) -> Query:
    """The texts whose sections have all the words of this name between them."""
    return all_of(_any_term([term], SECTIONS) for term in parts_of(name).split())


def among_slots(query: Query, slots: Sequence[int]) -> Query:
    listed = Query.term_set_query(SCHEMA, SLOT, slots)
    return all_of([Query.const_score_query(listed, 0), query])


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def but_not(query: Query, excluded: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query), (Occur.MustNot, excluded)])


def scored_among(condition: Query, clauses: Iterable[Query]) -> Query:
    """The texts that meet the condition, scored by the clauses alone."""
    scored = [(Occur.Should, clause) for clause in clauses]
    return Query.boolean_query([(Occur.Must, Query.const_score_query(condition, 0)), *scored])


def _last_parts(forms: Forms) -> list[str]:
    return sorted({part for form in forms for part in parts_of(form).split()[-1:]})


def _term(term: str) -> Query:
    return Query.term_query(SCHEMA, WORDS, term, "freq")


def _any_term(terms: Iterable[str], field: str = WORDS) -> Query:
    return any_of(Query.term_query(SCHEMA, field, term, "basic") for term in terms)


def with_terms(terms: Sequence[str]) -> Query:
    """The texts that have these in a row."""
    if len(terms) < 2:
        return any_of(map(_term, terms))
    return Query.phrase_query(SCHEMA, WORDS, list(terms))


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(stop_words())


@cache
def _ordinary_words() -> frozenset[str]:
    return Lexicon().word_set("ordinary_words") | _stop_words()
