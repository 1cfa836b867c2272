"""The state that a pickled `Embedder` holds."""

from dataclasses import replace
from typing import Any

from sifted.linear.precision import Rows
from sifted.model.data import Fit, Setup
from sifted.model.plain import MODEL_FORMAT, fit_from, setup_from, to_plain
from sifted.model.state import ModelState


def pickled_values(state: ModelState) -> dict[str, Any]:
    plain = to_plain(state.setup, state.existing_fit)
    return MODEL_FORMAT.versioned({"model": plain, "threads": state.threads})


def unpickled_state(values: dict[str, Any] | tuple[Setup, Fit | None, int]) -> ModelState:
    if isinstance(values, tuple):
        setup, fit, threads = values
        return _from_objects(setup, fit, threads)
    MODEL_FORMAT.check_version(values["format_version"], "in this pickle")
    plain = values["model"]
    setup = setup_from(plain)
    fit = None if plain["table"] is None else fit_from(plain, setup)
    return ModelState(setup, fit, values["threads"])


def _from_objects(setup: Setup, fit: Fit | None, threads: int) -> ModelState:
    """Pickles of releases up to b4c89ff hold sifted's own objects.

    Those classes must keep their names and attributes, and their module paths must still resolve.
    """
    if fit and not isinstance(fit.folded, Rows):  # format version 1 has a bare array
        fit = replace(fit, folded=Rows(fit.folded))
    return ModelState(setup, fit, threads)
