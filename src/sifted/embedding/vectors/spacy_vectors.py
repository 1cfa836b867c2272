"""Read the word vectors of a spaCy pipeline."""

import importlib
import importlib.util
from pathlib import Path
from typing import Any

import numpy as np

from sifted.embedding.vectors.table import Table, word_table
from sifted.errors import SiftedError

# The files in a pipeline's folder that hold its vectors.
STRINGS_FILE = "vocab/strings.json"
REQUIRED_FILES = (STRINGS_FILE, "vocab/key2row", "vocab/vectors")
OPTIONAL_CONFIG_FILE = "vocab/vectors.cfg"


def installed_pipeline(package: str) -> Path | None:
    """The folder of a pipeline that is installed as a package, such as en_core_web_lg."""
    try:
        spec = importlib.util.find_spec(package) if package.isidentifier() else None
    except ValueError:
        return None
    if spec is None or not spec.submodule_search_locations:
        return None
    for location in spec.submodule_search_locations:
        for strings_file in Path(location).glob(f"*/{STRINGS_FILE}"):
            return strings_file.parent.parent
    return None


def pipeline_table(name: str, vocab_folder: Path, *, lowercase: bool) -> Table:
    """Read only the vocabulary, so that none of the pipeline's own code runs."""
    try:
        vocab = importlib.import_module("spacy.vocab").Vocab()
    except ImportError:
        raise SiftedError(f"{name} is a spaCy pipeline. To read it: pip install spacy") from None
    vocab = vocab.from_disk(vocab_folder, exclude=["lookups"])
    return vocab_table(name, vocab, lowercase=lowercase)


def vocab_table(name: str, vocab: Any, *, lowercase: bool) -> Table:
    row_by_key = {key: row for key, row in vocab.vectors.key2row.items() if key in vocab.strings}
    if not row_by_key:
        raise SiftedError(
            f"{name} has no table of word vectors; small, transformer and floret pipelines have "
            "none. Give one such as en_core_web_lg."
        )
    vectors = np.asarray(vocab.vectors.data)[list(row_by_key.values())]
    return word_table(
        name, [vocab.strings[key] for key in row_by_key], vectors, lowercase=lowercase
    )
