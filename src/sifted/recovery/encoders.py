"""The encoders that the word recovery test knows by name. torch is imported only for its own."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import ArrayLike

from sifted.embedder import Embedder, load
from sifted.errors import SiftedError, checked_int, suggest_choices
from sifted.files.atomic import check_output
from sifted.files.streams import PathLike
from sifted.linear.recipe import METHODS
from sifted.model.storage import MANIFEST
from sifted.vectors import load_table

# The version of InferSent whose tokens each checkpoint takes.
_CHECKPOINTS = {"infersent1": 1, "infersent2": 2, "dissent": 1, "lstm": 1}
_KINDS = ("cls", "mean", "st", *_CHECKPOINTS)
LSTM_WIDTH = 256


class Encoder(Protocol):
    """It may also have `knows(words)`, which says for each whether it is in its vocabulary."""

    def encode(self, texts: Sequence[str], /) -> ArrayLike: ...


def load_encoder(name: str, *, vectors: object = "default") -> Encoder:
    """An encoder by its name, as docs/recovery.md lists them. A method comes unfitted.

    `vectors` are for methods, and for a BiLSTM unless its name ends in `@VECTORS`.
    """
    name = os.fspath(name)
    kind, _, place = name.partition(":")
    if name in METHODS:
        return Embedder(vectors, name)
    if kind in _CHECKPOINTS:
        return _bilstm(kind, place, vectors)
    if kind not in _KINDS:
        kind, place = "", name
    folder = Path(place).expanduser()
    if not kind and (folder / MANIFEST).is_file():
        return load(folder)
    if not (
        place
        and (
            folder.is_dir() or re.fullmatch(r"[\w.-]+/[\w.-]+" if not kind else r"[\w./-]+", place)
        )
    ):
        names = [*METHODS, "lstm", *(f"{kind}:PLACE" for kind in _KINDS)]
        raise SiftedError(
            f"Unknown encoder {name!r}. {suggest_choices(name, names)} "
            "A hub name or a folder works too."
        )
    from sifted.recovery.neural.transformer import SentenceModel, Transformer

    place = str(folder) if folder.is_dir() else place
    own = place.startswith("sentence-transformers/") or (folder / "modules.json").is_file()
    return (
        SentenceModel(place)
        if kind == "st" or (own and not kind)
        else Transformer(place, kind or None)
    )


def train_encoder(
    objective: str,
    examples: Iterable[Any],
    output: PathLike,
    *,
    vectors: object = "default",
    width: int = LSTM_WIDTH,
    epochs: int | None = None,
    max_examples: int = 100_000,
    seed: int = 0,
) -> dict[str, Any]:
    """Train a small BiLSTM encoder and save it; `load_encoder("lstm:OUTPUT")` opens it.

    Args:
        objective: "entailment" takes rows of (premise, hypothesis, label). "markers" and
            "autoencoder" take plain sentences.
        width: Of each direction; the sentence's vector has twice that.

    Returns the held-out `accuracy` and `loss`, each with that of answering by frequency alone.
    """
    from sifted.recovery.neural.bilstm import BiLstm
    from sifted.recovery.neural.training import check_objective, train

    check_objective(objective)
    check_output(path := Path(output).expanduser())
    epochs = epochs if epochs is None else checked_int("epochs", epochs)
    most, seed = checked_int("max_examples", max_examples), checked_int("seed", seed, 0)
    encoder = BiLstm(load_table(vectors, lowercase=True), checked_int("width", width), seed=seed)
    scores = train(encoder, objective, examples, epochs, most, seed)
    encoder.save(path)
    return scores


def _bilstm(kind: str, place: str, vectors: object) -> Encoder:
    from sifted.recovery.neural.bilstm import BiLstm

    if "@" in place and not Path(place).exists():
        place, _, vectors = place.rpartition("@")
    if not place and kind == "lstm":
        return BiLstm(load_table(vectors, lowercase=True), LSTM_WIDTH)
    if not (path := Path(place).expanduser()).is_file():
        raise SiftedError(f"The checkpoint {place!r} is not a file. Give {kind}:PATH@VECTORS.")
    # The published encoders read cased text.
    return BiLstm.load(path, load_table(vectors, lowercase=kind == "lstm"), _CHECKPOINTS[kind])
