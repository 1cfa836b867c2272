"""Choose the texts that adaptation trains on, and the words that get rows of their own."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import chain

from sifted.kernel.tokenizers import Tokenizer, WordTokenizer, base_tokenizer, tokenizer_terms
from sifted.kernel.tokenizers.terms import whole_runs
from sifted.runtime.memo import Memo

MAX_TEXTS = 50_000
MAX_CHARACTERS = 30_000_000
MAX_TEXT_LENGTH = 20_000  # characters. The rest of a longer text is not used.
MAX_WORDS = 50_000
_MAX_WORD_LENGTH = 30


def sample_of(texts: Iterable[str], seed: int, max_texts: int = MAX_TEXTS) -> list[str]:
    """The distinct texts with the lowest hashes that fit the limits, whatever their order."""
    salt = blake2b(str(seed).encode(), digest_size=16).digest()
    heap: list[tuple[int, str]] = []  # with negated hashes, so the highest is on top
    kept: set[str] = set()
    characters = 0
    cutoff = 2**64
    for whole in texts:
        text = whole[:MAX_TEXT_LENGTH].strip()
        digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8, salt=salt).digest()
        rank = int.from_bytes(digest)
        if rank >= cutoff or not text or text in kept:
            continue
        heapq.heappush(heap, (-rank, text))
        kept.add(text)
        characters += len(text)
        while len(heap) > max_texts or characters > MAX_CHARACTERS:
            negated_rank, dropped = heapq.heappop(heap)
            kept.remove(dropped)
            characters -= len(dropped)
            cutoff = -negated_rank
    return [text for _, text in sorted(heap)]


def frequent_words(texts: Sequence[str], tokenizer: Tokenizer, min_texts: int) -> list[str]:
    """The words that `min_texts` of the texts have, and that have no row yet. Numbers get none."""
    base, terms = base_tokenizer(tokenizer), tokenizer_terms(tokenizer)

    def candidates(chunk: str) -> list[str]:
        if isinstance(base, WordTokenizer):
            words = [word for word in base.unknown_words(chunk) if whole_runs(word) == [word]]
        else:
            words = whole_runs(base.spell(chunk))
        return [
            word
            for word in words
            if word[0].isalpha() and word.isalnum() and len(word) <= _MAX_WORD_LENGTH
        ]

    words_of = Memo(candidates).__getitem__
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(set(chain.from_iterable(map(words_of, set(text.split())))))
    frequent = [word for word, count in counts.items() if count >= min_texts and word not in terms]
    return sorted(frequent, key=lambda word: (-counts[word], word))[:MAX_WORDS]
