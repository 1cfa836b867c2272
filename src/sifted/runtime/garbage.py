"""Jobs make many small objects and few cycles, so Python's cycle collector mostly wastes time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """For a process that is sifted's own."""
    gc.set_threshold(500_000, 20, 20)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For a bounded piece of work in a process that may be the user's."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
