"""Add the terms of a glossary, and those learned from a corpus, to a model."""

from collections.abc import Callable, Iterator

from sifted.adaptation.evidence import MAX_EXAMINED_WORDS, Evidence, TooLittleText
from sifted.adaptation.extending import extended_fit, with_expansions, with_rows
from sifted.adaptation.glossary import Glossary, glossary_entries
from sifted.adaptation.jargon import GLOSSARY, Term, Terms, find_terms
from sifted.common.arrays import Floats
from sifted.errors import pluralise, warn
from sifted.linear.statistics import Background
from sifted.model import ModelState
from sifted.model.data import Setup
from sifted.text import tokenizer_terms
from sifted.text.inputs import Batch, Texts, rereadable
from sifted.words.vocabulary import Vocabulary


def learn_terms(
    state: ModelState, texts: Texts, glossary: Glossary | None, *, discover: bool, min_count: int
) -> tuple[ModelState, Terms]:
    """Return the model with its new terms, and the examined words, the most frequent first."""
    entries = glossary_entries({} if glossary is None else glossary, state.table.tokenizer)
    requested = {term for term, expansion in entries.items() if not expansion}
    expansions = {term: expansion for term, expansion in entries.items() if expansion}
    setup = with_expansions(state.setup, expansions)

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
    setup = with_rows(setup, learned_vectors)
    if setup is not state.setup:
        fit = None if state.existing_fit is None else extended_fit(state.existing_fit, setup)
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
