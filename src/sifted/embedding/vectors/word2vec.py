"""Read word2vec's binary format.

It has a line "ROWS WIDTH", and then for each row a word, a space, and WIDTH float32 values.
"""

import re

import numpy as np

from sifted.embedding.vectors.collector import VectorCollector
from sifted.errors import SiftedError
from sifted.io.files.streams import BLOCK_BYTES, Source
from sifted.kernel.arrays import Float32s

_HEADER = re.compile(rb"(\d{1,12}) ([1-9]\d{0,5})\s*?\n")
_MAX_WORD_BYTES = 1 << 16
_FLOAT_BYTES = 4


def is_word2vec_binary(head: bytes) -> bool:
    """Whether a file is in the binary format. The text format has the same header."""
    header = _HEADER.match(head)
    if not header:
        return False
    width = int(header[2])
    body = head[header.end() :]
    first_line = body.lstrip().split(b"\n")[0]
    numbers = first_line.split()[-width:]
    if len(numbers) == width and re.fullmatch(rb"[-+.\deE]+", b"".join(numbers)):
        return False
    after_word = re.match(rb"\s*\S*[ \t](.*)", body, re.DOTALL)
    first_vector = after_word[1][: _FLOAT_BYTES * width] if after_word else b""
    unprintable_byte = re.search(rb"[^\t\n\r -~]", first_vector)
    return unprintable_byte is not None


def read_word2vec_binary(source: Source) -> tuple[list[str], Float32s]:
    with source.open("Loading") as file:
        declared_rows, width = map(int, file.readline().split())
        collector = VectorCollector(source.name, width, declared_rows)
        max_row_bytes = _FLOAT_BYTES * width + _MAX_WORD_BYTES
        unparsed = b""
        while block := file.read(BLOCK_BYTES):
            if len(unparsed) >= max_row_bytes:
                break
            words, vectors, unparsed = _parse_rows(unparsed + block, width)
            collector.extend(words, vectors)
    if unparsed.strip():
        raise SiftedError(
            f"{source.name} breaks off in row {collector.count + 1:,} of {declared_rows:,}. "
            "The file is damaged or cut short: get it again."
        )
    return collector.finish()


def _parse_rows(buffer: bytes, width: int) -> tuple[list[bytes], Float32s, bytes]:
    """The words and vectors of a buffer's complete rows, and the bytes that are left over."""
    vector_bytes = _FLOAT_BYTES * width
    words, vectors = [], []
    start = 0
    space = buffer.find(b" ")
    while 0 <= space < len(buffer) - vector_bytes:
        words.append(buffer[start:space].lstrip(b"\n"))  # some writers end each row with a newline
        start = space + 1 + vector_bytes
        vectors.append(buffer[space + 1 : start])
        space = buffer.find(b" ", start)
    return words, np.frombuffer(b"".join(vectors), "<f4").reshape(-1, width), buffer[start:]
