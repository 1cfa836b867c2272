"""InferSent's encoder, which DisSent shares: a bidirectional LSTM over word vectors, max-pooled."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from sifted.common.arrays import Float32s, Floats
from sifted.embedder import Embedder, state_of
from sifted.errors import SiftedError, requires_extra
from sifted.files.manifest import MANIFEST_ARRAY, SavedFormat
from sifted.files.tensors import Tensors
from sifted.model.word_vectors import WordVectors
from sifted.recovery.neural import best_device
from sifted.recovery.torch_files import read_torch_file
from sifted.text import WordTokenizer, base_tokenizer
from sifted.vectors import Table, fingerprint

with requires_extra("neural"):
    from nltk.tokenize import NLTKWordTokenizer

ENCODER_FORMAT = SavedFormat(
    "encoder",
    1,
    "{path} is no checkpoint of a BiLSTM encoder ({cause}). Give InferSent's or DisSent's own "
    "file, or one from `sifted train`.",
)
_ENDS = {1: ("<s>", "</s>"), 2: ("<p>", "</p>")}
_PARTS = ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
_BATCH = 128


class Network(nn.Module):
    """The two directions are apart, because torch is several times faster without packing."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.ways = nn.ModuleList(nn.LSTM(inputs, width, batch_first=True) for _ in range(2))

    def forward(self, sentences: Sequence[Tensor]) -> Tensor:
        """From each sentence's word vectors (words, d) to (sentences, 2 width)."""
        device = next(self.parameters()).device
        lengths = torch.tensor(list(map(len, sentences)), device=device)
        padding = torch.arange(int(lengths.max()), device=device) >= lengths[:, None]
        halves = []
        for way, ordered in zip(
            self.ways, (sentences, [x.flip(0) for x in sentences]), strict=True
        ):
            states = way(nn.utils.rnn.pad_sequence(list(ordered), batch_first=True).to(device))[0]
            halves.append(states.masked_fill(padding[..., None], -torch.inf).amax(dim=1))
        return torch.cat(halves, dim=1)

    def official(self) -> dict[str, Tensor]:
        """The parameters, by their names in the official checkpoints."""
        return {
            f"enc_lstm.{part}{suffix}": getattr(way, part)
            for way, suffix in zip(self.ways, ("", "_reverse"), strict=True)
            for part in _PARTS
        }


class BiLstm:
    """Padding never enters the maximum: each sentence gets what the original gives it alone."""

    def __init__(self, table: Table, width: int, version: int = 1, seed: int = 0) -> None:
        self.table, self._version, self.dimensions = table, version, 2 * width
        self._words, self._rows = NLTKWordTokenizer(), dict[str, Tensor | None]()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.network = Network(table.vectors.shape[1], width).to(best_device())

    @classmethod
    def load(cls, path: Path, table: Table, version: int = 1) -> Self:
        """An official checkpoint, or a file from `save`."""
        with ENCODER_FORMAT.reporting_damage(path):
            arrays = _read(path, table)
            width, inputs = (arrays[f"enc_lstm.weight_{x}h_l0"].shape[1] for x in "hi")
            if inputs != table.vectors.shape[1]:
                raise SiftedError(
                    f"{path} takes word vectors of {inputs} dimensions, and {table.name} has "
                    f"{table.vectors.shape[1]}. Give the vectors that it was trained on."
                )
            if arrays["enc_lstm.weight_hh_l0"].shape != (4 * width, width):
                raise ValueError("its layer is not an LSTM")
            made = cls(table, width, version)
            for name, parameter in made.network.official().items():
                if arrays[name].shape != parameter.shape or not np.isfinite(arrays[name]).all():
                    raise ValueError(f"{name} is damaged")
                parameter.data.copy_(torch.from_numpy(np.array(arrays[name], np.float32)))
        return made

    def save(self, path: Path) -> None:
        facts = {
            "vectors": self.table.name,
            "fingerprint": fingerprint(self.table),
        }
        arrays = {name: x.detach().cpu().numpy() for name, x in self.network.official().items()}
        ENCODER_FORMAT.write_with_arrays(path, facts, arrays)

    def knows(self, words: Sequence[str]) -> list[bool]:
        return [self._row(word) is not None for word in words]

    def tokens(self, text: str) -> list[str]:
        """NLTK's tokens between the version's two marks, less those that the vectors lack."""
        spaced = " ".join(
            self._words.tokenize(text.lower() if self.table.tokenizer.lowercase else text)
        )
        if self._version == 2:
            spaced = spaced.replace(" n't ", "n 't ")  # as Moses cuts it
        start, end = _ENDS[self._version]
        return [word for word in (start, *spaced.split(), end) if self._row(word) is not None]

    def inputs(self, tokens: Sequence[str]) -> Tensor:
        rows = [row for row in map(self._row, tokens) if row is not None]
        return torch.stack(rows) if rows else torch.zeros(1, self.table.vectors.shape[1])

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Float32s:
        sentences = list(map(self.tokens, texts))
        order = np.argsort(list(map(len, sentences)), kind="stable")
        rows = [
            self.network([self.inputs(sentences[at]) for at in order[start : start + _BATCH]])
            for start in range(0, len(order), _BATCH)
        ]
        return torch.cat(rows).cpu().numpy()[np.argsort(order)]

    def _row(self, word: str) -> Tensor | None:
        if word not in self._rows:
            row = self._vector(word)
            self._rows[word] = None if row is None else torch.from_numpy(np.array(row, np.float32))
        return self._rows[word]

    def _vector(self, word: str) -> Floats | None:
        if isinstance(tokenizer := base_tokenizer(self.table.tokenizer), WordTokenizer):
            return self.table.vectors[tokenizer.ids[word]] if word in tokenizer.ids else None
        return None if word in _ENDS[self._version] else self._pieces.raw([word])[0]

    @cached_property
    def _pieces(self) -> WordVectors:
        return state_of(Embedder(self.table, "mean")).word_vectors()


def _read(path: Path, table: Table) -> Mapping[str, Floats]:
    with path.open("rb") as file:
        is_own = file.read(9)[8:] == b"{"
    if not is_own:
        return {name.removeprefix("encoder."): x for name, x in read_torch_file(path).items()}
    tensors = Tensors(path)
    if MANIFEST_ARRAY in tensors.names:
        facts = ENCODER_FORMAT.read_from_arrays(tensors, path)
        if facts["fingerprint"] != fingerprint(table):
            raise SiftedError(f"{path} was trained on the vectors {facts['vectors']}. Give those.")
    return {name.removeprefix("encoder."): tensors[name] for name in tensors.names}
