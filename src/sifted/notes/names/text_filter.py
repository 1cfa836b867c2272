"""Tell, without tokenizing it, where a text may have one of some names."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter, itemgetter
from typing import NamedTuple

from sifted.kernel.arrays import Mask
from sifted.kernel.loops import marked_chunks
from sifted.notes.lexicon import stop_words
from sifted.notes.lost_breaks import with_lost_spaces
from sifted.notes.names.spellings import Freedom
from sifted.notes.names.words import NoteWord, WordReader
from sifted.notes.tokens import fold, token_texts
from sifted.runtime.memo import Memo

_START, _END = itemgetter(0), itemgetter(1)  # of a span
_IS_NAME = attrgetter("is_name")
_MARKS = '.,;:"'


class _Chunk(NamedTuple):
    """What lies between two spaces, if it has a word of a wanted name."""

    length: int
    ids: set[int]  # of those words
    is_name: bool  # whether it is a wanted name by itself
    longer_names: list[tuple[int, ...]]  # the words of those whose rarest word it has


class TextFilter:
    """A text passes if it has the three rarest words of a wanted name, apart from stop words.

    Args:
        is_wanted: For each name of the reader's index, whether it is wanted.
        only_in_capitals: The words that are no wanted abbreviation in any other case.
    """

    def __init__(
        self, reader: WordReader, is_wanted: Mask, only_in_capitals: frozenset[str]
    ) -> None:
        self._reader = reader
        self.is_wanted = is_wanted
        self._rarest, words = reader.index.words_among(is_wanted)
        self._words = self._rarest | words.difference(map(reader.index.ids.get, stop_words()))
        self._only_in_capitals = only_in_capitals
        self._screen = reader.screen()
        self._chunks = Memo(self._chunk)
        self._longer_names = Memo(self._longer_names_of)
        self._last: tuple[str, list[int], list[_Chunk]] = "", [], []

    def passes(self, text: str) -> bool:
        return _have_name(self._marked(text)[1])

    def passing(self, text: str, spans: Sequence[tuple[int, int, object]]) -> list[int]:
        """The indices of the text's sentences that pass."""
        starts, chunks = self._marked(text)
        ends = [start + chunk.length for start, chunk in zip(starts, chunks, strict=True)]
        # A chunk may lie in several sentences: "fever.,PLAN:,Rest."
        near = {
            index
            for start, end, chunk in zip(starts, ends, chunks, strict=True)
            if chunk.is_name or chunk.longer_names
            for index in range(
                bisect_right(spans, start, key=_END), bisect_left(spans, end, key=_START)
            )
        }
        return [
            index
            for index in sorted(near)
            if _have_name(
                chunks[bisect_right(ends, spans[index][0]) : bisect_left(starts, spans[index][1])]
            )
        ]

    def _marked(self, text: str) -> tuple[list[int], list[_Chunk]]:
        """A note is asked about twice: as a whole, and by sentence."""
        last = self._last
        if last[0] is not text:
            last = self._last = (text, *marked_chunks(text, self._chunks))
        return last[1], last[2]

    def _chunk(self, chunk: str) -> _Chunk | None:
        if self._screen and not self._screen.search(chunk.lower()):
            return None
        plain = chunk.strip(_MARKS)
        if plain.istitle() and plain.isascii():
            plain = plain.lower()
        if plain != chunk and plain.isalpha() and len(plain) > 2:  # "Fever," is as "fever" is
            own = self._chunks[plain]
            return own and _Chunk(len(chunk), *own[1:])
        words = self._words_of(chunk)
        ids = self._words.intersection(chain.from_iterable([word.fits for word in words]))
        if not ids:
            return None
        keys = ids & self._rarest
        is_name = bool(keys) and any(self._is_name(word, chunk) for word in words)
        return _Chunk(
            len(chunk), ids, is_name, [name for id in keys for name in self._longer_names[id]]
        )

    def _is_name(self, word: NoteWord, chunk: str) -> bool:
        is_other_word = word.text in self._only_in_capitals and word.text.upper() not in chunk
        return any(
            self.is_wanted[spelling.name]
            and not (is_other_word and spelling.freedom == Freedom.NONE)  # "all" is not "ALL"
            for spelling, _ in word.names
        )

    def _words_of(self, chunk: str) -> list[NoteWord]:
        if not chunk[1:].islower() and (spaced := with_lost_spaces(chunk)) != chunk:
            chunk = f"{chunk} {spaced}"
        words = list(map(self._reader.word, token_texts(fold(chunk))))
        return words + [piece for word in words if word.pieces for piece, _, _ in word.pieces]

    def _longer_names_of(self, rarest: int) -> list[tuple[int, ...]]:
        spellings = chain.from_iterable(self._reader.index.branch(rarest).by_second_word.values())
        return [
            tuple(filter(self._words.__contains__, x.words))
            for x in spellings
            if self.is_wanted[x.name]
        ]


def _have_name(chunks: list[_Chunk]) -> bool:
    if any(map(_IS_NAME, chunks)):
        return True
    names = [name for chunk in chunks for name in chunk.longer_names]
    return bool(names) and any(map(set().union(*[x.ids for x in chunks]).issuperset, names))
