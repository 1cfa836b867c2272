"""Vector files in text: a word and its numbers on each line, with or without a header."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain, takewhile
from statistics import multimode
from typing import IO

import numpy as np

from sifted.common.arrays import Float32s
from sifted.errors import SiftedError
from sifted.files.streams import BLOCK, Source
from sifted.vectors.word_list import WordList

_LONGEST_LINE = 1 << 20


def read_word_text(source: Source) -> tuple[list[str], Float32s]:
    """Words and their vectors from GloVe's format, or word2vec's with its "rows width" line."""
    with source.open("Loading") as file:
        groups = _groups_of_lines(file, source.name)
        first = next(groups, [b""])
        first[0] = first[0].removeprefix(codecs.BOM_UTF8)
        rows = _start(source.name, first)
        number, last = 1 if rows.declared is None else 2, b"\n"
        for lines in chain([first[number - 1 :]], groups):
            try:
                rows.extend(*_parse_together(lines, rows.width))
            except (ValueError, IndexError):
                rows.extend(*_parse_each(lines, rows, number))
            number, last = number + len(lines), lines[-1] if lines else last
    short = rows.declared is not None and rows.count < rows.declared
    if not last[-1:].isspace() and (short or last.endswith(b".")):
        raise SiftedError(
            f"{source.name} breaks off in line {number - 1}. It is cut short: get it again."
        )
    return rows.finish()


def _groups_of_lines(file: IO[bytes], name: str) -> Iterator[list[bytes]]:
    while block := file.read(BLOCK):
        if len(rest := file.readline(_LONGEST_LINE)) == _LONGEST_LINE and b"\r" not in rest:
            raise SiftedError(f"{name} has a line of over a megabyte. Give a file of word vectors.")
        yield io.BytesIO(block + rest).readlines()


def _start(name: str, lines: list[bytes]) -> WordList:
    if b"\r" in lines[0].strip():
        raise SiftedError(f"{name} ends its lines in CR alone. Save it with LF or CRLF endings.")
    header = lines[0].split()
    widths = [_width_of(line) for line in lines[:50] if line.strip()]
    two_counts = len(header) == 2 and all(map(bytes.isdigit, header)) and int(header[1]) > 0
    # In a table one number wide, "7 3" is a row.
    if two_counts and (set(widths[1:]) != {1} or int(header[1]) == 1):
        if widths[1:] and min(widths[1:]) > int(header[1]):
            raise SiftedError(
                f"{name}: its header says {int(header[1])} numbers to a row, but the rows have "
                f"{min(widths[1:])}. Mend or remove its first line."
            )
        return WordList(name, int(header[1]), declared=int(header[0]))
    if not widths or not (width := multimode(widths)[0]):
        raise SiftedError(
            f"{name} is not a file of word vectors. Each line must be a word and its numbers, "
            "like 'fever 0.12 -0.4 0.05'."
        )
    return WordList(name, width, declared=None)


def _width_of(line: bytes) -> int:
    return len(list(takewhile(_is_number, reversed(line.split()[1:]))))


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _parse_together(lines: list[bytes], width: int) -> tuple[list[bytes], Float32s]:
    """The quick way, which fails unless every line is one word and `width` numbers."""
    words, numbers = zip(*(line.split(None, 1) for line in lines), strict=True)
    vectors = np.loadtxt(numbers, np.float32, comments=None, ndmin=2, encoding="ascii")
    return list(words), vectors.reshape(len(words), width)


def _parse_each(lines: list[bytes], rows: WordList, first: int) -> tuple[list[bytes], Float32s]:
    """The last `width` fields are the numbers, so a word may hold spaces, or be one."""
    words, vectors = [], []
    for number, line in enumerate(lines, first):
        fields = line.rsplit(None, rows.width)
        if not fields:
            continue
        if len(fields) == rows.width and line[:1].isspace():
            fields.insert(0, line[:1])
        # "route 66" can be a word; "and 0.12" is a row with a number too many.
        extra = re.search(rb"\s-?\d*\.\d{2,}$", fields[0])
        if extra or len(fields) <= rows.width or not all(map(_is_number, fields[1:])):
            raise SiftedError(
                f"{rows.name}, line {number}: expected a word and {rows.width} numbers, but the "
                f"line ends in {_width_of(line)}. The file is damaged or cut short: get it again."
            )
        words.append(fields[0])
        vectors.append(list(map(float, fields[1:])))
    with np.errstate(over="ignore"):  # the table's own check names the word
        return words, np.array(vectors, np.float32).reshape(len(words), rows.width)
