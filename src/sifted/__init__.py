"""Fast sentence embeddings by linear algebra, fitted to your own text.

The names in `__all__` are the public interface. The modules below are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from sifted.common import moved_modules
from sifted.embedder import Embedder, load
from sifted.errors import SiftedError, SiftedWarning
from sifted.linear.conceptor import Conceptor

if TYPE_CHECKING:
    from sifted.adaptation.jargon import Term
    from sifted.discourse.atoms import Atom, Atoms
    from sifted.discourse.context_map import ContextMap
    from sifted.discourse.generative import DiscourseModel
    from sifted.discourse.senses import Sense, Senses
    from sifted.duplicates.detection import dedupe
    from sifted.duplicates.result import Duplicates
    from sifted.evaluation.grid import evaluate
    from sifted.evaluation.retrieval import evaluate_search
    from sifted.history.api import changes
    from sifted.integrations.export import export
    from sifted.notes.assertions import Assertion
    from sifted.notes.note import Note, Sentence
    from sifted.recovery.encoders import load_encoder, train_encoder
    from sifted.recovery.experiment import Recovery, recover
    from sifted.search.cohorts.api import cohort
    from sifted.search.cohorts.suggestions import suggest_synonyms
    from sifted.search.hits import Hit
    from sifted.search.index import Index

__all__ = [
    "Assertion",
    "Atom",
    "Atoms",
    "Conceptor",
    "ContextMap",
    "DiscourseModel",
    "Duplicates",
    "Embedder",
    "Hit",
    "Index",
    "Note",
    "Recovery",
    "Sense",
    "Senses",
    "Sentence",
    "SiftedError",
    "SiftedWarning",
    "Term",
    "changes",
    "cohort",
    "dedupe",
    "evaluate",
    "evaluate_search",
    "export",
    "load",
    "load_encoder",
    "recover",
    "suggest_synonyms",
    "train_encoder",
]
__version__ = "0.1.0"

# Imported at their first use, so that a process that only encodes starts quickly.
_LAZY_IMPORTS = {
    "adaptation.jargon": ("Term",),
    "discourse.atoms": ("Atom", "Atoms"),
    "discourse.context_map": ("ContextMap",),
    "discourse.generative": ("DiscourseModel",),
    "discourse.senses": ("Sense", "Senses"),
    "duplicates.detection": ("dedupe",),
    "duplicates.result": ("Duplicates",),
    "evaluation.grid": ("evaluate",),
    "evaluation.retrieval": ("evaluate_search",),
    "history.api": ("changes",),
    "integrations.export": ("export",),
    "notes.assertions": ("Assertion",),
    "notes.note": ("Note", "Sentence"),
    "recovery.encoders": ("load_encoder", "train_encoder"),
    "recovery.experiment": ("Recovery", "recover"),
    "search.cohorts.api": ("cohort",),
    "search.cohorts.suggestions": ("suggest_synonyms",),
    "search.hits": ("Hit",),
    "search.index": ("Index",),
}

moved_modules.install()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _LAZY_IMPORTS.items():
            if name in names:
                return getattr(import_module(f"sifted.{module}"), name)
        raise AttributeError(f"module 'sifted' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
