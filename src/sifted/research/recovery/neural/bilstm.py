"""The encoder of InferSent and DisSent: a bidirectional LSTM over word vectors, max-pooled."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from sifted.embedder import Embedder, state_of
from sifted.embedding.model.word_vectors import WordVectors
from sifted.embedding.vectors import Table, fingerprint
from sifted.errors import SiftedError, requires_extra
from sifted.io.files.manifest import MANIFEST_ARRAY, SavedFormat
from sifted.io.files.tensors import Tensors
from sifted.kernel.arrays import Float32s, Floats
from sifted.kernel.tokenizers import WordTokenizer, base_tokenizer
from sifted.research.recovery.neural import best_device
from sifted.research.recovery.neural.checkpoints import read_torch_file

with requires_extra("neural"):
    from nltk.tokenize import NLTKWordTokenizer

ENCODER_FORMAT = SavedFormat(
    "encoder",
    1,
    "{path} is no checkpoint of a BiLSTM encoder ({cause}). Give InferSent's or DisSent's own "
    "file, or one from `sifted train`.",
)
# The tokens that start and end a sentence, in each version of InferSent.
_BOUNDARY_TOKENS = {1: ("<s>", "</s>"), 2: ("<p>", "</p>")}
_LSTM_PARAMETERS = ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")
_LSTM_GATES = 4
_BATCH_SIZE = 128


class Network(nn.Module):
    """A max-pooled BiLSTM.

    `ways` holds a forward LSTM and a backward one. A single bidirectional LSTM would need packed
    sequences, which are several times slower in torch.
    """

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.ways = nn.ModuleList(nn.LSTM(inputs, width, batch_first=True) for _ in range(2))

    def forward(self, sentences: Sequence[Tensor]) -> Tensor:
        """Encode sentences, each given as word vectors (words, d), to (sentences, 2 * width)."""
        device = next(self.parameters()).device
        lengths = torch.tensor(list(map(len, sentences)), device=device)
        is_padding = torch.arange(int(lengths.max()), device=device) >= lengths[:, None]
        forwards = list(sentences)
        backwards = [sentence.flip(0) for sentence in sentences]
        pooled = []
        for lstm, sequences in zip(self.ways, (forwards, backwards), strict=True):
            padded = nn.utils.rnn.pad_sequence(sequences, batch_first=True).to(device)
            states, _ = lstm(padded)
            pooled.append(states.masked_fill(is_padding[..., None], -torch.inf).amax(dim=1))
        return torch.cat(pooled, dim=1)

    def checkpoint_parameters(self) -> dict[str, Tensor]:
        """Return the parameters by their names in the official checkpoints."""
        return {
            f"enc_lstm.{name}{suffix}": getattr(lstm, name)
            for lstm, suffix in zip(self.ways, ("", "_reverse"), strict=True)
            for name in _LSTM_PARAMETERS
        }


class BiLstm:
    """A sentence encoder made of a tokenizer, a table of word vectors and a `Network`.

    Padding is left out of the max-pooling, so a sentence's vector does not depend on its batch.
    It is the vector that the original code gives for that sentence alone.
    """

    def __init__(self, table: Table, width: int, version: int = 1, seed: int = 0) -> None:
        self.table = table
        self.dimensions = 2 * width
        self._version = version
        self._words = NLTKWordTokenizer()
        self._rows: dict[str, Tensor | None] = {}  # a cache of word vectors; None if unknown
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.network = Network(table.vectors.shape[1], width).to(best_device())

    @classmethod
    def load(cls, path: Path, table: Table, version: int = 1) -> Self:
        """Load an official checkpoint, or a file that `save` wrote."""
        with ENCODER_FORMAT.reporting_damage(path):
            arrays = _read_checkpoint(path, table)
            hidden_weights = arrays["enc_lstm.weight_hh_l0"]
            width = hidden_weights.shape[1]
            input_size = arrays["enc_lstm.weight_ih_l0"].shape[1]
            if input_size != table.vectors.shape[1]:
                raise SiftedError(
                    f"{path} takes word vectors of {input_size} dimensions, and {table.name} has "
                    f"{table.vectors.shape[1]}. Give the vectors that it was trained on."
                )
            if hidden_weights.shape != (_LSTM_GATES * width, width):
                raise ValueError("its layer is not an LSTM")
            encoder = cls(table, width, version)
            for name, parameter in encoder.network.checkpoint_parameters().items():
                if arrays[name].shape != parameter.shape or not np.isfinite(arrays[name]).all():
                    raise ValueError(f"{name} is damaged")
                parameter.data.copy_(torch.from_numpy(np.array(arrays[name], np.float32)))
        return encoder

    def save(self, path: Path) -> None:
        manifest = {"vectors": self.table.name, "fingerprint": fingerprint(self.table)}
        arrays = {
            name: parameter.detach().cpu().numpy()
            for name, parameter in self.network.checkpoint_parameters().items()
        }
        ENCODER_FORMAT.write_with_arrays(path, manifest, arrays)

    def knows(self, words: Sequence[str]) -> list[bool]:
        return [self._cached_vector(word) is not None for word in words]

    def tokens(self, text: str) -> list[str]:
        """Tokenize with NLTK, add the boundary tokens, and drop tokens that have no vector."""
        if self.table.tokenizer.lowercase:
            text = text.lower()
        spaced = " ".join(self._words.tokenize(text))
        if self._version == 2:
            spaced = spaced.replace(" n't ", "n 't ")  # as the Moses tokenizer splits it
        start, end = _BOUNDARY_TOKENS[self._version]
        tokens = [start, *spaced.split(), end]
        return [token for token in tokens if self._cached_vector(token) is not None]

    def inputs(self, tokens: Sequence[str]) -> Tensor:
        """Return the known tokens' vectors, (tokens, d), or one row of zeros if there are none."""
        vectors = [vector for vector in map(self._cached_vector, tokens) if vector is not None]
        return torch.stack(vectors) if vectors else torch.zeros(1, self.table.vectors.shape[1])

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Float32s:
        sentences = list(map(self.tokens, texts))
        by_length = np.argsort(list(map(len, sentences)), kind="stable")
        batches = []
        for start in range(0, len(by_length), _BATCH_SIZE):
            inputs = [self.inputs(sentences[i]) for i in by_length[start : start + _BATCH_SIZE]]
            batches.append(self.network(inputs))
        return torch.cat(batches).cpu().numpy()[np.argsort(by_length)]

    def _cached_vector(self, word: str) -> Tensor | None:
        if word not in self._rows:
            row = self._look_up(word)
            self._rows[word] = None if row is None else torch.from_numpy(np.array(row, np.float32))
        return self._rows[word]

    def _look_up(self, word: str) -> Floats | None:
        tokenizer = base_tokenizer(self.table.tokenizer)
        if isinstance(tokenizer, WordTokenizer):
            return self.table.vectors[tokenizer.ids[word]] if word in tokenizer.ids else None
        return None if word in _BOUNDARY_TOKENS[self._version] else self._pieces.raw([word])[0]

    @cached_property
    def _pieces(self) -> WordVectors:
        """Whole-word vectors for a table of subwords: each is the sum of the word's pieces."""
        return state_of(Embedder(self.table, "mean")).word_vectors()


def _read_checkpoint(path: Path, table: Table) -> Mapping[str, Floats]:
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"  # an 8-byte length, then a JSON header
    if not is_safetensors:
        arrays = read_torch_file(path)
        return {name.removeprefix("encoder."): array for name, array in arrays.items()}
    tensors = Tensors(path)
    if MANIFEST_ARRAY in tensors.names:
        manifest = ENCODER_FORMAT.read_from_arrays(tensors, path)
        if manifest["fingerprint"] != fingerprint(table):
            raise SiftedError(
                f"{path} was trained on the vectors {manifest['vectors']}. Give those."
            )
    return {name.removeprefix("encoder."): tensors[name] for name in tensors.names}
