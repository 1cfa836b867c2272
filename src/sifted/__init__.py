"""Cohorts, chart changes and copies in clinical notes, and fast sentence embeddings.

The names in `__all__` are the public interface, and the modules below are private. `__init__.pyi`
lists those names. Each is imported at its first use, so that a process starts quickly.
"""

import lazy_loader

from sifted import old_pickles

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

old_pickles.install()
