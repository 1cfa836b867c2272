"""Read vector files in text: a word and its numbers on each line, with or without a header."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain, takewhile
from statistics import multimode
from typing import IO

import numpy as np

from sifted.embedding.vectors.collector import VectorCollector
from sifted.errors import SiftedError
from sifted.io.files.streams import BLOCK_BYTES, Source
from sifted.kernel.arrays import Float32s

_MAX_LINE_BYTES = 1 << 20
_SAMPLE_LINES = 50  # for finding the width


def read_word_text(source: Source) -> tuple[list[str], Float32s]:
    """Words and their vectors from GloVe's format, or word2vec's with its "ROWS WIDTH" header."""
    with source.open("Loading") as file:
        batches = _line_batches(file, source.name)
        first_batch = next(batches, [b""])
        first_batch[0] = first_batch[0].removeprefix(codecs.BOM_UTF8)
        width, declared_rows = _detect_shape(source.name, first_batch)
        collector = VectorCollector(source.name, width, declared_rows)
        lines_read = 0 if declared_rows is None else 1  # the header
        last_line = b"\n"
        for lines in chain([first_batch[lines_read:]], batches):
            try:
                words, vectors = _parse_regular_lines(lines, width)
            except (ValueError, IndexError):
                words, vectors = _parse_line_by_line(lines, width, source.name, lines_read + 1)
            collector.extend(words, vectors)
            lines_read += len(lines)
            if lines:
                last_line = lines[-1]
    lacks_rows = declared_rows is not None and collector.count < declared_rows
    lacks_line_end = not last_line[-1:].isspace()
    if lacks_line_end and (lacks_rows or last_line.endswith(b".")):
        raise SiftedError(
            f"{source.name} breaks off in line {lines_read}. It is cut short: get it again."
        )
    return collector.finish()


def _line_batches(file: IO[bytes], name: str) -> Iterator[list[bytes]]:
    while block := file.read(BLOCK_BYTES):
        rest_of_line = file.readline(_MAX_LINE_BYTES)
        if len(rest_of_line) == _MAX_LINE_BYTES and b"\r" not in rest_of_line:
            raise SiftedError(f"{name} has a line of over a megabyte. Give a file of word vectors.")
        yield io.BytesIO(block + rest_of_line).readlines()


def _detect_shape(name: str, lines: list[bytes]) -> tuple[int, int | None]:
    """The width of the vectors, and the row count in the header, or None if there is no header."""
    if b"\r" in lines[0].strip():
        raise SiftedError(f"{name} ends its lines in CR alone. Save it with LF or CRLF endings.")
    widths = [_count_trailing_numbers(line) for line in lines[:_SAMPLE_LINES] if line.strip()]
    later_widths = widths[1:]
    if _is_header(lines[0], later_widths):
        declared_rows, width = map(int, lines[0].split())
        if later_widths and min(later_widths) > width:
            raise SiftedError(
                f"{name}: its header says {width} numbers to a row, but the rows have "
                f"{min(later_widths)}. Mend or remove its first line."
            )
        return width, declared_rows
    width = multimode(widths)[0] if widths else 0
    if not width:
        raise SiftedError(
            f"{name} is not a file of word vectors. Each line must be a word and its numbers, "
            "like 'fever 0.12 -0.4 0.05'."
        )
    return width, None


def _is_header(line: bytes, later_widths: list[int]) -> bool:
    fields = line.split()
    if len(fields) != 2 or not all(map(bytes.isdigit, fields)):
        return False
    width = int(fields[1])
    if set(later_widths) == {1}:
        return width == 1  # in a table that is one number wide, "7 3" is a row
    return width > 0


def _count_trailing_numbers(line: bytes) -> int:
    return len(list(takewhile(_is_number, reversed(line.split()[1:]))))


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _parse_regular_lines(lines: list[bytes], width: int) -> tuple[list[bytes], Float32s]:
    """The fast path, which raises unless every line is one word and `width` numbers."""
    words, numbers = zip(*(line.split(None, 1) for line in lines), strict=True)
    vectors = np.loadtxt(numbers, np.float32, comments=None, ndmin=2, encoding="ascii")
    return list(words), vectors.reshape(len(words), width)


def _parse_line_by_line(
    lines: list[bytes], width: int, name: str, first_line_number: int
) -> tuple[list[bytes], Float32s]:
    """The slow path. The last `width` fields are the numbers, so a word may hold or be a space."""
    words, vectors = [], []
    for number, line in enumerate(lines, first_line_number):
        fields = line.rsplit(None, width)
        if not fields:
            continue
        if len(fields) == width and line[:1].isspace():
            fields.insert(0, line[:1])
        # "route 66" can be a word, but "and 0.12" is a row with one number too many.
        has_extra_number = re.search(rb"\s-?\d*\.\d{2,}$", fields[0])
        if has_extra_number or len(fields) <= width or not all(map(_is_number, fields[1:])):
            raise SiftedError(
                f"{name}, line {number}: expected a word and {width} numbers, but the line ends in "
                f"{_count_trailing_numbers(line)}. The file is damaged or cut short: get it again."
            )
        words.append(fields[0])
        vectors.append(list(map(float, fields[1:])))
    with np.errstate(over="ignore"):  # `checked_table` reports the overflow, with its word
        return words, np.array(vectors, np.float32).reshape(len(words), width)
