"""A span's surroundings, and the grammar that forward and backward scopes share."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from sifted.notes.cues import WORD, CueScanner
from sifted.notes.lexicon import Lexicon
from sifted.notes.names.kinds import kind_of
from sifted.notes.vocabulary.concept import DRUG

Words: TypeAlias = Sequence[str]
# For each status that holds, the first token of its cue and the token after the last.
CueRanges: TypeAlias = dict[str, tuple[int, int]]

MAX_PHRASE_TOKENS = 6  # between a phrase cue and the span


class Context(NamedTuple):
    """A sentence's tokens around a span, without the brackets that have nothing to do with it."""

    before: Words
    span: Words  # only its first words
    after: Words
    lists_problems: bool = False  # whether its section is a list of diagnoses


class Grammar:
    def __init__(self, lexicon: Lexicon, scanner: CueScanner) -> None:
        self.scanner = scanner
        self._plural_verbs = lexicon.word_set("plural_verbs")
        self._verbs = self._plural_verbs | lexicon.word_set("singular_verbs")
        self._phrase_ends = lexicon.word_set("phrase_ends")

    def _is_one_phrase(self, between: Words, reach: str) -> bool:
        """Whether the tokens between a cue and the span leave both in one word or noun phrase."""
        if reach == WORD:
            return not between or tuple(between) == ("-",)
        return len(between) <= MAX_PHRASE_TOKENS and self._phrase_ends.isdisjoint(between)


def names_drug(words: Words) -> bool:
    return kind_of(" ".join(words[: 2 * MAX_PHRASE_TOKENS])) == DRUG
