"""A small trainer for the BiLSTM encoder."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import nn

from sifted.common.terminal import progress
from sifted.errors import SiftedError, suggest_choices
from sifted.recovery.markers import marked_pairs
from sifted.recovery.neural import best_device
from sifted.recovery.neural.bilstm import BiLstm
from sifted.recovery.neural.objectives import (
    PLACES,
    Autoencoder,
    Entailment,
    Example,
    Head,
    Markers,
)
from sifted.text.inputs import as_text, batches

FEWEST_EXAMPLES = 100
_BATCH, _RATE = 64, 2e-3
# Each objective's head, and its epochs by default.
_OBJECTIVES: dict[str, tuple[Callable[[Sequence[Example], int], Head], int]] = {
    "entailment": (Entailment, 12),
    "markers": (Markers, 2),
    "autoencoder": (Autoencoder, 1),
}


def check_objective(objective: str) -> None:
    if objective not in _OBJECTIVES:
        raise SiftedError(
            f"Unknown objective {objective!r}. {suggest_choices(objective, _OBJECTIVES)}"
        )


def train(
    encoder: BiLstm, objective: str, data: Iterable[Any], epochs: int | None, most: int, seed: int
) -> dict[str, Any]:
    """Keeps the best epoch on one tenth of the examples, and reports on another tenth."""
    examples = list(islice(_examples(encoder, objective, data), most))
    if len(examples) < FEWEST_EXAMPLES:
        raise SiftedError(
            f"The objective {objective} takes at least {FEWEST_EXAMPLES} distinct examples, and "
            f"these texts give {len(examples)}. Give more."
        )
    random = np.random.default_rng(seed)
    examples = [examples[at] for at in random.permutation(len(examples))]
    tenth = len(examples) // 10
    test, development, training = (
        examples[:tenth],
        examples[tenth : 2 * tenth],
        examples[2 * tenth :],
    )
    make_head, own_epochs = _OBJECTIVES[objective]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        head = make_head(training, encoder.dimensions).to(best_device())
    if len(head.classes) < 2:
        raise SiftedError("All the examples have the same label. Give two labels or more.")
    both = nn.ModuleList([encoder.network, head])
    optimiser = torch.optim.Adam(both.parameters(), _RATE)
    steps = (epochs or own_epochs) * -(-len(training) // _BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.05, steps)
    best, kept = -1.0, both.state_dict()
    with progress(f"Training on {objective}", steps) as report:
        for _ in range(epochs or own_epochs):
            for batch in _by_length(training, random):
                optimiser.zero_grad()
                logits, answers = head.scored(encoder, batch)
                loss = nn.functional.cross_entropy(logits, answers, reduction="sum")
                torch.autograd.backward(loss / max(len(answers), 1))
                nn.utils.clip_grad_norm_(both.parameters(), 5.0)
                optimiser.step()
                schedule.step()
                report(schedule.last_epoch)
            if (accuracy := _scores(encoder, head, development)["accuracy"]) > best:
                best, kept = accuracy, copy.deepcopy(both.state_dict())
    both.load_state_dict(kept)
    return {"objective": objective, "examples": len(examples)} | _scores(encoder, head, test)


def _examples(encoder: BiLstm, objective: str, data: Iterable[Any]) -> Iterator[Example]:
    """Distinct ones, so that no held-out example was trained on."""
    rows: Iterable[Sequence[str]] = map(_labelled_pair, data)
    if objective != "entailment":
        texts = (as_text(text) for batch in batches(data) for text in batch)
        rows = marked_pairs(texts) if objective == "markers" else zip(texts)
    seen = set()
    for row in rows:
        if tuple(row[:2]) not in seen:
            seen.add(tuple(row[:2]))
            sentences = tuple(map(encoder.tokens, row[:2]))
            if len(row) == 3:
                yield Example(sentences, [row[2]])
            elif 2 <= len(sentences[0]) <= PLACES:
                yield Example(sentences, sentences[0])


def _labelled_pair(row: Any) -> tuple[str, str, str]:
    if not isinstance(row, list | tuple) or len(row) != 3:
        raise SiftedError("For entailment, give rows of (premise, hypothesis, label).")
    return as_text(row[0]), as_text(row[1]), str(row[2])


def _by_length(examples: list[Example], random: np.random.Generator) -> Iterator[list[Example]]:
    """Batches of like lengths, which need little padding, in random order."""
    sizes = np.array([[len(x) for x in example.sentences] for example in examples])
    order = np.lexsort((sizes[:, -1] + random.random(len(sizes)), sizes[:, 0] // 4))
    for start in random.permutation(range(0, len(order), _BATCH)):
        yield [examples[at] for at in order[start : start + _BATCH]]


@torch.inference_mode()
def _scores(encoder: BiLstm, head: Head, examples: list[Example]) -> dict[str, float]:
    """The baseline answers by frequency: its guess is the majority class, or the commonest word."""
    sums = []
    for batch in _by_length(examples, np.random.default_rng(0)):
        logits, answers = (x.cpu() for x in head.scored(encoder, batch))
        loss = nn.functional.cross_entropy(logits, answers, reduction="sum")
        right, by_frequency = (logits.argmax(1) == answers).sum(), -head.frequencies[answers].sum()
        sums.append([len(answers), right, (answers == 0).sum(), loss, by_frequency])
    count, *totals = np.array(sums, float).sum(axis=0).tolist()
    names = ("accuracy", "baseline_accuracy", "loss", "baseline_loss")
    return {name: total / max(count, 1) for name, total in zip(names, totals, strict=True)}
