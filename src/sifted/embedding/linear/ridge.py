"""Ridge regression, with its strength chosen by leave-one-out cross-validation."""

from typing import NamedTuple

import numpy as np

from sifted.kernel.arrays import Floats

# Relative to the inputs' mean squared singular value, so that they suit inputs of any scale.
CANDIDATE_STRENGTHS = tuple(10.0 ** np.arange(-5, 3.5, 0.5))
# These two prevent division by zero.
_MIN_STRENGTH = 1e-12
_MIN_DIVISOR = 1e-15


class Ridge(NamedTuple):
    matrix: Floats  # (inputs, outputs)
    strength: float
    leave_one_out: Floats  # (n, outputs) each row's leave-one-out prediction


def fit_ridge(
    inputs: Floats,
    targets: Floats,
    strength: float | None = None,
    *,
    near_identity: bool = False,
    centred: bool = False,
) -> Ridge:
    """Find the matrix `M` that minimises `|inputs M - targets|^2 + strength |M - M0|^2`.

    Args:
        inputs: (n, inputs).
        targets: (n, outputs).
        strength: By default, the candidate with the smallest leave-one-out error.
        near_identity: Make `M0` the best multiple of the identity instead of zero. That is the
            better prior when inputs and targets share a space, and it is safe with few rows.
        centred: Whether these rows' own means were subtracted from them. The leave-one-out errors
            then allow for each row's part in the means.
    """
    inputs = inputs.astype(np.float64)
    targets = targets.astype(np.float64)
    prior = np.zeros((inputs.shape[1], targets.shape[1]))
    if near_identity and inputs.any():
        np.fill_diagonal(prior, np.vdot(inputs, targets) / np.vdot(inputs, inputs))
    residuals = targets - inputs @ prior
    left_vectors, singular_values, right_vectors = np.linalg.svd(inputs, full_matrices=False)
    projected = left_vectors.T @ residuals
    squared_values = singular_values**2
    leverages = left_vectors**2
    mean_leverage = 1 / len(inputs) if centred else 0.0
    scale = squared_values.mean() or 1.0

    def penalty(strength: float) -> float:
        return max(strength, _MIN_STRENGTH) * scale

    def leave_one_out_errors(strength: float) -> Floats:
        shrinkage = squared_values / (squared_values + penalty(strength))
        fitted = left_vectors @ (shrinkage[:, None] * projected)
        divisors = np.maximum(1 - mean_leverage - leverages @ shrinkage, _MIN_DIVISOR)
        errors: Floats = (residuals - fitted) / divisors[:, None]
        return errors

    def total_error(strength: float) -> float:
        return float(np.linalg.norm(leave_one_out_errors(strength)))

    if strength is None:
        strength = float(min(CANDIDATE_STRENGTHS, key=total_error))
    gains = singular_values / (squared_values + penalty(strength))
    matrix = prior + right_vectors.T @ (gains[:, None] * projected)
    return Ridge(matrix, strength, leave_one_out=targets - leave_one_out_errors(strength))
