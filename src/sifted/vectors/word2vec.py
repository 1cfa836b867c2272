"""word2vec's binary format: "rows width", then for each row a word, a space and float32s."""

import re

import numpy as np

from sifted.common.arrays import Float32s
from sifted.errors import SiftedError
from sifted.files.streams import BLOCK, Source
from sifted.vectors.word_list import WordList

_HEADER = re.compile(rb"(\d{1,12}) ([1-9]\d{0,5})\s*?\n")
_LONGEST_WORD = 1 << 16


def is_word2vec_binary(head: bytes) -> bool:
    """Text has the same header, but only digits and signs where this has its first vector."""
    if not (header := _HEADER.match(head)):
        return False
    first = re.match(rb"\s*\S*[ \t](.*)", head[header.end() :], re.DOTALL)
    vector = first[1][: 4 * int(header[2])] if first else b""
    numbers = head[header.end() :].lstrip().split(b"\n")[0].split()[-int(header[2]) :]
    as_text = len(numbers) == int(header[2]) and re.fullmatch(rb"[-+.\deE]+", b"".join(numbers))
    return not as_text and re.search(rb"[^\t\n\r -~]", vector) is not None


def read_word2vec_binary(source: Source) -> tuple[list[str], Float32s]:
    with source.open("Loading") as file:
        declared, width = map(int, file.readline().split())
        rows = WordList(source.name, width, declared)
        size, held, count = 4 * width, b"", 0
        while (block := file.read(BLOCK)) and len(held) < size + _LONGEST_WORD:
            held += block
            words, values, at = [], [], 0
            while 0 <= (space := held.find(b" ", at)) < len(held) - size:
                words.append(held[at:space].lstrip(b"\n"))  # some writers end each row with one
                at = space + 1 + size
                values.append(held[space + 1 : at])
            rows.extend(words, np.frombuffer(b"".join(values), "<f4").reshape(-1, width))
            held, count = held[at:], count + len(words)
    if held.strip():
        raise SiftedError(
            f"{source.name} breaks off in row {count + 1:,} of {declared:,}. "
            "The file is damaged or cut short: get it again."
        )
    return rows.finish()
