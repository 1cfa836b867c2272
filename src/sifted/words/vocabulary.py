"""The whole words of a corpus."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain

import numpy as np

from sifted.kernel import kernel_for
from sifted.text import Tokenizer, WordTokenizer, base_tokenizer, tokenizer_terms
from sifted.text.inputs import Batch, as_text
from sifted.text.words import split_words

# The rarest words beyond this many are left out of every context, which bounds the memory.
MOST_WORDS = 200_000
# Such as "c/o", "h&p" and "b.i.d".
_SHORTHAND = re.compile(r"[A-Za-z]{1,2}(?:[/&.][A-Za-z]{1,2})+")


class Splitter:
    """Cuts text into whole words. A compound stays whole if it is shorthand, or in the table."""

    def __init__(self, tokenizer: Tokenizer, whole: Iterable[str] = ()) -> None:
        self._spell = WordTokenizer((), lowercase=tokenizer.lowercase).spell
        self._lowercase = tokenizer.lowercase
        base = base_tokenizer(tokenizer)
        self._known = base.ids if isinstance(base, WordTokenizer) else {}
        self._terms = {*tokenizer_terms(tokenizer), *whole}

    def __call__(self, text: str) -> Iterable[str]:
        if text.isascii() and text.isalnum():
            return (text.lower() if self._lowercase else text,)
        return split_words(self._spell(text), self._is_whole)

    def _is_whole(self, compound: str) -> bool:
        known = compound in self._known or compound in self._terms
        return known or bool(_SHORTHAND.fullmatch(compound))


class Vocabulary:
    """A corpus's words, the most frequent first, and a kernel that finds them in it."""

    def __init__(
        self, corpus: Iterable[Batch], tokenizer: Tokenizer, whole: Iterable[str] = ()
    ) -> None:
        counts, capitals = _count(corpus, Splitter(tokenizer, whole))
        self.words = [word for word, _ in counts.most_common(MOST_WORDS)]
        self.counts = np.array([counts[word] for word in self.words], np.int64)
        self.in_capitals = np.array([capitals[word] for word in self.words], np.int64)
        self.kernel = kernel_for(WordTokenizer(self.words, lowercase=tokenizer.lowercase))

    def __len__(self) -> int:
        return len(self.words)


def _count(corpus: Iterable[Batch], split: Splitter) -> tuple[Counter[str], Counter[str]]:
    """How often each word occurs, and how often in capitals."""
    counts: Counter[str] = Counter()
    capitals: Counter[str] = Counter()
    for batch in corpus:
        chunks = Counter(chain.from_iterable(as_text(text).split() for text in batch))
        for chunk, count in chunks.items():
            for word in split(chunk):
                counts[word] += count
                if chunk.isupper():
                    capitals[word] += count
        if len(counts) > 10 * MOST_WORDS:
            counts = Counter(dict(counts.most_common(5 * MOST_WORDS)))
            capitals &= counts
    return counts, capitals
