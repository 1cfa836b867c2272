"""Choose a model's settings on scored pairs, and cross-validate the choice.

Fitting needs no labels, so each candidate scores every pair once. Only the choice among the
candidates and the calibration use the gold scores, so only those two are cross-validated.
"""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sifted.embedding.linear.calibration import calibrate
from sifted.embedding.linear.correlation import correlations
from sifted.embedding.linear.recipe import Recipe, method_settings
from sifted.embedding.model.data import Fit, Setup, Tuning
from sifted.embedding.model.fitting import correction_for, fit_from_statistics
from sifted.embedding.model.pooling import Pooling
from sifted.embedding.model.scoring import ALIGNMENT_SHARE, WordPairs, blend
from sifted.embedding.model.state import ModelState
from sifted.errors import SiftedError, pluralise
from sifted.kernel.arrays import Floats
from sifted.kernel.precision import FoldedRows
from sifted.runtime.terminal import progress

FOLDS = 5
MIN_PAIRS = 20

# The values to try. The default alignment share comes first, because `_best_candidate` favours it.
_ALIGNMENT_SHARES = (ALIGNMENT_SHARE, 0.0, 0.25, 0.75, 1.0)
_APERTURES = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0)
_LENGTH_POWERS = (1.0, 0.85, 0.7)
_SIF_A_VALUES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)
_DIRECTION_COUNTS = (0, 1, 2, 3, 5, 10)
_AUTO_WEIGHTINGS: list[dict[str, Any]] = [
    {"weighting": "none"},
    {"weighting": "prior", "a": 1e-3},
    {"weighting": "sif", "a": 1e-2},
]


def checked_gold(scores: ArrayLike, pairs: int) -> Floats:
    try:
        gold = np.asarray(scores, np.float64)
    except (TypeError, ValueError):
        gold = np.zeros(0)
    if gold.shape != (pairs,) or not np.isfinite(gold).all():
        raise SiftedError(f"Tuning needs a number for each pair. Give {pluralise(pairs, 'score')}.")
    if pairs < MIN_PAIRS or gold.min() == gold.max():
        raise SiftedError(
            f"Tuning needs at least {MIN_PAIRS} pairs, with scores that differ. "
            f"There are {pairs}: score more. A few hundred work well."
        )
    return gold


def tuned_fit(state: ModelState, pairs: WordPairs, gold: Floats) -> Fit:
    """Solve the fit again with the best recipe, and calibrate its scores to the gold scale."""
    recipes = _candidate_recipes(state.setup, state.fit)
    candidates = list(product(recipes, _ALIGNMENT_SHARES))
    predictions = _predict(state, pairs, recipes)
    best = _best_candidate(predictions, gold)
    if not _spearman(predictions[best], gold) > 0:  # also true for NaN
        raise SiftedError(
            "No setting gives similarities that rise with these scores. Check that the scores are "
            "in the pairs' order, and that a higher one means more alike."
        )
    recipe, alignment_share = candidates[best]
    calibration = calibrate(predictions[best], gold)
    tuning = Tuning(alignment_share, calibration, _cross_validate(predictions, gold))
    reason = f"Chosen among {len(candidates)} settings on {pluralise(len(gold), 'scored pair')}."
    chosen = replace(state.fit, recipe=recipe, reasons=(reason,), tuning=tuning)
    return fit_from_statistics(state.setup, state.fit.statistics, earlier=chosen)


def _candidate_recipes(setup: Setup, fit: Fit) -> list[Recipe]:
    """The current recipe, then its variants over the settings that the user did not give."""
    recipes = [fit.recipe]
    for combination in product(*_search_grid(setup, fit.recipe)):
        changes = {name: value for choice in combination for name, value in choice.items()}
        recipes.append(replace(fit.recipe, **changes))
    return list(dict.fromkeys(recipes))


