"""A table with rows for a vocabulary's concepts. Those of the default table are cached."""

from dataclasses import fields, replace

from sifted.embedding.vectors.table import Table, fingerprint
from sifted.kernel.arrays import Array
from sifted.kernel.tokenizers import SubwordTokenizer, TermTokenizer, tokenizer_phrases
from sifted.kernel.tokenizers.phrases import Phrases
from sifted.notes.vocabulary.loading import (
    Vocabularies,
    cached_arrays,
    load_vocabulary,
    sources_of,
    state_of_sources,
)

DEFAULT_TABLE = "default"


def named_table(table: Table, given: Vocabularies) -> Table:
    base = table.tokenizer
    if table.name != DEFAULT_TABLE or not isinstance(base, SubwordTokenizer):
        return _computed(table, given)

    def compute() -> dict[str, Array]:
        named = _computed(table, given)
        return {"vectors": named.vectors, **vars(tokenizer_phrases(named.tokenizer))}

    sources = sources_of(given)
    key = (sources, fingerprint(table), base.lowercase)
    arrays = cached_arrays("rows", key, state_of_sources(sources), compute)
    phrases = Phrases(*(arrays[field.name] for field in fields(Phrases)))
    vectors = arrays["vectors"]
    return replace(table, vectors=vectors, tokenizer=TermTokenizer(base, {}, len(vectors), phrases))


def _computed(table: Table, given: Vocabularies) -> Table:
    from sifted.embedding.vectors.concept_rows import with_concept_rows

    return with_concept_rows(table, load_vocabulary(given))
