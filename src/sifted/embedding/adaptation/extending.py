"""Extend a model's table: give words rows of their own, or make them read as other words."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from sifted.embedding.model.data import Fit, Setup
from sifted.embedding.model.state import ModelState
from sifted.embedding.vectors.phrases import with_phrases
from sifted.errors import SiftedError
from sifted.kernel.arrays import Array, Floats, aligned_zeros
from sifted.kernel.precision import with_more_rows
from sifted.kernel.tokenizers import (
    TermTokenizer,
    base_tokenizer,
    tokenizer_phrases,
    tokenizer_terms,
)
from sifted.kernel.tokenizers.terms import Meaning


def with_rows(setup: Setup, rows: Mapping[str, Floats]) -> Setup:
    """Append a row to the table for each of these words."""
    if not rows:
        return setup
    old_vectors = setup.table.vectors
    vectors = np.concatenate([old_vectors, np.array(list(rows.values()), old_vectors.dtype)])
    new_terms = {word: Meaning((row,), None) for row, word in enumerate(rows, len(old_vectors))}
    terms = tokenizer_terms(setup.table.tokenizer) | new_terms

    frequencies = setup.background.frequencies
    background = replace(
        setup.background,
        stops=padded(setup.background.stops, len(rows)),
        frequencies=None if frequencies is None else padded(frequencies, len(rows)),
    )
    return _with_terms(replace(setup, background=background), terms, vectors)


def with_expansions(setup: Setup, expansions: Mapping[str, str]) -> Setup:
    """Make each term tokenize as its expansion. A term that expands to itself is removed."""
    if not expansions:
        return setup
    tokenizer = setup.table.tokenizer
    terms = dict(tokenizer_terms(tokenizer))
    # An expansion's words use their own rows, but are not expanded in turn.
    own_rows = {term: meaning for term, meaning in terms.items() if meaning.expansion is None}
    reader = TermTokenizer(base_tokenizer(tokenizer), own_rows, tokenizer.size)
    token_ids = reader.tokenize(list(expansions.values()))
    for (term, expansion), ids in zip(expansions.items(), token_ids, strict=True):
        if term == expansion:
            terms.pop(term, None)
        elif ids:
            terms[term] = Meaning(tuple(ids), expansion)
        else:
            raise SiftedError(
                f"The vectors know no word of {expansion!r}, the expansion of {term!r}. "
                "Use other words, or leave the expansion empty to learn the term from the text."
            )
    return _with_terms(setup, terms, setup.table.vectors)


def without_terms(state: ModelState, removed: Collection[str]) -> ModelState:
    """Remove these terms, and clear the rows that they had. Other tokens keep their ids."""
    table, fit = state.table, state.fit
    terms = tokenizer_terms(table.tokenizer)
    rows = [terms[term].ids[0] for term in removed if terms[term].expansion is None]

    def cleared(values: Array) -> Array:
        copy = aligned_zeros(values.shape, values.dtype)
        copy[:] = values
        copy[rows] = 0
        return copy

    kept = {term: meaning for term, meaning in terms.items() if term not in removed}
    statistics = replace(fit.statistics, counts=cleared(fit.statistics.counts))
    fit = replace(
        fit, statistics=statistics, folded=fit.folded._replace(cells=cleared(fit.folded.cells))
    )
    return state.with_setup(_with_terms(state.setup, kept, cleared(table.vectors)), fit)


def extended_fit(fit: Fit, setup: Setup) -> Fit:
    """Apply the same correction to the table's new rows, which get the rarest token's weight."""
    vectors = setup.table.vectors
    old_size = len(fit.folded.cells)
    added = len(vectors) - old_size
    if not added:
        return fit
    correction = fit.correction
    folded = with_more_rows(fit.folded, correction.fold_unknown(vectors[old_size:]))
    if correction.weights is not None:
        weights = padded(correction.weights, added, correction.weights.max())
        correction = replace(correction, weights=weights)
    statistics = replace(fit.statistics, counts=padded(fit.statistics.counts, added))
    return replace(fit, statistics=statistics, correction=correction, folded=folded)


def padded(values: Array, added: int, value: float = 0) -> Array:
    return np.pad(values, (0, added), constant_values=value)


def _with_terms(setup: Setup, terms: dict[str, Meaning], vectors: Floats) -> Setup:
    tokenizer = TermTokenizer(base_tokenizer(setup.table.tokenizer), terms, len(vectors))
    if phrases := tokenizer_phrases(setup.table.tokenizer):
        tokenizer = with_phrases(tokenizer, phrases.rows_by_name())
    return replace(setup, table=replace(setup.table, vectors=vectors, tokenizer=tokenizer))
