"""The options of a search."""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sifted.errors import SiftedError, suggest_choices

MODES = ("both", "meaning", "keyword")
BY_DOCUMENT = "document"


@dataclass(frozen=True)
class SearchOptions:
    """The options of `Index.search`, which describes them."""

    k: int = 10
    mode: str = "both"
    where: Mapping[str, Any] | None = None
    status: str | Iterable[str] | None = None
    section: str | Iterable[str] | None = None
    by: str | None = None
    operators: bool = False
    min_score: float | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise SiftedError(f"mode cannot be {self.mode!r}. {suggest_choices(self.mode, MODES)}")
        if not (isinstance(self.k, numbers.Integral) and self.k > 0):
            raise SiftedError(f"k cannot be {self.k!r}. Give a whole number from 1.")
        if not isinstance(self.min_score, numbers.Real | None) or self.min_score != self.min_score:
            raise SiftedError(f"min_score cannot be {self.min_score!r}. Give a number.")
