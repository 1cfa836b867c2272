"""A model in other libraries' formats."""

import json
from pathlib import Path

import numpy as np

from sifted.common.arrays import Float32s, nonzero_rows
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError, pluralise, warn
from sifted.files.atomic import atomic_write, publish, temporary_sibling
from sifted.files.streams import PathLike
from sifted.files.tensors import write_tensors
from sifted.integrations.tokenizer_file import MOST_COMPOUNDS, is_compound, portable
from sifted.text import WordTokenizer, base_tokenizer, tokenizer_terms
from sifted.words.table_words import whole_words

_OTHER_FILES = (".csv", ".gz", ".json", ".npy", ".onnx", ".parquet", ".tsv", ".xlsx", ".zip")
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {
        "idx": 1,
        "name": "1",
        "path": "1_Normalize",
        "type": "sentence_transformers.models.Normalize",
    },
]


def export(model: Embedder, output: PathLike) -> None:
    """Write a new folder that model2vec and sentence-transformers load.

    A name that ends in .txt, .vec or .bin gets the corrected word vectors in word2vec's format.
    What cannot be carried over gives a warning.
    """
    path = Path(output).expanduser()
    if path.suffix.lower() in (".txt", ".vec", ".bin"):
        _write_word2vec(model, path)
    elif path.suffix.lower() in _OTHER_FILES:
        raise SiftedError(f"{path} names a file. Give a folder, or end it in .txt, .vec or .bin.")
    else:
        _write_folder(model, path)
    if state_of(model).table.ngrams:
        warn("The n-grams cannot be exported: words outside the vocabulary will be left out.")
    if state_of(model).fit.tuning:
        warn("The tuned vectors were exported, but `score` and its scale cannot be.")


def _write_folder(model: Embedder, folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise SiftedError(f"{folder} exists already. Remove it, or choose a new folder.")
    tokenizer = state_of(model).table.tokenizer
    source, rows = portable(tokenizer, state_of(model).fit.folded.floats())
    config = {"model_type": "model2vec", "hidden_dim": model.dimensions, "normalize": True}
    contents = {
        "tokenizer.json": source,
        "config.json": json.dumps(config | {"max_length": None}, indent=2),
        "modules.json": json.dumps(_MODULES, indent=2),
    }
    with temporary_sibling(folder) as draft:
        draft.mkdir()
        write_tensors(draft / "model.safetensors", {"embeddings": rows})
        for name, content in contents.items():
            (draft / name).write_text(content, encoding="utf-8")
        for file in list(draft.iterdir()):
            publish(file, file)
        if folder.exists():
            folder.resolve().rmdir()
        draft.rename(folder.resolve())

    if isinstance(base := base_tokenizer(tokenizer), WordTokenizer):
        if (rest := sum(map(is_compound, base.ids)) - MOST_COMPOUNDS) > 0:
            warn(f"The table's last {pluralise(rest, 'compound')} will be read in their parts.")
    elif tokenizer_terms(tokenizer) and base.family is None:
        warn("With this tokenizer, the words next to a term may be cut into other tokens.")


def _write_word2vec(model: Embedder, path: Path) -> None:
    tokenizer = state_of(model).table.tokenizer
    base, terms = base_tokenizer(tokenizer), tokenizer_terms(tokenizer)
    words = whole_words(tokenizer)
    if spaced := sum(" " in word for word in words):
        warn(f"Left out {pluralise(spaced, 'word')} with a space, which the format cannot hold.")
        words = [word for word in words if " " not in word]
    rows = state_of(model).word_vectors().weighted(words)
    if isinstance(base, WordTokenizer):
        # Also those that no text is cut into, such as punctuation.
        own = [at for at, word in enumerate(words) if word not in terms]
        ids = np.array([base.ids[words[at]] for at in own], np.uint32)
        rows[own] = state_of(model).fit.folded.floats(ids)
    else:
        warn(f"Only the table's {len(words):,} whole words were exported, and no word pieces.")
        rows, words = rows[known := nonzero_rows(rows)], np.array(words, object)[known].tolist()
    as_bytes = _binary if path.suffix.lower() == ".bin" else _text
    with atomic_write(path) as draft, draft.open("wb") as file:
        file.write(b"%d %d\n" % rows.shape)
        for word, row in zip(words, rows, strict=True):
            file.write(b"%s %s\n" % (word.encode(), as_bytes(row)))


def _binary(row: Float32s) -> bytes:
    return row.astype("<f4").tobytes()


def _text(row: Float32s) -> bytes:
    return b" ".join([b"%.8g" % value for value in row.tolist()])
