"""Add the terms of a glossary, and those learned from a corpus, to a model."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from sifted.adaptation.evidence import MAX_EXAMINED_WORDS, Evidence, TooLittleText
from sifted.adaptation.glossary import Glossary, glossary_entries
from sifted.adaptation.jargon import GLOSSARY, Term, Terms, find_terms
from sifted.common.arrays import Array, Floats, aligned_zeros
from sifted.errors import SiftedError, pluralise, warn
from sifted.linear.precision import quantise_table
from sifted.linear.statistics import Background
from sifted.model import ModelState
from sifted.model.data import Fit, Setup
from sifted.text import TermTokenizer, base_tokenizer, tokenizer_terms
from sifted.text.inputs import Batch, Texts, rereadable
from sifted.text.terms import Meaning
from sifted.words.vocabulary import Vocabulary


def learn_terms(
    state: ModelState, texts: Texts, glossary: Glossary | None, *, discover: bool, min_count: int
) -> tuple[ModelState, Terms]:
    """Return the model with its new terms, and the examined words, the most frequent first."""
    entries = glossary_entries({} if glossary is None else glossary, state.table.tokenizer)
    requested = {term for term, expansion in entries.items() if not expansion}
    expansions = {term: expansion for term, expansion in entries.items() if expansion}
    setup = _with_expansions(state.setup, expansions)

    learned_vectors: dict[str, Floats] = {}
    with rereadable(texts) as read:
        vocabulary = Vocabulary(read(), setup.table.tokenizer, keep_whole=entries)
        terms = _glossary_terms(expansions, vocabulary)
        if (discover or requested) and len(vocabulary):
            context_model = _fit_context_model(state, setup, read)
            excluded = {*tokenizer_terms(setup.table.tokenizer), *expansions}
            try:
                evidence = Evidence(context_model.word_vectors(), vocabulary, read, min_count)
            except TooLittleText as error:
                warn(str(error))
            else:
                for term, vector in find_terms(evidence, requested, excluded, discover=discover):
                    terms.append(term)
                    if term.learned:
                        learned_vectors[term.term] = context_model.fit.correction.undo(vector)

    missed = sorted(requested - learned_vectors.keys())
    if missed:
        warn(
            f"{pluralise(len(missed), 'term')} of the glossary, such as {missed[0]!r}, could not "
            f"be learned: that takes {pluralise(min_count, 'use')} or more, among the "
            f"{MAX_EXAMINED_WORDS:,} most frequent words. Give expansions for them, or more text."
        )
    setup = _with_learned_vectors(setup, learned_vectors)
    if setup is not state.setup:
        fit = None if state.existing_fit is None else _extended_fit(state.existing_fit, setup)
        state = state.with_setup(setup, fit)
    return state, Terms(sorted(terms, key=lambda term: -term.count))


def _glossary_terms(expansions: dict[str, str], vocabulary: Vocabulary) -> list[Term]:
    counts = dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))
    return [
        Term(
            term=term,
            count=counts.get(term, 0),
            kind=GLOSSARY,
            expansion=expansion,
            nearest=(),
            confidence=1.0,
            learned=term != expansion,
        )
        for term, expansion in expansions.items()
    ]


def _fit_context_model(
    state: ModelState, setup: Setup, read: Callable[[], Iterator[Batch]]
) -> ModelState:
    """The model that encodes contexts: `auto` fitted on the corpus, whatever the user's method."""
    auto = Setup(setup.table, "auto", {}, Background(setup.background.stops))
    return state.with_setup(auto).fitted_on(text for batch in read() for text in batch)


def _extended_fit(fit: Fit, setup: Setup) -> Fit:
    """Apply the same correction to the table's new rows, which get the rarest token's weight."""
    vectors = setup.table.vectors
    old_size = len(fit.folded.cells)
    added = len(vectors) - old_size
    if not added:
        return fit
    correction = fit.correction
    rows = [fit.folded.to_float32(), correction.fold_unknown(vectors[old_size:])]
    folded = quantise_table(setup.precision, np.concatenate(rows, out=aligned_zeros(vectors.shape)))
    if correction.weights is not None:
        weights = _padded(correction.weights, added, correction.weights.max())
        correction = replace(correction, weights=weights)
    statistics = replace(fit.statistics, counts=_padded(fit.statistics.counts, added))
    return replace(fit, statistics=statistics, correction=correction, folded=folded)


def _with_expansions(setup: Setup, expansions: dict[str, str]) -> Setup:
    """Make each term tokenize as its expansion. A term that expands to itself is removed."""
    if not expansions:
        return setup
    tokenizer = setup.table.tokenizer
    terms = dict(tokenizer_terms(tokenizer))
    token_ids = base_tokenizer(tokenizer).tokenize(list(expansions.values()))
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


def _with_learned_vectors(setup: Setup, learned: dict[str, Floats]) -> Setup:
    """Append a row to the table for each learned term."""
    if not learned:
        return setup
    old_vectors = setup.table.vectors
    vectors = np.concatenate([old_vectors, np.array(list(learned.values()), old_vectors.dtype)])
    new_terms = {term: Meaning((row,), None) for row, term in enumerate(learned, len(old_vectors))}
    terms = tokenizer_terms(setup.table.tokenizer) | new_terms

    frequencies = setup.background.frequencies
    background = replace(
        setup.background,
        stops=_padded(setup.background.stops, len(learned)),
        frequencies=None if frequencies is None else _padded(frequencies, len(learned)),
    )
    return _with_terms(replace(setup, background=background), terms, vectors)


def _with_terms(setup: Setup, terms: dict[str, Meaning], vectors: Floats) -> Setup:
    tokenizer = TermTokenizer(base_tokenizer(setup.table.tokenizer), terms, len(vectors))
    return replace(setup, table=replace(setup.table, vectors=vectors, tokenizer=tokenizer))


def _padded(values: Array, added: int, value: float = 0) -> Array:
    return np.pad(values, (0, added), constant_values=value)
