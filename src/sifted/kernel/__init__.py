"""The encoding loop: tokenize a text, sum its tokens' rows, and scale the sum."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias

from sifted.errors import checked_int, warn
from sifted.kernel.arrays import Int64s
from sifted.kernel.numbering import WordNumbers
from sifted.kernel.reference import ReferenceKernel
from sifted.kernel.signs import SignLists, SignQueries, improve_hits
from sifted.kernel.tokenizers import Tokenizer

__all__ = [
    "Kernel",
    "available_threads",
    "kernel_for",
    "sign_search",
    "word_numbers",
    "worker_count",
]

# The compiled kernels subclass the reference implementation, so it is also their common type.
Kernel: TypeAlias = ReferenceKernel

_CGROUP = Path("/sys/fs/cgroup")


def kernel_for(tokenizer: Tokenizer) -> Kernel:
    """The compiled kernel, or the NumPy reference implementation if that is not installed."""
    try:
        from sifted.kernel.compiled import fastest_kernel
    except ImportError as error:
        _warn_once(str(error))
        return ReferenceKernel(tokenizer)
    return fastest_kernel(tokenizer)


def word_numbers() -> WordNumbers:
    """A new numbering of words, compiled if the kernel is installed."""
    try:
        from sifted.kernel.compiled import CompiledWordNumbers
    except ImportError:
        return WordNumbers()
    return CompiledWordNumbers()


def sign_search() -> Callable[[SignLists, SignQueries, Int64s, int], None]:
    """`signs.improve_hits`, compiled if the kernel is installed."""
    try:
        from sifted.kernel.compiled import compiled_improve_hits
    except ImportError:
        return improve_hits
    return compiled_improve_hits


def available_threads() -> int:
    """The processors that this process may use, within a container's quota if it has one."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # `loky.cpu_count` knows the quota too, but takes longer to import than a model takes to load.
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # the quota "max" is none, and so is -1
            quota, period = (int(x) for name in names for x in (_CGROUP / name).read_text().split())
            if quota > 0:
                return min(count or 1, math.ceil(quota / period))
    return count or 1


def worker_count(workers: int | None) -> int:
    """As many processes as a user allows, and no more than there are processors."""
    processors = available_threads()
    return processors if workers is None else min(checked_int("workers", workers), processors)


@cache
def _warn_once(cause: str) -> None:
    warn(
        f"The compiled kernel did not load ({cause}), so sifted runs on NumPy, many times slower. "
        "Install a C++20 compiler, then run `pip install --force-reinstall .` in sifted's folder."
    )
