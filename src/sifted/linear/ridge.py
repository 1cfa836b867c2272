"""Ridge regression, with its strength chosen by leaving out one row at a time."""

from typing import NamedTuple

import numpy as np

from sifted.common.arrays import Floats

# In units of the inputs' mean squared singular value, so that they suit any scale.
STRENGTHS = tuple(10.0 ** np.arange(-5, 3.5, 0.5))


class Ridge(NamedTuple):
    matrix: Floats  # (inputs, outputs)
    strength: float
    held_out: Floats  # (n, outputs) each row's prediction by the fit on all the others


def fit_ridge(
    inputs: Floats,
    targets: Floats,
    strength: float | None = None,
    *,
    near_identity: bool = False,
    centred: bool = False,
) -> Ridge:
    """The `M` that minimises `|inputs M - targets|^2 + strength |M - M0|^2`.

    `M0` is zero, or with `near_identity` the best multiple of the identity. That is the better
    guess when inputs and targets share a space, and it makes few rows safe. `centred` says that
    the means were taken from these rows, which a row that is left out must not profit from.
    """
    inputs, targets = inputs.astype(np.float64), targets.astype(np.float64)
    prior = np.zeros((inputs.shape[1], targets.shape[1]))
    if near_identity and inputs.any():
        np.fill_diagonal(prior, np.vdot(inputs, targets) / np.vdot(inputs, inputs))
    rest = targets - inputs @ prior
    left, values, right = np.linalg.svd(inputs, full_matrices=False)
    projected, squares, leverages = left.T @ rest, values**2, left**2
    scale = squares.mean() or 1.0

    def errors(strength: float) -> Floats:
        kept = squares / (squares + max(strength, 1e-12) * scale)
        unexplained = np.maximum(1 - centred / len(inputs) - leverages @ kept, 1e-15)
        found: Floats = (rest - left @ (kept[:, None] * projected)) / unexplained[:, None]
        return found

    if strength is None:
        strength = float(min(STRENGTHS, key=lambda tried: np.linalg.norm(errors(tried))))
    gains = values / (squares + max(strength, 1e-12) * scale)
    matrix = prior + right.T @ (gains[:, None] * projected)
    return Ridge(matrix, strength, targets - errors(strength))
