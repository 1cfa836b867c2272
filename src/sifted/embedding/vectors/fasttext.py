"""Read fastText's `.bin` models, in the current layout and the one from before 2017."""

import struct
from itertools import islice
from typing import IO, Any

import numpy as np

from sifted.embedding.vectors.collector import VectorCollector, decode_word
from sifted.embedding.vectors.ngrams import Ngrams
from sifted.errors import SiftedError
from sifted.io.files.streams import BLOCK_BYTES, Source
from sifted.kernel.arrays import Float32s, row_blocks
from sifted.runtime.limits import check_table

_MAGIC = struct.pack("<i", 793712314)
_MAX_VERSION = 12
# dim, ws, epoch, minCount, neg, wordNgrams, loss, model, bucket, minn, maxn, lrUpdateRate, t
_ARGUMENTS = "<12id"
_FIRST_ARGUMENTS = "<8i"  # from dim to model
_LOSSES = (1, 2, 3)  # hierarchical softmax, negative sampling, softmax
_MODELS = (1, 2, 3)  # CBOW, skip-gram, supervised
_SUPERVISED = 3


def is_fasttext(head: bytes) -> bool:
    if head.startswith(_MAGIC):
        return True
    # The old layout has no magic number, but it starts with small integers, which text does not.
    if len(head) < struct.calcsize(_FIRST_ARGUMENTS):
        return False
    width, *_, loss, model = struct.unpack_from(_FIRST_ARGUMENTS, head)
    return 0 < width < 1 << 16 and loss in _LOSSES and model in _MODELS


def read_fasttext(source: Source) -> tuple[list[str], Float32s, Ngrams | None]:
    """The words, their full vectors, and the n-gram rows if the model has any."""
    has_version = source.head(len(_MAGIC)) == _MAGIC
    with source.open("Loading") as file:
        try:
            words, word_rows, ngrams = _read_model(file, source.name, has_version)
        except SiftedError:
            raise
        except (struct.error, ValueError) as error:
            cause = "it ends too soon" if isinstance(error, struct.error) else error
            raise SiftedError(
                f"{source.name} cannot be read as a fastText model: {cause}. "
                "Get the full .bin file again, or give the .vec file."
            ) from None
    collector = VectorCollector(source.name, word_rows.shape[1], declared_rows=None)
    for block in row_blocks(len(words)):
        vectors = word_rows[block]
        if ngrams:  # a known word's vector is the mean of its own row and those of its n-grams
            sums, counts = ngrams.sums_of(list(map(decode_word, words[block])))
            vectors = np.divide(vectors + sums, counts[:, None] + 1, dtype=np.float32)
        collector.extend(words[block], vectors)
    distinct_words, vectors = collector.finish()
    return distinct_words, vectors, ngrams


def _read_model(
    file: IO[bytes], name: str, has_version: bool
) -> tuple[list[bytes], Float32s, Ngrams | None]:
    """The words, their rows of the input matrix, and the n-gram rows that follow those."""
    version = _unpack(file, "<4si")[1] if has_version else 0
    width, *_, model, buckets, shortest, longest, _, _ = _unpack(file, _ARGUMENTS)
    buckets = max(buckets, 0)
    if version > _MAX_VERSION:
        raise ValueError(f"its version is {version}, and the newest known is {_MAX_VERSION}")
    if version == 11 and model == _SUPERVISED:
        longest = 0  # as fastText does: these models were trained without n-grams

    entry_count, word_count, _, _ = _unpack(file, "<3iq")
    check_table(name, max(word_count, 0) + buckets, width)
    is_pruned = has_version and _unpack(file, "<q")[0] >= 0
    # The dictionary lists the words first, and then a classifier's labels.
    entries = [_read_dictionary_entry(file) for _ in range(entry_count)]
    if is_pruned or (has_version and _unpack(file, "?")[0]):
        raise ValueError("it is quantised")

    rows, columns = _unpack(file, "<2q")
    if not 0 < word_count <= min(entry_count, rows) or columns != width or width < 1:
        raise ValueError("its sizes do not agree")
    check_table(name, rows, width)
    matrix = _read_matrix(file, rows, width)
    ngram_rows = matrix[word_count : word_count + buckets]
    ngrams = Ngrams(ngram_rows, shortest, longest) if len(ngram_rows) and longest > 0 else None
    return entries[:word_count], matrix[:word_count], ngrams


def _read_dictionary_entry(file: IO[bytes]) -> bytes:
    """Read a zero-terminated word, and skip its count and type."""
    word_bytes = iter(lambda: _unpack(file, "c")[0], b"\0")
    word = b"".join(islice(word_bytes, BLOCK_BYTES))
    _unpack(file, "<qb")
    return word


def _read_matrix(file: IO[bytes], rows: int, width: int) -> Float32s:
    """Read in blocks, so that a false size cannot allocate more memory than the file fills."""
    size = rows * width * np.dtype("<f4").itemsize
    data = bytearray()
    while len(data) < size:
        block_size = min(BLOCK_BYTES, size - len(data))
        data += _unpack(file, f"{block_size}s")[0]
    return np.frombuffer(data, "<f4").reshape(rows, width)


def _unpack(file: IO[bytes], layout: str) -> tuple[Any, ...]:
    """Read values in a `struct` layout. Raises `struct.error` if the file ends first."""
    return struct.unpack(layout, file.read(struct.calcsize(layout)))
