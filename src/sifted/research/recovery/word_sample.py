"""Choose the words of a recovery test, and each word's sentences under each condition."""

import hashlib
import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from sifted.kernel.batches import Batch, as_text
from sifted.kernel.normalise import normalise

MIN_SENTENCE_WORDS = 4
_MAX_RANDOM_SENTENCES = 20_000  # the pool that the "random" condition draws from
# Some frequent words are not usable, and some usable words have too few distinct sentences. So
# for each word that is wanted, this many are checked, and this many have their sentences sampled.
_CHECKED_PER_WORD = 20
_SAMPLED_PER_WORD = 2
# Two or more letters that are not part of a compound or a contraction.
_WORD = re.compile(r"(?<![\w'-])[^\W\d_]{2,}(?![\w-]|'\w)")


class _SentenceSample:
    """Keeps the `size` distinct sentences with the highest hashes.

    That is a random sample which does not depend on the order of the sentences.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[tuple[int, str]] = []
        self._hashes: set[int] = set()

    def offer(self, sentence_hash: int, sentence: str) -> None:
        is_full = len(self._heap) == self._size
        if (is_full and sentence_hash <= self._heap[0][0]) or sentence_hash in self._hashes:
            return
        self._hashes.add(sentence_hash)
        heapq.heappush(self._heap, (sentence_hash, sentence))
        if is_full:
            lowest_hash, _ = heapq.heappop(self._heap)
            self._hashes.remove(lowest_hash)

    def sentences(self) -> list[str]:
        return [sentence for _, sentence in sorted(self._heap)]


class WordSample:
    """Frequent words in random order, each with a sample of the sentences that it occurs in.

    The corpus is read twice: to count words, and to sample sentences. Every word samples by the
    same hash, so words share sentences where they can, and there are fewer to encode.

    Args:
        read: Starts a new pass over the corpus.
        usable: Returns whether each of the given words may be chosen.
        words: The maximum number of words.
        contexts: The maximum number of sentences for each word.
        min_contexts: The number of sentences that a word must occur in.
        longest: Skip sentences of more than this many words.
        seed: For the hash, the order of the words and the "random" condition.
    """

    def __init__(
        self,
        read: Callable[[], Iterator[Batch]],
        usable: Callable[[list[str]], Iterable[bool]],
        *,
        words: int,
        contexts: int,
        min_contexts: int,
        longest: int,
        seed: int,
    ) -> None:
        frequent = _frequent_words(_sentences_with_words(read(), longest), min_contexts)
        frequent = frequent[: _CHECKED_PER_WORD * words]
        candidates = [word for word, ok in zip(frequent, usable(frequent), strict=True) if ok]
        candidates = candidates[: _SAMPLED_PER_WORD * words]

        samples = {word: _SentenceSample(contexts) for word in candidates}
        pool = _SentenceSample(_MAX_RANDOM_SENTENCES)
        if samples:
            for sentence, sentence_words in _sentences_with_words(read(), longest):
                digest = hashlib.blake2b(f"{seed} {sentence}".encode()).digest()
                sentence_hash = int.from_bytes(digest[:8])
                pool.offer(sentence_hash, sentence)
                for word in sentence_words:
                    if word in samples:
                        samples[word].offer(sentence_hash, sentence)

        sampled = {word: sample.sentences() for word, sample in samples.items()}
        needed = min(min_contexts, contexts)
        chosen = [word for word in candidates if len(sampled[word]) >= needed][:words]
        self._random = np.random.default_rng(seed)
        shuffled = [chosen[i] for i in self._random.permutation(len(chosen))]
        self.sentences = {word: sampled[word] for word in shuffled}
        self._pool = pool.sentences()

    def conditions(self) -> dict[str, list[list[str]]]:
        """Return, for each condition, the list of texts to encode for each word."""
        by_word = self.sentences.items()
        return {
            "included": list(self.sentences.values()),
            "left out": [[_remove_word(word, text) for text in texts] for word, texts in by_word],
            "random": [self._random_sentences_with(word, len(texts)) for word, texts in by_word],
        }

    def _random_sentences_with(self, word: str, count: int) -> list[str]:
        """Draw random sentences, and replace a random word of each with `word`."""
        sentences = []
        for i in self._random.integers(len(self._pool), size=count):
            words = self._pool[i].split()
            words[self._random.integers(len(words))] = word
            sentences.append(" ".join(words))
        return sentences


def distinct_inputs(conditions: Iterable[Sequence[Sequence[str]]]) -> list[str]:
    """Return each text once, the longest first.

    Batches then need little padding, and the progress bar overestimates the time that is left.
    """
    distinct = {text for inputs in conditions for texts in inputs for text in texts}
    return sorted(distinct, key=lambda text: (-len(text), text))


def _sentences_with_words(
    batches: Iterable[Batch], longest: int
) -> Iterator[tuple[str, list[str]]]:
    """Yield each sentence of a usable length, normalised, with its distinct lower-case words."""
    for batch in batches:
        for text in map(as_text, batch):
            if MIN_SENTENCE_WORDS <= len(text.split(None, longest)) <= longest:
                sentence = normalise(text, lowercase=False)
                yield sentence, list(dict.fromkeys(_WORD.findall(sentence.lower())))


def _frequent_words(sentences: Iterable[tuple[str, list[str]]], min_count: int) -> list[str]:
    """Return the words that occur in at least `min_count` sentences, the most frequent first."""
    counts = Counter(word for _, words in sentences for word in words)
    frequent = [word for word, count in counts.items() if count >= min_count]
    return sorted(frequent, key=lambda word: (-counts[word], word))


def _remove_word(word: str, text: str) -> str:
    """Remove every occurrence of the word, including those in "word's" and "word-like"."""
    rest = re.sub(rf"(?<!\w){re.escape(word)}(?:'s)?(?!\w)", "", text, flags=re.IGNORECASE)
    return " ".join(rest.split()) or "."
