"""Find the uses of a word or phrase in a text, and the words around them."""

import re
from typing import NamedTuple

from sifted.embedding.words.counts import WordSplitter
from sifted.errors import SiftedError
from sifted.kernel.normalise import normalise
from sifted.kernel.tokenizers import Tokenizer


class UseContext(NamedTuple):
    words: list[str]
    distances: list[int]  # of each word from the nearest use; 1 is adjacent


class ContextFinder:
    """Extracts the context of one word or phrase from texts."""

    def __init__(self, phrase: str, tokenizer: Tokenizer) -> None:
        if not isinstance(phrase, str) or not phrase.strip():
            raise SiftedError(f"The word cannot be {phrase!r}. Give a word or a phrase.")
        self._split = WordSplitter(tokenizer)
        self._lowercase = tokenizer.lowercase
        self.phrase = normalise(phrase, lowercase=self._lowercase)
        # Whole words only: "can" is not in "can't", nor "s" in "it's".
        self._pattern = re.compile(rf"(?<!\w)(?<!\w'){re.escape(self.phrase)}(?!\w|'t\b)")

    def context(self, text: str, max_distance: int | None) -> UseContext | None:
        """The words within `max_distance` of any use, or None if the text has no use."""
        segments = self._pattern.split(normalise(text, lowercase=self._lowercase))
        if len(segments) == 1:
            return None
        context = UseContext([], [])
        for index, segment in enumerate(segments):
            words = list(self._split(segment))
            for position, word in enumerate(words):
                from_previous_use = position + 1
                to_next_use = len(words) - position
                if index == 0:
                    distance = to_next_use
                elif index == len(segments) - 1:
                    distance = from_previous_use
                else:
                    distance = min(from_previous_use, to_next_use)
                if max_distance is None or distance <= max_distance:
                    context.words.append(word)
                    context.distances.append(distance)
        return context
