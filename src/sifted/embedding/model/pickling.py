"""The state that a pickled `Embedder` holds."""

from dataclasses import replace
from typing import Any

from sifted.embedding.model.data import Fit, Setup
from sifted.embedding.model.plain import MODEL_FORMAT, fit_from, setup_from, to_plain
from sifted.embedding.model.state import ModelState
from sifted.kernel.precision import FoldedRows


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

    Those classes must keep their attributes. `sifted.old_pickles` finds them where they are now.
    """
    if fit and not isinstance(fit.folded, FoldedRows):  # format version 1 has a bare array
        fit = replace(fit, folded=FoldedRows(fit.folded))
    return ModelState(setup, fit, threads)
