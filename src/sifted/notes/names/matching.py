"""Find every name of an index in a sentence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sifted.kernel.loops import candidate_names
from sifted.notes.lexicon import Lexicon
from sifted.notes.names.index import Spelling
from sifted.notes.names.phrases import PhraseGrammar
from sifted.notes.names.spellings import Freedom
from sifted.notes.names.words import Closeness, NoteWord, WordReader, allows

# A longer sentence is read in overlapping parts, which keeps the time linear.
_PART_WORDS, _OVERLAP_WORDS = 150, 25


class NameMatch(NamedTuple):
    """A name in a sentence. Positions count its words."""

    name: int
    positions: tuple[int, ...]  # in ascending order
    head: int
    fit: Closeness  # of its loosest word

    @property
    def is_contiguous(self) -> bool:
        return self.positions[-1] - self.positions[0] < len(self.positions)


class Mention(NamedTuple):
    """Where a note names something. Offsets are into the note."""

    target: int  # the number of a concept, or of a finding
    start: int
    end: int
    # The words whose status counts: all of a literal phrase, or the head of a scattered one.
    core_start: int
    core_end: int


class NameMatcher:
    def __init__(self, reader: WordReader, lexicon: Lexicon) -> None:
        self.reader = reader
        self._grammar = PhraseGrammar(lexicon)
        self._excluding_prefixes = lexicon.word_set("excluding_prefixes")

    def matches(self, words: list[NoteWord]) -> list[NameMatch]:
        """All of them, also those that overlap."""
        found = [
            NameMatch(spelling.name, (position,), position, fit)
            for position, word in enumerate(words)
            if word.names
            for spelling, fit in word.names
        ]
        texts: list[str] = []
        for first in range(0, max(len(words) - _OVERLAP_WORDS, 1), _PART_WORDS):
            last = min(first + _PART_WORDS + _OVERLAP_WORDS, len(words))
            if candidates := candidate_names(words, first, last):
                texts = texts or [word.text for word in words]
                found += self._phrases(words, texts, candidates)
        prefixes = self._excluding_prefixes  # "pre-diabetes" is no diabetes
        return [
            x for x in found if not (x.positions[0] and words[x.positions[0] - 1].text in prefixes)
        ]

    def _phrases(
        self,
        words: list[NoteWord],
        texts: list[str],
        candidates: list[tuple[Spelling, list[list[int]]]],
    ) -> Iterator[NameMatch]:
        for spelling, (*modifiers, heads) in candidates:
            for head in heads:
                placed: Sequence[int] | None = range(head - len(modifiers), head)
                if not all(map(list.__contains__, modifiers, placed or ())):
                    is_free = spelling.freedom == Freedom.ANY
                    placed = self._grammar.place(modifiers, texts, head) if is_free else None
                if placed and (match := _match(spelling, [*placed, head], words)):
                    yield match


def _match(spelling: Spelling, placed: list[int], words: list[NoteWord]) -> NameMatch | None:
    fits = [words[position].fits[id] for position, id in zip(placed, spelling.words, strict=True)]
    loosest = max(fits)
    if not allows(spelling.freedom, loosest):
        return None
    return NameMatch(spelling.name, tuple(sorted(placed)), placed[-1], loosest)
