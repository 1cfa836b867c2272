"""The word vectors of a spaCy pipeline."""

import importlib
import importlib.util
from pathlib import Path
from typing import Any

import numpy as np

from sifted.errors import SiftedError
from sifted.vectors.table import Table, word_table

# What a pipeline's folder holds of its vectors.
FILES = ("vocab/strings.json", "vocab/key2row", "vocab/vectors", "vocab/vectors.cfg")


def installed_pipeline(package: str) -> Path | None:
    """The folder of a pipeline that is installed as a package, such as en_core_web_lg."""
    try:
        spec = importlib.util.find_spec(package) if package.isidentifier() else None
    except ValueError:
        return None
    places = spec.submodule_search_locations or () if spec else ()
    found = (path for place in places for path in Path(place).glob(f"*/{FILES[0]}"))
    return next((path.parent.parent for path in found), None)


def pipeline_table(name: str, vocab_folder: Path, *, lowercase: bool) -> Table:
    """Only the vocabulary is read, so none of the pipeline's own code runs."""
    try:
        vocab = importlib.import_module("spacy.vocab").Vocab()
    except ImportError:
        raise SiftedError(f"{name} is a spaCy pipeline. To read it: pip install spacy") from None
    return vocab_table(
        name, vocab.from_disk(vocab_folder, exclude=["lookups"]), lowercase=lowercase
    )


def vocab_table(name: str, vocab: Any, *, lowercase: bool) -> Table:
    rows = {key: row for key, row in vocab.vectors.key2row.items() if key in vocab.strings}
    if not rows:
        raise SiftedError(
            f"{name} has no table of word vectors; small, transformer and floret pipelines have "
            "none. Give one such as en_core_web_lg."
        )
    vectors = np.asarray(vocab.vectors.data)[list(rows.values())]
    return word_table(name, [vocab.strings[key] for key in rows], vectors, lowercase=lowercase)
