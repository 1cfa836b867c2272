"""Chooses a model's settings on scored pairs, and measures the choice on pairs that it never saw.

Fitting needs no labels, so each candidate scores every pair once. Only the choice among them and
the calibration learn from the gold scores, and so only those are cross-validated.
"""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sifted.common.arrays import Floats
from sifted.common.terminal import progress
from sifted.errors import SiftedError, pluralise
from sifted.linear.calibration import calibrate
from sifted.linear.correlation import correlations
from sifted.linear.precision import Rows
from sifted.linear.recipe import Recipe, method_settings
from sifted.model.data import Fit, Setup, Tuning
from sifted.model.fitting import correction_for, fit_from_statistics
from sifted.model.pooling import Pooling
from sifted.model.scoring import ALIGNMENT_SHARE, WordPairs, blend
from sifted.model.state import ModelState

FOLDS = 5
FEWEST_PAIRS = 20
_SHARES = (ALIGNMENT_SHARE, 0.0, 0.25, 0.75, 1.0)
_APERTURES = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0)


def checked_gold(scores: ArrayLike, pairs: int) -> Floats:
    try:
        gold = np.asarray(scores, np.float64)
    except (TypeError, ValueError):
        gold = np.zeros(0)
    if gold.shape != (pairs,) or not np.isfinite(gold).all():
        raise SiftedError(f"Tuning needs a number for each pair. Give {pluralise(pairs, 'score')}.")
    if pairs < FEWEST_PAIRS or gold.min() == gold.max():
        raise SiftedError(
            f"Tuning needs at least {FEWEST_PAIRS} pairs, with scores that differ. "
            f"There are {pairs}: score more. A few hundred work well."
        )
    return gold


def tuned(state: ModelState, pairs: WordPairs, gold: Floats) -> Fit:
    """The fit, solved again with the best recipe, and with its score calibrated."""
    setup, fit, kernel, threads = state.setup, state.fit, state.kernel, state.threads
    recipes = _candidates(setup, fit)
    used = np.unique(kernel.tokenize([*pairs.left, *pairs.right, *pairs.words])[0])
    rows: list[Floats] = []
    with progress("Tuning", len(recipes)) as report:
        for done, recipe in enumerate(recipes, 1):
            correction = correction_for(setup, recipe, fit.statistics, fit)
            folded = Rows(correction.fold(setup.table.vectors, only=used))
            signals = pairs.signals(Pooling(kernel, setup.table, correction, folded, threads))
            rows += [blend(*signals, share) for share in _SHARES]
            report(done)
    predictions = np.array(rows)

    best = _choose(predictions, gold)
    if not correlations(predictions[best], gold)[0].value > 0:
        raise SiftedError(
            "No setting gives similarities that rise with these scores. Check that the scores are "
            "in the pairs' order, and that a higher one means more alike."
        )
    recipe, share = recipes[best // len(_SHARES)], _SHARES[best % len(_SHARES)]
    tuning = Tuning(share, calibrate(predictions[best], gold), _held_out(predictions, gold))
    reason = f"Chosen among {len(predictions)} settings on {pluralise(len(gold), 'scored pair')}."
    return fit_from_statistics(
        setup, fit.statistics, replace(fit, recipe=recipe, reasons=(reason,), tuning=tuning)
    )


def _candidates(setup: Setup, fit: Fit) -> list[Recipe]:
    """The present recipe, then others of its method. A setting that was given stays as it is."""
    recipe, free = fit.recipe, set(method_settings(setup.method)) - setup.settings.keys()
    axes: list[list[dict[str, Any]]] = []
    if setup.method == "auto":
        axes += [
            [
                {"weighting": "none"},
                {"weighting": "prior", "a": 1e-3},
                {"weighting": "sif", "a": 1e-2},
            ],
            [{"relative_aperture": k} for k in _APERTURES],
            [{"length_power": power} for power in (1.0, 0.85, 0.7)],
        ]
    if "a" in free and not recipe.needs_sentences:  # their moment holds the weights already
        axes.append([{"a": a} for a in (1e-4, 1e-3, 1e-2, 1e-1, 1.0)])
    if {"alpha", "relative_aperture"} <= free:
        axes.append([{"relative_aperture": k} for k in _APERTURES])
    if "directions" in free:
        most = min(setup.table.vectors.shape[1] - 1, 10)
        axes.append([{"directions": count} for count in (0, 1, 2, 3, 5, 10) if count <= most])
    changes = ({k: v for part in parts for k, v in part.items()} for parts in product(*axes))
    return list(dict.fromkeys([recipe, *(replace(recipe, **change) for change in changes)]))


def _choose(predictions: Floats, gold: Floats) -> int:
    """The row of (candidates, pairs) with the best Spearman correlation.

    The first row is kept unless that one beats it by more than the standard error of their
    difference: on few pairs, the best of many candidates is mostly luck.
    """
    losses = (_standard_ranks(predictions) - _standard_ranks(gold)) ** 2
    best = int(losses.mean(axis=1).argmin())
    gains = losses[0] - losses[best]
    return best if gains.mean() > gains.std() / np.sqrt(len(gold)) else 0


def _standard_ranks(values: Floats) -> Floats:
    from scipy.stats import rankdata

    ranks = rankdata(values, axis=-1)
    spread = ranks.std(axis=-1, keepdims=True)
    # A constant predicts nothing, so it must lose as much as noise does.
    constant = np.resize([1.0, -1.0], ranks.shape[-1])
    centred = ranks - ranks.mean(axis=-1, keepdims=True)
    return np.where(spread > 0, centred / np.maximum(spread, 1e-12), constant)


def _held_out(predictions: Floats, gold: Floats) -> dict[str, float]:
    """Each fold is scored by the choice and the calibration that the other folds lead to."""
    fold = np.random.default_rng(0).permutation(len(gold)) % FOLDS
    scores = np.zeros(len(gold))
    for held in (fold == number for number in range(FOLDS)):
        chosen = predictions[_choose(predictions[:, ~held], gold[~held])]
        scores[held] = calibrate(chosen[~held], gold[~held])(chosen[held])
    spearman, pearson = correlations(scores, gold)
    return {
        "pairs": len(gold),
        "folds": FOLDS,
        "spearman": spearman.value,
        "pearson": pearson.value,
        "mean_error": float(np.abs(scores - gold).mean()),
        "untuned_spearman": correlations(predictions[0], gold)[0].value,
    }