def _search_grid(setup: Setup, recipe: Recipe) -> list[list[dict[str, Any]]]:
    """The axes of the grid. Each lists alternative changes to the recipe."""
    tunable = set(method_settings(setup.method)) - setup.settings.keys()
    apertures = [{"relative_aperture": aperture} for aperture in _APERTURES]
    axes: list[list[dict[str, Any]]] = []
    if setup.method == "auto":
        axes.append(_AUTO_WEIGHTINGS)
        axes.append(apertures)
        axes.append([{"length_power": power} for power in _LENGTH_POWERS])
    # The sentences' second moment was summed with the current weights, which fixes `a`.
    if "a" in tunable and not recipe.needs_sentences:
        axes.append([{"a": a} for a in _SIF_A_VALUES])
    if {"alpha", "relative_aperture"} <= tunable:
        axes.append(apertures)
    if "directions" in tunable:
        dimensions = setup.table.vectors.shape[1]
        axes.append([{"directions": count} for count in _DIRECTION_COUNTS if count < dimensions])
    return axes


def _predict(state: ModelState, pairs: WordPairs, recipes: list[Recipe]) -> Floats:
    """Score the pairs with each recipe at each alignment share, as (candidates, pairs)."""
    token_ids, _ = state.kernel.tokenize(pairs.encoded_texts)
    used_ids = np.unique(token_ids)
    predictions: list[Floats] = []
    with progress("Tuning", len(recipes)) as report:
        for done, recipe in enumerate(recipes, 1):
            correction = correction_for(state.setup, recipe, state.fit.statistics, state.fit)
            folded = FoldedRows(correction.fold(state.table.vectors, only=used_ids))
            pooling = Pooling(state.kernel, state.table, correction, folded, state.threads)
            cosines, alignments = pairs.cosines_and_alignments(pooling)
            predictions += [blend(cosines, alignments, share) for share in _ALIGNMENT_SHARES]
            report(done)
    return np.array(predictions)


def _best_candidate(predictions: Floats, gold: Floats) -> int:
    """The row of `predictions` (candidates, pairs) with the best Spearman correlation.

    Row 0, the current settings, is kept unless the best row beats it by more than the standard
    error of their difference. On few pairs, the best of many candidates wins mostly by chance.
    """
    losses = (_standardised_ranks(predictions) - _standardised_ranks(gold)) ** 2
    best = int(losses.mean(axis=1).argmin())
    gains = losses[0] - losses[best]
    standard_error = gains.std() / np.sqrt(len(gold))
    return best if gains.mean() > standard_error else 0


def _standardised_ranks(values: Floats) -> Floats:
    """Ranks along the last axis, with mean 0 and standard deviation 1."""
    from scipy.stats import rankdata

    ranks = rankdata(values, axis=-1)
    deviation = ranks.std(axis=-1, keepdims=True)
    centred = ranks - ranks.mean(axis=-1, keepdims=True)
    # A constant row predicts nothing, so it must get the same loss as noise.
    noise = np.resize([1.0, -1.0], ranks.shape[-1])
    return np.where(deviation > 0, centred / np.maximum(deviation, 1e-12), noise)


def _cross_validate(predictions: Floats, gold: Floats) -> dict[str, float]:
    """Score each fold with the candidate and the calibration that are chosen on the other folds."""
    fold_of_pair = np.random.default_rng(0).permutation(len(gold)) % FOLDS
    scores = np.zeros(len(gold))
    for fold in range(FOLDS):
        test = fold_of_pair == fold
        train = ~test
        chosen = predictions[_best_candidate(predictions[:, train], gold[train])]
        calibration = calibrate(chosen[train], gold[train])
        scores[test] = calibration(chosen[test])
    spearman, pearson = correlations(scores, gold)
    return {
        "pairs": len(gold),
        "folds": FOLDS,
        "spearman": spearman.value,
        "pearson": pearson.value,
        "mean_error": float(np.abs(scores - gold).mean()),
        "untuned_spearman": _spearman(predictions[0], gold),
    }


def _spearman(predicted: Floats, gold: Floats) -> float:
    spearman, _ = correlations(predicted, gold)
    return spearman.value
