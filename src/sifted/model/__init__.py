"""A model: its state, fitting, pooling, scoring, tuning and storage.

Tasks work with a `ModelState`, which `sifted.embedder.state_of` takes from an `Embedder`.
"""

# Released pickles name these three as `sifted.model.Setup` and so on.
from sifted.model.data import Fit, Setup, Tuning
from sifted.model.state import ModelState

__all__ = ["Fit", "ModelState", "Setup", "Tuning"]
