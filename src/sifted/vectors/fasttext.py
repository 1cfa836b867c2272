"""fastText's `.bin` models, in the current layout and the one from before 2017."""

import struct
from itertools import islice
from typing import IO, Any

import numpy as np

from sifted.common.arrays import Float32s
from sifted.common.limits import check_table
from sifted.errors import SiftedError
from sifted.files.streams import BLOCK, Source
from sifted.linear.statistics import row_blocks
from sifted.vectors.ngrams import Ngrams
from sifted.vectors.word_list import WordList, decoded

_MAGIC = struct.pack("<i", 793712314)
# dim, ws, epoch, minCount, neg, wordNgrams, loss, model, bucket, minn, maxn, lrUpdateRate, t
_ARGUMENTS = "<12id"
_SUPERVISED = 3


def is_fasttext(head: bytes) -> bool:
    if head.startswith(_MAGIC):
        return True
    # The old layout has no mark, but starts with small numbers, which text does not.
    numbers = struct.unpack_from("<8i", head) if len(head) >= 32 else (0,) * 8
    return 0 < numbers[0] < 1 << 16 and numbers[6] in (1, 2, 3) and numbers[7] in (1, 2, 3)


def read_fasttext(source: Source) -> tuple[list[str], Float32s, Ngrams | None]:
    """The words, their full vectors, and the n-gram rows if the model has any."""
    versioned = source.head(4) == _MAGIC
    with source.open("Loading") as file:
        try:
            words, matrix, shortest, longest = _read(file, source.name, versioned)
        except SiftedError:
            raise
        except (struct.error, ValueError) as error:
            cause = "it ends too soon" if isinstance(error, struct.error) else error
            raise SiftedError(
                f"{source.name} cannot be read as a fastText model: {cause}. "
                "Get the full .bin file again, or give the .vec file."
            ) from None
    own, buckets = matrix[: len(words)], matrix[len(words) :]
    ngrams = Ngrams(buckets, shortest, longest) if len(buckets) and longest > 0 else None
    rows = WordList(source.name, matrix.shape[1], declared=None)
    for block in row_blocks(len(words)):
        vectors = own[block]
        if ngrams:  # a known word is the mean of its own row and those of its n-grams
            sums, counts = ngrams.sums_of(list(map(decoded, words[block])))
            vectors = np.divide(vectors + sums, counts[:, None] + 1, dtype=np.float32)
        rows.extend(words[block], vectors)
    return *rows.finish(), ngrams


def _read(file: IO[bytes], name: str, versioned: bool) -> tuple[list[bytes], Float32s, int, int]:
    def take(layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))

    version = take("<4si")[1] if versioned else 0
    width, *_, model, buckets, shortest, longest, _, _ = take(_ARGUMENTS)
    if version > 12:
        raise ValueError(f"its version is {version}, and the newest known is 12")
    if version == 11 and model == _SUPERVISED:
        longest = 0  # as fastText does: these models were trained without n-grams
    entries, count, _, _ = take("<3iq")
    check_table(name, max(count, 0) + max(buckets, 0), width)
    pruned = versioned and take("<q")[0] >= 0
    words = []
    for _ in range(entries):  # the words come first, then a classifier's labels
        words.append(b"".join(islice(iter(lambda: take("c")[0], b"\0"), BLOCK)))
        take("<qb")
    if pruned or (versioned and take("?")[0]):
        raise ValueError("it is quantised")
    shape = take("<2q")
    if not 0 < count <= min(entries, shape[0]) or shape[1] != width or width < 1:
        raise ValueError("its sizes do not agree")
    check_table(name, *shape)
    # Read piece by piece, so that a false size cannot claim memory that the file does not fill.
    values, size = bytearray(), 4 * shape[0] * width
    while len(values) < size:
        values += take(f"{min(BLOCK, size - len(values))}s")[0]
    matrix = np.frombuffer(values, "<f4").reshape(shape)
    return words[:count], matrix[: count + max(buckets, 0)], shortest, longest
