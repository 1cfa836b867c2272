"""The uses of one word or phrase: where it stands in a text, and the words around it."""

import re
from typing import NamedTuple

from sifted.errors import SiftedError
from sifted.text import Tokenizer
from sifted.text.normalise import normalise
from sifted.words.vocabulary import Splitter


class Context(NamedTuple):
    words: list[str]
    distances: list[int]  # of each word from the nearest use; 1 is next to it


class Finder:
    def __init__(self, phrase: str, tokenizer: Tokenizer) -> None:
        self._split, self._lowercase = Splitter(tokenizer), tokenizer.lowercase
        if not isinstance(phrase, str) or not phrase.strip():
            raise SiftedError(f"The word cannot be {phrase!r}. Give a word or a phrase.")
        self.phrase = normalise(phrase, lowercase=self._lowercase)
        self.pattern = re.compile(rf"(?<!\w)(?<!\w'){re.escape(self.phrase)}(?!\w|'t\b)")

    def context(self, text: str, reach: int | None) -> Context | None:
        """The words within `reach` of any use; None if the text has no use."""
        stretches = self.pattern.split(normalise(text, lowercase=self._lowercase))
        if len(stretches) == 1:
            return None
        found = Context([], [])
        for index, stretch in enumerate(stretches):
            words = list(self._split(stretch))
            for at, word in enumerate(words):
                after = [at + 1] if index else []
                before = [len(words) - at] if index < len(stretches) - 1 else []
                if (distance := min(after + before)) <= (reach or distance):
                    found.words.append(word)
                    found.distances.append(distance)
        return found
