"""Sentence vectors on disk, so that an interrupted run resumes. It holds hashes, and no text."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeAlias

import numpy as np

from sifted.common.arrays import Float32s
from sifted.errors import SiftedError

Encode: TypeAlias = Callable[[Sequence[str]], Float32s]

# An encoder is the one that filled the cache if it still gives the same for these.
_PROBES = ("The quick brown fox jumps over the lazy dog.", "No acute distress was noted today.")


def cache_file(folder: Path, name: str) -> Path:
    return folder / f"{_key(name).hex()}.sqlite"


@contextmanager
def cached(encode: Encode, folder: Path, name: str) -> Iterator[Encode]:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    path = cache_file(folder, name)

    def read(texts: Sequence[str]) -> dict[str, Float32s]:
        query = "SELECT vector FROM vectors WHERE key = ?"
        rows = ((text, database.execute(query, [_key(text)]).fetchone()) for text in texts)
        return {text: np.frombuffer(row[0], "<f4") for text, row in rows if row}

    def write(texts: Sequence[str], vectors: Float32s) -> None:
        with database:
            rows = zip(map(_key, texts), (x.astype("<f4").tobytes() for x in vectors), strict=True)
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def through(texts: Sequence[str]) -> Float32s:
        found = read(texts)
        if missing := [text for text in texts if text not in found]:
            write(missing, vectors := encode(missing))
            found.update(zip(missing, vectors, strict=True))
        return np.array([found[text] for text in texts])

    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
            )
            now, before = encode(_PROBES), np.array(list(read(_PROBES).values()))
            if before.shape != now.shape or np.abs(before - now).max() > 1e-4 * np.abs(now).max():
                database.execute("DELETE FROM vectors")
                write(_PROBES, now)
            yield through
    except sqlite3.Error as error:
        raise SiftedError(
            f"The cache {path} cannot be used ({error}). Check the free space, or delete it."
        ) from None


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
