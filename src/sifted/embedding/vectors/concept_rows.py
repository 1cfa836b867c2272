"""Give each concept of a vocabulary a row, which all its names then read as.

The row is the mean of the concept's names, turned towards its relatives. The weights were chosen on
development data; docs/methods.md says which.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from sifted.embedding.vectors.phrases import with_phrases
from sifted.embedding.vectors.table import Table
from sifted.kernel import kernel_for
from sifted.kernel.arrays import Floats, row_norms, unit_rows
from sifted.kernel.tokenizers import TermTokenizer, WordTokenizer, base_tokenizer, tokenizer_terms
from sifted.kernel.tokenizers.terms import Meaning, is_term
from sifted.notes.lexicon import Lexicon, stop_words
from sifted.notes.names.spellings import is_abbreviation
from sifted.notes.names.word_forms import WordForms, word_forms_of
from sifted.notes.vocabulary.concept import AMBIGUOUS_MARK, REPORTED_KINDS, Concept
from sifted.notes.vocabulary.graph import Vocabulary
from sifted.runtime.limits import check_table

# Within a concept's mean. An abbreviation's tokens say little of its meaning.
_PREFERRED_NAME_WEIGHT, _ABBREVIATION_WEIGHT = 2.0, 0.2
_ANCESTOR_WEIGHTS = (0.7, 0.5, 0.3)  # of its parents, their parents, and theirs
_CHILDREN_WEIGHT = 0.5
_CONTEXT_WEIGHT = 0.4
_LENGTH_SHARE = 0.85  # of the mean length of its names
# What all concepts share is subtracted. With this many concepts, half of it is.
_HALF_CENTRED_CONCEPTS = 300
_MIN_ABBREVIATION_LENGTH = 3


def with_concept_rows(table: Table, vocabulary: Vocabulary) -> Table:
    concepts = list(vocabulary.concepts())
    names = [list(_unambiguous_names(concept, vocabulary)) for concept in concepts]
    directions, lengths = _concept_vectors(table, vocabulary, concepts, names)
    has_row = np.flatnonzero(directions.any(axis=1) & np.array(list(map(bool, names))))
    base, size = base_tokenizer(table.tokenizer), len(table.vectors)
    check_table(table.name, size + len(has_row), directions.shape[1])
    rows = directions[has_row] * lengths[has_row, None]

    # A name of two concepts is the first one's. Any name comes before the forms of another.
    spelled = [
        (spelling, row)
        for row, number in enumerate(has_row.tolist(), size)
        for name in names[number]
        for spelling in dict.fromkeys(map(base.spell, (name, name[0].upper() + name[1:])))
    ]
    forms = word_forms_of(Lexicon())
    variants = [(x, row) for name, row in spelled for x in _variants(name, forms, vocabulary)]
    rows_by_name: dict[str, int] = {}
    for name, row in (*spelled, *variants):
        rows_by_name.setdefault(name, row)

    terms = dict(tokenizer_terms(table.tokenizer))
    if isinstance(base, WordTokenizer):
        # A word that the table lacks needs a token, or its name could not be told from a shorter.
        lacking = {x: None for name, _ in spelled for x in base.unknown_words(name) if is_term(x)}
        own = [x for x in lacking if x not in terms and x not in rows_by_name]
        terms |= {x: Meaning((row,), None) for row, x in enumerate(own, size + len(rows))}
        terms = {x: Meaning((rows_by_name[x],), None) for x in lacking if x in rows_by_name} | terms
        own_rows = table.ngrams.vectors_of(own) if table.ngrams else np.zeros((len(own), 1))
        rows = np.concatenate([rows, np.broadcast_to(own_rows, (len(own), rows.shape[1]))])
        is_known = terms.keys().__ge__
        rows_by_name = {x: y for x, y in rows_by_name.items() if is_known({*base.unknown_words(x)})}
    vectors = np.concatenate([table.vectors, rows.astype(table.vectors.dtype)])
    tokenizer = with_phrases(TermTokenizer(base, terms, len(vectors)), rows_by_name)
    return replace(table, vectors=vectors, tokenizer=tokenizer)


def _unambiguous_names(concept: Concept, vocabulary: Vocabulary) -> Iterator[str]:
    """Without its capitals, an abbreviation that is short or spells a word is ambiguous too."""
    for name in concept.names if concept.kind in REPORTED_KINDS else ():
        is_marked = name.endswith(AMBIGUOUS_MARK) or name + AMBIGUOUS_MARK in concept.synonyms
        needs_capitals = is_abbreviation(name) and (
            len(name) < _MIN_ABBREVIATION_LENGTH or name.lower() in vocabulary.english_words
        )
        is_plain = name[0].isalnum() and name[-1].isalnum() and name.lower() not in stop_words()
        if is_plain and not (is_marked or needs_capitals):
            yield name


def _variants(name: str, forms: WordForms, vocabulary: Vocabulary) -> Iterator[str]:
    """With and without hyphens, in the plural, and in British spelling."""
    for written in dict.fromkeys((name, name.replace("-", " "))):
        rest, space, last = written.rpartition(" ")
        for form in sorted(forms.inflected(last)) if last.islower() else [last]:
            is_english = form in vocabulary.english_words
            is_real = is_english or form in vocabulary.index.ids or "ae" in form or "oe" in form
            # "Shingle" is not the singular of "shingles", nor "acts" the plural of "ACT".
            may_be_other_word = len(form) < len(last) or last not in vocabulary.english_words
            if form == last or (is_real and (rest or not (is_english and may_be_other_word))):
                yield rest + space + form


def _concept_vectors(
    table: Table, vocabulary: Vocabulary, concepts: list[Concept], names: list[list[str]]
) -> tuple[Floats, Floats]:
    """Each concept's unit vector, (concepts, d), and the length that its row gets."""
    names = [own or [concept.name] for concept, own in zip(concepts, names, strict=True)]
    weights = [
        (_PREFERRED_NAME_WEIGHT if name == concept.name else 1)
        * (_ABBREVIATION_WEIGHT if is_abbreviation(name) else 1)
        for concept, own in zip(concepts, names, strict=True)
        for name in own
    ]
    sums = _sums(table, [name for own in names for name in own])
    weighted = np.array(weights, np.float32) * sums.any(axis=1)
    offsets = np.cumsum([0, *map(len, names)])
    mean_of_names = _averaging(csr_array((weighted, np.arange(len(weights)), offsets)))
    own, lengths = unit_rows(mean_of_names @ unit_rows(sums)), mean_of_names @ row_norms(sums)

    parents, children = (_mean_of_linked(vocabulary, x) for x in ("parent", "child"))
    total = own + _CHILDREN_WEIGHT * (children @ own)
    total += _CONTEXT_WEIGHT * unit_rows(_sums(table, [concept.context for concept in concepts]))
    ancestors = own
    for weight in _ANCESTOR_WEIGHTS:
        ancestors = parents @ ancestors
        total += weight * ancestors
    total = unit_rows(total)
    shared = total.sum(axis=0) / (len(total) + _HALF_CENTRED_CONCEPTS)
    usual_length = np.median(lengths[lengths > 0]) if lengths.any() else 0
    lengths = _LENGTH_SHARE * np.where(lengths > 0, lengths, usual_length)
    return unit_rows(total - shared * total.any(axis=1, keepdims=True)), lengths


def _sums(table: Table, texts: list[str]) -> Floats:
    ids, offsets = kernel_for(table.tokenizer).tokenize(texts)
    counts = csr_array(
        (np.ones(len(ids), np.float32), ids, offsets), (len(texts), len(table.vectors))
    )
    sums: Floats = counts @ table.vectors.astype(np.float32)
    return sums


def _mean_of_linked(vocabulary: Vocabulary, relation: str) -> csr_array:
    numbers, offsets = (vocabulary.arrays[f"{relation}_{x}"] for x in ("numbers", "offsets"))
    ones = np.ones(len(numbers), np.float32)
    return _averaging(csr_array((ones, numbers, offsets), (len(vocabulary), len(vocabulary))))


def _averaging(weights: csr_array) -> csr_array:
    totals = weights.sum(axis=1)
    return diags_array(1 / np.where(totals > 0, totals, 1), dtype=np.float32) @ weights
