"""Fast sentence embeddings by linear algebra, fitted to your own text.

The names in `__all__` are the public interface. The modules below are private.
"""

from sifted.embedder import Embedder, load
from sifted.errors import SiftedError, SiftedWarning
from sifted.linear.conceptor import Conceptor

__all__ = ["Conceptor", "Embedder", "SiftedError", "SiftedWarning", "load"]
__version__ = "0.1.0"
