"""Linear probes: maps from a word's mean sentence vector to its word vector.

Every array has a row for each word, with the training words first and the test words after them.
"""

import math

import numpy as np

from sifted.embedding.linear.ridge import fit_ridge
from sifted.kernel.arrays import Floats, row_cosines

# The settings of Adam.
_BATCH_SIZE = 32
_LEARNING_RATE = 1e-3
_BETA1 = 0.9
_BETA2 = 0.999
_EPSILON = 1e-8


def principal_components(inputs: Floats, train_count: int, width: int) -> Floats:
    """Project all rows onto the top `width` principal directions of the training rows."""
    centred = inputs - inputs[:train_count].mean(axis=0)
    _, _, directions = np.linalg.svd(centred[:train_count], full_matrices=False)
    projected: Floats = centred @ directions[:width].T
    return projected


def ridge_predictions(inputs: Floats, train_targets: Floats) -> Floats:
    """Fit a ridge regression on the training rows, and return its predictions for the test rows."""
    train_count = len(train_targets)
    mean_target = train_targets.mean(axis=0)
    centred = inputs - inputs[:train_count].mean(axis=0)
    ridge = fit_ridge(centred[:train_count], train_targets - mean_target, centred=True)
    predictions: Floats = centred[train_count:] @ ridge.matrix + mean_target
    return predictions


def cosines_by_epoch(
    inputs: Floats, targets: Floats, train_count: int, epochs: int, seed: int
) -> list[float]:
    """Fit a linear map with Adam, and return the test words' mean cosine after each epoch.

    The loss is the squared error, with no regularisation.
    """
    # Both sides are scaled to entries of about 1, so that one learning rate suits every encoder.
    bias_column = np.ones(len(inputs))
    inputs = np.column_stack([_scale_to_unit_rms(inputs), bias_column]).astype(np.float32)
    targets = _scale_to_unit_rms(targets).astype(np.float32)

    matrix = np.zeros((inputs.shape[1], targets.shape[1]), np.float32)
    first_moment = np.zeros_like(matrix)
    second_moment = np.zeros_like(matrix)
    random = np.random.default_rng(seed)
    batch_count = math.ceil(train_count / _BATCH_SIZE)
    step = 0
    curve = []
    for _ in range(epochs):
        for batch in np.array_split(random.permutation(train_count), batch_count):
            gradient = inputs[batch].T @ (inputs[batch] @ matrix - targets[batch]) / len(batch)
            step += 1
            first_moment += (1 - _BETA1) * (gradient - first_moment)
            second_moment += (1 - _BETA2) * (gradient**2 - second_moment)
            step_size = _LEARNING_RATE * (1 - _BETA2**step) ** 0.5 / (1 - _BETA1**step)
            matrix -= step_size * first_moment / (np.sqrt(second_moment) + _EPSILON)
        test_cosines = row_cosines(inputs[train_count:] @ matrix, targets[train_count:])
        curve.append(float(test_cosines.mean()))
    return curve


def _scale_to_unit_rms(values: Floats) -> Floats:
    root_mean_square = np.sqrt(np.mean(values**2))
    scaled: Floats = values / (root_mean_square or 1)
    return scaled
