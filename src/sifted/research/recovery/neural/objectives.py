"""The BiLSTM's training objectives. Each is a classification head on top of the encoder."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sifted.research.recovery.neural.bilstm import BiLstm

MAX_POSITIONS = 32  # the longest sentence, in tokens, that the autoencoder reconstructs
_MAX_CLASSES = 5000  # so the autoencoder predicts only the most frequent words
_HIDDEN_SIZE = 512
_BOTTLENECK_SIZE = _HIDDEN_SIZE // 4


class Example(NamedTuple):
    sentences: tuple[list[str], ...]  # the tokens of one sentence or of two
    targets: list[str]  # one label or, for the autoencoder, the sentence's tokens


class Head(nn.Module):
    """A classifier over sentence vectors. Classes are numbered from the most frequent.

    A subclass defines `forward(rows, positions, u[, v])`, which returns logits for each target.
    `u` and `v` are the vectors of the examples' first and second sentences. `rows` gives each
    target's example, and `positions` its index among that example's targets.
    """

    def __init__(self, examples: Sequence[Example]) -> None:
        super().__init__()
        counts = Counter(target for example in examples for target in example.targets)
        frequent = counts.most_common(_MAX_CLASSES)
        self.classes = {target: index for index, (target, _) in enumerate(frequent)}
        # Each class's log frequency, which is what the baseline predicts.
        self.log_priors = torch.tensor([float(count) for _, count in frequent]).log().log_softmax(0)

    def logits_and_targets(
        self, encoder: BiLstm, examples: Sequence[Example]
    ) -> tuple[Tensor, Tensor]:
        """Return the logits, (targets, classes), and the true classes. Rare targets are skipped."""
        sides = zip(*(example.sentences for example in examples), strict=True)
        vectors = [encoder.network(list(map(encoder.inputs, side))) for side in sides]
        entries = [
            (row, position, self.classes[target])
            for row, example in enumerate(examples)
            for position, target in enumerate(example.targets)
            if target in self.classes
        ]
        indices = torch.tensor(entries, dtype=torch.int64).reshape(-1, 3).to(vectors[0].device)
        rows, positions, targets = indices.T
        return self(rows, positions, *vectors), targets


class Entailment(Head):
    """Predict a pair's entailment label, as in InferSent (Conneau et al. 2017)."""

    def __init__(self, examples: Sequence[Example], width: int) -> None:
        super().__init__(examples)
        self.layers = nn.Sequential(
            nn.Linear(4 * width, _HIDDEN_SIZE),
            nn.Tanh(),
            nn.Linear(_HIDDEN_SIZE, len(self.classes)),
        )

    def forward(self, rows: Tensor, _positions: Tensor, u: Tensor, v: Tensor) -> Tensor:
        features = torch.cat([u, v, (u - v).abs(), u * v], dim=1)
        logits: Tensor = self.layers(features[rows])
        return logits


class Markers(Head):
    """Predict the marker between two clauses, as in DisSent (Nie, Bennett and Goodman 2019).

    Like theirs, these layers have no activation function between them.
    """

    def __init__(self, examples: Sequence[Example], width: int) -> None:
        super().__init__(examples)
        self.layers = nn.Sequential(
            nn.Linear(5 * width, _HIDDEN_SIZE),
            nn.Linear(_HIDDEN_SIZE, _HIDDEN_SIZE),
            nn.Linear(_HIDDEN_SIZE, len(self.classes)),
        )

    def forward(self, rows: Tensor, _positions: Tensor, u: Tensor, v: Tensor) -> Tensor:
        features = torch.cat([u, v, u - v, u * v, (u + v) / 2], dim=1)
        logits: Tensor = self.layers(features[rows])
        return logits


class Autoencoder(Head):
    """Predict each word from its position and the sentence's vector.

    The decoder sees no other word, so it has to rely on the sentence's vector.
    """

    def __init__(self, examples: Sequence[Example], width: int) -> None:
        super().__init__(examples)
        self.projection = nn.Linear(width, _HIDDEN_SIZE)
        self.position_embedding = nn.Embedding(MAX_POSITIONS, _HIDDEN_SIZE)
        output = nn.Linear(_BOTTLENECK_SIZE, len(self.classes))
        output.bias.data.copy_(self.log_priors)
        self.layers = nn.Sequential(nn.GELU(), nn.Linear(_HIDDEN_SIZE, _BOTTLENECK_SIZE), output)

    def forward(self, rows: Tensor, positions: Tensor, u: Tensor) -> Tensor:
        logits: Tensor = self.layers(self.projection(u)[rows] + self.position_embedding(positions))
        return logits
