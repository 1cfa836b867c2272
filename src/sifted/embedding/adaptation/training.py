"""Train a table on examples, until held-out examples no longer improve. See docs/adaptation.md."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from sifted.embedding.adaptation.examples import Batch, Examples
from sifted.embedding.adaptation.loss import ContrastiveLoss
from sifted.kernel.arrays import Float32s, Floats, Int64s, aligned_zeros, row_dots, row_norms
from sifted.runtime.terminal import progress

MIN_EXAMPLES = 100  # of one kind, texts or pairs, for a part of them to be held out
_HELD_OUT_SHARE = 0.2
_MAX_HELD_OUT = 500  # of each kind
_CROPS_PER_HELD_OUT = 12

_BATCH_TEXTS = 512
_CROPS_PER_TEXT = 3
_LEARNING_RATE = 0.08  # in units of the typical row's length
_WEIGHT_DECAY = 0.5

_STEPS_PER_ROUND = 20
_MAX_ROUNDS = 20
_MIN_IMPROVEMENT = 0.01  # of the held-out loss in a round, in nats
_FINAL_STEPS = 40


class Outcome(NamedTuple):
    table: Float32s
    steps: int
    # For each held-out example, the mean reciprocal rank of its crops' answers.
    ranks_before: Floats
    ranks_after: Floats


def train(
    table: Float32s, groups: Int64s, examples: Examples, min_texts: int, seed: int
) -> Outcome:
    """Train a copy of the table. Tokens with one number in `groups` share what they learn."""
    random = np.random.default_rng(seed)
    usable = np.flatnonzero(examples.is_usable)
    held_out = _held_out(examples, random)
    training = np.setdiff1d(usable, held_out)
    test = examples.batch(held_out, _CROPS_PER_HELD_OUT, random) if len(held_out) else None
    trainer = _Trainer(table, groups, examples, min_texts)

    def step(among: Int64s, rate: float) -> None:
        chosen = random.choice(among, min(_BATCH_TEXTS, len(among)), replace=False)
        trainer.step(examples.batch(chosen, _CROPS_PER_TEXT, random), rate)
        show_progress(trainer.steps)

    before: Floats = np.zeros(0)
    after = before
    with progress("Adapting", _MAX_ROUNDS * _STEPS_PER_ROUND + _FINAL_STEPS) as show_progress:
        if test:
            best_loss = np.inf
            for _ in range(_MAX_ROUNDS):
                for _ in range(_STEPS_PER_ROUND):
                    step(training, _LEARNING_RATE)
                loss = trainer.loss(test)
                if loss.values().mean() > best_loss - _MIN_IMPROVEMENT:
                    break
                best_loss = loss.values().mean()
            untrained = ContrastiveLoss(test.crops @ table, test.texts @ table)
            before, after = _mean_reciprocal_ranks(untrained), _mean_reciprocal_ranks(loss)
        # The held-out examples join in at the end, so that search does not favour the others.
        for rate in np.linspace(_LEARNING_RATE, 0, _FINAL_STEPS, endpoint=False):
            step(usable, rate)
    return Outcome(trainer.table(), trainer.steps, before, after)


def _held_out(examples: Examples, random: np.random.Generator) -> Int64s:
    chosen = []
    for is_of_kind in (~examples.is_pair, examples.is_pair):
        usable = np.flatnonzero(examples.is_usable & is_of_kind)
        count = min(int(_HELD_OUT_SHARE * len(usable)), _MAX_HELD_OUT)
        chosen.append(random.choice(usable, count * (len(usable) >= MIN_EXAMPLES), replace=False))
    return np.concatenate(chosen)


def _mean_reciprocal_ranks(loss: ContrastiveLoss) -> Floats:
    means: Floats = loss.reciprocal_ranks().reshape(-1, _CROPS_PER_HELD_OUT).mean(axis=1)
    return means


class _Trainer:
    """Row `t` of the trained table is `table[t] + residuals[groups[t]]`.

    The residuals are trained by AdaGrad with one accumulator for each row, and with decoupled
    weight decay. A step touches only the rows in its batch: a row's decay is caught up when it is
    next used.
    """

    def __init__(self, table: Float32s, groups: Int64s, examples: Examples, min_texts: int) -> None:
        counts = examples.counts
        self._table = table
        self._text_sums = counts @ table  # without residuals, so they never change
        is_used = np.bincount(counts.indices, minlength=len(table)) > 0
        lengths = row_norms(table[is_used])
        self._typical_length = float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0

        is_trained = is_used & (_examples_with(counts, groups)[groups] >= min_texts)
        is_trained[counts[examples.is_pair].indices] = True
        # Residual 0 serves every token that is not trained, and stays zero.
        self._residual_of = np.zeros(len(table), np.int32)
        self._residual_of[is_trained] = 1 + np.unique(groups[is_trained], return_inverse=True)[1]
        self._residuals = np.zeros((self._residual_of.max() + 1, table.shape[1]), np.float32)
        self._squared_gradients = np.zeros(len(self._residuals))
        self._total_decay = 0.0
        self._applied_decay = np.zeros(len(self._residuals))
        self.steps = 0

    def table(self) -> Float32s:
        trained = aligned_zeros(self._table.shape)
        np.add(self._table, self._residuals[self._residual_of], out=trained)
        return trained

    def loss(self, batch: Batch) -> ContrastiveLoss:
        return self._forward(batch)[0]

    def step(self, batch: Batch, rate: float) -> None:
        loss, rows, usage = self._forward(batch)
        gradient = usage.T @ np.concatenate(loss.gradients())
        self.steps += 1
        self._squared_gradients[rows] += row_dots(gradient, gradient)
        typical_gradients = np.sqrt(self._squared_gradients[rows] / self.steps)
        step_sizes = rate * self._typical_length / np.maximum(typical_gradients, 1e-20)
        self._total_decay += _WEIGHT_DECAY * rate
        decay = np.exp(self._applied_decay[rows] - self._total_decay)
        self._applied_decay[rows] = self._total_decay

        residuals = self._residuals[rows]
        residuals *= decay.astype(np.float32)[:, None]
        gradient *= step_sizes.astype(np.float32)[:, None]
        residuals -= gradient
        self._residuals[rows] = residuals
        self._residuals[0] = 0

    def _forward(self, batch: Batch) -> tuple[ContrastiveLoss, Int64s, csr_array]:
        """The loss, the residuals that the batch uses, and how often each vector uses each."""
        counts = vstack([batch.crops, batch.texts], format="csr")
        residual_ids = self._residual_of[counts.indices]
        is_used = np.bincount(residual_ids) > 0
        rows, positions = np.flatnonzero(is_used), np.cumsum(is_used, dtype=np.int32) - 1
        shape = (counts.shape[0], len(rows))
        usage = csr_array((counts.data, positions[residual_ids], counts.indptr), shape)
        residual_sums = usage @ self._residuals[rows]
        crop_count = batch.crops.shape[0]
        crops = batch.crops @ self._table + residual_sums[:crop_count]
        texts = self._text_sums[batch.positions] + residual_sums[crop_count:]
        return ContrastiveLoss(crops, texts), rows, usage


def _examples_with(counts: csr_array, groups: Int64s) -> Int64s:
    """For each group of tokens, the number of examples that have one of them."""
    shape = (counts.shape[0], groups.max() + 1)
    by_group = csr_array((counts.data, groups[counts.indices], counts.indptr), shape, copy=True)
    by_group.sum_duplicates()
    return np.bincount(by_group.indices, minlength=shape[1])
