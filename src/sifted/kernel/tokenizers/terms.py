"""Add terms, which are jargon or the words of an adapted model, to a table's tokenizer.

A term matches a whole run of letters and digits, or several runs with punctuation between them
("c/o"). It does not match after an apostrophe inside a word. The longest term wins. The text before
and after a term is tokenized as if there were spaces around the term.

kernel/native/terms.hpp follows the same rules.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from sifted.kernel.tokenizers.phrases import PhraseReplacer, Phrases
from sifted.kernel.tokenizers.subwords import SubwordTokenizer
from sifted.kernel.tokenizers.words import WordTokenizer

MAX_TERM_LENGTH = 64

# As in words.py, but without the dashes, bullets and quotation marks outside ASCII.
LETTER = r"[^\x00-/:-@\[-`{-\x7f«·»‐-‧]"

_RUN = re.compile(f"{LETTER}+")
# A run at which a term may start.
_FIRST_RUN = re.compile(f"(?<!{LETTER})(?<!{LETTER}'){LETTER}+")


class Meaning(NamedTuple):
    """The token ids that a term is replaced with."""

    ids: tuple[int, ...]
    expansion: str | None  # from a glossary; None if the term has a learned vector


class TermTokenizer:
    """Finds terms in a text, and passes the rest of the text to the `base` tokenizer.

    The keys of `terms` are in the form that `base.spell` returns. The ids from `base.size` up to
    `size` belong to the learned vectors of terms, and to the concepts of `phrases`, which are
    replaced last.
    """

    phrases: Phrases | None = None  # for those that were pickled without the attribute

    def __init__(
        self,
        base: SubwordTokenizer | WordTokenizer,
        terms: Mapping[str, Meaning],
        size: int,
        phrases: Phrases | None = None,
    ) -> None:
        if phrases:
            phrases.check(size)
        self.phrases = phrases
        self.base = base
        self.terms = dict(terms)
        self.size = size
        self.kind = base.kind
        self.lowercase = base.lowercase
        # The terms that start with each run, longest first.
        self._by_first_run: dict[str, list[str]] = defaultdict(list)
        for term in sorted(terms, key=len, reverse=True):
            if not is_term(term) or not all(0 <= index < size for index in terms[term].ids):
                raise ValueError(f"the term {term!r} is not valid")
            self._by_first_run[_RUN.findall(term)[0]].append(term)

    @cached_property
    def tokens(self) -> Sequence[str]:
        """Each id's token."""
        learned_terms = {
            meaning.ids[0]: term
            for term, meaning in self.terms.items()
            if meaning.expansion is None
        }
        learned_ids = range(self.base.size, self.size)
        return [*self.base.tokens, *(learned_terms.get(index, "") for index in learned_ids)]

    def to_json(self) -> str:
        return self.base.to_json()

    def spell(self, text: str) -> str:
        return self.base.spell(text)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        segments_by_text = [list(self._segments(text)) for text in texts]
        # The base tokenizer gets the ordinary text of the whole batch in one call.
        ordinary_texts = [ordinary for segments in segments_by_text for ordinary, _ in segments]
        ordinary_ids = iter(self.base.tokenize_spelled(ordinary_texts))
        ids_by_text = []
        for segments in segments_by_text:
            ids: list[int] = []
            for _, term_ids in segments:
                ids += next(ordinary_ids)
                ids += term_ids
            ids_by_text.append(self._replacer.replaced(ids) if self._replacer else ids)
        return ids_by_text

    @cached_property
    def _replacer(self) -> PhraseReplacer | None:
        return PhraseReplacer(self.phrases) if self.phrases else None

    def without_terms(self, text: str) -> str:
        return " ".join(ordinary for ordinary, _ in self._segments(text))

    def _segments(self, text: str) -> Iterator[tuple[str, tuple[int, ...]]]:
        """Yield the ordinary text before each term with that term's ids, then the final text."""
        spelled = self.spell(text)
        previous_end = 0
        for run in _FIRST_RUN.finditer(spelled):
            start = run.start()
            if start < previous_end:  # inside the previous term
                continue
            for term in self._by_first_run.get(run[0], ()):
                end = start + len(term)
                if spelled.startswith(term, start) and not _RUN.match(spelled, end, end + 1):
                    yield spelled[previous_end:start].rstrip(" "), self.terms[term].ids
                    previous_end = end
                    break
        yield spelled[previous_end:], ()


def is_term(spelled: str) -> bool:
    """Whether this can be a term: one word, not too long, that starts with a letter or digit."""
    return bool(_RUN.match(spelled)) and " " not in spelled and len(spelled) <= MAX_TERM_LENGTH


def whole_runs(spelled: str) -> list[str]:
    """The runs of letters and digits that a term could match."""
    return _FIRST_RUN.findall(spelled)
