"""The data classes that make up a model: its setup, its fit and its tuning."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sifted.embedding.linear.calibration import Calibration
from sifted.embedding.linear.correction import Correction
from sifted.embedding.linear.recipe import Recipe
from sifted.embedding.linear.statistics import Background, Statistics
from sifted.embedding.vectors import Table
from sifted.kernel.precision import FoldedRows
from sifted.kernel.tokenizers import tokenizer_phrases, tokenizer_terms


@dataclass(frozen=True)
class Setup:
    """The table and the settings, which are fixed before any text is seen."""

    table: Table
    method: str
    settings: dict[str, Any]  # as the user gave them, but with only a name for a file or word list
    background: Background
    precision: str = "float32"  # of the folded table
    adaptation: dict[str, Any] | None = None  # the figures of `adapt`, if that made the table


@dataclass(frozen=True)
class Tuning:
    """The parameters of `score` that were learned from scored pairs."""

    alignment_share: float
    calibration: Calibration
    held_out: dict[str, float]  # the cross-validated figures

    def describe(self) -> dict[str, Any]:
        scale = self.calibration.scaled
        return self.held_out | {
            "alignment_share": self.alignment_share,
            "scale": [scale[0], scale[-1]],
        }


@dataclass(frozen=True)
class Fit:
    """What was learned from a corpus. Fitting replaces it whole, so encoding needs no lock."""

    recipe: Recipe
    reasons: tuple[str, ...]  # why `auto` or tuning chose this recipe
    statistics: Statistics
    correction: Correction
    folded: FoldedRows  # the table with the correction applied
    tuning: Tuning | None


def describe(setup: Setup, fit: Fit) -> dict[str, Any]:
    """Summarise the model for `Embedder.info`, in values that JSON can hold."""
    table = setup.table
    statistics = fit.statistics
    phrases = tokenizer_phrases(table.tokenizer)
    return {
        "vectors": table.name,
        "vocabulary": table.vectors.shape[0],
        "dimensions": table.vectors.shape[1],
        "precision": fit.folded.cells.dtype.name if fit else setup.precision,
        "tokenizer": table.tokenizer.kind,
        "lowercase": table.tokenizer.lowercase,
        "method": setup.method,
        "settings": dict(setup.settings),
        "recipe": fit.recipe.in_words(),
        "reasons": list(fit.reasons),
        "texts": statistics.texts,
        "tokens": statistics.tokens,
        "distinct_tokens": int((statistics.counts > 0).sum()),
        "terms": len(tokenizer_terms(table.tokenizer)),
        "concepts": len(np.unique(phrases.name_rows)) if phrases else 0,
        "adaptation": setup.adaptation and dict(setup.adaptation),
        "tuning": fit.tuning.describe() if fit.tuning else None,
    }
