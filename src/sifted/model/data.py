"""Everything that an `Embedder` knows, as plain data that can be saved or pickled."""

from dataclasses import dataclass
from typing import Any

from sifted.linear.calibration import Calibration
from sifted.linear.correction import Correction
from sifted.linear.precision import Rows
from sifted.linear.recipe import Recipe
from sifted.linear.statistics import Background, Statistics
from sifted.text import tokenizer_terms
from sifted.vectors import Table


@dataclass(frozen=True)
class Setup:
    """What is given before any text is seen."""

    table: Table
    method: str
    settings: dict[str, Any]  # as given; files and word lists only by a name
    background: Background
    precision: str = "float32"  # of the folded table


@dataclass(frozen=True)
class Tuning:
    """What scored pairs taught a model about `score`."""

    alignment_share: float
    calibration: Calibration
    held_out: dict[str, float]

    def facts(self) -> dict[str, Any]:
        scale = self.calibration.scaled
        return self.held_out | {
            "alignment_share": self.alignment_share,
            "scale": [scale[0], scale[-1]],
        }


@dataclass(frozen=True)
class Fit:
    """What was learned from a corpus. Fitting replaces it whole, so encoding needs no lock."""

    recipe: Recipe
    reasons: tuple[str, ...]  # why this recipe, where it was chosen and not given
    statistics: Statistics
    correction: Correction
    folded: Rows  # the table with the correction in it
    tuning: Tuning | None


def describe(setup: Setup, fit: Fit) -> dict[str, Any]:
    """The model's facts, as values that JSON can hold."""
    table, statistics = setup.table, fit.statistics
    return {
        "vectors": table.name,
        "vocabulary": table.vectors.shape[0],
        "dimensions": table.vectors.shape[1],
        "precision": setup.precision,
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
        "tuning": fit.tuning and fit.tuning.facts(),
    }
