"""Everything that an `Embedder` knows, as plain data that can be saved or pickled."""

from dataclasses import dataclass
from typing import Any

from sifted.arrays import Float32s
from sifted.linear.correction import Correction
from sifted.linear.recipe import Recipe
from sifted.linear.statistics import Background, Statistics
from sifted.vectors import Table


@dataclass(frozen=True)
class Setup:
    """What is given before any text is seen."""

    table: Table
    method: str
    settings: dict[str, Any]  # as given; files and word lists only by a name
    background: Background


@dataclass(frozen=True)
class Fit:
    """What was learned from a corpus. Fitting replaces it whole, so encoding needs no lock."""

    recipe: Recipe
    reasons: tuple[str, ...]  # why this recipe, where it was chosen and not given
    statistics: Statistics
    correction: Correction
    folded: Float32s  # (tokens, d) the table with the correction in it
