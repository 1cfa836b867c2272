"""Export a model for model2vec and sentence-transformers, or in word2vec's format."""

import json
from collections.abc import Collection
from pathlib import Path

import numpy as np

from sifted.embedder import Embedder, state_of
from sifted.embedding.model.state import ModelState
from sifted.embedding.words.table_words import whole_words
from sifted.errors import SiftedError, pluralise, warn
from sifted.integrations.tokenizer_file import (
    MAX_COMPOUNDS,
    export_tokenizer,
    exported_names,
    is_compound,
)
from sifted.io.files.atomic import atomic_write, publish, temporary_sibling
from sifted.io.files.streams import PathLike
from sifted.io.files.tensors import write_tensors
from sifted.kernel.arrays import Float32s, nonzero_rows
from sifted.kernel.tokenizers import (
    Tokenizer,
    WordTokenizer,
    base_tokenizer,
    tokenizer_phrases,
    tokenizer_terms,
)

_WORD2VEC_SUFFIXES = (".txt", ".vec", ".bin")
# An output with one of these was meant to be a file, so it is refused and not made a folder.
_REFUSED_SUFFIXES = (".csv", ".gz", ".json", ".npy", ".onnx", ".parquet", ".tsv", ".xlsx", ".zip")
_SENTENCE_TRANSFORMERS_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {
        "idx": 1,
        "name": "1",
        "path": "1_Normalize",
        "type": "sentence_transformers.models.Normalize",
    },
]


def export(model: Embedder, output: PathLike) -> None:
    """Write a model in another library's format, and warn of anything that the format loses.

    Args:
        model: The model to export.
        output: A new or empty folder, which model2vec and sentence-transformers can then load. A
            name that ends in .txt, .vec or .bin gets the corrected word vectors in word2vec's
            format instead.

    >>> import sifted
    >>> import os
    >>> model = sifted.Embedder().fit(["No fever.", "Mild cough."])
    >>> sifted.export(model, "exported-static")
    >>> sorted(os.listdir("exported-static"))
    ['config.json', 'model.safetensors', 'modules.json', 'tokenizer.json']
    """
    path = Path(output).expanduser()
    suffix = path.suffix.lower()
    if suffix in _REFUSED_SUFFIXES:
        raise SiftedError(f"{path} names a file. Give a folder, or end it in .txt, .vec or .bin.")
    state = state_of(model)
    if suffix in _WORD2VEC_SUFFIXES:
        _write_word2vec(state, path)
    else:
        _write_folder(state, path)
        _warn_of_tokenizer_differences(state.table.tokenizer)
    if state.table.ngrams:
        warn("The n-grams cannot be exported: words outside the vocabulary will be left out.")
    if state.fit.tuning:
        warn("The tuned vectors were exported, but `score` and its scale cannot be.")


def _write_folder(state: ModelState, folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SiftedError(f"{folder} exists already. Remove it, or choose a new folder.")
    tokenizer_json, rows = export_tokenizer(state.table.tokenizer, state.fit.folded.to_float32())
    config = {
        "model_type": "model2vec",
        "hidden_dim": state.table.vectors.shape[1],
        "normalize": True,
        "max_length": None,
    }
    contents = {
        "tokenizer.json": tokenizer_json,
        "config.json": json.dumps(config, indent=2),
        "modules.json": json.dumps(_SENTENCE_TRANSFORMERS_MODULES, indent=2),
    }
    with temporary_sibling(folder) as draft:
        draft.mkdir()
        write_tensors(draft / "model.safetensors", {"embeddings": rows})
        for name, content in contents.items():
            (draft / name).write_text(content, encoding="utf-8")
        publish(draft, folder)


def _warn_of_tokenizer_differences(tokenizer: Tokenizer) -> None:
    base = base_tokenizer(tokenizer)
    if phrases := tokenizer_phrases(tokenizer):
        _warn_of_lost_names(phrases.rows_by_name().keys() - exported_names(tokenizer).keys())
        if isinstance(base, WordTokenizer) or base.family != "bpe":
            warn("With this tokenizer, a name is missed where its words also start a longer one.")
    if isinstance(base, WordTokenizer):
        excess = sum(map(is_compound, base.ids)) - MAX_COMPOUNDS
        if excess > 0:
            warn(f"The table's last {pluralise(excess, 'compound')} will be read in their parts.")
    elif tokenizer_terms(tokenizer) and base.family is None:
        warn("With this tokenizer, the words next to a term may be cut into other tokens.")


def _warn_of_lost_names(names: Collection[str]) -> None:
    if names:
        warn(
            f"{pluralise(len(names), 'name')} of the vocabulary, such as {min(names, key=len)!r}, "
            "cannot be exported, and will be read word by word."
        )


def _write_word2vec(state: ModelState, path: Path) -> None:
    words, rows = _words_and_vectors(state)
    format_row = _binary_row if path.suffix.lower() == ".bin" else _text_row
    with atomic_write(path) as draft, draft.open("wb") as file:
        file.write(b"%d %d\n" % rows.shape)
        for word, row in zip(words, rows, strict=True):
            file.write(b"%s %s\n" % (word.encode(), format_row(row)))


def _words_and_vectors(state: ModelState) -> tuple[list[str], Float32s]:
    """Return the whole words that word2vec's format can hold, and their corrected vectors."""
    tokenizer = state.table.tokenizer
    all_words = whole_words(tokenizer)
    words = [word for word in all_words if " " not in word]
    left_out = len(all_words) - len(words)
    if phrases := tokenizer_phrases(tokenizer):
        names = phrases.rows_by_name()
        words = list(dict.fromkeys([*words, *(name for name in names if " " not in name)]))
        _warn_of_lost_names([name for name in names if " " in name])
    if left_out:
        warn(f"Left out {pluralise(left_out, 'word')} with a space, which the format cannot hold.")
    rows = state.word_vectors().weighted(words)

    base = base_tokenizer(tokenizer)
    if isinstance(base, WordTokenizer):
        # Read these from the folded table: the tokenizer never gives some, such as punctuation.
        own = {*tokenizer_terms(tokenizer), *(phrases.rows_by_name() if phrases else ())}
        positions = [i for i, word in enumerate(words) if word not in own]
        ids = np.array([base.ids[words[i]] for i in positions], np.uint32)
        rows[positions] = state.fit.folded.to_float32(ids)
        return words, rows

    warn(f"Only the table's {len(words):,} whole words were exported, and no word pieces.")
    has_vector = nonzero_rows(rows)
    return [words[i] for i in np.flatnonzero(has_vector)], rows[has_vector]


def _binary_row(row: Float32s) -> bytes:
    return row.astype("<f4").tobytes()


def _text_row(row: Float32s) -> bytes:
    return b" ".join([b"%.8g" % value for value in row.tolist()])
