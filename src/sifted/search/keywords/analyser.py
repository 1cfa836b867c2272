"""Turn texts and queries alike into keyword terms.

A word is cut into `parts` at hyphens, dots and slashes, and between letters and digits. A word of
several parts also has a `joined` term, which is the same for all spellings of a code: "B-12" and
"B12". Scripts that are written without spaces are cut into characters, and pairs of them.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sifted.kernel.loops import marked_chunks
from sifted.notes.stems import stem
from sifted.runtime.memo import Memo

# The patterns below match a text's shape, in which one of these stands for each character.
_LETTER, _DIGIT, _MARK, _UNSPACED, _JOINER, _POINT, _OTHER = "a0mu-. "
_WORD = re.compile(r"[a0][a0m]*+(?:[-.][a0][a0m]*+)*+|u[um]*+")
_PART_OF_CODE = re.compile(r"a[am]*+|0++|um*+")
_PART_OF_NUMBER = re.compile(r"a[am]*+|0++(?:\.0++)*+")  # 1.5 is not 1 and 5
_CHARACTER = re.compile(r"um*+")
# Thai and Lao, Myanmar, Khmer, kana, Han and Hangul. Korean has spaces, but not before particles.
_UNSPACED_SCRIPTS = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff66-\uff9d\U00020000-\U000323af]"
)
_JOINERS = "-‐‑‒–/'’_"
_ACCENT = re.compile("[\u0300-\u036f]")
_PLAIN_JOINERS = str.maketrans("‐‑‒–’ı", "----'i")
_POSSESSIVE = re.compile(r"'s\b")
_JOINER_IN_CODE = re.compile(r"[.'_]|(?<!\d)[-/]|[-/](?!\d)")  # "T1-2" is not "T12"
_JOINER_IN_NUMBER = re.compile(r"(?<!\d)[-./'_]|[-./'_](?!\d)")  # "1-2mg" is not "12mg"
_ACRONYM = re.compile(r"([A-Z]{2,5})(?:'?s)?")
_MAX_JOINED_LENGTH = 60


class Word(NamedTuple):
    """A word's terms.

    Attributes:
        spelling: The word without case, accents and joiners, and not stemmed.
        parts: Its stemmed parts, in order. Phrases are matched against these.
        joined: The parts as one term or, in a script without spaces, as overlapping pairs.
        acronym: The word in capitals, if it is short and written so. It tells "AIDS" from "aids".
    """

    spelling: str
    parts: tuple[str, ...]
    joined: tuple[str, ...] = ()
    acronym: str = ""


def words_in(text: str) -> Iterator[tuple[int, int, Word]]:
    """Each word, after its start and end in the text."""
    for match in _WORD.finditer(text.translate(_shapes)):
        start, end = match.span()
        yield start, end, _words[text[start:end]]


def pieces_in(text: str) -> Iterator[tuple[int, int, Word]]:
    """The same, but in a script without spaces each character is a word."""
    for start, end, word in words_in(text):
        if is_unspaced(text[start]):
            for match in _CHARACTER.finditer(text[start:end].translate(_shapes)):
                first, last = start + match.start(), start + match.end()
                yield first, last, _words[text[first:last]]
        else:
            yield start, end, word


def parts_of(text: str) -> str:
    """The parts of all the words, in order and separated by spaces."""
    return " ".join(marked_chunks(text, _parts_by_chunk)[1])


def extra_terms_of(text: str) -> str:
    """The joined terms and acronyms of all the words, separated by spaces."""
    return " ".join(marked_chunks(text, _extra_terms_by_chunk)[1])


def run_together(text: str) -> str:
    """The spellings of all the words, with nothing between them."""
    return "".join(map(_spelling_by_chunk.__getitem__, text.split()))


def is_unspaced(character: str) -> bool:
    return _shapes[ord(character)] == _UNSPACED


def _shape_of(code_point: int) -> str:
    character = chr(code_point)
    category = unicodedata.category(character)
    if category[0] == "M" or category == "Cf":  # Cf has invisible ones, such as the soft hyphen
        return _MARK
    if category[0] == "L":
        return _UNSPACED if _UNSPACED_SCRIPTS.match(character) else _LETTER
    plain = unicodedata.normalize("NFKC", character)
    if category[0] == "N":
        return _DIGIT if plain.isalnum() else _OTHER
    return _POINT if plain == "." else _JOINER if plain in _JOINERS else _OTHER


def _analyse(written: str) -> Word:
    if not written.isascii():
        visible = "".join(x for x in written if unicodedata.category(x) != "Cf")
        written = unicodedata.normalize("NFKC", visible).translate(_PLAIN_JOINERS)
    plain = _POSSESSIVE.sub("", _without_accents(written.casefold()))
    is_number = plain[:1].isdigit()
    matches = (_PART_OF_NUMBER if is_number else _PART_OF_CODE).finditer(plain.translate(_shapes))
    parts = [plain[match.start() : match.end()] for match in matches]
    if parts and is_unspaced(parts[0][0]):
        return Word("".join(parts), tuple(parts), tuple(map("".join, pairwise(parts))))
    spelling = (_JOINER_IN_NUMBER if is_number else _JOINER_IN_CODE).sub("", plain)
    is_joined = len(parts) > 1 and len(spelling) <= _MAX_JOINED_LENGTH and " " not in spelling
    acronym = _ACRONYM.fullmatch(written)
    return Word(
        spelling,
        tuple(map(stem, parts)),
        (stem(spelling),) if is_joined else (),
        acronym[1] if acronym else "",
    )


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


def _words_of_chunk(chunk: str) -> list[Word]:
    plain = chunk.strip(".,:;")
    if plain.isascii() and plain.isalpha():  # as most are
        return [_words[plain]]
    return [word for _, _, word in words_in(chunk)]


def _parts_of_chunk(chunk: str) -> str:
    return " ".join([part for word in _words_of_chunk(chunk) for part in word.parts])


def _extra_terms_of_chunk(chunk: str) -> str:
    terms = [term for word in _words_of_chunk(chunk) for term in (*word.joined, word.acronym)]
    return " ".join(filter(None, terms))


def _spelling_of_chunk(chunk: str) -> str:
    return "".join(word.spelling for word in _words_of_chunk(chunk))


_shapes = Memo(_shape_of)
_words = Memo(_analyse)
# A chunk is what lies between spaces, with its punctuation.
_spelling_by_chunk = Memo(_spelling_of_chunk)
_parts_by_chunk = Memo(_parts_of_chunk)
_extra_terms_by_chunk = Memo(_extra_terms_of_chunk)
