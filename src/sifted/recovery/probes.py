"""Linear maps from average sentence vectors to word vectors, fitted on some words for the rest."""

import numpy as np

from sifted.common.arrays import Floats, row_cosines
from sifted.linear.ridge import fit_ridge

_BATCH, _RATE = 32, 1e-3


def narrowed(inputs: Floats, train: int, width: int) -> Floats:
    """On the top principal directions of the first `train` rows."""
    centred = inputs - inputs[:train].mean(axis=0)
    narrow: Floats = centred @ np.linalg.svd(centred[:train], full_matrices=False)[2][:width].T
    return narrow


def ridge_predictions(inputs: Floats, targets: Floats) -> Floats:
    """For the rows of `inputs` beyond those of `targets`."""
    train, mean = len(targets), targets.mean(axis=0)
    centred = inputs - inputs[:train].mean(axis=0)
    predictions: Floats = (
        centred[train:] @ fit_ridge(centred[:train], targets - mean, centred=True).matrix + mean
    )
    return predictions


def cosines_by_epoch(
    inputs: Floats, targets: Floats, train: int, epochs: int, seed: int
) -> list[float]:
    """The test words' mean cosine while Adam lowers the squared error, with no regularisation."""
    # Entries of about 1 on both sides, so that one rate suits every encoder.
    inputs, targets = (x / (np.sqrt(np.mean(x**2)) or 1) for x in (inputs, targets))
    inputs, targets = np.c_[inputs, np.ones(len(inputs))].astype("f"), targets.astype("f")
    matrix, first, second = np.zeros((3, inputs.shape[1], targets.shape[1]), np.float32)
    random, step, curve = np.random.default_rng(seed), 0, []
    for _ in range(epochs):
        for batch in np.array_split(random.permutation(train), -(-train // _BATCH)):
            gradient = inputs[batch].T @ (inputs[batch] @ matrix - targets[batch]) / len(batch)
            step += 1
            first += 0.1 * (gradient - first)
            second += 0.001 * (gradient**2 - second)
            rate = _RATE * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            matrix -= rate * first / (np.sqrt(second) + 1e-8)
        curve.append(float(row_cosines(inputs[train:] @ matrix, targets[train:]).mean()))
    return curve
