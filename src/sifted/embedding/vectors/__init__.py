"""Load token tables from files, model folders, the Hugging Face hub, or objects in memory."""

import os
import re
from pathlib import Path

from sifted.embedding.vectors.default import default_table
from sifted.embedding.vectors.fasttext import is_fasttext, read_fasttext
from sifted.embedding.vectors.folders import folder_table, local_fetcher
from sifted.embedding.vectors.in_memory import memory_table
from sifted.embedding.vectors.spacy_vectors import installed_pipeline
from sifted.embedding.vectors.table import Table, fingerprint, word_table
from sifted.embedding.vectors.word2vec import is_word2vec_binary, read_word2vec_binary
from sifted.embedding.vectors.word_text import read_word_text
from sifted.errors import SiftedError
from sifted.io.files.streams import Source, archive_of

__all__ = ["Table", "fingerprint", "load_table"]

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_FILE_SUFFIXES = (".txt", ".gz", ".zip", ".vec", ".bin")
_FORMAT_DETECTION_BYTES = 1 << 16


def load_table(vectors: object, *, lowercase: bool) -> Table:
    """Load "default", or the table of a file, folder, spaCy package, hub model or object."""
    if isinstance(vectors, Table):
        return vectors
    if not isinstance(vectors, str | os.PathLike):
        return memory_table(vectors, lowercase=lowercase)
    if vectors == "default":
        return default_table(lowercase=lowercase)
    path = Path(vectors).expanduser()
    if path.is_dir():
        return folder_table(str(path), local_fetcher(path), lowercase=lowercase)
    if path.exists() or archive_of(path):
        return _file_table(Source(path), lowercase)
    pipeline_folder = installed_pipeline(str(vectors))
    if pipeline_folder:
        return folder_table(str(vectors), local_fetcher(pipeline_folder), lowercase=lowercase)
    if isinstance(vectors, str) and _is_hub_name(vectors):
        from sifted.embedding.vectors.hub import hub_table

        return hub_table(vectors, lowercase=lowercase)
    raise SiftedError(
        f"The vectors {os.fspath(vectors)!r} do not exist. Give 'default', the path of a vector "
        "file or model folder, or a hub name such as 'sentence-transformers/all-MiniLM-L6-v2'."
    )


def _file_table(source: Source, lowercase: bool) -> Table:
    """Read a vector file. Its content decides the format, as `.bin` is word2vec or fastText."""
    head = source.head(_FORMAT_DETECTION_BYTES)
    if is_fasttext(head):
        words, vectors, ngrams = read_fasttext(source)
        return word_table(source.name, words, vectors, ngrams, lowercase=lowercase)
    read = read_word2vec_binary if is_word2vec_binary(head) else read_word_text
    words, vectors = read(source)
    return word_table(source.name, words, vectors, lowercase=lowercase)


def _is_hub_name(name: str) -> bool:
    """Whether a name is like `owner/model`. A mistyped file name must not be sent to the hub."""
    return bool(_HUB_NAME.fullmatch(name)) and not name.lower().endswith(_FILE_SUFFIXES)
