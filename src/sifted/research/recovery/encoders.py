"""Load and train the word recovery test's encoders. Only the neural ones import torch."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import ArrayLike

from sifted.embedder import Embedder, load
from sifted.embedding.linear.recipe import METHODS
from sifted.embedding.model.storage import MANIFEST
from sifted.embedding.vectors import load_table
from sifted.errors import SiftedError, checked_int, suggest_choices
from sifted.io.files.atomic import check_output
from sifted.io.files.streams import PathLike

DEFAULT_LSTM_WIDTH = 256
# For each kind of BiLSTM, the version of InferSent whose tokenization it expects.
_BILSTM_VERSIONS = {"infersent1": 1, "infersent2": 2, "dissent": 1, "lstm": 1}
# What may come before the colon in an encoder's name.
_KINDS = ("cls", "mean", "st", *_BILSTM_VERSIONS)


class Encoder(Protocol):
    """Anything that turns texts into vectors, (texts, dimensions).

    It may also have `knows(words)`, which returns whether each word is in its vocabulary.
    """

    def encode(self, texts: Sequence[str], /) -> ArrayLike: ...


def load_encoder(name: str, *, vectors: object = "default") -> Encoder:
    """Load an encoder by name. Neural encoders need the `neural` extra.

    Args:
        name: One of sifted's methods, which is returned unfitted; a saved model's folder; a
            Hugging Face hub name or folder, optionally after "cls:", "mean:" or "st:"; "lstm" or
            "lstm:FILE"; or "infersent1:", "infersent2:" or "dissent:" with "FILE@VECTORS".
            docs/recovery.md describes each.
        vectors: The table for a method, and for a BiLSTM unless its name ends in "@VECTORS".
            Anything that `Embedder` takes as `vectors`.

    >>> import sifted
    >>> sifted.load_encoder("mean").encode(["No fever.", "Mild cough."]).shape
    (2, 256)
    """
    name = os.fspath(name)
    if name in METHODS:
        return Embedder(vectors, name)

    kind, _, location = name.partition(":")
    if kind in _BILSTM_VERSIONS:
        return _load_bilstm(kind, location, vectors)
    if kind in _KINDS:
        if not _is_folder_or_hub_name(location, r"[\w./-]+"):
            raise _unknown_encoder(name)
        return _load_transformer(kind, location)

    folder = Path(name).expanduser()
    if (folder / MANIFEST).is_file():
        return load(folder)
    # Without a kind, a hub name needs its owner, so that a misspelt method is not taken for one.
    if not _is_folder_or_hub_name(name, r"[\w.-]+/[\w.-]+"):
        raise _unknown_encoder(name)
    return _load_transformer(None, name)


def train_encoder(
    objective: str,
    examples: Iterable[Any],
    output: PathLike,
    *,
    vectors: object = "default",
    width: int = DEFAULT_LSTM_WIDTH,
    epochs: int | None = None,
    max_examples: int = 100_000,
    seed: int = 0,
) -> dict[str, Any]:
    """Train a small BiLSTM encoder and save it. `load_encoder("lstm:OUTPUT")` opens it.

    Args:
        objective: "entailment", "markers" or "autoencoder".
        examples: For "entailment", rows of (premise, hypothesis, label). Otherwise sentences.
            They must give at least 100 distinct examples.
        output: The file to write.
        vectors: The input word vectors: anything that `Embedder` takes as `vectors`.
        width: The hidden size of each direction. A sentence's vector is twice as long.
        epochs: By default 12 for "entailment", 2 for "markers" and 1 for "autoencoder".
        max_examples: Stop reading after this many distinct examples.
        seed: For the initial weights, the held-out split and the order of the batches.

    Returns:
        A dict with the `objective`, the number of `examples`, and the held-out `accuracy` and
        `loss`. `baseline_accuracy` and `baseline_loss` come from the class frequencies alone.

    >>> import sifted
    >>> texts = [f"Pulse {pulse} and regular." for pulse in range(40, 160)]
    >>> sifted.train_encoder("autoencoder", texts, "pulse.safetensors", width=8)["examples"]
    120
    >>> sifted.load_encoder("lstm:pulse.safetensors").encode(["No fever."]).shape
    (1, 16)
    """
    from sifted.research.recovery.neural.bilstm import BiLstm
    from sifted.research.recovery.neural.training import check_objective, train

    check_objective(objective)
    path = Path(output).expanduser()
    check_output(path)
    if epochs is not None:
        epochs = checked_int("epochs", epochs)
    max_examples = checked_int("max_examples", max_examples)
    seed = checked_int("seed", seed, 0)
    encoder = BiLstm(load_table(vectors, lowercase=True), checked_int("width", width), seed=seed)
    scores = train(encoder, objective, examples, epochs, max_examples, seed)
    encoder.save(path)
    return scores


def _is_folder_or_hub_name(location: str, hub_pattern: str) -> bool:
    if not location:
        return False
    return Path(location).expanduser().is_dir() or re.fullmatch(hub_pattern, location) is not None


def _unknown_encoder(name: str) -> SiftedError:
    choices = [*METHODS, "lstm", *(f"{kind}:PLACE" for kind in _KINDS)]
    return SiftedError(
        f"Unknown encoder {name!r}. {suggest_choices(name, choices)} "
        "A hub name or a folder works too."
    )


def _load_transformer(kind: str | None, location: str) -> Encoder:
    from sifted.research.recovery.neural.transformer import SentenceModel, Transformer

    folder = Path(location).expanduser()
    if folder.is_dir():
        location = str(folder)
    is_sentence_model = (
        location.startswith("sentence-transformers/") or (folder / "modules.json").is_file()
    )
    if kind == "st" or (kind is None and is_sentence_model):
        return SentenceModel(location)
    return Transformer(location, pooling=kind)


def _load_bilstm(kind: str, location: str, vectors: object) -> Encoder:
    from sifted.research.recovery.neural.bilstm import BiLstm

    if "@" in location and not Path(location).exists():
        location, _, vectors = location.rpartition("@")
    if not location and kind == "lstm":
        return BiLstm(load_table(vectors, lowercase=True), DEFAULT_LSTM_WIDTH)
    path = Path(location).expanduser()
    if not path.is_file():
        raise SiftedError(f"The checkpoint {location!r} is not a file. Give {kind}:PATH@VECTORS.")
    table = load_table(vectors, lowercase=kind == "lstm")  # the published encoders read cased text
    return BiLstm.load(path, table, _BILSTM_VERSIONS[kind])
