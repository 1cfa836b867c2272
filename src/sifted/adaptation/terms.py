"""`learn_terms`: from a corpus and a glossary to a model with terms."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sifted.adaptation.evidence import MOST_WORDS, Evidence, TooLittleText
from sifted.adaptation.glossary import Glossary, glossary_entries
from sifted.adaptation.jargon import LISTED, Term, Terms, find_terms
from sifted.common.arrays import Floats, aligned_zeros
from sifted.errors import SiftedError, pluralise, warn
from sifted.linear.precision import quantise_table
from sifted.linear.statistics import Background
from sifted.model import ModelState
from sifted.model.data import Fit, Setup
from sifted.text import TermTokenizer, base_tokenizer, tokenizer_terms
from sifted.text.inputs import Texts, rereadable
from sifted.text.terms import Meaning
from sifted.words.vocabulary import Vocabulary


def learn_terms(
    state: ModelState, texts: Texts, glossary: Glossary | None, *, discover: bool, min_count: int
) -> tuple[ModelState, Terms]:
    """The model with its new terms, and the words that were examined, the most frequent first."""
    setup = state.setup
    entries = glossary_entries({} if glossary is None else glossary, setup.table.tokenizer)
    wanted = {term for term, expansion in entries.items() if not expansion}
    listed = {term: expansion for term, expansion in entries.items() if expansion}
    setup = _with_expansions(setup, listed)
    learned: dict[str, Floats] = {}
    with rereadable(texts) as read:
        vocabulary = Vocabulary(read(), setup.table.tokenizer, entries)
        counts = dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))
        terms = [
            Term(term, counts.get(term, 0), LISTED, expansion, (), 1.0, term != expansion)
            for term, expansion in listed.items()
        ]
        if (discover or wanted) and len(vocabulary):
            # Contexts are read under `auto`, fitted on these texts, whatever the model's method.
            own = Setup(setup.table, "auto", {}, Background(setup.background.stops))
            reader = state.with_setup(own).fitted_on(text for batch in read() for text in batch)
            settled = {*tokenizer_terms(setup.table.tokenizer), *listed}
            try:
                evidence = Evidence(reader.word_vectors(), vocabulary, read, min_count)
            except TooLittleText as error:
                warn(str(error))
            else:
                for term, vector in find_terms(evidence, wanted, settled, discover=discover):
                    terms.append(term)
                    if term.learned:
                        learned[term.term] = reader.fit.correction.undo(vector)
    if missed := sorted(wanted - learned.keys()):
        warn(
            f"{pluralise(len(missed), 'term')} of the glossary, such as {missed[0]!r}, could not "
            f"be learned: that takes {pluralise(min_count, 'use')} or more, among the "
            f"{MOST_WORDS:,} most frequent words. Give expansions for them, or more text."
        )
    setup = _with_rows(setup, learned)
    if setup is not state.setup:
        state = state.with_setup(setup, state.existing_fit and _extended(state.fit, setup))
    return state, Terms(sorted(terms, key=lambda term: -term.count))


def _extended(fit: Fit, setup: Setup) -> Fit:
    """The same correction, on a table that may have grown. A new row weighs as the rarest does."""
    vectors, correction = setup.table.vectors, fit.correction
    known, added = len(fit.folded.cells), len(vectors) - len(fit.folded.cells)
    if not added:
        return fit
    rows = [fit.folded.floats(), correction.fold_unknown(vectors[known:])]
    folded = quantise_table(setup.precision, np.concatenate(rows, out=aligned_zeros(vectors.shape)))
    if (weights := correction.weights) is not None:
        correction = replace(correction, weights=_padded(weights, added, weights.max()))
    statistics = replace(fit.statistics, counts=_padded(fit.statistics.counts, added))
    return replace(fit, statistics=statistics, correction=correction, folded=folded)


def _with_expansions(setup: Setup, expansions: dict[str, str]) -> Setup:
    tokenizer = setup.table.tokenizer
    terms = dict(tokenizer_terms(tokenizer))
    found = base_tokenizer(tokenizer).tokenize(list(expansions.values()))
    for (term, expansion), ids in zip(expansions.items(), found, strict=True):
        if term == expansion:
            terms.pop(term, None)
        elif ids:
            terms[term] = Meaning(tuple(ids), expansion)
        else:
            raise SiftedError(
                f"The vectors know no word of {expansion!r}, the expansion of {term!r}. "
                "Use other words, or leave the expansion empty to learn the term from the text."
            )
    return _with_terms(setup, terms, setup.table.vectors) if expansions else setup


def _with_rows(setup: Setup, rows: dict[str, Floats]) -> Setup:
    if not rows:
        return setup
    vectors, background = setup.table.vectors, setup.background
    own = {term: Meaning((at,), None) for at, term in enumerate(rows, len(vectors))}
    frequencies = background.frequencies
    background = replace(
        background,
        stops=_padded(background.stops, len(rows)),
        frequencies=None if frequencies is None else _padded(frequencies, len(rows)),
    )
    grown = np.concatenate([vectors, np.array(list(rows.values()), vectors.dtype)])
    terms = tokenizer_terms(setup.table.tokenizer) | own
    return _with_terms(replace(setup, background=background), terms, grown)


def _with_terms(setup: Setup, terms: dict[str, Meaning], vectors: Floats) -> Setup:
    tokenizer = TermTokenizer(base_tokenizer(setup.table.tokenizer), terms, len(vectors))
    return replace(setup, table=replace(setup.table, vectors=vectors, tokenizer=tokenizer))


def _padded(values: NDArray[Any], added: int, value: float = 0) -> NDArray[Any]:
    return np.pad(values, (0, added), constant_values=value)
