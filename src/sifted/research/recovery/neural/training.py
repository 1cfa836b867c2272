"""A small trainer for the BiLSTM encoder."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from sifted.errors import SiftedError, suggest_choices
from sifted.kernel.batches import as_text, batches
from sifted.research.recovery.markers import marked_pairs
from sifted.research.recovery.neural import best_device
from sifted.research.recovery.neural.bilstm import BiLstm
from sifted.research.recovery.neural.objectives import (
    MAX_POSITIONS,
    Autoencoder,
    Entailment,
    Example,
    Head,
    Markers,
)
from sifted.runtime.terminal import progress

MIN_EXAMPLES = 100
_MIN_AUTOENCODER_TOKENS = 2
_BATCH_SIZE = 64
_LENGTH_BUCKET_TOKENS = 4
_LEARNING_RATE = 2e-3
_FINAL_RATE_FACTOR = 0.05  # the learning rate falls linearly to this share of its first value
_MAX_GRADIENT_NORM = 5.0


class _Objective(NamedTuple):
    make_head: Callable[[Sequence[Example], int], Head]
    default_epochs: int


_OBJECTIVES = {
    "entailment": _Objective(Entailment, default_epochs=12),
    "markers": _Objective(Markers, default_epochs=2),
    "autoencoder": _Objective(Autoencoder, default_epochs=1),
}


def check_objective(objective: str) -> None:
    if objective not in _OBJECTIVES:
        raise SiftedError(
            f"Unknown objective {objective!r}. {suggest_choices(objective, _OBJECTIVES)}"
        )


def train(
    encoder: BiLstm,
    objective: str,
    data: Iterable[Any],
    epochs: int | None,
    max_examples: int,
    seed: int,
) -> dict[str, Any]:
    """Train the encoder in place, and return its scores on the test set.

    A tenth of the examples are the test set. Another tenth, the validation set, choose the epoch
    whose weights are kept.
    """
    examples = list(islice(_distinct_examples(encoder, objective, data), max_examples))
    if len(examples) < MIN_EXAMPLES:
        raise SiftedError(
            f"The objective {objective} takes at least {MIN_EXAMPLES} distinct examples, and "
            f"these texts give {len(examples)}. Give more."
        )
    random = np.random.default_rng(seed)
    examples = [examples[i] for i in random.permutation(len(examples))]
    tenth = len(examples) // 10
    test = examples[:tenth]
    validation = examples[tenth : 2 * tenth]
    training = examples[2 * tenth :]

    make_head, default_epochs = _OBJECTIVES[objective]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        head = make_head(training, encoder.dimensions).to(best_device())
    if len(head.classes) < 2:
        raise SiftedError("All the examples have the same label. Give two labels or more.")

    _run_epochs(encoder, head, training, validation, epochs or default_epochs, random, objective)
    return {"objective": objective, "examples": len(examples)} | _evaluate(encoder, head, test)


def _run_epochs(
    encoder: BiLstm,
    head: Head,
    training: list[Example],
    validation: list[Example],
    epochs: int,
    random: np.random.Generator,
    objective: str,
) -> None:
    """Train the encoder and the head, and leave them at the best validation accuracy."""
    model = nn.ModuleList([encoder.network, head])
    optimiser = torch.optim.Adam(model.parameters(), _LEARNING_RATE)
    steps = epochs * math.ceil(len(training) / _BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.LinearLR(
        optimiser, start_factor=1.0, end_factor=_FINAL_RATE_FACTOR, total_iters=steps
    )
    best_accuracy = -1.0
    best_weights = model.state_dict()
    with progress(f"Training on {objective}", steps) as report:
        for _ in range(epochs):
            for batch in _batches_by_length(training, random):
                optimiser.zero_grad()
                logits, targets = head.logits_and_targets(encoder, batch)
                loss = nn.functional.cross_entropy(logits, targets, reduction="sum")
                torch.autograd.backward(loss / max(len(targets), 1))
                nn.utils.clip_grad_norm_(model.parameters(), _MAX_GRADIENT_NORM)
                optimiser.step()
                schedule.step()
                report(schedule.last_epoch)  # this counts steps, despite its name
            accuracy = _evaluate(encoder, head, validation)["accuracy"]
            if accuracy > best_accuracy:
                best_accuracy = accuracy
                best_weights = copy.deepcopy(model.state_dict())
    model.load_state_dict(best_weights)


def _distinct_examples(encoder: BiLstm, objective: str, data: Iterable[Any]) -> Iterator[Example]:
    """Yield the examples without repeats, so that no held-out example is also trained on."""
    seen = set()
    for texts, label in _texts_and_labels(objective, data):
        if texts in seen:
            continue
        seen.add(texts)
        sentences = tuple(map(encoder.tokens, texts))
        if label is not None:
            yield Example(sentences, targets=[label])
        elif _MIN_AUTOENCODER_TOKENS <= len(sentences[0]) <= MAX_POSITIONS:
            yield Example(sentences, targets=sentences[0])


def _texts_and_labels(
    objective: str, data: Iterable[Any]
) -> Iterator[tuple[tuple[str, ...], str | None]]:
    """Yield two texts with their label or, for the autoencoder, one text with None."""
    if objective == "entailment":
        for row in data:
            if not isinstance(row, list | tuple) or len(row) != 3:
                raise SiftedError("For entailment, give rows of (premise, hypothesis, label).")
            premise, hypothesis, label = row
            yield (as_text(premise), as_text(hypothesis)), str(label)
        return

    sentences = (as_text(text) for batch in batches(data) for text in batch)
    if objective == "markers":
        for main, marked, marker in marked_pairs(sentences):
            yield (main, marked), marker
    else:
        for sentence in sentences:
            yield (sentence,), None


def _batches_by_length(
    examples: list[Example], random: np.random.Generator
) -> Iterator[list[Example]]:
    """Yield batches in random order. Each has sentences of similar length, to save on padding."""
    lengths = np.array([[len(tokens) for tokens in example.sentences] for example in examples])
    # Sort by the first sentence's bucket, then by the last one's length, with ties in random order.
    buckets = lengths[:, 0] // _LENGTH_BUCKET_TOKENS
    order = np.lexsort((lengths[:, -1] + random.random(len(lengths)), buckets))
    for start in random.permutation(range(0, len(order), _BATCH_SIZE)):
        yield [examples[i] for i in order[start : start + _BATCH_SIZE]]


@torch.inference_mode()
def _evaluate(encoder: BiLstm, head: Head, examples: list[Example]) -> dict[str, float]:
    """Return the accuracy and loss, and those of a baseline that knows only class frequencies."""
    totals = {"accuracy": 0.0, "baseline_accuracy": 0.0, "loss": 0.0, "baseline_loss": 0.0}
    count = 0
    for batch in _batches_by_length(examples, np.random.default_rng(0)):
        logits, targets = head.logits_and_targets(encoder, batch)
        logits = logits.cpu()
        targets = targets.cpu()
        count += len(targets)
        totals["accuracy"] += float((logits.argmax(1) == targets).sum())
        totals["baseline_accuracy"] += float((targets == 0).sum())  # 0 is the most frequent class
        totals["loss"] += float(nn.functional.cross_entropy(logits, targets, reduction="sum"))
        totals["baseline_loss"] -= float(head.log_priors[targets].sum())
    return {name: total / max(count, 1) for name, total in totals.items()}
