"""Split a corpus into whole words, and count them."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain

import numpy as np

from sifted.kernel import kernel_for
from sifted.kernel.batches import Batch, as_text
from sifted.kernel.tokenizers import Tokenizer, WordTokenizer, base_tokenizer, tokenizer_terms
from sifted.kernel.tokenizers.words import split_words

# Rarer words are left out of every context, which bounds the memory.
MAX_VOCABULARY_SIZE = 200_000
# While counting, a counter that outgrows the first size is pruned to the second.
_MAX_COUNTER_SIZE = 10 * MAX_VOCABULARY_SIZE
_PRUNED_COUNTER_SIZE = 5 * MAX_VOCABULARY_SIZE
# Such as "c/o", "h&p" and "b.i.d".
_SHORTHAND = re.compile(r"[A-Za-z]{1,2}(?:[/&.][A-Za-z]{1,2})+")


class WordSplitter:
    """Splits text into whole words.

    A compound stays in one piece if it is shorthand, is in the table, or is in `keep_whole`.
    """

    def __init__(self, tokenizer: Tokenizer, keep_whole: Iterable[str] = ()) -> None:
        self._spell = WordTokenizer((), lowercase=tokenizer.lowercase).spell
        self._lowercase = tokenizer.lowercase
        base = base_tokenizer(tokenizer)
        self._table_words = base.ids if isinstance(base, WordTokenizer) else {}
        self._terms = {*tokenizer_terms(tokenizer), *keep_whole}

    def __call__(self, text: str) -> Iterable[str]:
        if text.isascii() and text.isalnum():
            return (text.lower() if self._lowercase else text,)
        return split_words(self._spell(text), self._stays_whole)

    def _stays_whole(self, compound: str) -> bool:
        known = compound in self._table_words or compound in self._terms
        return known or bool(_SHORTHAND.fullmatch(compound))


class WordCounts:
    """The words of a corpus and their counts.

    Attributes:
        words: The most frequent first. A word's position here is its word id.
        counts: How often each word occurs.
        uppercase_counts: How often each word occurs in upper case.
        kernel: Turns texts into word ids.
    """

    def __init__(
        self, corpus: Iterable[Batch], tokenizer: Tokenizer, keep_whole: Iterable[str] = ()
    ) -> None:
        counts, uppercase_counts = _count_words(corpus, WordSplitter(tokenizer, keep_whole))
        self.words = [word for word, _ in counts.most_common(MAX_VOCABULARY_SIZE)]
        self.counts = np.array([counts[word] for word in self.words], np.int64)
        self.uppercase_counts = np.array([uppercase_counts[word] for word in self.words], np.int64)
        self.kernel = kernel_for(WordTokenizer(self.words, lowercase=tokenizer.lowercase))

    def __len__(self) -> int:
        return len(self.words)

    def frequent_words(self, min_count: int) -> list[str]:
        """The words that occur at least `min_count` times, which are a prefix of `words`."""
        return self.words[: int((self.counts >= min_count).sum())]


def _count_words(corpus: Iterable[Batch], split: WordSplitter) -> tuple[Counter[str], Counter[str]]:
    """How often each word occurs, and how often it occurs in upper case."""
    counts: Counter[str] = Counter()
    uppercase_counts: Counter[str] = Counter()
    for batch in corpus:
        chunks = Counter(chain.from_iterable(as_text(text).split() for text in batch))
        for chunk, count in chunks.items():
            for word in split(chunk):
                counts[word] += count
                if chunk.isupper():
                    uppercase_counts[word] += count
        if len(counts) > _MAX_COUNTER_SIZE:
            counts = Counter(dict(counts.most_common(_PRUNED_COUNTER_SIZE)))
            uppercase_counts &= counts
    return counts, uppercase_counts
