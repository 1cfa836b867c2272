"""Hugging Face transformers and sentence-transformers models as encoders."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import try_to_load_from_cache

from sifted.errors import SiftedError, requires_extra
from sifted.kernel.arrays import Float32s
from sifted.research.recovery.neural import best_device

with requires_extra("neural"):
    import transformers

_BATCH_SIZE = 64
_MAX_ERROR_CHARACTERS = 200


class Transformer:
    """Encode texts by pooling a transformer's last layer.

    `pooling` is "cls" for the first token, or "mean" for the mean of all tokens. The default is
    "cls" if the tokenizer has a [CLS] token, and otherwise "mean".
    """

    def __init__(self, name: str, pooling: str | None = None) -> None:
        with _loading(name):
            self._tokenizer: Any = _local_first(transformers.AutoTokenizer.from_pretrained, name)
            model = _local_first(transformers.AutoModel.from_pretrained, name, dtype=torch.float32)
        if pooling == "cls" and self._tokenizer.cls_token is None:
            raise SiftedError(f"{name} has no [CLS] token. Use mean:{name}.")
        # Whether to pool by taking the first token.
        self._first = pooling != "mean" and self._tokenizer.cls_token is not None
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._tokenizer.padding_side = "right"
        self._device = best_device()
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        self._model = model.to(self._device).eval()

    def knows(self, words: Sequence[str]) -> list[bool]:
        return _are_single_tokens(self._tokenizer, words)

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Float32s:
        tokenized = self._tokenizer(list(texts), truncation=True, split_special_tokens=True)
        token_ids = tokenized["input_ids"]
        by_length = np.argsort([len(ids) for ids in token_ids], kind="stable")
        batches = []
        for start in range(0, len(by_length), _BATCH_SIZE):
            batch_ids = [token_ids[i] for i in by_length[start : start + _BATCH_SIZE]]
            batches.append(self._encode_batch(batch_ids))
        return torch.cat(batches).cpu().numpy()[np.argsort(by_length)]

    def _encode_batch(self, token_ids: list[list[int]]) -> torch.Tensor:
        batch = self._tokenizer.pad({"input_ids": token_ids}, return_tensors="pt").to(self._device)
        states: torch.Tensor = self._model(**batch).last_hidden_state
        if self._first:
            return states[:, 0]
        mask: torch.Tensor = batch["attention_mask"][..., None]
        return (states * mask).sum(1) / mask.sum(1)


class SentenceModel:
    """Encode texts with a sentence-transformers model, which has its own pooling."""

    def __init__(self, name: str) -> None:
        with requires_extra("neural"):
            from sentence_transformers import SentenceTransformer
        with _loading(name):
            device = str(best_device())
            # Loading from a cache that lacks modules.json would make the library guess the pooling.
            if Path(name).is_dir() or try_to_load_from_cache(name, "modules.json") is not None:
                self._model = _local_first(SentenceTransformer, name, device=device)
            else:
                self._model = SentenceTransformer(name, device=device)

    def knows(self, words: Sequence[str]) -> list[bool]:
        tokenizer = getattr(self._model, "tokenizer", None)
        return _are_single_tokens(tokenizer, words) if callable(tokenizer) else [True] * len(words)

    def encode(self, texts: Sequence[str]) -> Float32s:
        rows = self._model.encode(list(texts), batch_size=_BATCH_SIZE, show_progress_bar=False)
        return np.asarray(rows, np.float32)


def _are_single_tokens(tokenizer: Any, words: Sequence[str]) -> list[bool]:
    token_ids = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
    return [len(ids) == 1 and ids[0] != tokenizer.unk_token_id for ids in token_ids]


def _local_first(load: Any, name: str, **options: Any) -> Any:
    """Load from this machine, and download only if that fails. Never run the model's own code."""
    try:
        return load(name, local_files_only=True, trust_remote_code=False, **options)
    except Exception:  # a cache that holds part of a model can fail in any way
        return load(name, trust_remote_code=False, **options)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Silence `transformers` while a model loads, and turn any failure into a `SiftedError`."""
    logging: Any = transformers.logging
    verbosity = logging.get_verbosity()
    had_progress_bar = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # it reports each unused layer of the language model's head
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # the hub's and the library's errors share no narrower type
        cause = str(error).strip().split("\n")[0][:_MAX_ERROR_CHARACTERS]
        raise SiftedError(
            f"The encoder {name} did not load ({cause}). Check the spelling and the network, or "
            "copy the model's folder here and give its path."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_progress_bar:
            logging.enable_progress_bar()
