"""Make an index's model lose the words that only deleted texts had."""

import hashlib
from collections.abc import Collection, Iterable

from sifted.embedder import Embedder, embedder_of, state_of
from sifted.embedding.adaptation.extending import without_terms
from sifted.io.index.state import ANY_WORD
from sifted.kernel.tokenizers import tokenizer_phrases, tokenizer_terms
from sifted.kernel.tokenizers.terms import whole_runs


def words_held(model: Embedder, texts: Iterable[str]) -> set[str]:
    """The hashes of those words of the texts that the model's terms and expansions spell out."""
    return set(
        map(_hashed, _occurring(model, set().union(*_words_of_terms(model).values()), texts))
    )


def without_words(model: Embedder, deleted: Collection[str], texts: Iterable[str]) -> Embedder:
    """The model without the terms that have a word of `deleted` which none of the texts has."""
    state = state_of(model)
    words = _words_of_terms(model)
    suspects = {word for own in words.values() for word in own if _hashed(word) in deleted}
    if ANY_WORD in deleted:
        suspects.update(*(words[term] for term in words.keys() - state.glossary().keys()))
    gone = suspects - _occurring(model, suspects, texts)
    terms = {term for term, own in words.items() if not own.isdisjoint(gone)}
    return embedder_of(without_terms(state, terms)) if terms else model


def _words_of_terms(model: Embedder) -> dict[str, set[str]]:
    """A word of the vocabulary's names did not come from the texts."""
    tokenizer = state_of(model).table.tokenizer
    terms, phrases = tokenizer_terms(tokenizer), tokenizer_phrases(tokenizer)
    known = set(whole_runs(" ".join(phrases.rows_by_name()))) if terms and phrases else set()
    return {
        term: set(whole_runs(tokenizer.spell(f"{term} {meaning.expansion or ''}"))) - known
        for term, meaning in terms.items()
    }


def _occurring(model: Embedder, words: set[str], texts: Iterable[str]) -> set[str]:
    spell = state_of(model).table.tokenizer.spell
    unseen = set(words)
    for text in texts:
        if not unseen:
            break
        unseen.difference_update(whole_runs(spell(text)))
    return words - unseen


def _hashed(word: str) -> str:
    return hashlib.sha256(word.encode(errors="replace")).hexdigest()[:16]
