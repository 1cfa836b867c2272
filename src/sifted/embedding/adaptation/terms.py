"""Add the terms of a glossary, and those learned from a corpus, to a model."""

from collections.abc import Callable, Iterator

import numpy as np

from sifted.embedding.adaptation.abbreviations import AbbreviationFinder
from sifted.embedding.adaptation.evidence import MAX_EXAMINED_WORDS, TooLittleText, WordEvidence
from sifted.embedding.adaptation.extending import extended_fit, with_expansions, with_rows
from sifted.embedding.adaptation.glossary import Glossary, glossary_entries
from sifted.embedding.adaptation.jargon import ABBREVIATION, GLOSSARY, Term, find_terms
from sifted.embedding.adaptation.sampling import sample_of
from sifted.embedding.linear.statistics import Background
from sifted.embedding.model.data import Setup
from sifted.embedding.model.state import ModelState
from sifted.embedding.model.word_vectors import WordVectors
from sifted.embedding.words.counts import WordCounts
from sifted.errors import pluralise, warn
from sifted.io.rows import RowList
from sifted.kernel.arrays import Floats
from sifted.kernel.batches import Batch, Texts, as_text, rereadable
from sifted.kernel.tokenizers import tokenizer_terms
from sifted.kernel.tokenizers.terms import is_term
from sifted.notes.abbreviations import abbreviations_of
from sifted.notes.lexicon import Lexicon

_MAX_SAMPLE_TEXTS = 300_000


def learn_terms(
    state: ModelState,
    texts: Texts,
    glossary: Glossary | None,
    lexicon: Lexicon,
    *,
    discover: bool,
    min_count: int,
) -> tuple[ModelState, RowList[Term]]:
    """Return the model with its new terms, and the examined words, abbreviations first."""
    entries = glossary_entries({} if glossary is None else glossary, state.table.tokenizer)
    requested = {term for term, expansion in entries.items() if not expansion}
    expansions = {term: expansion for term, expansion in entries.items() if expansion}
    setup = with_expansions(state.setup, expansions)

    learned_vectors: dict[str, Floats] = {}
    with rereadable(texts) as read:
        vocabulary = WordCounts(read(), setup.table.tokenizer, keep_whole=entries)
        terms = _glossary_terms(expansions, vocabulary)
        if (discover or requested) and len(vocabulary):
            context_model = _fit_context_model(state, setup, read)
            word_vectors = context_model.word_vectors()
            # An adapted model has a row for every frequent word, whether it knows the word or not.
            earlier = (
                state.glossary() if setup.adaptation else tokenizer_terms(setup.table.tokenizer)
            )
            excluded = {*earlier, *expansions}
            counts = {
                word: int(count)
                for word, count in zip(
                    vocabulary.frequent_words(min_count), vocabulary.counts, strict=False
                )
                if word in requested or (discover and word not in excluded)
            }
            found = list(_abbreviation_terms(counts, read, word_vectors, lexicon))
            known = {term.term for term, _ in found}
            try:
                evidence = WordEvidence(word_vectors, vocabulary, read, min_count)
            except TooLittleText as error:
                warn(str(error))
            else:
                found += find_terms(
                    evidence, requested - known, excluded | known, discover=discover
                )
            for term, vector in found:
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
    terms.sort(key=lambda term: (not (term.expansion or term.senses), -term.count))
    return state, RowList(Term, terms)


def _abbreviation_terms(
    counts: dict[str, int],
    read: Callable[[], Iterator[Batch]],
    word_vectors: WordVectors,
    lexicon: Lexicon,
) -> Iterator[tuple[Term, Floats]]:
    """The abbreviations among these words, each with the corrected vector that it should get."""
    texts = (as_text(text) for batch in read() for text in batch)
    sample = sample_of(texts, seed=0, max_texts=_MAX_SAMPLE_TEXTS)
    if not sample:
        return
    finder = AbbreviationFinder(sample, word_vectors, abbreviations_of(lexicon))
    # A model that keeps case has several spellings of a word. The most frequent is the term.
    spellings: dict[str, str] = {}
    for word in filter(is_term, counts):
        spellings.setdefault(word.lower(), word)
    for found in finder.find(spellings):
        word, senses = spellings[found.short_form], found.senses
        # A word's vector is the mean of its senses' vectors, weighted by their shares (Theorem 2).
        vector = np.array(list(senses.values())) @ word_vectors.unweighted(list(senses))
        if not vector.any():
            continue
        shares = [f"{sense} {share:.0%}" for sense, share in senses.items() if len(senses) > 1]
        fields = (found.expansion, tuple(senses), round(found.confidence, 2))
        yield (
            Term(word, counts[word], ABBREVIATION, *fields, learned=True, senses=tuple(shares)),
            vector,
        )


def _glossary_terms(expansions: dict[str, str], vocabulary: WordCounts) -> list[Term]:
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
