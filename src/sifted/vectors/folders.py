"""Tables in model folders: transformers, model2vec, sentence-transformers and spaCy."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from sifted.common.arrays import Floats
from sifted.errors import MALFORMED_DATA_ERRORS, SiftedError
from sifted.files.tensors import Tensors
from sifted.text import SubwordTokenizer
from sifted.vectors import spacy_vectors
from sifted.vectors.table import Table, checked_table, word_table

# Gives a folder's file by its relative name, or None. It hides whether the folder is on the hub.
Fetch: TypeAlias = Callable[[str], Path | None]

_TABLE_NAMES = (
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


def in_folder(folder: Path) -> Fetch:
    return lambda name: folder / name if (folder / name).is_file() else None


def folder_table(name: str, fetch: Fetch, *, lowercase: bool) -> Table:
    try:
        if fetch("sifted.json"):
            raise SiftedError(f"{name} is a sifted model. Open it with --model or sifted.load.")
        if strings := fetch(spacy_vectors.FILES[0]):
            if not all([fetch(file) for file in spacy_vectors.FILES][:3]):
                raise MissingFile(f"{name} has no word vectors. Give one such as en_core_web_lg.")
            return spacy_vectors.pipeline_table(name, strings.parent, lowercase=lowercase)
        fetch = _first_module(fetch)
        if words := _json(fetch("whitespacetokenizer_config.json")):
            return word_table(name, words["vocab"], _token_rows(name, fetch), lowercase=lowercase)
        tokenizer = SubwordTokenizer(_tokenizer_source(name, fetch), lowercase=lowercase)
        tokenizer.library  # noqa: B018 (the library checks the file)
        # Transformers often pad their table with rows that no token has.
        return checked_table(name, _token_rows(name, fetch)[: tokenizer.size], tokenizer)
    except SiftedError:
        raise
    except MALFORMED_DATA_ERRORS as error:
        raise SiftedError(
            f"{name} is damaged ({type(error).__name__}: {error}). Copy or download it again."
        ) from None


def _json(path: Path | None) -> Any:
    return json.loads(path.read_bytes()) if path else None


def _first_module(fetch: Fetch) -> Fetch:
    """A sentence-transformers model may keep its table in a subfolder."""
    modules = _json(fetch("modules.json"))
    folder = Path(modules[0]["path"] if modules else "").name
    return (lambda name: fetch(f"{folder}/{name}")) if folder else fetch


def _tokenizer_source(name: str, fetch: Fetch) -> str:
    if path := fetch("tokenizer.json"):
        return path.read_text(encoding="utf-8")
    if path := fetch("vocab.txt"):
        from tokenizers import BertWordPieceTokenizer

        config = _json(fetch("tokenizer_config.json")) or {}
        lowercase = config.get("do_lower_case", True)
        return str(BertWordPieceTokenizer(str(path), lowercase=lowercase).to_str())
    raise MissingFile(
        f"{name} has no tokenizer.json or vocab.txt. Give a folder that a model was saved to "
        "together with its tokenizer."
    )


def _token_rows(name: str, fetch: Fetch) -> Floats:
    path = fetch("model.safetensors")
    if not path and (index := _json(fetch("model.safetensors.index.json"))):
        shards = index["weight_map"]
        path = fetch(Path(shards[_table_name(name, list(shards))]).name)
    if not path:
        raise MissingFile(
            f"{name} has no model.safetensors. Pickled weights are not read, as they can run "
            "code: load the model with its own library and save it again as safetensors."
        )
    tensors = Tensors(path)
    rows: Floats = np.array(tensors[_table_name(name, tensors.names)])
    if (mapping := tensors.get("mapping")) is not None:
        rows = rows[mapping]
    if (weights := tensors.get("weights")) is not None:
        rows = rows * weights.astype(np.float32)[:, None]
    return rows


def _table_name(name: str, arrays: list[str]) -> str:
    for ending in _TABLE_NAMES:
        for array in arrays:
            if f".{array}".endswith(ending):
                return array
    raise SiftedError(
        f"{name} has no table of token vectors among its arrays ({', '.join(arrays[:5])}). "
        "Give a text model."
    )
