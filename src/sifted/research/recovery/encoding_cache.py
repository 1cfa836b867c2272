"""Cache sentence vectors on disk, so that an interrupted run can resume.

The cache is a SQLite file for each encoder. Its keys are hashes, so it holds no text.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from sifted.errors import SiftedError
from sifted.kernel.arrays import Float32s

Encode: TypeAlias = Callable[[Sequence[str]], Float32s]

# An encoder is taken to be the one that filled the cache if it gives the same vectors for these.
_CHECK_TEXTS = (
    "The quick brown fox jumps over the lazy dog.",
    "No acute distress was noted today.",
)
_MAX_RELATIVE_DIFFERENCE = 1e-4
_LOCK_TIMEOUT_SECONDS = 60


def cache_file(folder: Path, name: str) -> Path:
    return folder / f"{_key(name).hex()}.sqlite"


@contextmanager
def cached(encode: Encode, folder: Path, name: str) -> Iterator[Encode]:
    """Yield a version of `encode` that reads and fills the cache of the encoder called `name`."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = cache_file(folder, name)
    try:
        with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
            )
            _clear_if_encoder_changed(database, encode)
            yield partial(_encode_with_cache, database, encode)
    except sqlite3.Error as error:
        raise SiftedError(
            f"The cache {path} cannot be used ({error}). Check the free space, or delete it."
        ) from None


def _clear_if_encoder_changed(database: sqlite3.Connection, encode: Encode) -> None:
    current = encode(_CHECK_TEXTS)
    stored = np.array(list(_read(database, _CHECK_TEXTS).values()))
    tolerance = _MAX_RELATIVE_DIFFERENCE * np.abs(current).max()
    if stored.shape != current.shape or np.abs(stored - current).max() > tolerance:
        database.execute("DELETE FROM vectors")
        _write(database, _CHECK_TEXTS, current)


def _encode_with_cache(
    database: sqlite3.Connection, encode: Encode, texts: Sequence[str]
) -> Float32s:
    vectors = _read(database, texts)
    missing = [text for text in texts if text not in vectors]
    if missing:
        new_vectors = encode(missing)
        _write(database, missing, new_vectors)
        vectors.update(zip(missing, new_vectors, strict=True))
    return np.array([vectors[text] for text in texts])


def _read(database: sqlite3.Connection, texts: Sequence[str]) -> dict[str, Float32s]:
    """Return the vectors of those texts that are in the cache."""
    vectors = {}
    for text in texts:
        row = database.execute("SELECT vector FROM vectors WHERE key = ?", [_key(text)]).fetchone()
        if row:
            vectors[text] = np.frombuffer(row[0], "<f4")
    return vectors


def _write(database: sqlite3.Connection, texts: Sequence[str], vectors: Float32s) -> None:
    rows = (
        (_key(text), vector.astype("<f4").tobytes())
        for text, vector in zip(texts, vectors, strict=True)
    )
    with database:
        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
