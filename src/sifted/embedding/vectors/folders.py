"""Read the table in a model folder: transformers, model2vec, sentence-transformers and spaCy."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from sifted.embedding.vectors import spacy_vectors
from sifted.embedding.vectors.later_modules import fold_later_modules
from sifted.embedding.vectors.table import Table, checked_table, word_table
from sifted.errors import MALFORMED_DATA_ERRORS, SiftedError
from sifted.io.files.tensors import Tensors
from sifted.kernel.arrays import Floats
from sifted.kernel.tokenizers import SubwordTokenizer

# Returns the local path of a file in a model's folder, or None if there is no such file. The folder
# may be on this machine or on the hub.
Fetch: TypeAlias = Callable[[str], Path | None]

TOKENIZER_CONFIG = "tokenizer_config.json"

# How the name of the array of token vectors ends, in order of preference.
_TABLE_NAME_SUFFIXES = (
    ".embeddings",  # model2vec
    ".word_embeddings.weight",  # BERT and its relatives
    ".tok_embeddings.weight",  # ModernBERT
    ".wte.weight",  # GPT-2
    ".shared.weight",  # T5, BART
    ".embed_tokens.weight",  # Llama and most later decoders
    ".embedding.weight",  # sentence-transformers' StaticEmbedding
    ".emb_layer.weight",  # and its WordEmbeddings
)


class MissingFile(SiftedError):
    """The folder lacks a file that is needed."""


def local_fetcher(folder: Path) -> Fetch:
    return lambda name: folder / name if (folder / name).is_file() else None


def folder_table(name: str, fetch: Fetch, *, lowercase: bool) -> Table:
    try:
        return _read_folder(name, fetch, lowercase)
    except SiftedError:
        raise
    except MALFORMED_DATA_ERRORS as error:
        raise SiftedError(
            f"{name} is damaged ({type(error).__name__}: {error}). Copy or download it again."
        ) from None


def _read_folder(name: str, fetch: Fetch, lowercase: bool) -> Table:
    if fetch("sifted.json"):
        raise SiftedError(f"{name} is a sifted model. Open it with --model or sifted.load.")
    spacy_strings = fetch(spacy_vectors.STRINGS_FILE)
    if spacy_strings:
        _fetch_spacy_vectors(name, fetch)
        return spacy_vectors.pipeline_table(name, spacy_strings.parent, lowercase=lowercase)
    modules = _read_json(fetch("modules.json")) or []
    fetch_first = _first_module_fetcher(fetch, modules)

    def require(file: str) -> Path:
        path = fetch(file)
        if not path:
            raise MissingFile(f"{name} has no {file}. Save the model again, with safetensors.")
        return path

    def rows() -> Floats:
        return fold_later_modules(name, _token_vectors(name, fetch_first), modules, require)

    word_config = _read_json(fetch_first("whitespacetokenizer_config.json"))
    if word_config:
        return word_table(name, word_config["vocab"], rows(), lowercase=lowercase)
    tokenizer = SubwordTokenizer(_tokenizer_json(name, fetch_first), lowercase=lowercase)
    tokenizer.library  # noqa: B018 (loading it makes `tokenizers` validate the file)
    # Transformers often pad their table with rows that belong to no token.
    return checked_table(name, rows()[: tokenizer.size], tokenizer)


def _fetch_spacy_vectors(name: str, fetch: Fetch) -> None:
    """Make sure that the files which spaCy will read are on this machine."""
    required = [fetch(file) for file in spacy_vectors.REQUIRED_FILES]
    fetch(spacy_vectors.OPTIONAL_CONFIG_FILE)
    if not all(required):
        raise MissingFile(f"{name} has no word vectors. Give one such as en_core_web_lg.")


def _read_json(path: Path | None) -> Any:
    return json.loads(path.read_bytes()) if path else None


def _first_module_fetcher(fetch: Fetch, modules: list[dict[str, Any]]) -> Fetch:
    """Fetch from the subfolder in which a sentence-transformers model may keep its table."""
    folder = Path(modules[0]["path"] if modules else "").name
    if not folder:
        return fetch
    return lambda name: fetch(f"{folder}/{name}")


def _tokenizer_json(name: str, fetch: Fetch) -> str:
    path = fetch("tokenizer.json")
    if path:
        return path.read_text(encoding="utf-8")
    path = fetch("vocab.txt")
    if path:
        from tokenizers import BertWordPieceTokenizer

        config = _read_json(fetch(TOKENIZER_CONFIG)) or {}
        tokenizer = BertWordPieceTokenizer(
            str(path),
            lowercase=config.get("do_lower_case", True),
            strip_accents=config.get("strip_accents"),
            handle_chinese_chars=config.get("tokenize_chinese_chars", True),
        )
        return str(tokenizer.to_str())
    raise MissingFile(
        f"{name} has no tokenizer.json or vocab.txt. Give a folder that a model was saved to "
        "together with its tokenizer."
    )


def _weights_file(name: str, fetch: Fetch) -> Path:
    """The model's safetensors file or, if it is sharded, the shard that holds the table."""
    path = fetch("model.safetensors")
    if not path:
        index = _read_json(fetch("model.safetensors.index.json"))
        if index:
            shard_by_array = index["weight_map"]
            shard = shard_by_array[_table_array_name(name, list(shard_by_array))]
            path = fetch(Path(shard).name)
    if not path:
        raise MissingFile(
            f"{name} has no model.safetensors. Pickled weights are not read, as they can run "
            "code: load the model with its own library and save it again as safetensors."
        )
    return path


def _token_vectors(name: str, fetch: Fetch) -> Floats:
    tensors = Tensors(_weights_file(name, fetch))
    rows: Floats = np.array(tensors[_table_array_name(name, tensors.names)])
    # model2vec may share rows between tokens, and give each token a weight.
    mapping = tensors.get("mapping")
    if mapping is not None:
        rows = rows[mapping]
    weights = tensors.get("weights")
    if weights is not None:
        rows = rows * weights.astype(np.float32)[:, None]
    return rows


def _table_array_name(name: str, array_names: list[str]) -> str:
    for suffix in _TABLE_NAME_SUFFIXES:
        for array_name in array_names:
            if f".{array_name}".endswith(suffix):
                return array_name
    raise SiftedError(
        f"{name} has no table of token vectors among its arrays ({', '.join(array_names[:5])}). "
        "Give a text model."
    )
