"""The embedding methods and their settings. Each method is a preset of `Recipe`."""

import numbers
from dataclasses import dataclass, replace
from typing import Any, Literal

from sifted.errors import SiftedError, checked_int, suggest_choices, warn


@dataclass(frozen=True)
class Recipe:
    """The options for computing a correction. Saved models store these fields by name."""

    # "prior" is SIF's weighting with the prior probabilities, so it damps only stop words.
    weighting: Literal["none", "sif", "usif", "prior"] = "none"
    a: float = 1e-3
    correction: Literal["none", "directions", "partial", "abtt", "conceptor"] = "none"
    directions: int | None = None  # None: a hundredth of the dimensions
    learn_from: Literal["occurrences", "distinct", "sentences"] = "occurrences"
    alpha: float = 1.0
    relative_aperture: float | None = None  # k in alpha^-2 = k tr(R)/d; it replaces `alpha`
    stop_share: float | None = None  # None: each stop word counts once
    # Only `auto` and tuning set the fields below.
    prior_tokens: int = 0  # pseudo-count of general text, which stabilises R for a small corpus
    centre: bool = False  # subtract the corpus's weighted mean token
    length_power: float = 1.0  # raise the length of each corrected row to this power

    @property
    def needs_sentences(self) -> bool:
        """Whether fitting needs a second pass, for the second moment of the sentence vectors."""
        if self.correction == "conceptor":
            return self.learn_from == "sentences"
        return self.correction in ("directions", "partial")

    def in_words(self) -> str:
        """Describe the recipe for `Embedder.info`."""
        weights = {
            "none": "no token weights",
            "sif": f"SIF weights (a = {self.a:g})",
            "usif": "uSIF weights",
            "prior": f"SIF weights (a = {self.a:g}) on stop words only",
        }
        aperture = f"alpha = {self.alpha:g}"
        if self.relative_aperture is not None:
            aperture = f"relative aperture {self.relative_aperture:g}"
        count = "d/100" if self.directions is None else self.directions
        corrections = {
            "none": "no correction",
            "directions": f"top directions of the sentences removed: {count}",
            "partial": f"top directions of the sentences removed in part: {count}",
            "abtt": f"mean and top directions of the table removed: {count}",
            "conceptor": f"conceptor of {self.learn_from} ({aperture})",
        }
        steps = [weights[self.weighting]]
        if self.centre:
            steps.append("centred")
        steps.append(corrections[self.correction])
        if self.length_power != 1:
            steps.append(f"row lengths to the power {self.length_power:g}")
        return "; ".join(steps)


_CONCEPTOR_SETTINGS = ("alpha", "relative_aperture", "learn_from", "stop_share", "stop_words")

# Each method's recipe, and the settings that it uses. `auto` chooses its recipe during fitting.
METHODS: dict[str, tuple[Recipe, tuple[str, ...]]] = {
    "auto": (Recipe(), ("stop_words",)),
    "mean": (Recipe(), ()),
    "sif": (
        Recipe("sif", correction="directions", directions=1),
        ("a", "directions", "frequencies", "stop_words"),
    ),
    "usif": (
        Recipe("usif", correction="partial", directions=5),
        ("directions", "frequencies", "stop_words"),
    ),
    "abtt": (Recipe(correction="abtt"), ("directions",)),
    "conceptor": (
        Recipe("sif", correction="conceptor"),
        ("a", "frequencies", *_CONCEPTOR_SETTINGS),
    ),
    "usif-conceptor": (
        Recipe("usif", correction="conceptor"),
        ("frequencies", *_CONCEPTOR_SETTINGS),
    ),
}
LEARN_FROM = ("occurrences", "distinct", "sentences")


def method_settings(method: str) -> tuple[str, ...]:
    """The names of the settings that the method uses."""
    if not isinstance(method, str) or method not in METHODS:
        raise SiftedError(f"Unknown method {method!r}. {suggest_choices(method, METHODS)}")
    _, setting_names = METHODS[method]
    return setting_names


def usable_settings(method: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Validate the settings that are not None, and return those that the method uses.

    Each setting that the method does not use gets a warning.
    """
    used_names = method_settings(method)
    given = {
        name: _checked_setting(name, value) for name, value in settings.items() if value is not None
    }
    if "alpha" in given and "relative_aperture" in given:
        raise SiftedError("alpha and relative_aperture both set the aperture. Give only one.")
    for name in sorted(given.keys() - used_names):
        methods = ", ".join(other for other in METHODS if name in method_settings(other))
        warn(f"The method {method} does not use {name}. Leave it out, or choose from: {methods}.")
    return {name: value for name, value in given.items() if name in used_names}


def recipe_for(method: str, settings: dict[str, Any]) -> Recipe:
    """The method's recipe, overridden by those settings that are fields of a recipe."""
    recipe, _ = METHODS[method]
    overrides = {name: settings[name] for name in settings.keys() & vars(recipe)}
    return replace(recipe, **overrides)


def _checked_setting(name: str, value: Any) -> Any:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if name == "learn_from" and value not in LEARN_FROM:
        raise SiftedError(f"learn_from cannot be {value!r}. {suggest_choices(value, LEARN_FROM)}")
    if name == "directions":
        return checked_int(name, value, 0)
    if name == "stop_share":
        if not (is_number and 0 <= value <= 1):
            raise SiftedError(f"stop_share cannot be {value!r}. Give a number from 0 to 1.")
        return float(value)
    if name in ("a", "alpha", "relative_aperture"):
        if not (is_number and 1e-12 <= value <= 1e12):
            raise SiftedError(f"{name} cannot be {value!r}. Give a number from 1e-12 to 1e12.")
        return float(value)
    return value
