"""The words of a recovery test, and each one's sentences under each condition."""

import hashlib
import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from sifted.text.inputs import Batch, as_text
from sifted.text.normalise import normalise

SHORTEST = 4
# Letters only, and no part of a compound or a contraction.
_WORD = re.compile(r"(?<![\w'-])[^\W\d_]{2,}(?![\w-]|'\w)")
_OTHERS = 20_000


class _Lowest:
    """The distinct sentences with the lowest hashes: a random sample that order cannot change."""

    def __init__(self, size: int) -> None:
        self._size, self._heap, self._held = size, list[tuple[int, str]](), set[int]()

    def offer(self, priority: int, sentence: str) -> None:
        full = len(self._heap) == self._size
        if (full and priority <= self._heap[0][0]) or priority in self._held:
            return
        self._held.add(priority)
        heapq.heappush(self._heap, (priority, sentence))
        if full:
            self._held.remove(heapq.heappop(self._heap)[0])

    def sentences(self) -> list[str]:
        return [sentence for _, sentence in sorted(self._heap)]


class WordSample:
    """Two passes. Words share sentences where they can, so there are fewer to encode."""

    def __init__(
        self,
        read: Callable[[], Iterator[Batch]],
        usable: Callable[[list[str]], Iterable[bool]],
        *,
        words: int,
        contexts: int,
        least: int,
        longest: int,
        seed: int,
    ) -> None:
        def sentences() -> Iterator[tuple[str, list[str]]]:
            for batch in read():
                for text in map(as_text, batch):
                    if SHORTEST <= len(text.split(None, longest)) <= longest:
                        text = normalise(text, lowercase=False)
                        yield text, list(dict.fromkeys(_WORD.findall(text.lower())))

        counts = Counter(word for _, found in sentences() for word in found)
        common = sorted((x for x in counts if counts[x] >= least), key=lambda x: (-counts[x], x))
        common = common[: 20 * words]
        common = [word for word, fits in zip(common, usable(common), strict=True) if fits]
        samples, others = (
            {word: _Lowest(contexts) for word in common[: 2 * words]},
            _Lowest(_OTHERS),
        )
        for text, found in sentences() if samples else ():
            priority = int.from_bytes(hashlib.blake2b(f"{seed} {text}".encode()).digest()[:8])
            others.offer(priority, text)
            for word in found:
                if word in samples:
                    samples[word].offer(priority, text)
        held = ((word, sample.sentences()) for word, sample in samples.items())
        enough = [(word, found) for word, found in held if len(found) >= min(least, contexts)]
        self._random = np.random.default_rng(seed)
        order = self._random.permutation(min(words, len(enough)))
        self.sentences = dict(enough[at] for at in order)
        self._others = others.sentences()

    def conditions(self) -> dict[str, list[list[str]]]:
        """For each condition, each word's inputs."""
        held = self.sentences.items()
        return {
            "included": list(self.sentences.values()),
            "left out": [[_without(word, text) for text in texts] for word, texts in held],
            "random": [self._planted(word, len(texts)) for word, texts in held],
        }

    def _planted(self, word: str, count: int) -> list[str]:
        """Random sentences, in each of which the word takes the place of another."""
        planted = []
        for at in self._random.integers(len(self._others), size=count):
            parts = self._others[at].split()
            parts[self._random.integers(len(parts))] = word
            planted.append(" ".join(parts))
        return planted


def _without(word: str, text: str) -> str:
    """Every form of it goes, also that in "word's" and "word-like"."""
    rest = re.sub(rf"(?<!\w){re.escape(word)}(?:'s)?(?!\w)", "", text, flags=re.IGNORECASE)
    return " ".join(rest.split()) or "."


def distinct_inputs(conditions: Iterable[Sequence[Sequence[str]]]) -> list[str]:
    """Each input once, the longest first: batches then need little padding, and time errs long."""
    found = {text for inputs in conditions for texts in inputs for text in texts}
    return sorted(found, key=lambda text: (-len(text), text))
