"""Fast sentence embeddings by linear algebra, fitted to your own text.

The names in `__all__` are the public interface. The modules below are private.
"""

from sifted.embedder import Embedder, load
from sifted.errors import SiftedError, SiftedWarning
from sifted.linear.conceptor import Conceptor
from sifted.retrieval.duplicates import Duplicates, dedupe
from sifted.retrieval.index import Hit, Index

__all__ = [
    "Conceptor",
    "Duplicates",
    "Embedder",
    "Hit",
    "Index",
    "SiftedError",
    "SiftedWarning",
    "dedupe",
    "load",
]
__version__ = "0.1.0"
