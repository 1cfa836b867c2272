"""Fold the modules that follow a static sentence-transformers table into its rows."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sifted.errors import SiftedError
from sifted.io.files.tensors import Tensors
from sifted.kernel.arrays import Floats

_STATIC_MODULES = ("StaticEmbedding", "WordEmbeddings")


def fold_later_modules(
    name: str, rows: Floats, modules: list[dict[str, Any]], require: Callable[[str], Path]
) -> Floats:
    """Rows whose sum points where the whole model's vector does. `require` fetches a file.

    A transformer's later modules apply to its output, not to its input table, so they are left out.
    """
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if not kinds or kinds[0] not in _STATIC_MODULES:
        return rows
    weights = None
    is_normalised = False
    for kind, module in zip(kinds[1:], modules[1:], strict=True):
        is_normalised = is_normalised or kind == "Normalize"
        if kind in ("Normalize", "Dropout"):
            continue
        folder = Path(module["path"]).name
        config = json.loads(require(f"{folder}/config.json").read_bytes())
        is_linear = config.get("activation_function", "").endswith("Identity")
        if kind == "WordWeights":
            weights = _word_weights(config)
        elif kind == "Dense" and is_linear and not (is_normalised and config["bias"]):
            layer = Tensors(require(f"{folder}/model.safetensors"))
            rows = rows.astype(np.float32) @ layer["linear.weight"].T
            rows += layer["linear.bias"] if config["bias"] else 0
        elif kind != "Pooling" or not _takes_the_mean(config):
            raise SiftedError(
                f"{name} has a {kind} module that a sum of token vectors cannot reproduce. To use "
                "its table alone, save the model with only its first module."
            )
    return rows if weights is None else rows * weights[:, None]


def _word_weights(config: dict[str, Any]) -> Floats:
    known, unknown = config["word_weights"], config["unknown_word_weight"]
    weights = [known.get(word, known.get(word.lower(), unknown)) for word in config["vocab"]]
    return np.array(weights, np.float32)


def _takes_the_mean(config: dict[str, Any]) -> bool:
    """Older versions of the library save a flag for each mode."""
    flags = [key for key, value in config.items() if key.startswith("pooling_mode_") and value]
    return flags == ["pooling_mode_mean_tokens"] or config.get("pooling_mode") in ("mean", ["mean"])
