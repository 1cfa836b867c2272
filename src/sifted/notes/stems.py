"""English stems, by the Snowball stemmer."""

import tantivy

_STEMMER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)


def stem(word: str) -> str:
    """The stem of a word in lower case. A code, or a word of another script, stays whole."""
    return _STEMMER.analyze(word)[0] if word.isascii() and word.isalpha() else word
