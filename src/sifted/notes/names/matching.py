"""Find every name of an index in a sentence."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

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
            for spelling, fit in word.names
        ]
        texts = [word.text for word in words]
        for first in range(0, max(len(words) - _OVERLAP_WORDS, 1), _PART_WORDS):
            last = min(first + _PART_WORDS + _OVERLAP_WORDS, len(words))
            found += self._phrases(words, texts, range(first, last))
        return [match for match in found if not self._has_excluding_prefix(words, match)]

    def _phrases(self, words: list[NoteWord], texts: list[str], part: range) -> Iterator[NameMatch]:
        own = words[part.start : part.stop]
        present = set(chain.from_iterable([word.fits for word in own]))
        candidates = {
            spelling: None
            for word in own
            for branch in word.branches
            for second in branch.keys() & present
            for spelling in branch[second]
            if present.issuperset(spelling.words)
        }
        if not candidates:
            return
        wanted = {id for spelling in candidates for id in spelling.words}
        positions = {id: [x for x in part if id in words[x].fits] for id in wanted}
        for spelling in candidates:
            *modifiers, heads = map(positions.__getitem__, spelling.words)
            for head in heads:
                placed: Sequence[int] | None = range(head - len(modifiers), head)
                if not all(map(list.__contains__, modifiers, placed or ())):
                    is_free = spelling.freedom == Freedom.ANY
                    placed = self._grammar.place(modifiers, texts, head) if is_free else None
                if placed and (match := _match(spelling, [*placed, head], words)):
                    yield match

    def _has_excluding_prefix(self, words: list[NoteWord], match: NameMatch) -> bool:
        """As "pre-diabetes" has, which is no diabetes."""
        first = match.positions[0]
        return first > 0 and words[first - 1].text in self._excluding_prefixes


def _match(spelling: Spelling, placed: list[int], words: list[NoteWord]) -> NameMatch | None:
    fits = [words[position].fits[id] for position, id in zip(placed, spelling.words, strict=True)]
    loosest = max(fits)
    if not allows(spelling.freedom, loosest):
        return None
    return NameMatch(spelling.name, tuple(sorted(placed)), placed[-1], loosest)
