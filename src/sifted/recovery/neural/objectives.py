"""What the BiLSTM is trained to do. Each objective is a head that scores a batch of examples."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sifted.recovery.neural.bilstm import BiLstm

_HIDDEN = 512
# The autoencoder reconstructs the commonest words, in a sentence's first places.
_WORDS, PLACES = 5000, 32


class Example(NamedTuple):
    sentences: tuple[list[str], ...]  # the tokens of one or two
    answers: list[str]  # one label, or the sentence's own tokens


class Head(nn.Module):
    def __init__(self, examples: Sequence[Example]) -> None:
        super().__init__()
        common = Counter(x for example in examples for x in example.answers).most_common(_WORDS)
        self.classes = {answer: at for at, (answer, _) in enumerate(common)}
        # The baseline: each class by its frequency alone.
        self.frequencies = torch.tensor([float(count) for _, count in common]).log().log_softmax(0)

    def scored(self, encoder: BiLstm, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """Logits (answers, classes), and the right classes. Rare answers are left out."""
        sides = zip(*(example.sentences for example in examples), strict=True)
        vectors = [encoder.network(list(map(encoder.inputs, side))) for side in sides]
        found = [
            (row, place, self.classes[answer])
            for row, example in enumerate(examples)
            for place, answer in enumerate(example.answers)
            if answer in self.classes
        ]
        rows, places, answers = (
            torch.tensor(found, dtype=torch.int64).reshape(-1, 3).to(vectors[0].device).T
        )
        return self(rows, places, *vectors), answers


class Entailment(Head):
    """Conneau et al. 2017."""

    def __init__(self, examples: Sequence[Example], width: int) -> None:
        super().__init__(examples)
        hidden, out = nn.Linear(4 * width, _HIDDEN), nn.Linear(_HIDDEN, len(self.classes))
        self.layers = nn.Sequential(hidden, nn.Tanh(), out)

    def forward(self, rows: Tensor, _: Tensor, u: Tensor, v: Tensor) -> Tensor:
        logits: Tensor = self.layers(torch.cat([u, v, (u - v).abs(), u * v], dim=1)[rows])
        return logits


class Markers(Head):
    """Nie, Bennett and Goodman 2019. Their layers are linear throughout."""

    def __init__(self, examples: Sequence[Example], width: int) -> None:
        super().__init__(examples)
        sizes = [(5 * width, _HIDDEN), (_HIDDEN, _HIDDEN), (_HIDDEN, len(self.classes))]
        self.layers = nn.Sequential(*(nn.Linear(*size) for size in sizes))

    def forward(self, rows: Tensor, _: Tensor, u: Tensor, v: Tensor) -> Tensor:
        logits: Tensor = self.layers(torch.cat([u, v, u - v, u * v, (u + v) / 2], dim=1)[rows])
        return logits


class Autoencoder(Head):
    """Each word from the sentence's vector and its place. It sees no other word to lean on."""

    def __init__(self, examples: Sequence[Example], width: int) -> None:
        super().__init__(examples)
        self.read, self.places = nn.Linear(width, _HIDDEN), nn.Embedding(PLACES, _HIDDEN)
        out = nn.Linear(_HIDDEN // 4, len(self.classes))
        out.bias.data.copy_(self.frequencies)
        self.layers = nn.Sequential(nn.GELU(), nn.Linear(_HIDDEN, _HIDDEN // 4), out)

    def forward(self, rows: Tensor, places: Tensor, u: Tensor) -> Tensor:
        logits: Tensor = self.layers(self.read(u)[rows] + self.places(places))
        return logits
