"""The one hot loop: scan a text, look up its tokens, sum their rows, scale the sum."""

import os
from functools import cache

from sifted.errors import warn
from sifted.kernel.twin import Twin as Kernel
from sifted.text import Tokenizer

__all__ = ["Kernel", "available_threads", "kernel_for"]


def kernel_for(tokenizer: Tokenizer) -> Kernel:
    """The compiled kernel, or the NumPy twin where that is not installed."""
    try:
        from sifted.kernel.compiled import fastest
    except ImportError as error:
        _warn_once(str(error))
        return Kernel(tokenizer)
    return fastest(tokenizer)


def available_threads() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _warn_once(cause: str) -> None:
    warn(
        f"The compiled kernel did not load ({cause}), so sifted runs on NumPy, many times slower. "
        "Install a C++20 compiler, then run `pip install --force-reinstall .` in sifted's folder."
    )
