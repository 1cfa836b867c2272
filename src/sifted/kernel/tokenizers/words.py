"""A tokenizer for tables of whole words. It follows the Penn Treebank, but drops punctuation.

- Letters and digits stay together across one of `-'./_&`, and digits also across `,` and `:`.
- An abbreviation keeps its final full stop if the table has that form: "u.s.".
- Clitics are words of their own: "doesn't" is "does", "n't".
- A compound that the table lacks is split into its parts: "beta-blocker" is "beta", "blocker".

kernel/native/treebank.hpp follows the same rules.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from sifted.kernel.normalise import normalise

_LOWERCASE_CLITICS = ("n't", "'s", "'m", "'d", "'ll", "'re", "'ve")
CLITICS = [form for clitic in _LOWERCASE_CLITICS for form in (clitic, clitic.upper())]
JOINERS = "-'./_&"
# An ASCII letter or digit, or any non-ASCII character. The class is negated because a range up to
# U+10FFFF compiles slowly.
LETTER = r"[^\x00-/:-@\[-`{-\x7f]"

_LETTERS = f"{LETTER}+"
_PART = re.compile(_LETTERS)
_COMPOUND = re.compile(rf"({_LETTERS}(?:(?:[{JOINERS}]|(?<=[0-9])[,:](?=[0-9])){_LETTERS})*)(\.?)")
_CLITIC = re.compile(f"(?:{'|'.join(CLITICS)})?$")
_NOT_ASCII = re.compile("[^\x00-\x7f]")


class WordTokenizer:
    """Splits texts into words and looks them up in a list. A word's id is its index in the list."""

    kind = "words"

    def __init__(self, words: Sequence[str], *, lowercase: bool) -> None:
        self.tokens = words
        self.size = len(words)
        self.lowercase = lowercase

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "ids"}

    def to_json(self) -> str:
        return json.dumps(list(self.tokens))

    @cached_property
    def ids(self) -> dict[str, int]:
        """Each normalised word's id. "paris" uses the row of "Paris" only if it has none itself."""
        ids: dict[str, int] = {}
        variants: dict[str, int] = {}
        for index, word in enumerate(self.tokens):
            form = normalise(word, lowercase=self.lowercase)
            if form == word:
                ids.setdefault(word, index)
            else:
                variants.setdefault(form, index)
        ids.update((form, index) for form, index in variants.items() if form not in ids)
        ids.pop("", None)
        return ids

    def spell(self, text: str) -> str:
        """The normalised text, with punctuation and symbols outside ASCII turned to spaces."""
        return _NOT_ASCII.sub(_letter_or_space, normalise(text, lowercase=self.lowercase))

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        ids = self.ids
        return [[ids[word] for word in self.words(text) if word in ids] for text in texts]

    tokenize_spelled = tokenize

    def unknown_words(self, text: str) -> list[str]:
        return [word for word in self.words(text) if word not in self.ids]

    def words(self, text: str) -> Iterator[str]:
        """The text's words, known or not."""
        return split_words(self.spell(text), self.ids.__contains__)


def split_words(spelled: str, is_whole: Callable[[str], bool]) -> Iterator[str]:
    """Split the output of `spell` into words. A compound is kept if `is_whole` accepts it."""
    for chunk in spelled.split():
        if _CLITIC.match(chunk):
            yield chunk
            continue
        for compound, full_stop in _COMPOUND.findall(chunk):
            if full_stop and "." in compound and is_whole(compound + full_stop):
                yield compound + full_stop
                continue
            stem = _CLITIC.sub("", compound, count=1)
            if is_whole(stem):
                yield stem
            else:
                yield from _PART.findall(stem)
            if stem != compound:
                yield compound[len(stem) :]


def _letter_or_space(match: re.Match[str]) -> str:
    """Keep letters, combining marks and numbers. Replace any other character with a space."""
    return match[0] if unicodedata.category(match[0])[0] in "LMN" else " "
