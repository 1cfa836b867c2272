"""Tell, without tokenizing it, that a text has none of some names."""

from collections.abc import Iterator
from itertools import chain

from sifted.kernel.arrays import Mask
from sifted.notes.lexicon import stop_words
from sifted.notes.lost_breaks import with_lost_spaces
from sifted.notes.names.spellings import Freedom
from sifted.notes.names.words import NoteWord, WordReader
from sifted.notes.tokens import TOKEN, fold
from sifted.runtime.memo import Memo

_WHOLE_NAME = -1  # among the ids of a chunk that is a wanted name by itself


class TextFilter:
    """A text passes if it has all the words of a wanted name. A chunk is what lies between spaces.

    Args:
        is_wanted: For each name of the reader's index, whether it is wanted.
    """

    def __init__(self, reader: WordReader, is_wanted: Mask) -> None:
        self._reader = reader
        self._is_wanted = is_wanted
        self._rarest = reader.index.rarest_words(is_wanted)
        self._stop_words = frozenset(stop_words())
        self._ids = Memo(self._ids_of_chunk).__getitem__
        self._keys = Memo(self._keys_of_chunk).__getitem__
        self._longer_names = Memo(self._longer_names_of)

    def passes(self, text: str) -> bool:
        chunks = text.split()
        keys = set(chain.from_iterable(filter(None, map(self._keys, chunks))))
        if not keys or _WHOLE_NAME in keys:
            return bool(keys)
        has_all = set(chain.from_iterable(map(self._ids, chunks))).issuperset
        return any(any(map(has_all, self._longer_names[key])) for key in keys)

    def _keys_of_chunk(self, chunk: str) -> tuple[int, ...]:
        """Its words that are the rarest of a longer wanted name, or else `_WHOLE_NAME`."""
        ids = self._rarest.intersection(self._ids(chunk))
        if ids and any(self._is_name(word, chunk) for word in self._words_of(chunk)):
            return (_WHOLE_NAME,)
        return tuple(id for id in ids if self._longer_names[id])

    def _is_name(self, word: NoteWord, chunk: str) -> bool:
        is_function_word = word.text in self._stop_words and word.text.upper() not in chunk
        return any(
            self._is_wanted[spelling.name]
            and not (is_function_word and spelling.freedom == Freedom.NONE)  # "all" is not "ALL"
            for spelling, _ in word.names
        )

    def _ids_of_chunk(self, chunk: str) -> tuple[int, ...]:
        return tuple(id for word in self._words_of(chunk) for id in word.fits)

    def _words_of(self, chunk: str) -> Iterator[NoteWord]:
        if not chunk.islower() and (spaced := with_lost_spaces(chunk)) != chunk:
            chunk = f"{chunk} {spaced}"
        for word in map(self._reader.word, TOKEN.findall(fold(chunk))):
            yield word
            yield from (piece for piece, _, _ in word.pieces or ())

    def _longer_names_of(self, rarest: int) -> list[tuple[int, ...]]:
        spellings = chain.from_iterable(self._reader.index.branch(rarest).by_second_word.values())
        return [spelling.words for spelling in spellings if self._is_wanted[spelling.name]]
