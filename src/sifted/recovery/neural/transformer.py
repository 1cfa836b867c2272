"""Hugging Face transformers and sentence-transformers models as encoders."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import try_to_load_from_cache

from sifted.common.arrays import Float32s
from sifted.errors import SiftedError, requires_extra
from sifted.recovery.neural import best_device

with requires_extra("neural"):
    import transformers

_BATCH = 64


class Transformer:
    """The last layer at the first token ("cls"), or its "mean". By default "cls" if it has one."""

    def __init__(self, name: str, pooling: str | None = None) -> None:
        with _loading(name):
            self._tokenizer: Any = _local_first(transformers.AutoTokenizer.from_pretrained, name)
            model = _local_first(transformers.AutoModel.from_pretrained, name, dtype=torch.float32)
        if pooling == "cls" and self._tokenizer.cls_token is None:
            raise SiftedError(f"{name} has no [CLS] token. Use mean:{name}.")
        self._first = pooling != "mean" and self._tokenizer.cls_token is not None
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._tokenizer.padding_side = "right"
        self._device = best_device()
        model = model.get_encoder() if model.config.is_encoder_decoder else model
        self._model = model.to(self._device).eval()

    def knows(self, words: Sequence[str]) -> list[bool]:
        return _are_tokens(self._tokenizer, words)

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Float32s:
        tokens = self._tokenizer(list(texts), truncation=True, split_special_tokens=True)
        order = np.argsort([len(ids) for ids in tokens["input_ids"]], kind="stable")
        rows = []
        for start in range(0, len(order), _BATCH):
            chosen = [tokens["input_ids"][at] for at in order[start : start + _BATCH]]
            batch = self._tokenizer.pad({"input_ids": chosen}, return_tensors="pt").to(self._device)
            states, mask = (
                self._model(**batch).last_hidden_state,
                batch["attention_mask"][..., None],
            )
            rows.append(states[:, 0] if self._first else (states * mask).sum(1) / mask.sum(1))
        return torch.cat(rows).cpu().numpy()[np.argsort(order)]


class SentenceModel:
    def __init__(self, name: str) -> None:
        with requires_extra("neural"):
            from sentence_transformers import SentenceTransformer
        with _loading(name):
            # Without this file in the cache, the library would guess the pooling.
            local = Path(name).is_dir() or _is_cached(name, "modules.json")
            load = partial(_local_first, SentenceTransformer) if local else SentenceTransformer
            self._model = load(name, device=str(best_device()))

    def knows(self, words: Sequence[str]) -> list[bool]:
        tokenizer = getattr(self._model, "tokenizer", None)
        return _are_tokens(tokenizer, words) if callable(tokenizer) else [True] * len(words)

    def encode(self, texts: Sequence[str]) -> Float32s:
        rows = self._model.encode(list(texts), batch_size=_BATCH, show_progress_bar=False)
        return np.asarray(rows, np.float32)


def _is_cached(name: str, file: str) -> bool:
    return try_to_load_from_cache(name, file) is not None


def _are_tokens(tokenizer: Any, words: Sequence[str]) -> list[bool]:
    found = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
    return [len(ids) == 1 and ids[0] != tokenizer.unk_token_id for ids in found]


def _local_first(load: Any, name: str, **options: Any) -> Any:
    """Connects only if the model is not on this machine. Neither call runs the model's own code."""
    try:
        return load(name, local_files_only=True, trust_remote_code=False, **options)
    except Exception:  # a cache that holds part of a model can fail in any way
        return load(name, trust_remote_code=False, **options)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    logging: Any = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # it reports each unused layer of the language model's head
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # the hub's and the library's errors share no narrower type
        cause = str(error).strip().split("\n")[0][:200]
        raise SiftedError(
            f"The encoder {name} did not load ({cause}). Check the spelling and the network, or "
            "copy the model's folder here and give its path."
        ) from error
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
